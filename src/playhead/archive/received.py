"""Stores runs that come from elsewhere: a trace's spans as they arrive, and whole copies."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import zstandard

from playhead.archive import labels as labelling
from playhead.archive import queries, segments, sql
from playhead.archive.database import DERIVED
from playhead.archive.index import derive
from playhead.archive.ingest import new_run, new_runs
from playhead.archive.sql import Transaction
from playhead.journal.frames import dump_json
from playhead.journal.recordings import read_recording, write_recording
from playhead.model.errors import TooLarge
from playhead.model.runs import Recording
from playhead.model.steps import EXCHANGES, Step
from playhead.model.values import plain

MOST_SPANS, MOST_BYTES = 100_000, 512 << 20  # Of one trace.
# From a run's id and all the spans of its trace: the run, and whether more of it is expected.
Rebuild = Callable[[str, list[bytes]], tuple[Recording, bool]]


def receive(
    tx: Transaction, project: str, run_id: str, parts: Iterable[bytes], rebuild: Rebuild
) -> bool:
    """Store more spans of a trace and rebuild its run. Return False if it came another way."""
    key, _ = queries.find(tx, project, run_id)
    if key is None:
        key = new_run(tx, project, run_id, time.time())
    elif not has_spans(tx, key):
        return False
    if not _keep(tx, key, parts):
        return True
    unfinished = write_journal(tx, key, run_id, rebuild)
    made = read_recording(run_id, segments.journals(tx, key).values())
    if unfinished:  # Its journal has how it ends if no more comes, which ingest then finds.
        made = replace(made, run=replace(made.run, status="running"))
    derive(tx, {key: made})
    return True


def write_journal(tx: Transaction, key: int, run_id: str, rebuild: Rebuild) -> bool:
    """Write a run's journal anew from its spans. Return whether more of them are expected."""
    made, unfinished = rebuild(run_id, _kept(tx, key))
    made, on_steps = labelling.apart(made)
    _move_labels(tx, key, made)
    known = labelling.on_steps(tx, key)
    for step, values in on_steps.items():  # A person's label stays.
        labelling.write(tx, key, step, values | known.get(step, {}))
    segments.replace(tx, "received", {key: write_recording(made)})
    return unfinished


def has_spans(tx: Transaction, run: int) -> bool:
    """Return whether a run was received as spans."""
    return bool(tx.run("SELECT 1 FROM spans WHERE run = ? LIMIT 1", run))


def _keep(tx: Transaction, run: int, parts: Iterable[bytes]) -> bool:
    """Whether any of them was new."""
    known = set(tx.column("SELECT digest FROM spans WHERE run = ?", run))
    given = {hashlib.blake2b(part, digest_size=16).digest(): part for part in parts}
    new = {digest: part for digest, part in given.items() if digest not in known}
    size = int(tx.value("SELECT sum(size) FROM spans WHERE run = ?", run) or 0)
    if len(known) + len(new) > MOST_SPANS or size + sum(map(len, new.values())) > MOST_BYTES:
        raise TooLarge(
            f"The trace has over {MOST_SPANS:,} spans or {MOST_BYTES >> 20} MiB.",
            "Its earlier spans are kept. Start a new trace for each request or task.",
        )
    row = {"run": run, "at": time.time()}
    rows = [
        {**row, "digest": digest, "size": len(part), "data": zstandard.compress(part)}
        for digest, part in new.items()
    ]
    tx.insert("spans", *rows)
    return bool(rows)


def _kept(tx: Transaction, run: int) -> list[bytes]:
    found = tx.column("SELECT data FROM spans WHERE run = ?", run)
    return list(map(zstandard.decompress, found))


def _move_labels(tx: Transaction, run: int, rebuilt: Recording) -> None:
    """A step may get a new id, as when a tool known from messages gets its span. Labels follow."""
    labelled = set(tx.column("SELECT step FROM labels WHERE run = ? AND step != ''", run))
    if not (gone := labelled - {step.id for step in rebuilt.steps}):
        return
    before = read_recording(rebuilt.run.id, segments.journals(tx, run).values())
    known = {step.id for step in before.steps}
    fresh = [step for step in rebuilt.steps if step.id not in known]
    for step in (each for each in before.steps if each.id in gone):
        if heir := _heir(step, fresh):
            fresh.remove(heir)
            tx.run("DELETE FROM labels WHERE run = ? AND step = ?", run, heir.id)
            tx.run("UPDATE labels SET step = ? WHERE run = ? AND step = ?", heir.id, run, step.id)


def _heir(step: Step, fresh: Sequence[Step]) -> Step | None:
    def distance(other: Step) -> tuple[bool, float]:
        same_call = _call_id(step) is not None and _call_id(other) == _call_id(step)
        return not same_call, abs((other.started_at or 0) - (step.started_at or 0))

    named = step.kind not in EXCHANGES
    alike = (s for s in fresh if s.kind == step.kind and not (named and s.name != step.name))
    return min(alike, key=distance, default=None)


def _call_id(step: Step) -> str | None:
    return step.detail.call_id if step.kind not in EXCHANGES else None


# Stores whole runs that were made elsewhere. Storing one twice adds nothing.

_WRITER = "added"
# A running run is indexed only from this age. Most end sooner, and are then indexed just once.
YOUNG_S = 60
# The summary of a row with nothing else, which no copy or span replaces.
_DELETED = dump_json("deleted")

Fate = Literal["stored", "known", "deleted"]  # Only the first brought new steps.


@dataclass(frozen=True, slots=True)
class Copy:
    """A run that was recorded elsewhere, as it is given to the archive."""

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


def put(tx: Transaction, project: str, copies: Sequence[Copy], *, relabel: bool) -> list[Fate]:
    """Store copies of different runs, and return what became of each.

    With `relabel`, a copy that has no new steps still brings its labels.
    """
    run_ids = [copy.recording.run.id for copy in copies]
    held = _held(tx, project, run_ids)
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
            _merge_labels(tx, known.key, copy.recording)
    if taken:
        keys = {run_id: known.key for run_id, known in held.items()}
        unknown = [each for each in taken if each not in held]
        keys |= new_runs(tx, project, unknown, time.time())
        labelled_early = [known.key for known in held.values() if not known.is_begun]
        _store(tx, {keys[run_id]: copy for run_id, copy in taken.items()}, labelled_early)
    return fates


def bar(tx: Transaction, project: str, run_ids: Sequence[str]) -> None:
    """Keep the ids of deleted runs taken, so that no late label or copy brings one back."""
    row = {"project": project, "at": time.time(), "summary": _DELETED, "derived": DERIVED}
    tx.insert("runs", *({**row, "id": each} for each in run_ids))


def _held(tx: Transaction, project: str, run_ids: list[str]) -> dict[str, _Held]:
    query = (
        "SELECT id, key, status IS NOT NULL, summary IS NOT NULL, summary = ?, extent"
        " FROM runs LEFT JOIN drafts ON drafts.run = runs.key"
        f" WHERE project = ? AND id IN {sql.marks(run_ids)}"
    )
    return {run_id: _Held(*rest) for run_id, *rest in tx.run(query, _DELETED, project, *run_ids)}


def _store(tx: Transaction, copies: dict[int, Copy], labelled_early: list[int]) -> None:
    recordings, journals = {}, {}
    for key, copy in copies.items():
        recording, on_steps = labelling.apart(copy.recording)
        for step, values in on_steps.items():
            labelling.write(tx, key, step, values)
        if copy.journal and not on_steps and key not in labelled_early:
            recordings[key], journals[key] = recording, copy.journal
        else:
            journals[key] = write_recording(recording)
    segments.replace(tx, _WRITER, journals)
    for key in copies.keys() - recordings.keys():
        run_id, alive = copies[key].recording.run.id, copies[key].extent is not None
        own = segments.journals(tx, key) if key in labelled_early else {"": journals[key]}
        recordings[key] = read_recording(run_id, own.values(), alive=alive)
        own.clear()
    journals.clear()  # They are as large as the runs, and indexing needs the room.
    now = time.time()
    young = [
        key
        for key, each in recordings.items()
        if each.run.status == "running" and 0 <= now - (each.run.started_at or 0) < YOUNG_S
    ]
    derive(tx, {key: recordings[key] for key in copies}, only_listing=young)
    tx.run(f"DELETE FROM drafts WHERE run IN {sql.marks(copies)}", *copies)
    rows = [{"run": key, "extent": copy.extent, "at": now} for key, copy in copies.items()]
    tx.insert("drafts", *(row for row in rows if row["extent"] is not None))


def _merge_labels(tx: Transaction, key: int, recording: Recording) -> None:
    given = labelling.apart(recording)[1]
    if recording.run.labels:
        given[""] = {name: plain(value) for name, value in recording.run.labels.items()}
    if not given:
        return
    known = labelling.on_steps(tx, key) | {"": queries.summary(tx, key).labels}
    for step, values in given.items():
        had = known.get(step, {})
        new = {name: v for name, v in values.items() if name not in had or had[name] != v}
        labelling.write(tx, key, step, new)
    labelling.index(tx, key)
