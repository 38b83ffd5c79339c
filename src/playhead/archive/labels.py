"""Labels that are kept beside a run, since its steps never change."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from playhead.archive import facets, queries
from playhead.archive.sql import Transaction
from playhead.journal.frames import dump_json
from playhead.model.runs import Recording

if TYPE_CHECKING:
    from playhead.protocol import StepExtra

ByStep = dict[str, dict[str, Any]]  # Under a step's id, or under the empty text for the run.


def write(tx: Transaction, run: int, step: str, values: Mapping[str, Any]) -> None:
    """Store labels, in place of any with the same names. Call `index` to make them findable."""
    for name, value in values.items():
        tx.run("DELETE FROM labels WHERE run = ? AND step = ? AND name = ?", run, step, name)
        place = {"run": run, "step": step, "name": name}
        tx.insert("labels", {**place, "value": dump_json(value), "at": time.time()})


def has_step(tx: Transaction, run: int, step: str) -> bool:
    """Return whether the run has a step with this id."""
    return bool(tx.run("SELECT n FROM steps WHERE run = ? AND id = ?", run, step))


def index(tx: Transaction, run: int) -> None:
    """Bring the run's facets up to date with its labels."""
    facets.replace_labels(tx, run, queries.summary(tx, run).labels)


def on_steps(tx: Transaction, run: int) -> ByStep:
    """Return the labels of a run's steps, by step id."""
    found: ByStep = {}
    query = "SELECT step, name, value FROM labels WHERE run = ? AND step != '' ORDER BY at"
    for step, name, value in tx.run(query, run):
        found.setdefault(step, {})[name] = json.loads(value)
    return found


def on_their_steps(recording: Recording, given: ByStep) -> Recording:
    """Return the recording with each step's labels in its `extra`. `apart` undoes this."""
    steps = tuple(
        replace(step, extra={**step.extra, "labels": given[step.id]}) if step.id in given else step
        for step in recording.steps
    )
    return replace(recording, steps=steps)


def apart(recording: Recording) -> tuple[Recording, ByStep]:
    """Split a recording from its steps' labels, which travel between archives in `extra`."""
    found = {step.id: step.extra["labels"] for step in recording.steps if "labels" in step.extra}
    if not found:
        return recording, found
    steps = tuple(replace(step, extra=_without_labels(step.extra)) for step in recording.steps)
    return replace(recording, steps=steps), found


def _without_labels(extra: StepExtra) -> StepExtra:
    rest = extra.copy()
    rest.pop("labels", None)
    return rest
