"""Carries a child's output to where the program sent it, and keeps a copy on the way."""

from __future__ import annotations

import _thread
import atexit
import contextlib
import os
import select
import time
from collections.abc import Callable

from playhead.runtime.context import contained, process, unrecorded

MOST_BYTES = 10_000_000
_MOST_WAIT_FOR_DELIVERY = 0.2
_running: set[Relay] = set()


class Relay:
    """Copies from `source` to `target` on a thread, through descriptors of its own.

    With no source it writes `recorded`, as the child once did. `show` hears of each piece, and
    says whether a debugger holds it back.
    """

    def __init__(
        self,
        source: int | None,
        target: int,
        *,
        recorded: bytes = b"",
        is_read_later: bool,
        show: Callable[[bytes], bool] | None = None,
    ) -> None:
        self.kept: bytearray | None = bytearray(recorded)  # None if it was too much.
        self._show = show
        self._is_read_later = is_read_later  # The program has the other end, and may wait first.
        self._unwritten, self.is_over = [recorded], source is None
        self._reading, self._writing = _thread.allocate_lock(), _thread.allocate_lock()
        if source is not None:
            os.set_blocking(source, False)
        self._source = None if source is None else os.dup(source)
        self._target = os.dup(target)
        _running.add(self)
        try:
            _thread.start_new_thread(self._carry, ())
        except BaseException:
            self._close()
            raise

    def finish(self, pid: int | None = None) -> bool:
        """Take the rest of an ended child's output.

        Return whether another process can still write.
        """
        with self._reading:
            self._read(most=1 << 22)
        if self._is_read_later:
            self._await_delivery()
        else:
            self._write()
        return not self.is_over

    def _await_delivery(self) -> None:
        """Wait until the pipe has what the child would have left in it, or is full."""
        deadline = time.monotonic() + _MOST_WAIT_FOR_DELIVERY
        while self in _running and (self._unwritten or self._writing.locked()):
            if time.monotonic() > deadline or not _ready({self._target: select.POLLOUT}, 0):
                return
            time.sleep(0.0002)

    def _carry(self) -> None:
        is_read = True
        while self._write() and is_read and not (self.is_over and not self._unwritten):
            if self._source is not None and not self.is_over:
                # The target speaks up when its reader has gone, which the child must then learn.
                is_read = self._target not in _ready({self._source: select.POLLIN, self._target: 0})
            with self._reading:
                self._read(most=1)
        with self._writing, self._reading:
            self._close()

    def _read(self, most: int) -> None:
        with contextlib.suppress(BlockingIOError):
            while not self.is_over and most > 0:
                assert self._source is not None
                data = os.read(self._source, 1 << 16)
                self.is_over, most = not data, most - len(data)
                self._unwritten.append(data)
                if self.kept is not None:
                    self.kept += data
                    self.kept = self.kept if len(self.kept) <= MOST_BYTES else None

    def _write(self) -> bool:
        """Write what is waiting. Return False if nobody reads any more."""
        with self._writing:
            data = memoryview(b"".join(self._unwritten.pop(0) for _ in list(self._unwritten)))
            if self not in _running or (data and self._show and self._show(bytes(data))):
                return self in _running
            while data:
                try:
                    data = data[os.write(self._target, data) :]
                except BlockingIOError:
                    _ready({self._target: select.POLLOUT})
                except OSError:
                    return False
        return True

    def _close(self) -> None:
        self.is_over = True
        if self in _running:
            _running.discard(self)
            for fd in (self._source, self._target):
                if fd is not None:
                    os.close(fd)


def _ready(events: dict[int, int], milliseconds: int | None = None) -> list[int]:
    """Wait for an event or an error on one of the descriptors, and return those that have one."""
    poll = select.poll()
    for fd, event in events.items():
        poll.register(fd, event)
    return [fd for fd, _ in poll.poll(milliseconds)]


@atexit.register
@contained
def _hand_on() -> None:
    """At exit, have `cat` take over each relay.

    A child that outlives the program must not lose its output.
    """
    for relay in list(_running):
        if not relay._is_read_later and relay.finish() and relay._source is not None:
            with relay._reading, contextlib.suppress(OSError), unrecorded():
                relay.is_over = True
                os.set_blocking(relay._source, True)
                moves = [
                    (os.POSIX_SPAWN_DUP2, relay._source, 0),
                    (os.POSIX_SPAWN_DUP2, relay._target, 1),
                ]
                if "sandbox" not in process.handshake:
                    os.posix_spawn("/bin/cat", ["cat"], {}, file_actions=moves, setsid=True)


def _close_in_child() -> None:
    """Close the relays in a forked child.

    A fork has no such threads, and its copies of the pipes would keep them from ending.
    """
    for relay in list(_running):
        relay._close()


os.register_at_fork(after_in_child=_close_in_child)
