"""What the hooks of all drivers share."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from playhead.runtime.context import warn
from playhead.runtime.guard import reaching
from playhead.runtime.hooking import Hook, Misfit, find, hook
from playhead.runtime.patch import Wrapper


def hook_driver(driver: str, hooks: Callable[[], Iterable[Hook]]) -> bool:
    """Install a driver's hooks, or warn. List those that let it connect last, in case one fails."""
    try:
        hook(*hooks())
    except (Misfit, TypeError) as error:
        warn(f"the guard does not see this version of {driver}'s statements: {error}.")
        return False
    return True


def is_async(target: str) -> bool:
    return inspect.iscoroutinefunction(inspect.unwrap(find(target)))


def before(target: str, wrapper: Wrapper) -> Hook:
    """A hook for a sync or async function, whose wrapper does nothing after it has called it."""
    return Hook(target, partial(_awaited, wrapper) if is_async(target) else wrapper)


async def _awaited(wrapper: Wrapper, /, *args: Any, **kwargs: Any) -> Any:
    return await wrapper(*args, **kwargs)


def opening(target: str) -> Hook:
    """A hook for a function that connects to the database."""
    return Hook(target, reach_async if is_async(target) else reach)


def reach(connect: Any, /, *args: Any, **kwargs: Any) -> Any:
    with reaching():
        return connect(*args, **kwargs)


async def reach_async(connect: Any, /, *args: Any, **kwargs: Any) -> Any:
    with reaching():
        return await connect(*args, **kwargs)


def argument(args: tuple[Any, ...], kwargs: dict[str, Any], place: int, name: str) -> Any:
    """One argument of a call, however it was passed. None if it was not."""
    return args[place] if place < len(args) else kwargs.get(name)
