"""Lets a class that is written in C be patched in place, so that no subclass has to stand in."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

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
