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
    """Install a driver's hooks and return True, or warn and return False.

    List the hooks that let it connect last, in case an earlier one fails.
    """
    try:
        hook(*hooks())
    except (Misfit, TypeError) as error:
        warn(f"the guard does not see this version of {driver}'s statements: {error}.")
        return False
    return True


def is_async(target: str) -> bool:
    """Return whether the function that `module:qualname` names is a coroutine function."""
    return inspect.iscoroutinefunction(inspect.unwrap(find(target)))


def before(target: str, wrapper: Wrapper) -> Hook:
    """Return a hook for a sync or async function. The wrapper must do nothing after calling it."""
    return Hook(target, partial(_awaited, wrapper) if is_async(target) else wrapper)


async def _awaited(wrapper: Wrapper, /, *args: Any, **kwargs: Any) -> Any:
    return await wrapper(*args, **kwargs)


def opening(target: str) -> Hook:
    """Return a hook that lets a driver's connecting function through the guard."""
    return Hook(target, reach_async if is_async(target) else reach)


def reach(connect: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Call a driver's connecting function, and let its connection through the guard."""
    with reaching():
        return connect(*args, **kwargs)


async def reach_async(connect: Any, /, *args: Any, **kwargs: Any) -> Any:
    with reaching():
        return await connect(*args, **kwargs)


def argument(args: tuple[Any, ...], kwargs: dict[str, Any], place: int, name: str) -> Any:
    """Return one argument of a call, by position or by name, or None if it was not passed."""
    return args[place] if place < len(args) else kwargs.get(name)
