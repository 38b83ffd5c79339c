"""The calls into Linux's C library that Python has no function for."""

from __future__ import annotations

import ctypes
import os
import sys

# Looked up now, because a child that was forked from threads must not load anything.
_NAMES = "capset mount prctl prlimit setns syscall unshare" if sys.platform == "linux" else ""
_FUNCTIONS = {name: getattr(ctypes.CDLL(None, use_errno=True), name) for name in _NAMES.split()}
OWN_MOUNT = 0x8000  # MS_SILENT, which marks the mounts of a private view and changes nothing.


def call(name: str, *arguments: object) -> int:
    """Call a function, and raise OSError if it fails. Numbers are passed at full width."""
    widened = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    result: int = _FUNCTIONS[name](*widened)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{name}: {os.strerror(number)}")
    return result
