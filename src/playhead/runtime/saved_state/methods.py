"""Hooks the methods of every backend, and lets one function serve a method and its async twin."""

from __future__ import annotations

import inspect
import json
from collections.abc import AsyncIterator, Callable, Generator, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from playhead.journal.frames import dump_json
from playhead.runtime.context import Where, contained, current, inside
from playhead.runtime.halt import halt
from playhead.runtime.patch import Wrapper, patch, patch_async
from playhead.runtime.saved_state.editing import edited_by
from playhead.runtime.step import Effect
from playhead.runtime.values.decode import decode
from playhead.runtime.values.encode import encode, encode_arguments

if TYPE_CHECKING:
    from playhead.protocol import BeginFields, Directive, StateQuestion, Verb


# A handler takes `where`, the real method, and the call's own arguments. Where it needs the
# backend, it yields a function that calls it, and is sent the result.
Handling = Generator[Callable[[], Any], Any, Any]
Handler = Callable[..., Handling]

_in_backend: ContextVar[bool] = ContextVar("playhead_in_backend", default=False)


def hook_methods(
    cls: type, handlers: Mapping[str, Handler], applies: Callable[[Where, Any], bool] | None = None
) -> None:
    """Route each named method of a class through its handler, skipping abstract and missing ones.

    `applies` says for a place and an instance whether the call is handled at all.
    """

    def only_if(wrapper: Wrapper) -> Wrapper:
        def chosen(real: Any, instance: Any, /, *args: Any, **kwargs: Any) -> Any:
            if applies and (where := current()) and not applies(where, instance):
                return real(instance, *args, **kwargs)
            return wrapper(real, instance, *args, **kwargs)

        return chosen

    for name, handler in handlers.items():
        method = inspect.getattr_static(cls, name, None)
        if not inspect.isfunction(method) or getattr(method, "__isabstractmethod__", False):
            continue
        if inspect.iscoroutinefunction(method):
            patch_async(cls, name, only_if(partial(_handle_async, handler)))
        elif inspect.isasyncgenfunction(method):
            patch(cls, name, only_if(partial(_items_async, handler)))
        else:
            patch(cls, name, only_if(partial(_items if name == "list" else _handle, handler)))


def _place(handler: Handler) -> Where | None:
    """Return the current position, or None to pass a call through, such as a backend's own."""
    return None if _in_backend.get() and handler is not only_when_recording else current()


@contextmanager
def _backend(where: Where) -> Iterator[None]:
    """Enclose a call to the real backend.

    What it does is not recorded, as a replay will not do it.
    """
    token = _in_backend.set(True)
    try:
        with inside(where if where.run.controlled else where._replace(own=True)):
            yield
    finally:
        _in_backend.reset(token)


class _Handled:
    """Drives a handler. If it faults while recording, the backend is still called exactly once."""

    def __init__(self, where: Where, handler: Handler, real: Any, args: Any, kwargs: Any) -> None:
        self.result: Any = None  # Of the latest call, and in the end of the method.
        self.error: Exception | None = None  # Of the latest call. The handler is told of it.
        self._run, self._was_called = where.run, False

        @wraps(real)
        def noted(*args: Any, **kwargs: Any) -> Any:
            self._was_called = True  # A handler may read the backend first, and calls this last.
            return real(*args, **kwargs)

        self._plainly = lambda: real(*args, **kwargs)
        self._handling: Handling | None = handler(where, noted, *args, **kwargs)

    def next_call(self) -> Callable[[], Any] | None:
        """Advance the handler. Return the next backend call to make, or None at its end."""
        raised, self.error = self.error, None
        if self._handling is None:
            if raised:
                raise raised
            return None
        try:
            return self._handling.throw(raised) if raised else self._handling.send(self.result)
        except StopIteration as done:
            self.result = done.value
            return None
        except Exception as error:
            if self._run.controlled or error is raised:
                raise
            self._run.fault(error)
            self._handling = None
            if raised:
                raise raised from None
            return None if self._was_called else self._plainly


def _handle(handler: Handler, real: Any, /, *args: Any, **kwargs: Any) -> Any:
    where = _place(handler)
    if where is None:
        return real(*args, **kwargs)
    handled = _Handled(where, handler, real, args, kwargs)
    while call := handled.next_call():
        try:
            with _backend(where):
                handled.result = call()
        except Exception as error:
            handled.error = error
    return handled.result


async def _handle_async(handler: Handler, real: Any, /, *args: Any, **kwargs: Any) -> Any:
    where = _place(handler)
    if where is None:
        return await real(*args, **kwargs)
    handled = _Handled(where, handler, real, args, kwargs)
    while call := handled.next_call():
        try:
            with _backend(where):
                result = call()
                handled.result = await result if inspect.isawaitable(result) else result
        except Exception as error:
            handled.error = error
    return handled.result


def _items(handler: Handler, real: Any, /, *args: Any, **kwargs: Any) -> Iterator[Any]:
    if _place(handler) is None:
        yield from real(*args, **kwargs)
    else:
        yield from _handle(handler, lambda *a, **k: list(real(*a, **k)), *args, **kwargs)


async def _items_async(handler: Handler, real: Any, /, *args: Any, **kw: Any) -> AsyncIterator[Any]:
    async def collected(*args: Any, **kwargs: Any) -> list[Any]:
        return [item async for item in real(*args, **kwargs)]

    for item in await _handle_async(handler, collected, *args, **kw):
        yield item


def only_when_recording(where: Where, real: Any, /, *args: Any, **kwargs: Any) -> Handling:
    """Call the backend while recording, and do nothing otherwise.

    For upkeep such as making tables.
    """
    return None if where.run.controlled else (yield lambda: real(*args, **kwargs))


# Reads and writes one piece of saved state in the executor, and records it as a step.

Values = dict[str, Any]


class Recalled(NamedTuple):
    """The executor's answer to a read of saved state."""

    values: Values | None  # None if the recording does not have it.
    is_past: bool = False  # It is just what the recording read at this point.


class Saved:
    """A handle on one piece of saved state. `name` is its kind, and `key` says which one."""

    def __init__(self, where: Where, name: str, /, **key: Any) -> None:
        self._where, self._name = where, name
        self._key = encode_arguments({k: v for k, v in key.items() if v}, where.run.secrets)

    def is_untouched(self) -> bool:
        """Note an access, and return whether it is the first by this run or the enclosing tool."""
        touch = (self._where.tool, self._name, dump_json(self._key))
        return not self._where.run.occurrence(touch)

    def mark(self, word: str) -> None:
        """Note something about this piece of state, for the rest of the run."""
        self._where.run.counts[word, self._name, dump_json(self._key)] = 1

    def has(self, word: str) -> bool:
        """Return what `mark` has noted."""
        return bool(self._where.run.counts.get((word, self._name, dump_json(self._key))))

    def fetch(self, load: Callable[[], Any], values_of: Callable[[Any], Values]) -> Handling:
        """Read the state in a replay or fork: from the executor, or else from the backend."""
        recalled = self.recall(next_read=True)
        if recalled.values is not None:
            return recalled
        values = values_of((yield load))
        self._ask({"t": "missed", "is_empty": not any(values.values())})
        return Recalled(values)

    def recall(self, *, next_read: bool = False) -> Recalled:
        """Ask the executor for the state. `next_read` uses up one recorded read of it."""
        record, stored = self._ask({"t": "recall", "next_read": next_read})
        return Recalled(decode(stored, self._fail), record["is_past"])

    def all_written(self) -> list[tuple[Values, Values]]:
        """Return the key and values of each piece of this kind that this run has written."""
        return [(key, values) for key, values in decode(self._ask({"t": "written"})[1], self._fail)]

    def keep(self, values: Values, *, written: bool = True) -> None:
        """Store the values in the executor. `written` is False for values that were only read."""
        self._ask({"t": "keep", "written": written}, encode(values, self._where.run.secrets))

    def show(self, values: Values, verb: Verb = "read") -> Values:
        """Record the values as a `state` step, and return them with any edits that a fork makes."""
        shown = self.step(values, verb) or values
        if self._where.run.controlled:
            self.keep(shown, written=verb == "wrote" or shown is not values)
        return shown

    @contained
    def step(self, values: Values, verb: Verb) -> Values:
        """Do as `show` does, but leave the state that the executor holds as it is."""
        fields: BeginFields = {"kind": "state", "name": self._name, "extra": {"saved": verb}}
        effect = Effect(self._where, fields, dump_json(self._key))
        effect.answer.wait()
        values = edited_by(effect, values)
        effect.end_with_value(values)
        effect.answer.wait()
        return values

    def _ask(self, record: StateQuestion, value: Any = None) -> tuple[Directive, Any]:
        question: StateQuestion = {**record, "name": self._name, "key": self._key}
        answer = self._where.run.send(question, dump_json(value))
        return answer.record, json.loads(answer.payload or b"null")

    def _fail(self, reason: str) -> NoReturn:
        reason = f"The saved {self._name} cannot be handed to the program. {reason}"
        self._where.run.send({"t": "fail", "reason": reason})
        halt()
