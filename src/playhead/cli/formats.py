"""The formats of `export`. A new one is a module with a `write`, and a row here."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from playhead.model.runs import Recording


class Format(NamedTuple):
    module: str  # It has `write(recordings) -> Iterable[bytes]`, and is imported when it is used.
    endings: tuple[str, ...]  # Of the files that get this format where none is named.


FORMATS = {
    "bundle": Format("playhead.exporters.bundle", (".playhead",)),
    "jsonl": Format("playhead.exporters.lines", (".jsonl", ".ndjson")),
    "otlp": Format("playhead.exporters.otlp", (".otlp.json", ".otlp")),
    "html": Format("playhead.server.snapshot", (".html", ".htm")),
}


def format_for(path: str) -> str:
    name = path.lower().removesuffix(".age")
    return next((key for key, each in FORMATS.items() if name.endswith(each.endings)), "bundle")


def write(format: str, recordings: Sequence[Recording]) -> Iterable[bytes]:
    """The file, in pieces. Redaction has been done by now."""
    pieces: Iterable[bytes] = import_module(FORMATS[format].module).write(recordings)
    return pieces
