"""Reads one run out of the archive, with what is kept beside it."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, select

from playhead.archive import labelling, queries, segments
from playhead.archive.schema import steps
from playhead.archive.summary import Figures, RunSummary
from playhead.journal.recordings import read_recording
from playhead.model.runs import Recording
from playhead.model.steps import Step

_FIGURES = [field.name for field in fields(Figures)]


@dataclass(frozen=True, slots=True)
class Stored:
    """A run with what the archive keeps beside it, all from one moment."""

    recording: Recording
    summary: RunSummary
    figures: dict[str, Figures]  # Of each model step, by its id.
    step_labels: dict[str, dict[str, Any]]


def load(connection: Connection, key: int, size: int | None) -> Stored:
    """From the first `size` bytes of each journal, or from all."""
    summary = queries.summary(connection, key)
    parts = (data[:size] for data in segments.journals(connection, key).values())
    recording = read_recording(summary.id, parts, alive=summary.status == "running")
    among = (steps.c.run == key) & (steps.c.n <= len(recording.steps))
    if size is not None:
        recording = _ended_later(connection, recording, among)
    query = select(steps.c.id, *(steps.c[name] for name in _FIGURES))
    rows = connection.execute(query.where(among, steps.c.kind == "model"))
    figures = {id_: Figures(**dict(zip(_FIGURES, rest, strict=True))) for id_, *rest in rows}
    return Stored(recording, summary, figures, labelling.on_steps(connection, key))


def _ended_later(
    connection: Connection, recording: Recording, among: ColumnElement[bool]
) -> Recording:
    """A span that is open where the reading stopped gets its end from its row."""
    rows = {row.id: row for row in connection.execute(select(steps).where(among))}

    def ended(step: Step) -> Step:
        row = rows.get(step.id)
        if step.status != "incomplete" or row is None or row.duration_ms is None:
            return step
        return replace(
            step, status=row.status, ended_at=(step.started_at or 0) + row.duration_ms / 1000
        )

    return replace(recording, steps=tuple(map(ended, recording.steps)))
