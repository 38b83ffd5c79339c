"""Reads other tools' traces into recordings. A file's content decides its format."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from playhead.importers import (
    atif,
    chat,
    claude_code,
    codex,
    flat_spans,
    gemini_cli,
    har,
    inspect_ai,
    jaeger,
    langfuse,
    langsmith,
    lines,
    mini_swe_agent,
    mlflow,
    otlp,
    playhead_runs,
    swe_agent,
    tempo,
)
from playhead.importers.encrypted import Keys, decrypted
from playhead.importers.source import Source, naming
from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording

__all__ = ["FORMATS", "Format", "read_file", "read_files", "read_traces"]


@dataclass(frozen=True, slots=True)
class Format:
    title: str
    recognizes: Callable[[Source], bool]
    read: Callable[[Source], list[Recording]]


# The first that recognises a file reads it. One that is not JSON must come before all that are,
# since `Source.first` refuses what does not parse. Many formats hold messages, so those come last.
FORMATS = (
    Format("its own bundles", playhead_runs.recognizes, playhead_runs.read),
    Format("Inspect .eval", inspect_ai.recognizes_eval, inspect_ai.read_eval),
    Format("its own JSONL", lines.recognizes, lines.read),
    Format("OTLP", otlp.recognizes, otlp.read),
    Format("Tempo", tempo.recognizes, tempo.read),
    Format("Jaeger", jaeger.recognizes, jaeger.read),
    Format("HAR", har.recognizes, har.read),
    Format("ATIF", atif.recognizes, atif.read),
    Format("SWE-agent", swe_agent.recognizes, swe_agent.read),
    Format("mini-swe-agent", mini_swe_agent.recognizes, mini_swe_agent.read),
    Format("Inspect .json", inspect_ai.recognizes, inspect_ai.read),
    Format("Codex", codex.recognizes, codex.read),
    Format("Claude Code", claude_code.recognizes, claude_code.read),
    Format("Gemini CLI", gemini_cli.recognizes, gemini_cli.read),
    Format("Langfuse", langfuse.recognizes, langfuse.read),
    Format("LangSmith", langsmith.recognizes, langsmith.read),
    Format("MLflow", mlflow.recognizes, mlflow.read),
    Format("span lists", flat_spans.recognizes, flat_spans.read),
    Format("chat messages", chat.recognizes, chat.read),
)


def read_traces(
    names: Sequence[str | os.PathLike[str]],
    service: str | None = None,
    project: str | None = None,
    keys: Keys | None = None,
) -> list[Recording]:
    """Return the runs in these files, or with a `service`, its traces of these ids."""
    if service is None:
        if project:
            raise PlayheadError("A file has no project.", "Name the service too, with --from.")
        return read_files(names, keys)
    from playhead.importers.fetch import fetch_trace  # Importing httpx takes long.

    return [each for id in names for each in fetch_trace(service, os.fspath(id), project)]


def read_file(path: str | os.PathLike[str], keys: Keys | None = None) -> list[Recording]:
    """Return every run in a file, or raise a PlayheadError that names the file and the cause."""
    return read_files([path], keys)


def read_files(
    paths: Iterable[str | os.PathLike[str]], keys: Keys | None = None
) -> list[Recording]:
    """Return every run in the files. A sub-agent's is left out if it is part of another."""
    found: list[tuple[Path | None, list[Recording]]] = []
    parts: set[Path | None] = set()
    for path in paths:
        with naming(path):
            source = decrypted(Source.open(path), keys or Keys())
            found.append((source.path, _read(source)))
            parts |= {each.path for each in source.companions}
    whole = [recordings for path, recordings in found if path not in parts]
    return [each for recordings in whole or [r for _, r in found] for each in recordings]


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
