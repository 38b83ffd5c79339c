"""Stores whole runs that were made elsewhere. Storing one twice adds nothing."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection, select

from playhead.archive import labelling, queries, segments, sql
from playhead.archive.arrivals import new_runs
from playhead.archive.derive import derive
from playhead.archive.schema import drafts, runs
from playhead.journal.recordings import read_recording, write_recording
from playhead.model.runs import Recording
from playhead.model.values import plain

_WRITER = "added"
# A running run is indexed only from this age. Most end sooner, and are then indexed just once.
YOUNG_S = 60
_DELETED = "deleted"  # The summary of a row with nothing else, which no copy or span replaces.

Fate = Literal["stored", "known", "deleted"]  # Only the first brought new steps.


@dataclass(frozen=True, slots=True)
class Copy:
    recording: Recording  # `labels` in a step's `extra` become that step's labels.
    # None if the run has ended. Else a number that grows with it, so that a later copy is known.
    # A copy whose extent is 0 only brings labels.
    extent: int | None = None
    journal: bytes | None = None  # One that reads as this recording, if the caller has it.


@dataclass(frozen=True, slots=True)
class _Held:
    key: int
    is_listed: bool
    is_begun: bool  # If not, the archive has only labels that were given before the run came.
    is_deleted: bool
    extent: int | None

    def gives_way_to(self, copy: Copy) -> bool:
        if self.extent is None:
            return not self.is_begun
        return copy.extent is None or copy.extent > self.extent

    def takes_labels_of(self, copy: Copy) -> bool:
        """Those of an unfinished copy may be older than the finished run's."""
        return self.is_listed and (not copy.extent or self.extent is not None)


def put(
    connection: Connection, project: str, copies: Sequence[Copy], *, relabel: bool
) -> list[Fate]:
    """They are of different runs. With `relabel`, one with no new steps still brings its labels."""
    run_ids = [copy.recording.run.id for copy in copies]
    held = _held(connection, project, run_ids)
    fates: list[Fate] = []
    taken = {}
    for run_id, copy in zip(run_ids, copies, strict=True):
        known = held.get(run_id)
        is_new = copy.extent != 0 and (known is None or known.gives_way_to(copy))
        fates.append("stored" if is_new else "deleted" if known and known.is_deleted else "known")
        # The same copy again revives a run that was given up for dead.
        if is_new or (known and known.extent and copy.extent == known.extent):
            taken[run_id] = copy
        elif relabel and known and known.takes_labels_of(copy):
            _merge_labels(connection, known.key, copy.recording)
    if taken:
        keys = {run_id: known.key for run_id, known in held.items()}
        unknown = [each for each in taken if each not in held]
        keys |= new_runs(connection, project, unknown, time.time())
        labelled_early = [known.key for known in held.values() if not known.is_begun]
        _store(connection, {keys[run_id]: copy for run_id, copy in taken.items()}, labelled_early)
    return fates


def bar(connection: Connection, project: str, run_ids: Sequence[str]) -> None:
    """Keeps the ids of deleted runs taken, so that no late label or copy brings one back."""
    row = {"project": project, "at": time.time(), "summary": _DELETED}
    connection.execute(runs.insert(), [{**row, "id": each} for each in run_ids])


def _held(connection: Connection, project: str, run_ids: list[str]) -> dict[str, _Held]:
    facts = (runs.c.status.is_not(None), runs.c.summary.is_not(None), runs.c.summary == _DELETED)
    query = select(runs.c.id, runs.c.key, *facts, drafts.c.extent).select_from(
        runs.outerjoin(drafts)
    )
    rows = connection.execute(query.where(runs.c.project == project, runs.c.id.in_(run_ids)))
    return {run_id: _Held(*rest) for run_id, *rest in rows}


def _store(connection: Connection, copies: dict[int, Copy], labelled_early: list[int]) -> None:
    recordings, journals = {}, {}
    for key, copy in copies.items():
        recording, on_steps = labelling.apart(copy.recording)
        for step, values in on_steps.items():
            labelling.write(connection, key, step, values)
        if copy.journal and not on_steps and key not in labelled_early:
            recordings[key], journals[key] = recording, copy.journal
        else:
            journals[key] = write_recording(recording)
    segments.replace(connection, _WRITER, journals)
    for key in copies.keys() - recordings.keys():
        own = segments.journals(connection, key) if key in labelled_early else {"": journals[key]}
        run_id, alive = copies[key].recording.run.id, copies[key].extent is not None
        recordings[key] = read_recording(run_id, own.values(), alive=alive)
    now = time.time()
    young = [
        key
        for key, each in recordings.items()
        if each.run.status == "running" and 0 <= now - (each.run.started_at or 0) < YOUNG_S
    ]
    derive(connection, {key: recordings[key] for key in copies}, only_listing=young)
    connection.execute(drafts.delete().where(drafts.c.run.in_(list(copies))))
    rows = [{"run": key, "extent": copy.extent, "at": now} for key, copy in copies.items()]
    sql.insert(connection, "drafts", [row for row in rows if row["extent"] is not None])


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
