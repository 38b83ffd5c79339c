"""Reads other tools' traces into recordings. A file's content decides its format."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass

from playhead.importers import (
    atif,
    chat,
    codex,
    flat_spans,
    har,
    jaeger,
    langfuse,
    langsmith,
    lines,
    otlp,
    playhead_runs,
    swe_agent,
    tempo,
)
from playhead.importers.encrypted import Keys, decrypted
from playhead.importers.source import Source
from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording

__all__ = ["FORMATS", "Format", "read_file"]


@dataclass(frozen=True, slots=True)
class Format:
    title: str
    recognizes: Callable[[Source], bool]
    read: Callable[[Source], list[Recording]]


# The first that recognises a file reads it. One that is not JSON must come before all that are,
# since `Source.first` refuses what does not parse. Many formats hold messages, so those come last.
FORMATS = (
    Format("its own bundles", playhead_runs.recognizes, playhead_runs.read),
    Format("its own JSONL", lines.recognizes, lines.read),
    Format("OTLP", otlp.recognizes, otlp.read),
    Format("Tempo", tempo.recognizes, tempo.read),
    Format("Jaeger", jaeger.recognizes, jaeger.read),
    Format("HAR", har.recognizes, har.read),
    Format("ATIF", atif.recognizes, atif.read),
    Format("SWE-agent", swe_agent.recognizes, swe_agent.read),
    Format("Codex", codex.recognizes, codex.read),
    Format("Langfuse", langfuse.recognizes, langfuse.read),
    Format("LangSmith", langsmith.recognizes, langsmith.read),
    Format("span lists", flat_spans.recognizes, flat_spans.read),
    Format("chat messages", chat.recognizes, chat.read),
)


def read_file(path: str | os.PathLike[str], keys: Keys | None = None) -> list[Recording]:
    """Return every run in a file, or raise a PlayheadError that names the file and the cause."""
    try:
        return _read(decrypted(Source.open(path), keys or Keys()))
    except PlayheadError as error:
        raise PlayheadError(f"{os.fspath(path)}: {error.message}", error.hint) from None


def _read(source: Source) -> list[Recording]:
    found = next((each for each in FORMATS if each.recognizes(source)), None)
    if found is None:
        keys = ", ".join(key[:30] for key in list(source.first)[:8])
        raise PlayheadError(
            "This is JSON, but not a trace that Playhead knows."
            + (f" Its keys are: {keys}." if keys else ""),
            f"Playhead reads {', '.join(each.title for each in FORMATS)}.",
        )
    if recordings := found.read(source):
        return recordings
    raise PlayheadError(
        f"The format is {found.title}, but the file holds no trace.",
        "Check what was selected when it was exported.",
    )
