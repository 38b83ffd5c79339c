"""What differs between operating systems, and between versions of Python."""

from __future__ import annotations

import errno
import sys
from typing import TYPE_CHECKING, Any

from playhead.model.errors import PlayheadError

if TYPE_CHECKING:
    from inspect import Signature

try:
    import fcntl

    IS_POSIX = True
except ImportError:
    IS_POSIX = False


def require_posix(what: str) -> None:
    """Raise PlayheadError on Windows, where runs can be read, but no program can be run."""
    if not IS_POSIX:
        raise PlayheadError(
            f"{what} needs Linux or macOS.",
            "On Windows, run Playhead and the program in WSL: `wsl --install` sets it up. "
            "Runs can be imported, read and exported here too.",
        )


def lock(fd: int, *, shared: bool = False, wait: bool = True) -> bool:
    """Lock an open file until it is closed. Without `wait`, return False if another holds it.

    Windows has no shared lock, so there every lock is exclusive.
    """
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(fd, msvcrt.LK_LOCK if wait else msvcrt.LK_NBLCK, 1)
        elif IS_POSIX:
            mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
            fcntl.flock(fd, mode if wait else mode | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno not in ((errno.EAGAIN,) if IS_POSIX else (errno.EACCES, errno.EDEADLK)):
            raise
        return wait and lock(fd)  # Windows gives up after ten seconds.
    return True


def signature(function: Any) -> Signature:
    """Return a function's signature, without evaluating its annotations.

    From Python 3.14 they may name what is not defined at run time.
    """
    import inspect

    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)


def stat_fields(home: str) -> list[bytes]:
    """Return the fields that follow the name in the `stat` of a process or thread in /proc."""
    with open(f"{home}/stat", "rb") as file:
        return file.read().rpartition(b")")[2].split()
