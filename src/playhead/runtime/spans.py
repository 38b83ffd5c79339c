"""Steps that only give structure or keep a snapshot: spans, agents and state."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, TypeVar

from playhead.journal.frames import dump_json
from playhead.runtime.context import Where, contained, current, inside, move_to, position
from playhead.runtime.relay import ENDS, Follower, Resumed, followed, is_lazy, relay, relay_async
from playhead.runtime.step import Effect

if TYPE_CHECKING:
    from playhead.model.steps import Kind
    from playhead.protocol import BeginFields

_T = TypeVar("_T")
# Exceptions by which frameworks steer a run, as when it waits for a person. Adapters add theirs.
signals: set[type[BaseException]] = set()


class Scope(Follower):
    """A span or a run that has begun. As a context manager, it moves into it and then ends it.

    This one stands for none, where nothing is being recorded.
    """

    where: Where | None = None  # The place inside it.

    def end(self, error: BaseException | None = None) -> None: ...

    def returned(self, value: Any) -> None: ...

    def within(self) -> inside:
        return inside(self.where or position())

    def ended(self, error: BaseException, last: Resumed) -> None:
        self.end(None if isinstance(error, ENDS) else error)

    def __enter__(self) -> None:
        self._previous = move_to(self.where or position())

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.end(error)
        move_to(self._previous)


class OpenSpan(Scope):
    """A span that has begun."""

    where: Where

    def __init__(self, effect: Effect, where: Where) -> None:
        self._effect, self.where = effect, where

    def end_at_exit(self) -> None:
        """Have the span end with the run at the latest.

        It is for a span over a stream, which its reader may abandon.
        """
        self.where.run.unfinished[self._effect.id] = self.end

    def end(self, error: BaseException | None = None) -> None:
        """End the span, as failed if the error is a real failure."""
        self.where.run.unfinished.pop(self._effect.id, None)
        if error is None or isinstance(error, (*ENDS, *signals)):
            self._effect.end({})
        else:
            self._effect.end_with_error(error)


class AlsoAsync(AbstractContextManager[_T]):
    """A context manager that `async with` takes too."""

    async def __aenter__(self) -> _T:
        return self.__enter__()

    async def __aexit__(self, *ending: Any) -> None:
        self.__exit__(*ending)


class Span(AlsoAsync[None]):
    """A context manager, sync or async. Steps that begin inside it are its children."""

    def __init__(
        self,
        name: str,
        intent: str | None = None,
        kind: Kind = "span",
        served: set[str] | None = None,
    ) -> None:
        self._fields: BeginFields = {"kind": kind, "name": name, "intent": intent}
        self._place: dict[str, Any] = {} if served is None else {"served": served, "serving": ()}
        self._open: list[Scope] = []

    @contained
    def begin(self) -> OpenSpan | None:
        """Begin the span without moving into it, for one that no single block of code encloses."""
        where = current()
        if where is None:
            return None
        effect = Effect(where, self._fields)
        effect.answer.wait()
        return OpenSpan(effect, where._replace(step=effect.id, **self._place))

    def over(self, source: Any) -> Any:
        """Yield the items of a generator, sync or async, inside the span.

        The span covers what the generator does, and not what its reader does between items.
        """

        def start() -> tuple[Any, Scope]:
            if opened := self.begin():
                opened.end_at_exit()
            return source, opened or Scope()

        return (relay_async if hasattr(source, "asend") else relay)(start)()

    def around(self, function: Callable[..., _T], /, *args: Any, **kwargs: Any) -> _T:
        """Call a function inside the span.

        If it returns a coroutine or a generator, the span lasts until that has finished.
        """
        if (opened := self.begin()) is None:
            return function(*args, **kwargs)
        opened.end_at_exit()
        try:
            with opened.within():
                result = function(*args, **kwargs)
        except BaseException as error:
            opened.end(error)
            raise
        if is_lazy(result):
            return followed(result, opened)
        opened.end()
        return result

    def __enter__(self) -> None:
        self._open.append(self.begin() or Scope())
        self._open[-1].__enter__()

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._open.pop().__exit__(kind, error, traceback)


@contained
def keep_state(
    name: str,
    values: dict[str, Any],
    shown: Callable[[dict[str, Any]], Any] = dict,
    before: Any = None,
) -> dict[str, Any]:
    """Store a snapshot as a `state` step, and return the values to go on with.

    They are another dict if a fork has edited them. `before` is what they replace, as tagged JSON,
    where an earlier snapshot would not tell.
    """
    if where := current():
        payload = b"" if before is None else dump_json({"(before)": before})
        effect = Effect(where, {"kind": "state", "name": name}, payload)
        effect.answer.wait()
        if effect.decision.payload:
            from playhead.runtime.saved_state.editing import edited_by

            values = edited_by(effect, values)
        effect.end_with_value(shown(values))
        effect.answer.wait()
    return values
