"""Steps that only give structure or keep a snapshot: spans, agents and state."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Callable, Generator
from typing import TYPE_CHECKING, Any

from playhead.runtime.context import Where, contained, current, inside, move_to, position
from playhead.runtime.stack import hide_frames
from playhead.runtime.step import Effect

if TYPE_CHECKING:
    from playhead.model.steps import Kind
    from playhead.protocol import BeginFields

_NO_FAILURES = (GeneratorExit, StopIteration, StopAsyncIteration)
# Exceptions by which frameworks steer a run, as when it waits for a person. Adapters add theirs.
signals: set[type[BaseException]] = set()


class OpenSpan:
    """A span that has begun. `where` is the place inside it."""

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
        if error is None or isinstance(error, (*_NO_FAILURES, *signals)):
            self._effect.end({})
        else:
            self._effect.end_with_error(error)


class Span:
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
        self._open: list[tuple[OpenSpan, Where | None] | None] = []

    @contained
    def begin(self) -> OpenSpan | None:
        """Begin the span without moving into it, for one that no single block of code encloses."""
        where = current()
        if where is None:
            return None
        effect = Effect(where, self._fields)
        effect.answer.wait()
        return OpenSpan(effect, where._replace(step=effect.id, **self._place))

    def over(self, source: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """Yield a generator's items, inside the span.

        The span covers what the generator does, and not what its reader does between items.
        """
        opened = self.begin()
        if opened is None:
            return (yield from source)
        opened.end_at_exit()
        resume, given = source.send, None
        try:
            while True:
                with inside(opened.where):
                    item = resume(given)
                try:
                    resume, given = source.send, (yield item)
                except GeneratorExit:
                    raise
                except BaseException as thrown:  # The generator may handle it, and go on.
                    resume, given = source.throw, thrown
        except BaseException as error:
            with inside(opened.where):
                source.close()
            opened.end(error)
            if isinstance(error, StopIteration):
                return error.value
            hide_frames(error)
            raise

    async def over_async(self, source: AsyncGenerator[Any, Any]) -> AsyncGenerator[Any, Any]:
        """Do as `over` does, for an async generator."""
        opened = self.begin()
        where = opened.where if opened else position()
        if opened:
            opened.end_at_exit()
        resume, given = source.asend, None
        try:
            while True:
                with inside(where):
                    item = await resume(given)
                try:
                    resume, given = source.asend, (yield item)
                except GeneratorExit:
                    raise
                except BaseException as thrown:
                    resume, given = source.athrow, thrown
        except BaseException as error:
            with inside(where):
                await source.aclose()
            if opened:
                opened.end(error)
            if not isinstance(error, StopAsyncIteration):
                hide_frames(error)
                raise

    def __enter__(self) -> None:
        opened = self.begin()
        self._open.append((opened, move_to(opened.where)) if opened else None)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if entered := self._open.pop():
            opened, previous = entered
            move_to(previous)
            opened.end(error)

    async def __aenter__(self) -> None:
        self.__enter__()

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.__exit__(kind, error, traceback)


@contained
def keep_state(
    name: str, values: dict[str, Any], shown: Callable[[dict[str, Any]], Any] = dict
) -> dict[str, Any]:
    """Store a snapshot as a `state` step, and return the values to go on with.

    They are another dict if a fork has edited them.
    """
    if where := current():
        effect = Effect(where, {"kind": "state", "name": name})
        effect.answer.wait()
        if effect.decision.payload:
            from playhead.runtime.saved_state.editing import edited_by

            values = edited_by(effect, values)
        effect.end_with_value(shown(values))
        effect.answer.wait()
    return values
