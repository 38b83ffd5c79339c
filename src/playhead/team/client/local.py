"""The workspace's runs as the sender needs them, whether in journals, in the archive or in both.

Ingesting works out a run's rows anew each time that it grows. So a run is read where it lies, and
is ingested once, when it has ended.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from playhead.archive import labels as labelling
from playhead.archive import segments
from playhead.archive.database import Database
from playhead.archive.ingest import abandoned, has_begun, waiting, writer_of
from playhead.archive.sql import Row, Transaction
from playhead.archive.sqlite import FILE_NAME, SqliteDatabase
from playhead.archive.store import remove
from playhead.archive.summary import RunSummary
from playhead.journal.files import SUFFIX, is_being_written
from playhead.journal.recordings import read_recording
from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording, Run
from playhead.model.values import tagged
from playhead.team.client.push import ONLY_LABELS, extent_now
from playhead.workspace.contents import Contents
from playhead.workspace.location import Workspace
from playhead.workspace.snapshots import Snapshots


class _RunRow(NamedTuple):
    key: int
    id: str
    status: str | None
    session: str | None
    parent_run: str | None
    extent: int | None


class _Label(NamedTuple):
    step: str
    name: str
    value: Any
    at: float


@dataclass(frozen=True, slots=True)
class Journals:
    """A run's journal files at one moment: their paths, total size, and whether one is open."""

    paths: Sequence[str] = ()
    size: int = 0
    alive: bool = False


@dataclass(frozen=True, slots=True)
class LocalRun:
    """A run as it was read from the workspace."""

    recording: Recording  # With its labels.
    version: str  # It differs once the run has gained a record or a label.
    extent: int | None  # As a `Parcel` has it.

    @property
    def goes_on(self) -> bool:
        """Whether the run is still being recorded."""
        return bool(self.extent)

    @property
    def has_begun(self) -> bool:
        """Whether the run has content.

        If not, it is a bare header, or labels for a run elsewhere.
        """
        return has_begun(self.recording)


class Local:
    """Reads and removes a workspace's runs without ingesting them."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        path = os.path.join(workspace.path, FILE_NAME)
        self.database = SqliteDatabase(path, writable=os.access(workspace.path, os.W_OK))

    def journals(self) -> dict[str, Journals]:
        """Return the journal files that are not yet ingested, by run id."""
        looked = {run_id: _looked_at(paths) for run_id, paths in waiting(self.workspace).items()}
        if all(each.alive for each in looked.values()):
            return looked
        # A process may have started another between the listing and its own end.
        for run_id, paths in waiting(self.workspace).items():
            if run_id in looked and paths != looked[run_id].paths:
                looked[run_id] = replace(looked[run_id], paths=paths, alive=True)
        return looked

    def read(self, run_id: str, files: Journals) -> LocalRun:
        """Read a run from its journal files and the archive together."""
        extent = extent_now()
        # The files come first, since whoever ingests one stores it before removing it.
        journals = dict(_contents(files.paths))
        labels: Sequence[_Label] = ()
        with self.database.reading() as tx:
            if row := _row(tx, run_id):
                for writer, data in segments.journals(tx, row.key).items():
                    journals[writer] = max(data, journals.get(writer, b""), key=len)
                labels = _labels(tx, row.key)
            alive = files.alive or bool(row and _goes_on(tx, row, self.workspace))
        recording = read_recording(run_id, map(journals.__getitem__, sorted(journals)), alive=alive)
        version = _version(sum(map(len, journals.values())), labels)
        if row and row.extent is not None:  # A pulled copy must not end a run that goes on there.
            return LocalRun(_labelled(recording, labels), version, ONLY_LABELS)
        return LocalRun(_labelled(recording, labels), version, extent if alive else None)

    def versions(self, run_ids: Iterable[str]) -> dict[str, str]:
        """Return the archived version of each of these runs that the archive has."""
        with self.database.reading() as tx:
            rows = (_row(tx, each) for each in run_ids)
            return {row.id: _stored_version(tx, row.key) for row in rows if row}

    def ids(self) -> set[str]:
        """Return the ids of all runs, in journals or in the archive."""
        found = set(waiting(self.workspace))
        with self.database.reading() as tx:
            return found.union(tx.column("SELECT id FROM runs"))

    def family(self, run: Run | RunSummary) -> str:
        """Return the session, or else the id, of the run's oldest ancestor."""
        oldest: Any = run  # Then rows of the archive.
        seen = {run.id}
        while (parent := oldest.parent_run) and parent not in seen:
            seen.add(parent)
            with self.database.reading() as tx:
                row = _row(tx, parent)
            if row is None:
                return str(oldest.session or parent)
            oldest = row
        return str(oldest.session or oldest.id)

    def remove(self, runs: Mapping[str, tuple[str, Journals]]) -> None:
        """Delete runs, each given with the version and the files that were read.

        An archived run that has changed since that version is kept.
        """
        Snapshots(self.workspace).forget(runs)  # First: with its run gone, nothing would find one.
        Contents(self.workspace).forget(runs)
        if archived := self.versions(runs):
            with self.database.writing() as tx:
                for run_id in archived:
                    version, files = runs[run_id]
                    row = _row(tx, run_id)
                    if row and _stored_version(tx, row.key, files) == version:
                        remove(tx, "", [run_id])
        for path in (path for _, files in runs.values() for path in files.paths):
            with suppress(FileNotFoundError):
                os.unlink(path)


def _row(tx: Transaction, run_id: str) -> _RunRow | None:
    query = (
        f"SELECT {', '.join(_RunRow._fields)} FROM runs LEFT JOIN drafts ON run = key"
        " WHERE project = '' AND id = ?"
    )
    row = tx.first(query, run_id)
    return _RunRow(*row) if row else None


def _labels(tx: Transaction, key: int) -> list[_Label]:
    rows = tx.run("SELECT step, name, value, at FROM labels WHERE run = ? ORDER BY at", key)
    return [_Label(step, name, json.loads(value), at) for step, name, value, at in rows]


def _looked_at(paths: Sequence[str]) -> Journals:
    alive, size = False, 0
    for path in paths:
        with suppress(OSError):  # Reading it will tell what is wrong.
            alive = alive or is_being_written(path)
            size += os.path.getsize(path)
    return Journals(paths, size, alive)


def _contents(paths: Iterable[str]) -> Iterable[tuple[str, bytes]]:
    for path in paths:
        try:
            with open(path, "rb") as file:
                yield writer_of(path), file.read()
        except FileNotFoundError:
            continue
        except OSError as error:
            hint = "Run this as the user that the agent runs as."
            raise PlayheadError(f"Cannot read {path}: {error.strerror}.", hint) from None


def _goes_on(tx: Transaction, row: _RunRow, workspace: Workspace) -> bool:
    """Return whether a run that had no writer when the journals were listed is still going on."""
    if row.status not in ("running", None):
        return False
    if row.status and not abandoned(tx, "", row.id):
        return True  # More of its spans are expected.
    names = (f"{row.id}.{writer}{SUFFIX}" for writer in segments.sizes(tx, row.key))
    return _looked_at([os.path.join(workspace.journals, name) for name in names]).alive


def _stored_version(tx: Transaction, key: int, files: Journals | None = None) -> str:
    sizes = segments.sizes(tx, key)
    for path in files.paths if files else ():
        with suppress(FileNotFoundError):
            sizes[writer_of(path)] = os.path.getsize(path)
    return _version(sum(sizes.values()), _labels(tx, key))


def _version(size: int, labels: Sequence[_Label]) -> str:
    return f"{size}+{sum(label.at for label in labels):.6f}" if labels else str(size)


def _labelled(recording: Recording, labels: Sequence[_Label]) -> Recording:
    """Add labels to a recording, as `exporters.files.labelled` does."""
    if not labels:
        return recording
    by_step: labelling.ByStep = {}
    for label in labels:
        by_step.setdefault(label.step, {})[label.name] = label.value
    own = {name: tagged(value) for name, value in by_step.pop("", {}).items()}
    run = replace(recording.run, labels={**recording.run.labels, **own})
    return labelling.on_their_steps(replace(recording, run=run), by_step)


# Tells which runs of the local archive have gained a piece of journal or a label.
#
# SQLite numbers a new row one above the highest, so what is new lies past the last row that was
# seen, and no clock is needed. That holds while the row stands: once it is deleted, its number is
# given again. So a *place* names the last few rows by their content, and reading goes on from the
# newest that is still there, or else from the start.

Place = dict[str, list[tuple[int, str]]]  # For each table, row numbers and digests. Oldest first.

PAGE = 1000
_ANCHORS = 8
_IDENTITIES = {"segments": "writer, start, size", "labels": "step, name, labels.at"}


def changed_since(database: Database, place: Place) -> tuple[list[str], Place]:
    """Return the ids of the next page of changed runs, and the place to go on from.

    The page is empty when there are no more changes.
    """
    ids: list[str] = []
    after: Place = {}
    with database.reading() as tx:
        for table, names in _IDENTITIES.items():
            rows = f"SELECT {table}.rowid, id, {names} FROM {table} JOIN runs ON key = run"
            anchors = list(place.get(table, ()))
            while anchors and not _stands(tx, f"{rows} WHERE {table}.rowid = ?", anchors[-1]):
                anchors.pop()
            page = f"{rows} WHERE {table}.rowid > ? ORDER BY {table}.rowid LIMIT ?"
            new = tx.run(page, anchors[-1][0] if anchors else 0, PAGE)
            ids += (row[1] for row in new)
            after[table] = [*anchors, *map(_anchor, new[-_ANCHORS:])][-_ANCHORS:]
    return list(dict.fromkeys(ids)), after


def _stands(tx: Transaction, query: str, anchor: tuple[int, str]) -> bool:
    row = tx.first(query, anchor[0])
    return row is not None and _anchor(row) == anchor


def _anchor(row: Row) -> tuple[int, str]:
    return row[0], hashlib.sha256(ascii(row).encode()).hexdigest()[:16]
