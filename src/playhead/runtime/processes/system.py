"""`os.system`, run through `subprocess` so that it is a step."""

from __future__ import annotations

import contextlib
import os
from typing import Any

from playhead.runtime.context import contained, position

_NO_SHELL = 127 << 8


def system(original: Any, command: Any) -> Any:
    """Run a command as `os.system` does, and return its wait status."""
    where = position()
    if where is None or not isinstance(command, str | bytes | os.PathLike):
        return original(command)
    try:
        child = start_shell(command)
    except OSError:
        return _NO_SHELL
    except Exception as error:
        if where.run.controlled or isinstance(error, ValueError):  # As for a null byte.
            raise
        where.run.fault(error)
        return original(command)
    handlers: dict[int, Any] = {}
    try:
        _ignore_keys(handlers)
        status = child.wait()
    finally:
        _restore(handlers)
    return status << 8 if status >= 0 else -status


def start_shell(command: Any) -> Any:
    """Start the shell for `os.system`, and return its `Popen`."""
    import subprocess

    return subprocess.Popen(os.fspath(command), shell=True, close_fds=False, restore_signals=False)


@contained
def _ignore_keys(handlers: dict[int, Any]) -> None:
    """Leave Ctrl-C and Ctrl-\\ to the child, as the C library does, and note their handlers."""
    import signal

    with contextlib.suppress(ValueError):  # Only the main thread can.
        for number in (signal.SIGINT, signal.SIGQUIT):
            if signal.getsignal(number) is not None:
                handlers[number] = signal.signal(number, signal.SIG_IGN)


@contained
def _restore(handlers: dict[int, Any]) -> None:
    import signal

    for number, handler in handlers.items():
        signal.signal(number, handler)
