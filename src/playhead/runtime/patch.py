"""Wraps a library's function once, leaving no trace in its signature or in tracebacks."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

from playhead.runtime.native_classes import writable
from playhead.runtime.stack import hide_frames

Wrapper = Callable[..., Any]  # It gets the original function, then the call's own arguments.


def patch(owner: Any, name: str, wrapper: Wrapper) -> None:
    """Replace `owner.name` with a call of the wrapper, unless it is patched already."""
    original = getattr(owner, name)

    def patched(*args: Any, **kwargs: Any) -> Any:
        try:
            return wrapper(original, *args, **kwargs)
        except BaseException as error:
            hide_frames(error)
            raise

    _replace(owner, name, patched)


def patch_async(owner: Any, name: str, wrapper: Wrapper) -> None:
    """Do as `patch` does, for a coroutine function."""
    original = getattr(owner, name)

    async def patched(*args: Any, **kwargs: Any) -> Any:
        try:
            return await wrapper(original, *args, **kwargs)
        except BaseException as error:
            hide_frames(error)
            raise

    _replace(owner, name, patched)


def _replace(owner: Any, name: str, patched: Callable[..., Any]) -> None:
    original = getattr(owner, name)
    if not getattr(original, "_playhead_patch", False):  # httpx2 can alias itself as httpx.
        wraps(original)(patched).__dict__["_playhead_patch"] = True
        with writable(owner):
            setattr(owner, name, patched)
