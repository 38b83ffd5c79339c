"""Turns records into frames, storing each request as a delta against earlier ones.

A record with a `key` lends its body to later frames of the same journal. A record with `pieces` has
a body that is those pieces joined: a number takes that many bytes from the payload, and `[key,
start, length]` copies from an earlier body. So a request that resends a history costs only what is
new in it.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING

from playhead.journal.delta import Differ
from playhead.journal.frames import Fields, pack_frame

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
        self._rewritten = Differ()  # For a fork's edited requests, which may be laid out otherwise.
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
        is_rewritten = record["t"] == "sent" and not self._differ.is_like_the_last(data)
        differ = self._rewritten if is_rewritten else self._differ
        pieces, replaces = differ.split(data)
        scrubber = self._scrubber
        # What is copied was searched when it was new.
        if scrubber and any(len(p) == 2 and scrubber.occurs(data, *p) for p in pieces):
            data = scrubber.scrub(data)
            pieces, replaces = differ.split(data)
        key = next(self._keys)
        layout = [p[1] - p[0] if len(p) == 2 else p for p in pieces]
        literal = b"".join([data[p[0] : p[1]] for p in pieces if len(p) == 2])
        self._write(pack_frame({**record, "key": key, "pieces": layout}, literal, self._clean))
        differ.remember(key, data, pieces, replaces)
