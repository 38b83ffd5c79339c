"""Reads one run out of the archive, with what is kept beside it."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any

from playhead.archive import labels, queries, segments
from playhead.archive.sql import Transaction
from playhead.archive.summary import RunSummary, StepUsage
from playhead.journal.recordings import read_recording
from playhead.model.runs import Recording
from playhead.model.steps import Step

_FIGURES = [field.name for field in fields(StepUsage)]
_AMONG = "FROM steps WHERE run = ? AND n <= ?"


@dataclass(frozen=True, slots=True)
class Stored:
    """A run with what the archive keeps beside it, all from one moment."""

    recording: Recording
    summary: RunSummary
    figures: dict[str, StepUsage]  # Of each model step, by its id.
    step_labels: dict[str, dict[str, Any]]


def load(tx: Transaction, key: int, size: int | None) -> Stored:
    """Read a run from the first `size` bytes of each journal, or from all of them."""
    summary = queries.summary(tx, key)
    parts = (data[:size] for data in segments.one_by_one(tx, key))
    recording = read_recording(summary.id, parts, alive=summary.status == "running")
    among = (key, len(recording.steps))
    if size is not None:
        recording = _ended_later(tx, recording, among)
    rows = tx.run(f"SELECT id, {', '.join(_FIGURES)} {_AMONG} AND kind = 'model'", *among)
    figures = {id_: StepUsage(**dict(zip(_FIGURES, rest, strict=True))) for id_, *rest in rows}
    return Stored(recording, summary, figures, labels.on_steps(tx, key))


def _ended_later(tx: Transaction, recording: Recording, among: tuple[int, int]) -> Recording:
    """A span that is open where the reading stopped gets its end from its row."""
    query = f"SELECT id, status, duration_ms {_AMONG} AND duration_ms IS NOT NULL"
    ends = {id_: rest for id_, *rest in tx.run(query, *among)}

    def ended(step: Step) -> Step:
        if step.status != "incomplete" or step.id not in ends:
            return step
        status, duration_ms = ends[step.id]
        return replace(step, status=status, ended_at=(step.started_at or 0) + duration_ms / 1000)

    return replace(recording, steps=tuple(map(ended, recording.steps)))
