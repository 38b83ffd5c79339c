"""Brings what an archive has derived up to date, with today's dialects, importers and prices."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace

from playhead.archive.store import Archive
from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording


def refreshing(archive: Archive) -> Iterator[int]:
    """Derive again the runs that an earlier Playhead stored, and yield the size of each batch."""
    return archive.refresh(run_from_spans)


def refreshed(archive: Archive) -> Archive:
    """Return the archive, once none of its runs is outdated."""
    for _ in refreshing(archive):
        pass
    return archive


def run_from_spans(run_id: str, parts: list[bytes]) -> tuple[Recording, bool]:
    """Return the run that a trace's stored spans make, and whether more of them are expected."""
    from playhead.importers import otlp
    from playhead.importers.spans import TraceSpan

    spans = [TraceSpan.from_json(json.loads(part)) for part in parts]
    if len({span.trace_id for span in spans}) > 1:
        raise PlayheadError(f"Run {run_id} has another trace's spans.", "Use a new trace id.")
    made = otlp.recording_from_spans(spans)
    # A span is sent when it ends, so the root comes last.
    return replace(made, run=replace(made.run, id=run_id)), all(span.parent for span in spans)
