"""Redacts requests. Each resends the history before it, and only what is new is searched."""

from __future__ import annotations

import re
from typing import NamedTuple

from playhead.journal.hiding.texts import Redactor, edited
from playhead.journal.hiding.values import redact_bytes
from playhead.model.body import Body
from playhead.model.tails import Tails

# Between two objects of an array. No string can hold this: its quote would have to be escaped.
_CUT = re.compile(rb'\},\s{0,64}(?=\{\s{0,64}"[a-z])')
_MOST_REMEMBERED = 64 << 20


class _Mark(NamedTuple):
    """A cut in a body, and where it lies once that body is redacted."""

    at: int
    redacted_at: int
    earlier: _Mark | None


class Requests:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._tails = Tails()
        self._done: dict[Body, tuple[Body, _Mark | None]] = {}
        self._stretches: dict[tuple[bytes, int], tuple[bytes, int]] = {}
        self._remembered = 0

    def body(self, body: Body, content_type: str) -> Body:
        """It shares its start with an earlier result wherever the original did."""
        if body not in self._done:
            start, mark = self._shared_start(body)
            data = self._tails.read(body, mark.at if mark else 0)
            rest, mark = self._from(mark, data, content_type)
            self._done[body] = Body(*start, *rest), mark
        return self._done[body][0]

    def data(self, data: bytes, content_type: str) -> bytes:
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
        """`data` is the body from the mark on."""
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
