"""Runs a generator through another, so that something can follow its items and its end.

`yield from` would not do: it has no async form, and it leaves the reader inside whatever the
generator has entered.
"""

from __future__ import annotations

from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import AbstractContextManager, nullcontext
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any, NamedTuple, TypeVar, cast

from playhead.runtime.sinks import PendingAnswer
from playhead.runtime.stack import hide_frames

_T = TypeVar("_T")
ENDS = (StopIteration, StopAsyncIteration, GeneratorExit)


class Resumed(NamedTuple):
    """What the program did to get the next item."""

    sent: Any = None
    thrown: BaseException | None = None

    def pass_to(self, source: Generator[Any, Any, Any]) -> Any:
        return source.send(self.sent) if self.thrown is None else source.throw(self.thrown)

    def pass_to_async(self, source: AsyncGenerator[Any, Any]) -> Any:
        return source.asend(self.sent) if self.thrown is None else source.athrow(self.thrown)


class Follower:
    """Hears what a relayed generator does. This one does nothing with it."""

    def within(self) -> AbstractContextManager[Any]:
        """Return what encloses the generator's own code, and not its reader's."""
        return nullcontext()

    def yielded(self, item: Any) -> None: ...

    def resumed(self, how: Resumed) -> None: ...

    def ended(self, error: BaseException, last: Resumed) -> PendingAnswer | None:
        """Note the end. The reader gets it only when the answer that this returns is final."""
        return None


# Gives the generator and its follower. It is called when the first item is asked for.
Start = Callable[..., tuple[Any, Follower]]


def relay(start: Start) -> Callable[..., Generator[Any, Any, Any]]:
    """Return a generator function that passes its arguments to `start`, and relays the result."""

    def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        (source, follower), how = start(*args, **kwargs), Resumed()
        try:
            while True:
                with follower.within():
                    item = how.pass_to(source)
                follower.yielded(item)
                try:
                    how = Resumed((yield item))
                except GeneratorExit:
                    with follower.within():
                        source.close()
                    raise
                except BaseException as thrown:  # As by `@contextmanager`. The source may go on.
                    how = Resumed(thrown=thrown)
                follower.resumed(how)
        except BaseException as error:
            answer = follower.ended(error, how)
            if not isinstance(error, StopIteration):
                hide_frames(error)
                raise
            if answer:
                answer.wait()
            return error.value

    return generator


def relay_async(start: Start) -> Callable[..., AsyncGenerator[Any, Any]]:
    """Do as `relay` does, for an async generator."""

    async def async_generator(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        (source, follower), how = start(*args, **kwargs), Resumed()
        try:
            while True:
                with follower.within():
                    item = await how.pass_to_async(source)
                follower.yielded(item)
                try:
                    how = Resumed((yield item))
                except GeneratorExit:
                    with follower.within():
                        await source.aclose()
                    raise
                except BaseException as thrown:
                    how = Resumed(thrown=thrown)
                follower.resumed(how)
        except BaseException as error:
            answer = follower.ended(error, how)
            if not isinstance(error, StopAsyncIteration):
                hide_frames(error)
                raise
        if answer:
            await answer.waited()

    return async_generator


def is_lazy(value: object) -> bool:
    """Return whether the value is a coroutine or a generator, whose code has yet to run."""
    return type(value) in (CoroutineType, GeneratorType, AsyncGeneratorType)


def followed(source: _T, follower: Follower) -> _T:
    """Return a coroutine or generator that runs `source`, and tells the follower."""
    if type(source) is CoroutineType:
        return cast("_T", _awaited(source, follower))
    kind = relay if type(source) is GeneratorType else relay_async
    return cast("_T", kind(lambda: (source, follower))())


async def _awaited(source: Any, follower: Follower) -> Any:
    try:
        with follower.within():
            value = await source
    except BaseException as error:
        follower.ended(error, Resumed())
        hide_frames(error)
        raise
    follower.ended(StopIteration(value), Resumed())
    return value
