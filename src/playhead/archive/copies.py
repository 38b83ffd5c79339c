"""Stores whole runs that were made elsewhere. Storing one twice adds nothing."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, select

from playhead.archive import labelling, queries, segments
from playhead.archive.arrivals import new_run
from playhead.archive.derive import derive
from playhead.archive.schema import drafts, runs
from playhead.journal.recordings import read_recording, write_recording
from playhead.model.runs import Recording
from playhead.model.values import plain

_WRITER = "added"


@dataclass(frozen=True, slots=True)
class Copy:
    recording: Recording  # `labels` in a step's `extra` become that step's labels.
    # None if the run has ended. Else a number that grows with it, so that a later copy is known.
    # A copy whose extent is 0 only brings labels.
    extent: int | None = None


@dataclass(frozen=True, slots=True)
class _Held:
    key: int
    is_listed: bool
    is_begun: bool  # If not, the archive has only labels that were given before the run came.
    extent: int | None

    def gives_way_to(self, copy: Copy) -> bool:
        if self.extent is None:
            return not self.is_begun
        return copy.extent is None or copy.extent > self.extent


def put(
    connection: Connection, project: str, copies: Sequence[Copy], *, relabel: bool
) -> list[bool]:
    """Whether each was stored. They are of different runs.

    With `relabel`, a copy that brings no new steps still brings its labels.
    """
    held = _held(connection, project, [copy.recording.run.id for copy in copies])
    taken: dict[int, Copy] = {}
    stored = []
    for copy in copies:
        run_id = copy.recording.run.id
        known = held.get(run_id)
        stored.append(copy.extent != 0 and (known is None or known.gives_way_to(copy)))
        if stored[-1]:
            taken[known.key if known else new_run(connection, project, run_id, time.time())] = copy
        elif known is None:
            continue
        elif known.extent and copy.extent == known.extent:
            taken[known.key] = copy  # It may have been given up for dead.
        elif relabel and known.is_listed and (not copy.extent or known.extent is not None):
            _merge_labels(connection, known.key, copy.recording)
    if taken:
        _store(connection, taken, [each.key for each in held.values() if not each.is_begun])
    return stored


def _held(connection: Connection, project: str, run_ids: list[str]) -> dict[str, _Held]:
    facts = (runs.c.key, runs.c.status.is_not(None), runs.c.summary.is_not(None), drafts.c.extent)
    query = select(runs.c.id, *facts).select_from(runs.outerjoin(drafts))
    rows = connection.execute(query.where(runs.c.project == project, runs.c.id.in_(run_ids)))
    return {run_id: _Held(*rest) for run_id, *rest in rows}


def _store(connection: Connection, copies: dict[int, Copy], labelled_early: list[int]) -> None:
    recordings = {}
    for key, copy in copies.items():
        recordings[key], on_steps = labelling.apart(copy.recording)
        for step, values in on_steps.items():
            labelling.write(connection, key, step, values)
    journals = {key: write_recording(recording) for key, recording in recordings.items()}
    segments.replace(connection, _WRITER, journals)
    for key, copy in copies.items():
        own = (
            segments.journals(connection, key).values()
            if key in labelled_early
            else [journals[key]]
        )
        recordings[key] = read_recording(copy.recording.run.id, own, alive=copy.extent is not None)
    derive(connection, recordings)
    connection.execute(drafts.delete().where(drafts.c.run.in_(list(copies))))
    now = time.time()
    rows = [{"run": key, "extent": copy.extent, "at": now} for key, copy in copies.items()]
    if unfinished := [row for row in rows if row["extent"] is not None]:
        connection.execute(drafts.insert(), unfinished)


def _merge_labels(connection: Connection, key: int, recording: Recording) -> None:
    given = labelling.apart(recording)[1]
    if recording.run.labels:
        given[""] = {name: plain(value) for name, value in recording.run.labels.items()}
    if not given:
        return
    known = labelling.on_steps(connection, key) | {"": queries.summary(connection, key).labels}
    for step, values in given.items():
        had = known.get(step, {})
        new = {name: v for name, v in values.items() if name not in had or had[name] != v}
        labelling.write(connection, key, step, new)
    labelling.index(connection, key)
