"""A file's bytes and the JSON in them, within stated limits."""

from __future__ import annotations

import io
import json
import math
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from playhead.dialects.wire import Json, as_list, as_object
from playhead.importers.compressed import decompressed
from playhead.model.errors import PlayheadError, TooLarge
from playhead.redact.imported import without_credentials

MOST_BYTES = 512 << 20
MOST_DEPTH = 100
MOST_BRACKETS = 16_000_000  # Each object or list takes far more memory than its text.

_HEAD = 1000
_PACKED = re.compile(r"\.(gz|zst)$")
_SPACE = re.compile(r"\s*")
# JSON cannot hold NaN or 1e999, though Python writes and reads them. They are kept as text.
_DECODER = json.JSONDecoder(
    parse_constant=str, parse_float=lambda text: float(text) if math.isfinite(float(text)) else text
)


class Source:
    """A record is a line of JSONL, an item of a top-level list, or else the whole document."""

    def __init__(self, data: bytes, name: str, path: Path | None = None) -> None:
        self.data = data
        self.name = name
        self.path = path
        self.companions: list[Source] = []  # The files beside it that were read as part of it.
        self._size = len(data)

    @classmethod
    def open(cls, path: str | os.PathLike[str], most: int = MOST_BYTES) -> Source:
        data = io.BytesIO()
        try:
            with open(path, "rb") as file:
                size = os.fstat(file.fileno()).st_size
                while size <= most and data.write(file.read(1 << 20)):
                    size = max(size, data.tell())  # A pipe has no size.
        except OSError as error:
            raise PlayheadError(f"{error.strerror}.", "Name a file that you can read.") from None
        if size > most:
            raise TooLarge(f"It is over {most >> 20} MiB.", "Export fewer traces at once.")
        name = Path(_PACKED.sub("", os.fspath(path))).stem
        return cls(data.getvalue(), name, Path(path).resolve())

    @classmethod
    def of(cls, records: list[Json], name: str) -> Source:
        """Return a source whose records are parsed already."""
        source = cls(b"", name)
        source.documents = [(1, records)]
        return source

    def beside(self, pattern: str) -> list[Source]:
        """Return the JSON files below this one's folder that match. A link is never followed."""
        paths = sorted(self.path.parent.glob(pattern)) if self.path else []
        found = []
        for path in paths:
            is_json = _PACKED.sub("", path.name).endswith((".json", ".jsonl"))
            if is_json and path != self.path and path.is_file() and path.resolve() == path:
                room = MOST_BYTES - sum(each._size for each in (self, *self.companions))
                with naming(path):
                    other = Source.open(path, room)
                    other.data = decompressed(other.data, room)
                other._size = len(other.data)
                self.companions.append(other)
                found += [other] if other.data else []
        return found

    @cached_property
    def documents(self) -> list[tuple[int, Any]]:
        """Each JSON value with the line that it starts on. Credentials are still in them."""
        self.data = decompressed(self.data, MOST_BYTES)
        self._size = len(self.data)
        text, self.data = _text(self.data), b""  # One copy at a time.
        return _values(text)

    @cached_property
    def first(self) -> Json:
        """The first record. In a list of lists, its first item."""
        value = self.documents[0][1]
        while isinstance(value, list) and value:
            value = value[0]
        return as_object(value)

    @property
    def head(self) -> Iterator[Json]:
        """The first thousand records."""
        items = (item for _, value in self.documents for item in as_list(value))
        return map(as_object, islice(items, _HEAD))

    def records(
        self, fits: Callable[[Json], bool], what: str, beside: Iterable[Source] = ()
    ) -> list[Json]:
        """Return every record, without credentials. One that does not fit refuses the file."""
        records = self.raw_records(fits, what)
        for other in beside:
            with naming(other.path or other.name):
                records += other.raw_records(fits, what)
        return without_credentials(records)

    def raw_records(self, fits: Callable[[Json], bool], what: str) -> list[Json]:
        records = []
        for line, document in self.documents:
            listed = isinstance(document, list)
            for index, record in enumerate(document if listed else [document], 1):
                if not (isinstance(record, dict) and fits(record)):
                    raise misfit(
                        f"Item {index} of the list on line" if listed else "Line", line, what
                    )
                records.append(record)
        return records


@contextmanager
def naming(place: str | os.PathLike[str]) -> Iterator[None]:
    """Put a file's name in front of the errors that are raised inside."""
    try:
        yield
    except PlayheadError as error:
        raise PlayheadError(f"{os.fspath(place)}: {error.message}", error.hint) from None


def misfit(place: str, line: int, what: str) -> PlayheadError:
    """Return the error for a record that is not of the file's format."""
    return PlayheadError(
        f"{place} {line} is not {what}.", "Mend or remove it. A file has one format."
    )


def read_json(data: bytes) -> list[tuple[int, Any]]:
    """Parse one JSON value or several, however they are spread over lines."""
    return _values(_text(data))


def _text(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise PlayheadError(
            f"This is not UTF-8 text, from byte {error.start:,}.", "Save it as JSON in UTF-8."
        ) from None


def _values(text: str) -> list[tuple[int, Any]]:
    if text.count("{") + text.count("[") > MOST_BRACKETS:  # Also in a text, which may be JSON too.
        raise TooLarge(
            f"It has over {MOST_BRACKETS:,} objects and lists.", "Export fewer traces at once."
        )
    documents: list[tuple[int, Any]] = []
    line, start, end = 1, 0, 0
    while (at := _skip_space(text, end)) < len(text):
        line, start = line + text.count("\n", start, at), at
        value, end = _decode(text, at, line)
        documents.append((line, value))
    if not documents:
        raise PlayheadError("It is empty.", "Export the trace again.")
    return documents


def _skip_space(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at


def _decode(text: str, at: int, line: int) -> tuple[Any, int]:
    try:
        value, end = _DECODER.raw_decode(text, at)
        if not is_too_deep(value):
            return value, end
    except json.JSONDecodeError as error:
        if not text[error.pos :].strip() or error.msg.startswith("Unterminated"):
            raise PlayheadError(
                f"The JSON that starts on line {line} is cut off.",
                "Export it again, or wait until it is fully written.",
            ) from None
        if text.lstrip()[:9].lower() == "<!doctype":
            raise PlayheadError(
                "This is a web page, which is for opening in a browser.",
                "If it is an export of a run, ask for the .playhead bundle.",
            ) from None
        if not text[: error.pos].strip():
            raise PlayheadError(
                "This is not JSON, and not a trace that Playhead knows.",
                "`playhead import --help` lists the formats.",
            ) from None
        cause = error.msg.removesuffix(" at")
        raise PlayheadError(
            f"This is not JSON at line {error.lineno}, column {error.colno}: {cause}.",
            "Mend that place, or export the trace again as JSON or JSONL.",
        ) from None
    except ValueError:
        raise PlayheadError(
            f"The JSON that starts on line {line} has a number with thousands of digits.",
            "Put it in quotes.",
        ) from None
    except RecursionError:
        pass
    raise PlayheadError(
        f"The JSON that starts on line {line} is nested over {MOST_DEPTH} deep.",
        "No trace is. Check that this is the right file.",
    )


def is_too_deep(value: Any, most: int = MOST_DEPTH) -> bool:
    """Say whether a value's objects and lists are nested more than `most` deep."""
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(most):
        if not level:
            break
        inside = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for items in inside for item in items if isinstance(item, (dict, list))]
    return bool(level)


def unpacked(value: Any) -> Any:
    """Return the object or list that a string spells, or else the value as it is."""
    if not (isinstance(value, str) and value.lstrip()[:1] in ("{", "[")):
        return value
    try:
        parsed = _DECODER.decode(value)
    except (ValueError, RecursionError):
        return value
    return value if is_too_deep(parsed) else parsed
