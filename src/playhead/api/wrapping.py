"""Decorators that keep a function's kind and signature, which frameworks read."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from playhead.runtime.relay import Follower, relay, relay_async
from playhead.runtime.stack import hide_frames
from playhead.runtime.tools.functions import form_of

Invoker = Callable[[tuple[Any, ...], dict[str, Any]], Any]


def wrap(function: Callable[..., Any], call: Invoker) -> Callable[..., Any]:
    """Return a function like this one, which hands `args` and `kwargs` to `call`."""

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

    def start(*args: Any, **kwargs: Any) -> tuple[Any, Follower]:
        return call(args, kwargs), Follower()

    kinds: dict[str, Callable[..., Any]] = {"value": plain, "awaitable": awaitable}
    kinds |= {"generator": relay(start), "async_generator": relay_async(start)}
    return wraps(function)(kinds[form_of(function)])


def wrap_in(function: Callable[..., Any], begin: Invoker) -> Callable[..., Any]:
    """Run each call inside the `Scope` that `begin` makes from its arguments."""
    if isinstance(function, staticmethod | classmethod):
        return cast(Callable[..., Any], type(function)(wrap_in(function.__func__, begin)))

    def plain(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        with (scope := begin(args, kwargs)):
            scope.returned(value := function(*args, **kwargs))
            return value

    async def awaitable(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        with (scope := begin(args, kwargs)):
            scope.returned(value := await function(*args, **kwargs))
            return value

    def start(*args: Any, **kwargs: Any) -> tuple[Any, Follower]:
        return function(*args, **kwargs), begin(args, kwargs)

    form = form_of(function)
    if form in ("generator", "async_generator"):
        return wraps(function)((relay if form == "generator" else relay_async)(start))
    return wrap(function, awaitable if form == "awaitable" else plain)
