"""Decorators that keep a function's kind and signature, which frameworks read."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import nullcontext
from functools import wraps
from typing import Any, cast

from playhead.runtime.context import inside, position
from playhead.runtime.stack import hide_frames
from playhead.runtime.tools.functions import form_of

Invoker = Callable[[tuple[Any, ...], dict[str, Any]], Any]


def wrap(function: Callable[..., Any], call: Invoker) -> Callable[..., Any]:
    """A function like this one, which hands `args` and `kwargs` to `call`."""

    def plain(*args: Any, **kwargs: Any) -> Any:
        try:
            return call(args, kwargs)
        except BaseException as error:
            hide_frames(error)
            raise

    async def awaitable(*args: Any, **kwargs: Any) -> Any:
        try:
            return await call(args, kwargs)
        except BaseException as error:
            hide_frames(error)
            raise

    def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        return (yield from call(args, kwargs))

    kinds: dict[str, Callable[..., Any]] = {"value": plain, "awaitable": awaitable}
    kinds |= {"generator": generator, "async_generator": _async_relay(call, None)}
    return wraps(function)(kinds[form_of(function)])


def wrap_in(function: Callable[..., Any], scope: Invoker) -> Callable[..., Any]:
    """Run each call inside the context manager that `scope` makes from its arguments.

    If what that gives has a `returned` method, it is told the result.
    """
    if isinstance(function, staticmethod | classmethod):
        return cast(Callable[..., Any], type(function)(wrap_in(function.__func__, scope)))

    def plain(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        with scope(args, kwargs) as entered:
            return _told(entered, function(*args, **kwargs))

    async def awaitable(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        with scope(args, kwargs) as entered:
            return _told(entered, await function(*args, **kwargs))

    form = form_of(function)
    if form in ("generator", "async_generator"):
        relay = _relay if form == "generator" else _async_relay
        return wraps(function)(relay(lambda args, kwargs: function(*args, **kwargs), scope))
    return wrap(function, awaitable if form == "awaitable" else plain)


def _told(entered: Any, value: Any) -> Any:
    if hasattr(entered, "returned"):
        entered.returned(value)
    return value


def _relay(call: Invoker, scope: Invoker) -> Callable[..., Any]:
    """Return a generator function that runs another inside a scope.

    What is sent or thrown in is passed on, as `@contextmanager` needs.

    `yield from` would do that too, but would leave the caller inside the scope between items.
    """

    def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        outside, items = position(), list[Any]()
        with scope(args, kwargs) as entered:
            source = call(args, kwargs)
            resume, given = source.send, None
            while True:
                try:
                    items.append(resume(given))
                except StopIteration as end:
                    _told(entered, items)
                    return end.value
                try:
                    with inside(outside):
                        resume, given = source.send, (yield items[-1])
                except GeneratorExit:
                    source.close()
                    raise
                except BaseException as error:
                    resume, given = source.throw, error

    return generator


def _async_relay(call: Invoker, scope: Invoker | None) -> Callable[..., Any]:
    """Do as `_relay` does, for an async generator, which has no `yield from`."""

    async def async_generator(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        outside, items = position(), list[Any]()
        with scope(args, kwargs) if scope else nullcontext() as entered:
            source = call(args, kwargs)
            resume, given = source.asend, None
            while True:
                try:
                    item = await resume(given)
                except StopAsyncIteration:
                    _told(entered, items)
                    return
                if scope:
                    items.append(item)
                try:
                    with inside(outside) if scope else nullcontext():
                        resume, given = source.asend, (yield item)
                except GeneratorExit:
                    await source.aclose()
                    raise
                except BaseException as error:
                    resume, given = source.athrow, error

    return async_generator
