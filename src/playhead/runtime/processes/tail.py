"""Reads back what a child wrote to a regular file, which it must get as the program gave it.

The step gets all that was written while the child ran, so also what other code wrote to that file
meanwhile, except with `print`.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import posix
import sys
from collections.abc import Callable
from typing import Any

from playhead.runtime.context import contained
from playhead.runtime.files.events import path_of
from playhead.runtime.patch import patch
from playhead.runtime.processes.output import MOST_BYTES
from playhead.workspace.handshake import stream_identity

_open: set[Tail] = set()


class Tail:
    """The part of a file that is written from now until `finish`, which `show` then hears of.

    What the program prints there meanwhile is left out, and so is what another child's step has.
    """

    is_over = False  # A file does not tell.

    def __init__(self, fd: int, show: Callable[[bytes], bool] | None) -> None:
        self.kept: bytearray | None = bytearray()  # None if it was too much, or cannot be read.
        self._file, self._show = stream_identity(fd), show
        self._size = os.fstat(fd).st_size
        appends = fcntl.fcntl(fd, fcntl.F_GETFL) & os.O_APPEND
        self._start = self._size if appends else os.lseek(fd, 0, os.SEEK_CUR)
        self._of_others: list[tuple[int, int]] = []
        for stream in (sys.__stdout__, sys.__stderr__):
            with contextlib.suppress(AttributeError, ValueError):  # It is missing, or closed.
                raw: Any = getattr(stream.buffer, "raw", stream.buffer)  # type: ignore[union-attr]
                if stream_identity(raw.fileno()) == self._file:
                    patch(raw, "write", _write)
        self._fd = os.dup(fd)
        _open.add(self)

    def finish(self, pid: int | None = None) -> bool:
        """Read an ended child's part. Return whether it left a process that can write."""
        if self not in _open:
            return False
        try:
            size = os.fstat(self._fd).st_size
            end = size if size != self._size else os.lseek(self._fd, 0, os.SEEK_CUR)
            self.kept = self._read(end) if end - self._start <= MOST_BYTES else None
        except PermissionError:
            self.kept = None
        finally:
            self.close()
        _leave_out(self._file, self._start, end)
        if self.kept and self._show:
            self._show(bytes(self.kept))
        return pid is not None and _is_held_by_orphan(self._file, pid)

    def close(self) -> None:
        if self in _open:
            _open.discard(self)
            os.close(self._fd)

    def _read(self, end: int) -> bytearray:
        kept, at = bytearray(), self._start
        # The descriptor may be for writing only, and the file may have no name.
        path = f"/proc/self/fd/{self._fd}" if sys.platform == "linux" else path_of(self._fd)
        try:
            fd = posix.open(path, os.O_RDONLY)
        except FileNotFoundError:
            fd = os.dup(self._fd)
        try:
            for first, last in (*sorted(self._of_others), (end, end)):
                kept += os.pread(fd, max(min(first, end) - at, 0), at)
                at = max(at, last)
        finally:
            os.close(fd)
        return kept


def _leave_out(file: list[int] | None, start: int, end: int) -> None:
    for tail in list(_open):
        if tail._file == file:
            tail._of_others.append((start, end))


def _write(write: Any, data: Any) -> Any:
    count = write(data)
    if _open and count:
        _printed(write.__self__, count)
    return count


@contained
def _printed(raw: Any, count: int) -> None:
    end = raw.tell()
    _leave_out(stream_identity(raw.fileno()), end - count, end)


def _is_held_by_orphan(file: list[int] | None, child: int) -> bool:
    """Return whether a process that is younger than the child, and not ours, writes to the file."""
    names = posix.listdir("/proc") if sys.platform == "linux" else []
    for pid in (int(name) for name in names if name.isdigit() and int(name) > child):
        with contextlib.suppress(OSError):
            streams = (posix.stat(f"/proc/{pid}/fd/{fd}") for fd in (1, 2))
            if any([each.st_dev, each.st_ino] == file for each in streams):
                while pid > child:
                    pid = _parent_of(pid)
                if pid != os.getpid():
                    return True
    return False


def _parent_of(pid: int) -> int:
    with open(posix.open(f"/proc/{pid}/stat", os.O_RDONLY), "rb") as file:
        return int(file.read().rpartition(b")")[2].split()[1])


def _close_in_child() -> None:
    for tail in list(_open):
        tail.close()


os.register_at_fork(after_in_child=_close_in_child)
