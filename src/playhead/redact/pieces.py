"""Keeps a credential off the disk when it comes in pieces: in a stream's events, or in writes."""

from __future__ import annotations

import atexit
import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING
from weakref import WeakSet

if TYPE_CHECKING:
    from playhead.journal.frames import Record
    from playhead.redact.secrets import Secrets

# The fields whose pieces a client joins.
JOINED = frozenset(
    ("content", "text", "delta", "arguments", "partial_json", "input", "response", "refusal")
) | {"thinking", "reasoning", "reasoning_content", "transcript", "token", "chunk", "data"}
STREAMS = ("stream", "ndjson", "jsonl")  # In a content type.

_PIECE = rf'"(?:{"|".join(JOINED)})": ?"([^"\\]*(?:\\.[^"\\]*)*)"'.encode()
_PLAIN_EVENT = rb"\ndata: ?([^{\r\n][^\r\n]*)"
# The pieces of several answers alternate, or each piece is in base64.
_TANGLED = rb'"(?:choices|candidates)": ?\[\{"index": ?[1-9]|\{"bytes": ?"'


def is_spread(secrets: Secrets, record: Record, data: bytes) -> bool:
    """Return whether a record is a response that may spell a credential over events or tokens."""
    if record["t"] != "end" or "status" not in record:
        return False
    content_type = dict(record.get("headers", ())).get("content-type", "")
    is_stream = any(kind in content_type for kind in STREAMS) and "octet" not in content_type
    if not (is_stream or data[:1] == b"[" or b'"logprob":' in data):
        return False
    text = b"".join(re.findall(_PIECE, data) or re.findall(_PLAIN_EVENT, b"\n" + data))
    with suppress(ValueError):
        text = json.loads(b'"%b"' % text, strict=False).encode(errors="replace")
    return bool(secrets.found_in(text) or (is_stream and re.search(_TANGLED, data)))


class Joiner:
    """Passes records on to `write`, without the credentials that are spread over pieces.

    The end of the output is held for as long as it may be the start of a credential.
    """

    def __init__(
        self,
        secrets: Secrets,
        write: Callable[[Record, bytes], None],
        flush: Callable[[], None] = lambda: None,
    ) -> None:
        self._secrets, self._write, self._flush = secrets, write, flush
        self._held: list[tuple[Record, bytes]] = []
        self._pid = os.getpid()
        _open.add(self)

    def append(self, record: Record, payload: bytes) -> None:
        """Write a record, or as much of its output as is safe."""
        if record["t"] != "out":
            self._write(*self._secrets.whole_in_events(record, payload))
            return
        held, self._held = self._held, []
        if held and any(held[0][0].get(key) != record.get(key) for key in ("scope", "strand")):
            self._write(*held.pop(0))
        data = b"".join((*(data for _, data in held), payload))
        if begun := self._secrets.begun_at_end(data):
            data = self._secrets.scrub(data)
            begun = self._secrets.begun_at_end(data)
        if begun:
            self._held.append((record, data[-begun:]))
        if begun < len(data):
            self._write(record, data[: len(data) - begun])

    def flush(self) -> None:
        """Write the output that is being held."""
        held, self._held = self._held, []
        for each in held if self._pid == os.getpid() else ():  # Or it is the parent's to write.
            with suppress(OSError):
                self._write(*each)
        self._flush()


_open: WeakSet[Joiner] = WeakSet()


@atexit.register
def _flush_all() -> None:
    for each in list(_open):
        with suppress(Exception):  # It would be printed as the program's own error.
            each.flush()
