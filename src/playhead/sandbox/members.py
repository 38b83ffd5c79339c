"""Tells a run's processes from all others, also those whose parent has ended."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import subprocess
import sys

from playhead.sandbox import linux
from playhead.system import IS_POSIX

if IS_POSIX:
    import resource

# Linux has this limit and does not apply it. Every child inherits it, so its value marks a run.
_UNUSED_LIMIT = 10


class Members:
    """The processes of one run."""

    def __init__(self) -> None:
        self.first = 0  # The process that the executor started.
        self.mark = int.from_bytes(os.urandom(5), "big") + (1 << 40)
        if sys.platform == "linux" and (outer := resource.getrlimit(_UNUSED_LIMIT)[1]) > 0:
            self.mark %= outer

    def join(self) -> None:
        """In the child: become the run's first process."""
        if sys.platform == "linux":
            resource.setrlimit(_UNUSED_LIMIT, (self.mark, resource.getrlimit(_UNUSED_LIMIT)[1]))

    def is_outside(self, target: int, sender: int) -> bool:
        """Return whether `kill(target)` would reach a process that is not the run's."""
        if target == -1:
            return True
        if target > 0:
            return not self._has(target)
        group = -target or os.getpgid(sender)
        return any(_group_of(pid) == group and not self._has(pid) for pid in _all_processes())

    def end_all(self) -> None:
        """Kill what the run has left behind, such as a server that it started."""
        for pid in _all_processes() if sys.platform == "linux" else ():
            with contextlib.suppress(OSError):
                if _mark_of(pid) == self.mark:
                    os.kill(pid, signal.SIGKILL)

    def _has(self, pid: int) -> bool:
        """Return whether a process is the run's.

        A process that does not exist counts too, since a signal to it does nothing.
        """
        if sys.platform != "linux":
            parents = _parents()
            while pid in parents and pid not in (self.first, 0, 1):
                pid = parents[pid]
            return pid not in (0, 1)
        try:
            return _mark_of(pid) == self.mark
        except OSError as error:
            return isinstance(error, ProcessLookupError)


def _mark_of(pid: int) -> int:
    """Return a process's mark. Some builds of Python lack `resource.prlimit`."""
    limits = (ctypes.c_uint64 * 2)()
    linux.call("prlimit", pid, _UNUSED_LIMIT, None, limits)
    return int(limits[0])


def _all_processes() -> list[int]:
    if sys.platform != "linux":
        return list(_parents())
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def _parents() -> dict[int, int]:
    numbers = list(map(int, subprocess.check_output(["ps", "-Ao", "pid=,ppid="]).split()))
    return dict(zip(numbers[::2], numbers[1::2], strict=True))


def _group_of(pid: int) -> int | None:
    with contextlib.suppress(OSError):
        return os.getpgid(pid)
    return None
