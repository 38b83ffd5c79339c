"""Reads the frames of a journal, up to its end or its first damage."""

from __future__ import annotations

from dataclasses import dataclass

from playhead.journal.frames import (
    HEADER,
    MAGIC,
    PREFIX_SIZE,
    VERSION,
    Record,
    content_size,
    unpack_frame,
)
from playhead.model.errors import PlayheadError
from playhead.model.http import Body

Entry = tuple[Record, Body]


@dataclass(frozen=True, slots=True)
class Contents:
    """What could be read of one journal."""

    entries: list[Entry]
    size: int  # The bytes that hold whole, sound frames. A write cut short lies beyond it.
    damage: str | None = None  # Why what lies beyond cannot be read, if it was not just cut short.


def read_journal(data: bytes) -> Contents:
    """Return a journal's entries, up to its end or its first damage."""
    if not data.startswith(HEADER):
        return Contents([], 0, _header_damage(data))
    entries: list[Entry] = []
    bodies: dict[int, Body] = {}
    at, view = len(HEADER), memoryview(data)
    while at + PREFIX_SIZE <= len(data):
        prefix = data[at : at + PREFIX_SIZE]
        try:
            end = at + PREFIX_SIZE + content_size(prefix)
            if end > len(data):
                break
            record, payload = unpack_frame(prefix, view[at + PREFIX_SIZE : end])
            entries.append((record, _body(record, payload, bodies)))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            return Contents(entries, at, f"the frame at byte {at} cannot be read: {error}")
        at = end
    return Contents(entries, at)


def _header_damage(data: bytes) -> str | None:
    if HEADER.startswith(data):
        return None
    version = data[len(MAGIC) : len(HEADER) - 1]
    if data.startswith(MAGIC) and version.isdigit() and int(version) > VERSION:
        raise PlayheadError(
            f"This journal has format version {int(version)}; this Playhead reads up to {VERSION}.",
            "Upgrade Playhead to read it.",
        )
    return "it does not start as a journal does"


def _body(record: Record, payload: bytes, bodies: dict[int, Body]) -> Body:
    if "key" not in record and "pieces" not in record:
        return Body(payload)
    pieces: list[bytes | tuple[Body, int, int]] = []
    at = 0
    for piece in record.pop("pieces", [len(payload)]):
        if isinstance(piece, int):
            pieces.append(payload[at : at + piece])
            at += piece
            continue
        key, start, length = piece
        if not 0 <= start <= start + length <= bodies[key].size:
            raise ValueError("it copies bytes that do not exist")
        pieces.append((bodies[key], start, length))
    body = Body(*pieces)
    if "key" in record:
        bodies[record.pop("key")] = body
    return body
