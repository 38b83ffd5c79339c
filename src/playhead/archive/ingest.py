"""Moves journals from the workspace into the archive. Doing it twice, or at once, is harmless.

A journal is deleted only if its writer was gone before it was read, and only once the commit is on
the disk.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from playhead.archive import queries, segments, sql
from playhead.archive.database import DERIVED, Database, DatabaseFailure
from playhead.archive.sql import Transaction
from playhead.journal.files import SUFFIX, is_being_written, journals_by_run
from playhead.journal.reader import read_journal
from playhead.journal.recordings import read_recording
from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording
from playhead.workspace.handshake import NOTICES
from playhead.workspace.location import Workspace

DAMAGED = "damaged"  # The workspace's directory for journals that were set aside.
BATCH_RUNS, BATCH_BYTES = 25, 2 << 20  # For one transaction, since each waits for the disk.

_Paths = dict[str, list[str]]  # Journals, by run.


@dataclass(frozen=True, slots=True)
class _File:
    path: str
    writer: str
    alive: bool
    size: int
    modified_at: float


def waiting(workspace: Workspace) -> dict[str, list[str]]:
    """Return the paths of the workspace's journals, by run."""
    try:
        return journals_by_run(workspace.journals)
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise PlayheadError(
            f"Cannot read {workspace.journals}: {error.strerror}.",
            "Run this as the workspace's owner, or set PLAYHEAD_DIR to another.",
        ) from error


def read_waiting(workspace: Workspace, run_id: str) -> Recording | None:
    """Return what a run's journals hold, or None unless they are there, closed and sound."""
    with suppress(OSError, PlayheadError):  # An ingest will tell what is wrong.
        files = _files(waiting(workspace).get(run_id, []))
        if files and not any(file.alive or file.size > segments.LARGEST for file in files):
            recording = read_recording(run_id, (_read(file, 0) for file in files))
            return recording if has_begun(recording) and not recording.run.problems else None
    return None


def writer_of(path: str) -> str:
    """Return the name of the writer in a journal's path."""
    return os.path.basename(path).removesuffix(SUFFIX).partition(".")[2]


def remove_journals(workspace: Workspace, run_ids: Sequence[str]) -> None:
    """Delete these runs' journals, also those that were set aside as damaged."""
    directories = (workspace.journals, os.path.join(workspace.path, DAMAGED))
    for journals in map(journals_by_run, filter(os.path.isdir, directories)):
        for path in (path for run_id in run_ids for path in journals.get(run_id, ())):
            with suppress(FileNotFoundError):
                os.unlink(path)


def postponed(error: DatabaseFailure) -> str:
    """Return the warning for journals that could not be stored because the database failed."""
    return f"The newest runs stay in their journals for now. {error}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Ingest:
    """Moves a workspace's journals into a database. With `keep_files`, it deletes none."""

    database: Database
    workspace: Workspace
    project: str
    warn: Callable[[str], object]
    keep_files: bool = False

    def everything(self, only: Collection[str] | None = None) -> None:
        """Store what the journals have gained. With `only`, do so for just those runs."""
        with self.database.held_open():
            with self.database.reading() as tx:
                # A run whose journals were removed has no writer either.
                todo: _Paths = {id_: [] for id_ in abandoned(tx, self.project)}
            todo |= waiting(self.workspace)
            try:
                for batch in _batches({k: v for k, v in todo.items() if only is None or k in only}):
                    self._try(batch)
            except DatabaseFailure as error:
                self.warn(postponed(error))

    def _try(self, batch: _Paths) -> None:
        try:
            self._runs(batch)
        except DatabaseFailure:
            raise
        except Exception as error:  # Whatever is wrong with one run, the others show.
            run_id, *others = batch
            if others:
                for each, paths in batch.items():
                    self._try({each: paths})
            elif isinstance(error, PlayheadError):
                self.warn(f"Run {run_id} was passed over. {error}")
            else:
                self.warn(
                    f"Run {run_id} was passed over: {type(error).__name__}: {error}\n"
                    f"  Its journals stay in {self.workspace.journals}. Please report this."
                )

    def _runs(self, batch: _Paths) -> None:
        behind = [each for each in batch if not self._is_up_to_date(each, _files(batch[each]))]
        if not behind:
            return
        changed: dict[int, Recording] = {}
        with self.database.writing(*(lock_name(self.project, n) for n in behind)) as tx:
            # Looked at again under the lock, so that an older view never replaces a newer one.
            files = {run_id: _files(batch[run_id]) for run_id in behind}
            damage = {each: self._store(tx, each, files[each], changed) for each in behind}
            if changed:
                from playhead.archive.index import derive  # Most commands find nothing new.

                derive(tx, changed)
        for run_id in behind:
            for file in files[run_id]:
                if file.writer in damage[run_id]:
                    self._set_aside(run_id, file, damage[run_id][file.writer])
                elif not file.alive and not self.keep_files:
                    with suppress(OSError):  # Another reader was quicker, or it is not ours.
                        os.unlink(file.path)
                        os.unlink(file.path + NOTICES)  # Left by a launcher that was killed.

    def _is_up_to_date(self, run_id: str, files: list[_File]) -> bool:
        """Whether the run's writers are all alive and quiet, which needs no lock to tell."""
        if not files or not all(file.alive for file in files):
            return False
        with self.database.reading() as tx:
            key, _ = queries.find(tx, self.project, run_id)
            stored = {} if key is None else segments.sizes(tx, key)
        return all(stored.get(file.writer) == file.size for file in files)

    def _store(
        self, tx: Transaction, run_id: str, files: list[_File], changed: dict[int, Recording]
    ) -> dict[str, str]:
        """Return what is wrong with each damaged journal. A run to derive goes in `changed`."""
        key, status = queries.find(tx, self.project, run_id)
        if key is None:
            if not files:
                return {}
            seen_at = min(time.time(), *(file.modified_at for file in files))
            key = new_run(tx, self.project, run_id, seen_at)
        stored = segments.sizes(tx, key)
        grew = False
        for file in files:
            start = stored.get(file.writer, 0)
            while start < file.size and (data := _read(file, start)):
                segments.append(tx, key, file.writer, start, data)
                start, grew = start + len(data), True
        if not files and status != "running":
            return {}
        alive = any(file.alive for file in files)
        recording = read_recording(run_id, segments.one_by_one(tx, key), alive=alive)
        if has_begun(recording) and (grew or recording.run.status != status):
            changed[key] = recording
        if not recording.run.problems:
            return {}
        journals = segments.journals(tx, key)
        found = {writer: read_journal(data).damage for writer, data in journals.items()}
        return {writer: damage for writer, damage in found.items() if damage}

    def _set_aside(self, run_id: str, file: _File, damage: str) -> None:
        path = file.path
        if not file.alive and not self.keep_files:
            aside = os.path.join(self.workspace.path, DAMAGED, os.path.basename(path))
            with suppress(OSError):
                os.makedirs(os.path.dirname(aside), mode=0o700, exist_ok=True)
                os.rename(path, aside)
                path = aside
        self.warn(
            f"A journal of run {run_id} is damaged: {damage}.\n"
            f"  The steps before that are kept: playhead show {run_id}\n"
            f"  Record it again for a whole run. The file is at {path}"
        )


def _batches(todo: _Paths) -> Iterator[_Paths]:
    batch: _Paths = {}
    size = 0
    for run_id, paths in todo.items():
        if len(batch) == BATCH_RUNS or size > BATCH_BYTES:
            yield batch
            batch, size = {}, 0
        batch[run_id] = paths
        with suppress(OSError):  # Reading it will tell what is wrong.
            size += sum(map(os.path.getsize, paths))
    if batch:
        yield batch


def _files(paths: list[str]) -> list[_File]:
    files = []
    for path in paths:
        try:
            # Before the size and the bytes: only what is read after the writer has gone is whole.
            alive = is_being_written(path)
            found = os.stat(path)
        except FileNotFoundError:
            continue
        except OSError as error:
            raise _unreadable(path, error) from error
        files.append(_File(path, writer_of(path), alive, found.st_size, found.st_mtime))
    return files


def _read(file: _File, start: int) -> bytes:
    try:
        with open(file.path, "rb") as opened:
            opened.seek(start)
            return opened.read(min(segments.LARGEST, file.size - start))
    except FileNotFoundError:  # The reader before us has stored it and just deleted it.
        return b""
    except OSError as error:
        raise _unreadable(file.path, error) from error


def _unreadable(path: str, error: OSError) -> PlayheadError:
    return PlayheadError(f"Cannot read {path}: {error.strerror}.", "Mend that, or move it away.")


def has_begun(recording: Recording) -> bool:
    """Return whether a recording is a run, and not just a header or labels for one."""
    run = recording.run
    said = run.name or run.problems or run.status not in ("running", "interrupted")
    return bool(said or run.started_at is not None or recording.steps or recording.printed)


# What the ways into the archive share: a run's first row, its lock, and when to stop waiting.

# For this long after the last news of it, a run that is being sent here counts as running.
SPAN_PATIENCE_S, DRAFT_PATIENCE_S = 60, 3600


def lock_name(project: str, run_id: str) -> str:
    """Return the name that a transaction must lock to change this run."""
    return f"{project}/{run_id}"


def new_run(tx: Transaction, project: str, run_id: str, at: float) -> int:
    """Add an unlisted row for a run, and return its key."""
    return new_runs(tx, project, [run_id], at)[run_id]


def new_runs(tx: Transaction, project: str, run_ids: list[str], at: float) -> dict[str, int]:
    """Add an unlisted row for each run, and return their keys by id."""
    if not run_ids:
        return {}
    row = {"project": project, "at": at, "derived": DERIVED}
    tx.insert("runs", *({**row, "id": run_id} for run_id in run_ids))
    keys = f"SELECT id, key FROM runs WHERE project = ? AND id IN {sql.marks(run_ids)}"
    return dict(tx.run(keys, project, *run_ids))


def abandoned(tx: Transaction, project: str, run_id: str | None = None) -> list[str]:
    """Return the ids of the running runs of which no more is expected from another machine."""
    query = (
        "SELECT id FROM runs WHERE project = ? AND status = 'running'"
        " AND NOT EXISTS (SELECT 1 FROM spans WHERE run = runs.key AND at > ?)"
        " AND NOT EXISTS (SELECT 1 FROM drafts WHERE run = runs.key AND at > ?)"
    )
    values = (project, time.time() - SPAN_PATIENCE_S, time.time() - DRAFT_PATIENCE_S)
    if run_id is None:
        return tx.column(query, *values)
    return tx.column(f"{query} AND id = ?", *values, run_id)
