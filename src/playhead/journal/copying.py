"""Writes the bodies of a recording into a new journal, keeping what long requests share.

The encoder finds what a request shares by looking at all its bytes. A recording knows already.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import count

from playhead.journal.encoder import Encoder
from playhead.journal.frames import Record, pack_frame
from playhead.model.http import Body
from playhead.model.tails import Tails

_LONG = 1 << 20  # Bytes. The encoder does better on a shorter request, and is quick enough.
_MOSTLY = 0.9


class Copier:
    """Appends a recording's records to a journal."""

    def __init__(self, encoder: Encoder, write: Callable[[bytes], object]) -> None:
        self._encoder, self._write = encoder, write
        self._tails = Tails()
        self._keys: dict[Body, int] = {}
        self._unused = count(-1, -1)  # The encoder's keys count up.

    def append(self, record: Record, body: Body) -> None:
        """Write one record, and a long request as a delta against the one that it continues."""
        if "url" not in record:
            self._encoder.append(record, body.read())
            return
        base, kept = self._tails.continued(body) or (None, 0)
        if base is None or body.size < _LONG or kept < _MOSTLY * base.size:
            self._encoder.append(record, self._tails.read(body))
        elif base in self._keys:
            self._append_long(record, body, [(self._keys[base], 0, kept)], kept)
        else:
            self._append_long(record, body, [], 0)

    def _append_long(self, record: Record, body: Body, start: list[object], kept: int) -> None:
        rest, end = self._tails.read(body, kept), []
        # What follows the history, such as the tools, is mostly as it was.
        last = body.pieces[-1] if start and body.pieces[1:] else b""
        if isinstance(last, tuple) and last[0] in self._keys:
            rest, end = rest[: len(rest) - last[2]], [(self._keys[last[0]], *last[1:])]
        key = self._keys[body] = next(self._unused)
        self._write(pack_frame({**record, "key": key, "pieces": [*start, len(rest), *end]}, rest))
