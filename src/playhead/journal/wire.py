"""Frames over a socket: both ends of the control channel."""

from __future__ import annotations

import socket
from typing import TYPE_CHECKING, Any

from playhead.journal.delta import shared_ends
from playhead.journal.frames import (
    PREFIX_SIZE,
    Fields,
    Record,
    content_size,
    pack_frame,
    unpack_frame,
)

if TYPE_CHECKING:
    from playhead.redact.secrets import Secrets

_WORTH_SHORTENING = 4096


def receive_frame(connection: socket.socket) -> tuple[Any, bytes]:
    """Read one frame. Which type of `protocol.py` its record has depends on who sent it."""
    prefix = _exactly(connection, PREFIX_SIZE)
    return unpack_frame(prefix, _exactly(connection, content_size(prefix)))


class Shortener:
    """One end's memory of a connection's last request. Only what is new in the next is sent."""

    def __init__(self) -> None:
        self._last = b""

    def pack(self, record: Fields, payload: bytes, secrets: Secrets) -> bytes:
        """Return a record's frame, redacted, without what a long request shares with the last."""
        if len(payload) < _WORTH_SHORTENING or "url" not in record:
            record, payload = secrets.whole_in_events(dict(record), payload)
            return pack_frame(record, secrets.scrub(payload), secrets.scrub)
        head, tail = shared_ends(self._last, payload)
        # What is shared was searched when it was new.
        if secrets.occurs(payload, head, len(payload) - tail):
            payload = secrets.scrub(payload)
            head, tail = shared_ends(self._last, payload)
        new = payload[head : len(payload) - tail]
        frame = pack_frame({**record, "shared": (head, tail)}, new, secrets.scrub)
        self._last = payload
        return frame

    def restore(self, record: Record, payload: bytes) -> tuple[Any, bytes]:
        """Return a received record with its whole payload, undoing `pack`."""
        if "shared" in record:
            (head, tail), last = record.pop("shared"), memoryview(self._last)
            payload = self._last = b"".join((last[:head], payload, last[len(last) - tail :]))
        return record, payload


def _exactly(connection: socket.socket, size: int) -> bytes:
    parts = []
    while size:
        part = connection.recv(size, socket.MSG_WAITALL)
        if not part:
            raise ConnectionError("the other end has gone")
        parts.append(part)
        size -= len(part)
    return b"".join(parts)
