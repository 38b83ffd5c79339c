"""Turns records into frames, storing each request as a delta against earlier ones."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING

from playhead.journal.delta import Differ
from playhead.journal.frames import Fields, Record, pack_frame
from playhead.model.http import Body, Tails

if TYPE_CHECKING:
    from playhead.redact.secrets import Secrets


_WORTH_SHARING = 256


class Encoder:
    """Writes records as frames, with credentials taken out if it has a scrubber."""

    def __init__(self, write: Callable[[bytes], object], scrubber: Secrets | None = None) -> None:
        self._write = write
        self._scrubber = scrubber
        self._clean: Callable[[bytes], bytes] = scrubber.scrub if scrubber else bytes
        self._differ = Differ()
        self._keys = count(1)
        self._redaction = scrubber.redaction(self._append) if scrubber else None

    def append(self, record: Fields, payload: bytes = b"") -> None:
        """Redact one record, and write it."""
        if self._redaction:
            self._redaction.append(dict(record), payload)
        else:
            self._append(record, payload)

    def flush(self) -> None:
        """Write the unfinished line of output that redaction may be holding."""
        if self._redaction:
            self._redaction.flush()

    def _append(self, record: Fields, payload: bytes) -> None:
        shareable = len(payload) >= _WORTH_SHARING
        if shareable and record["t"] in ("begin", "sent") and "url" in record:
            self._append_request(record, payload)
        elif shareable and record["t"] == "end" and "status" not in record:
            key, payload = next(self._keys), self._clean(payload)
            self._write(pack_frame({**record, "key": key}, payload, self._clean))
            self._differ.remember_result(key, payload)
        else:
            self._write(pack_frame(record, self._clean(payload), self._clean))

    def _append_request(self, record: Fields, data: bytes) -> None:
        pieces, replaces = self._differ.split(data)
        scrubber = self._scrubber
        # What is copied was searched when it was new.
        if scrubber and any(len(p) == 2 and scrubber.occurs(data, *p) for p in pieces):
            data = scrubber.scrub(data)
            pieces, replaces = self._differ.split(data)
        key = next(self._keys)
        layout = [p[1] - p[0] if len(p) == 2 else p for p in pieces]
        literal = b"".join([data[p[0] : p[1]] for p in pieces if len(p) == 2])
        self._write(pack_frame({**record, "key": key, "pieces": layout}, literal, self._clean))
        self._differ.remember(key, data, pieces, replaces)


# Writes the bodies of a recording into a new journal, keeping what long requests share.
#
# The encoder finds what a request shares by looking at all its bytes. A recording knows already.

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
