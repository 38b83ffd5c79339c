"""Reads a `.playhead` bundle. docs/formats.md has its layout."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from typing import NamedTuple

import zstandard

from playhead.importers.own import adopted
from playhead.importers.source import MOST_BYTES, Source
from playhead.importers.typed import MOST_BODY_BYTES
from playhead.journal.frames import frame_at
from playhead.journal.reader import read_journal
from playhead.journal.recordings import assemble
from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording, Run

VERSION = 1
MAGIC = b"playhead bundle "
HEADER = MAGIC + b"%03d\n" % VERSION
SIZE_BYTES = 8
_CONTENT_AT = len(HEADER) + SIZE_BYTES + hashlib.sha256().digest_size
_AGAIN = "Nothing was imported. Copy or download it again, as a binary file."


class Unpacked(NamedTuple):
    journal: bytes
    run: Run  # As that journal has it.
    adopted: Recording


def recognizes(source: Source) -> bool:
    return bool(source.data) and MAGIC.startswith(source.data[: len(MAGIC)])


def read(source: Source) -> list[Recording]:
    return [each.adopted for each in unpack(source.data)]


def unpack(data: bytes) -> list[Unpacked]:
    content = _unpacked(_verified(data))
    try:
        return list(_recordings(content))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise PlayheadError(
            f"The bundle's content is not valid: {error}.", "Export it again."
        ) from None


def _verified(data: bytes) -> bytes:
    version = re.match(rb"[0-9]{1,9}", data[len(MAGIC) : len(MAGIC) + 9])
    if version and int(version[0]) > VERSION:
        raise PlayheadError(
            f"This bundle has format version {int(version[0])}; "
            f"this Playhead reads up to {VERSION}.",
            "Upgrade Playhead to read it.",
        )
    size_end = len(HEADER) + SIZE_BYTES
    size = _CONTENT_AT + int.from_bytes(data[len(HEADER) : size_end], "little")
    sound_header = HEADER.startswith(data[: len(HEADER)]) and size <= MOST_BYTES
    if sound_header and len(data) < size:
        of = f" of {size:,}" if len(data) >= size_end else ""
        raise PlayheadError(f"The bundle is cut off after {len(data):,}{of} bytes.", _AGAIN)
    content = data[_CONTENT_AT:]
    if (
        not sound_header
        or hashlib.sha256(data[:size_end] + content).digest() != data[size_end:_CONTENT_AT]
    ):
        raise PlayheadError("The bundle has been altered: its checksum does not match.", _AGAIN)
    return content


def _unpacked(content: bytes) -> bytes:
    try:
        if not 0 <= zstandard.frame_content_size(content) <= MOST_BYTES:
            raise PlayheadError(
                f"The bundle unpacks to over {MOST_BYTES >> 20} MiB.", "Export fewer runs at once."
            )
        return zstandard.decompress(content)
    except zstandard.ZstdError as error:
        raise PlayheadError(f"The bundle cannot be unpacked: {error}.", _AGAIN) from None


def _recordings(content: bytes) -> Iterator[Unpacked]:
    at = 0
    while at < len(content):
        record, journal, at = frame_at(content, at)
        if record["t"] != "journal":
            continue
        contents = read_journal(journal)
        if contents.damage or contents.size < len(journal):
            raise ValueError(contents.damage or "a journal is cut short")
        if any(body.size > MOST_BODY_BYTES for _, body in contents.entries):
            raise ValueError(f"one body unpacks to over {MOST_BODY_BYTES >> 20} MiB")
        recording = assemble(record["run"], contents.entries)
        yield Unpacked(journal, recording.run, adopted(recording, "bundle"))
