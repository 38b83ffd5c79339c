"""Labels that are kept beside a run, since its steps never change."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, select

from playhead.archive import facets, queries
from playhead.archive.schema import labels
from playhead.model.runs import Recording

ByStep = dict[str, dict[str, Any]]  # Under a step's id, or under the empty text for the run.


def write(connection: Connection, run: int, step: str, values: Mapping[str, Any]) -> None:
    """In place of any with the same names. The run is found by them once it is indexed."""
    for name, value in values.items():
        place = {"run": run, "step": step, "name": name}
        connection.execute(labels.delete().filter_by(**place))
        connection.execute(labels.insert(), {**place, "value": value, "at": time.time()})


def index(connection: Connection, run: int) -> None:
    facets.replace_labels(connection, run, queries.summary(connection, run).labels)


def on_steps(connection: Connection, run: int) -> ByStep:
    found: ByStep = {}
    query = select(labels).where(labels.c.run == run, labels.c.step != "")
    for row in connection.execute(query.order_by(labels.c.at)):
        found.setdefault(row.step, {})[row.name] = row.value
    return found


def on_their_steps(recording: Recording, given: ByStep) -> Recording:
    """The reverse of `apart`."""
    steps = tuple(
        replace(step, extra={**step.extra, "labels": given[step.id]}) if step.id in given else step
        for step in recording.steps
    )
    return replace(recording, steps=steps)


def apart(recording: Recording) -> tuple[Recording, ByStep]:
    """Between archives, a step's labels travel in its `extra`."""
    found = {step.id: step.extra["labels"] for step in recording.steps if "labels" in step.extra}
    if not found:
        return recording, found
    steps = tuple(
        replace(step, extra={k: v for k, v in step.extra.items() if k != "labels"})
        for step in recording.steps
    )
    return replace(recording, steps=steps), found
