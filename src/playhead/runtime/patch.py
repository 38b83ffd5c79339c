"""Wraps a library's function once, leaving no trace in its signature or in tracebacks."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import update_wrapper, wraps
from typing import Any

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


class StandIn:
    """Stands in for a built-in function. Like that, it does not bind as a class attribute."""

    def __init__(self, real: Callable[..., Any], instead: Callable[..., Any]) -> None:
        update_wrapper(self, real)
        self._instead, self._name = instead, real.__name__

    def __reduce__(self) -> str:
        return self._name

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return self._instead(*args, **kwargs)
        except BaseException as error:
            self.adjust(error, args)
            hide_frames(error)
            raise

    def adjust(self, error: BaseException, args: tuple[Any, ...]) -> None:
        """Make an error of the call look like the built-in's own."""


def _replace(owner: Any, name: str, patched: Callable[..., Any]) -> None:
    original = getattr(owner, name)
    if not getattr(original, "_playhead_patch", False):  # httpx2 can alias itself as httpx.
        wraps(original)(patched).__dict__["_playhead_patch"] = True
        with writable(owner):
            setattr(owner, name, patched)


# Lets a class that is written in C be patched in place, so that no subclass has to stand in.

_IMMUTABLE = 1 << 8
_WORDS_BEFORE_FLAGS = 18  # In CPython's type object, between the header and `tp_flags`.


@contextmanager
def writable(owner: Any) -> Iterator[None]:
    """Allow `setattr` on a class for the length of the block.

    On a Python where that cannot be done, it still raises TypeError.

    Do not replace the `__init__` of a class whose subclass in C calls it: that call would recurse.
    """
    flags = _flags_of(owner) if isinstance(owner, type) and owner.__flags__ & _IMMUTABLE else None
    if flags is None:
        yield
        return
    flags.value &= ~_IMMUTABLE
    try:
        yield
    finally:
        flags.value |= _IMMUTABLE


def _flags_of(cls: type) -> Any:
    try:
        import ctypes
    except ImportError:
        return None
    word = ctypes.sizeof(ctypes.c_void_p)
    header = object.__basicsize__ + word
    flags = ctypes.c_ulong.from_address(id(cls) + header + _WORDS_BEFORE_FLAGS * word)
    return flags if flags.value == cls.__flags__ else None
