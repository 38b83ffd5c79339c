"""Redacts a journal's records. A field is searched unless it is known to hold no text.

At recording, each process numbers its placeholders under a random series, as in
`[REDACTED-card-7f3a-1]`. Output is then written line by line, so a killed program loses its
unfinished last line.
"""

from __future__ import annotations

import codecs
import json
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from playhead.journal.frames import Record, dump_json
from playhead.model.http import Body, Tails
from playhead.redact.credentials import REDACTED
from playhead.redact.pieces import STREAMS
from playhead.redact.streams import redact_events
from playhead.redact.text import Redactor, edited, edited_pieces
from playhead.redact.values import redact_bytes, redact_value

_STRUCTURE = frozenset(
    ("t", "id", "parent", "scope", "asked_by", "since", "parent_run", "parent_step", "chunks")
) | {"kind", "origin", "status", "form", "tool_class", "dialect", "method", "imported"}
_TIMES = ("at", "started_at", "ended_at", "first_chunk_at")
_NESTED = ("error", "program", "entry", "rewrites", "edit")  # Their keys are ours too.
_COOKIE_WITHOUT_VALUE = re.compile(rf"[^=;]+=(?:{re.escape(REDACTED)})?(?:;|$)")


def redact_record(redactor: Redactor, record: Record) -> Record:
    """Return a redacted copy of a journal record, without its payload."""
    if record.get("t") == "draw":
        # Half a uuid is no use to the program. With none, it draws a fresh one.
        value = record["value"]
        kept = isinstance(value, int | float) or redact_value(redactor, value) == value
        return {**record, "site": redactor.text(record["site"]), "value": value if kept else None}
    return {name: _field(redactor, name, value) for name, value in record.items()}


def _field(redactor: Redactor, name: str, value: Any) -> Any:
    if name in _STRUCTURE or name in _TIMES or not value:
        return value
    if name == "url":
        return redactor.url(value)
    if name == "headers":
        return [(redactor.text(key), _header(redactor, key, text)) for key, text in value]
    if name in _NESTED and isinstance(value, dict):
        return redact_record(redactor, value)
    if name in _NESTED and isinstance(value, list | tuple):
        return [redact_record(redactor, each) for each in value]
    named = name in ("user", "session")
    return redact_value(redactor, value, redactor.rules.field_kind(name) if named else None)


def _header(redactor: Redactor, name: str, value: str) -> str:
    if name == "set-cookie" and _COOKIE_WITHOUT_VALUE.match(value):  # A replay needs its name.
        return redactor.text(value)
    return redactor.field(redactor.rules.field_kind(name), value)


def redact_stored(redactor: Redactor, payload: bytes, kind: str | None = None) -> bytes:
    """Redact the JSON payload that holds a step's arguments or value."""
    return payload and dump_json(redact_value(redactor, json.loads(payload), kind))


def redact_response(
    redactor: Redactor, end: Record, data: bytes, *, of_model: bool
) -> tuple[Record, bytes]:
    """Redact a response body. Return its `end` record, with the sizes updated, and the body."""
    headers = end.get("headers", ())
    content_type = next((value for name, value in headers if name == "content-type"), "")
    in_events = of_model or any(kind in content_type for kind in STREAMS)
    if in_events and "octet" not in content_type:
        chunks = redact_events(redactor, data, of_model=of_model)
    elif "x-www-form-urlencoded" in content_type:
        chunks = [redactor.form(data.decode("latin-1")).encode("latin-1")]
    else:
        chunks = [redact_bytes(redactor, data)]
    if (new := b"".join(chunks)) == data:
        return end, data
    return {
        **end,
        "headers": [(k, str(len(new)) if k == "content-length" else v) for k, v in headers],
        "chunks": [len(chunk) for chunk in chunks if chunk] if end.get("chunks") else [],
    }, new


def redact_printed(redactor: Redactor, writes: Sequence[bytes]) -> list[bytes]:
    """Redact a series of writes to stdout as one text, since a value may span several writes."""
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    pieces = [decoder.decode(data, n == len(writes)) for n, data in enumerate(writes, 1)]
    if not (edits := redactor.edits("".join(pieces))):
        return list(writes)
    return [piece.encode(errors="surrogateescape") for piece in edited_pieces(pieces, edits)]


# Redacts requests. Each resends the history before it, and only what is new is searched.

# Between two objects of an array. No string can hold this: its quote would have to be escaped.
_CUT = re.compile(rb'\},\s{0,64}(?=\{\s{0,64}"[a-z])')
_MOST_REMEMBERED = 64 << 20


class _Mark(NamedTuple):
    """A cut in a body, and where it lies once that body is redacted."""

    at: int
    redacted_at: int
    earlier: _Mark | None


class Requests:
    """Redacts request bodies, searching only the part that an earlier request did not have."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._tails = Tails()
        self._done: dict[Body, tuple[Body, _Mark | None]] = {}
        self._stretches: dict[tuple[bytes, int], tuple[bytes, int]] = {}
        self._remembered = 0

    def body(self, body: Body, content_type: str) -> Body:
        """Return the redacted body.

        It shares its start with an earlier result if the original did.
        """
        if body not in self._done:
            start, mark = self._shared_start(body)
            data = self._tails.read(body, mark.at if mark else 0)
            rest, mark = self._from(mark, data, content_type)
            self._done[body] = Body(*start, *rest), mark
        return self._done[body][0]

    def data(self, data: bytes, content_type: str) -> bytes:
        """Return the redacted form of a whole body that is given as bytes."""
        return b"".join(self._from(None, data, content_type)[0])

    def _shared_start(self, body: Body) -> tuple[list[tuple[Body, int, int]], _Mark | None]:
        first = body.pieces[0] if body.pieces else b""
        if isinstance(first, bytes) or first[1] or first[0] not in self._done:
            return [], None
        base, mark = self._done[first[0]]
        while mark and mark.at > first[2]:
            mark = mark.earlier
        return ([(base, 0, mark.redacted_at)] if mark else []), mark

    def _from(
        self, mark: _Mark | None, data: bytes, content_type: str
    ) -> tuple[list[bytes], _Mark | None]:
        """Redact `data`, the body from `mark` on. Return the pieces and the last mark."""
        if mark is None and data[:64].lstrip()[:1] not in (b"{", b"["):
            if "x-www-form-urlencoded" not in content_type:
                return [redact_bytes(self._redactor, data)], None
            form = self._redactor.form(data.decode(errors="surrogateescape"))
            return [form.encode(errors="surrogateescape")], None
        start, size = mark[:2] if mark else (0, 0)
        parts, depth, at = [], 0, 0
        for end in [*(cut.end() for cut in _CUT.finditer(data)), len(data)]:
            part, depth = self._stretch(data[at:end], depth)
            parts.append(part)
            at, size = end, size + len(part)
            if not depth and end < len(data):
                mark = _Mark(start + at, size, mark)
        return parts, mark

    def _stretch(self, data: bytes, depth: int) -> tuple[bytes, int]:
        if (done := self._stretches.get((data, depth))) is None:
            text = data.decode(errors="surrogateescape")
            edits, after = self._redactor.json_edits(text, depth) or (self._redactor.edits(text), 0)
            done = (edited(text, edits).encode(errors="surrogateescape") if edits else data), after
            self._remembered += len(data)
            if self._remembered > _MOST_REMEMBERED:
                self._stretches, self._remembered = {}, 0
            self._stretches[data, depth] = done
        return done


# Redacts records on their way to a journal, so that chosen values never reach the disk.

_LONGEST_LINE = 1 << 20


class LiveRedaction:
    """Redacts records before they are written to a journal.

    Output is held until its line ends, since the next write may complete a value.
    """

    def __init__(self, redactor: Redactor, write: Callable[[Record, bytes], None]) -> None:
        self._redactor, self._write = redactor, write
        self._requests = Requests(redactor)
        self._models: set[str] = set()
        self._held: list[tuple[Record, bytes]] = []
        self._held_size = 0
        self._in_key = False
        self._pid = os.getpid()

    def append(self, record: Record, payload: bytes) -> None:
        """Redact a record and its payload, and pass them to `write`."""
        if record["t"] == "out":
            self._print(record, payload)
            return
        # The payload first: its fields may name a value that the record only mentions.
        if "url" in record:
            if record.get("dialect"):
                self._models.add(record["id"])
            payload = self._requests.data(payload, record.get("content_type", ""))
        elif record["t"] == "end" and "status" in record:
            of_model = record["id"] in self._models
            self._models.discard(record["id"])
            record, payload = redact_response(self._redactor, record, payload, of_model=of_model)
        else:
            payload = redact_stored(self._redactor, payload)
        self._write(redact_record(self._redactor, record), payload)

    def _print(self, record: Record, data: bytes) -> None:
        if b"PRIVATE KEY" in data:  # The one value that has several lines.
            self._in_key = data.rfind(b"-----BEGIN") > data.rfind(b"-----END")
        lines, newline, rest = (b"", b"", data) if self._in_key else data.rpartition(b"\n")
        if newline:
            self._held.append((record, lines + newline))
        if newline or self._held_size > _LONGEST_LINE:
            self.flush()
        if rest:
            self._held.append((record, rest))
            self._held_size += len(rest)

    def flush(self) -> None:
        """Redact and write the output that is being held."""
        held, self._held, self._held_size = self._held, [], 0
        if self._pid != os.getpid():  # A forked child leaves that line to its parent.
            return
        writes = redact_printed(self._redactor, [data for _, data in held])
        for (record, _), data in zip(held, writes, strict=True):
            with suppress(OSError):  # The next record meets the same full disk, and says so.
                self._write(record, data)
