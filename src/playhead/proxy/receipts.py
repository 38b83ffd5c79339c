"""Holds a result back until Node has read the one before it.

Of two sockets that are ready at once, Node may read either first.
"""

from __future__ import annotations

import threading

_SECONDS_TO_READ = 0.5  # It may be busy, or may have stopped reading.


class Receipts:
    """How much Node's hook says that it has read of each connection, by that one's port."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._read: dict[int, int] = {}
        self._last: tuple[int, int] | None = None

    def note(self, port: int, size: int) -> None:
        """Note how many bytes of a connection have been read."""
        with self._changed:
            self._read[port] = size
            self._changed.notify_all()

    def expect(self, port: int, size: int) -> None:
        """Note where on its connection the latest result ends."""
        self._last = (port, size)

    def wait(self, own_port: int) -> None:
        """Wait until the latest result has been read, if it went to another connection."""
        last, self._last = self._last, None
        if last and last[0] != own_port:
            with self._changed:
                self._changed.wait_for(lambda: self._read[last[0]] >= last[1], _SECONDS_TO_READ)


receipts = Receipts()
