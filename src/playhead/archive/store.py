"""The archive: every run of a workspace, or of one of a team's projects."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from typing import TYPE_CHECKING, Any

from playhead.archive import labels, queries, refresh, search, segments, sql
from playhead.archive import stored as loading
from playhead.archive.database import Database, DatabaseFailure
from playhead.archive.ingest import (
    Ingest,
    abandoned,
    lock_name,
    postponed,
    read_waiting,
    remove_journals,
    waiting,
)
from playhead.archive.sql import Transaction
from playhead.archive.sqlite import FILE_NAME, SqliteDatabase
from playhead.archive.stored import Stored
from playhead.archive.summary import RunFilter, RunSummary, no_runs
from playhead.journal.recordings import read_recording
from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording
from playhead.workspace.location import Workspace

if TYPE_CHECKING:
    from playhead.archive.received import Copy, Fate, Rebuild

__all__ = ["Archive", "RunFilter", "RunSummary", "Stored"]

Warn = Callable[[str], object]
_log: Warn = logging.getLogger("playhead").warning
_RUNNING = RunFilter(status="running")


class Archive:
    """Stores, finds and deletes the runs of one workspace, or of one project of a team.

    Threads may share it. A team's project has no workspace, and so no journals to ingest.
    """

    def __init__(
        self,
        database: Database,
        workspace: Workspace | None,
        *,
        warn: Warn = _log,
        project: str = "",
    ) -> None:
        self.place = workspace.path if workspace else f"the project {project}"  # For messages.
        self._workspace = workspace
        self._database = database
        self._project = project
        self._read_only = not database.writable
        self._warn = warn
        self._warned: set[str] = set()

    @classmethod
    def open(cls, workspace: Workspace, *, warn: Warn = _log) -> Archive:
        """Open a workspace's archive, creating it if need be, and ingest its journals.

        `warn` is told of journals that cannot be ingested.
        """
        with suppress(OSError):  # A read-only workspace still shows what it has.
            workspace.create()
        path = os.path.join(workspace.path, FILE_NAME)
        needed = [workspace.path, *filter(os.path.exists, [path])]
        database = SqliteDatabase(path, writable=all(os.access(each, os.W_OK) for each in needed))
        if database.writable:
            try:
                database.prepare()
            except DatabaseFailure:  # On a full disk, SQLite cannot even make its index of the log.
                database = SqliteDatabase(path, writable=False)
                if not database.is_current():
                    raise
        archive = cls(database, workspace, warn=warn)
        archive.ingest()
        return archive

    @classmethod
    def find(cls, *, warn: Warn = _log) -> Archive:
        """Open the archive for the working directory. Raise if there is no workspace yet."""
        workspace = Workspace.find()
        if not os.path.isdir(workspace.path):
            raise no_runs(workspace.path)
        return cls.open(workspace, warn=warn)

    @property
    def workspace(self) -> Workspace:
        """The archive's workspace. On a team server there is none, and this raises."""
        if self._workspace is None:
            raise PlayheadError(
                "A team server starts no program.", "Pull the run, or use a worker."
            )
        return self._workspace

    def ingest(self, only: Collection[str] | None = None) -> None:
        """Take in what the workspace's journals have gained, or only those of these runs."""
        if self._workspace is None:
            return
        if isinstance(self._database, SqliteDatabase) and not self._database.writable:
            news, current = waiting(self.workspace), self._database.is_current()
            if current and not news and not self.count(_RUNNING):
                return
            try:
                self._database = self._database.scratch_copy()
            except DatabaseFailure as error:
                if not current:
                    raise
                self._warn_once(postponed(error))
                return
        Ingest(
            database=self._database,
            workspace=self.workspace,
            project=self._project,
            warn=self._warn_once,
            keep_files=self._read_only,
        ).everything(only)

    def outdated(self) -> int:
        """Count the runs that an earlier Playhead derived."""
        return refresh.outdated(self._database, self._project)

    def refresh(self, rebuild: Rebuild) -> Iterator[int]:
        """Derive the outdated runs again as this is iterated, and yield the size of each batch."""
        if not self.outdated():
            return
        try:
            if isinstance(self._database, SqliteDatabase) and not self._database.writable:
                self._database = self._database.scratch_copy()
            work = refresh.Refresh(self._database, self._project, rebuild, self._warn_once)
            yield from work.batches()
        except DatabaseFailure as error:
            self._warn_once(f"Older runs keep their figures and search words for now. {error}")

    def settle(self) -> None:
        """End the running runs whose senders have gone quiet. In a workspace, ingest does that."""
        with self._database.reading() as tx:
            quiet = abandoned(tx, self._project)
        for run_id in quiet:
            try:
                self._end_if_quiet(run_id)
            except DatabaseFailure:
                raise
            except Exception as error:  # It would hold up the others, and retention, for ever.
                self._warn_once(f"Run {run_id} in {self.place} cannot be ended: {error}")

    def resolve(self, ref: str) -> str:
        """Return the id that `ref` names: an id, the start of one, or `last` for the newest run."""
        with self._database.reading() as tx:
            return queries.resolve(tx, self._project, ref, self.place)

    def runs(self, filter: RunFilter | None = None) -> list[RunSummary]:
        """Return the summaries of the runs that match, newest first."""
        with self._database.reading() as tx:
            return queries.summaries(tx, self._project, filter or RunFilter())

    def count(self, filter: RunFilter | None = None, *, at_most: int | None = None) -> int:
        """Count the runs that match, whatever the filter's limit."""
        with self._database.reading() as tx:
            return queries.count(tx, self._project, filter or RunFilter(), at_most)

    def summary(self, run_id: str) -> RunSummary:
        """Return a run's summary, without reading its journals."""
        with self._database.reading() as tx:
            return queries.summary(tx, self._key(tx, run_id))

    def load(self, run_id: str) -> Recording:
        """Return a run's whole recording."""
        return self.stored(run_id).recording

    def before_ingest(self, run_id: str) -> Recording | None:
        """Return an ended run of which nothing is stored yet, or None. It stays in its journals."""
        recording = read_waiting(self.workspace, run_id)
        with self._database.reading() as tx:  # Afterwards, since an ingest deletes journals.
            key, _ = queries.find(tx, self._project, run_id)
        return recording if key is None else None

    def unlisted(self, run_id: str) -> Recording | None:
        """Return a recording or None, also for an unlisted run such as a server's own process."""
        with self._database.reading() as tx:
            key, _ = queries.find(tx, self._project, run_id)
            journals = None if key is None else segments.journals(tx, key)
        return read_recording(run_id, journals.values()) if journals else None

    def extent(self, run_id: str) -> int | None:
        """Return how far the copy of an unfinished run goes, or None if it is no such copy."""
        with self._database.reading() as tx:
            return queries.extent(tx, self._project, run_id)

    def stored(self, run_id: str) -> Stored:
        """Return a run's recording with its summary, usage and labels."""
        return self.beginning(run_id, None)

    def beginning(self, run_id: str, size: int | None) -> Stored:
        """Like `stored`, but read only the first `size` bytes of each journal."""
        with self._database.reading() as tx:
            return loading.load(tx, self._key(tx, run_id), size)

    def add(self, recording: Recording) -> bool:
        """Store a run that came from elsewhere. Return False if its id is taken."""
        from playhead.archive.received import Copy

        return self.put([Copy(recording)], relabel=False) == ["stored"]

    def put(self, copies: Sequence[Copy], *, relabel: bool = True) -> list[Fate]:
        """Store copies of different runs, all or none, and return what became of each."""
        from playhead.archive.received import put

        locks = self._locks(*(copy.recording.run.id for copy in copies))
        with self._database.writing(*locks) as tx:
            return put(tx, self._project, copies, relabel=relabel)

    def receive(self, run_id: str, spans: Iterable[bytes], rebuild: Rebuild) -> bool:
        """Store more spans of a trace and rebuild its run. Return False if it came another way."""
        from playhead.archive.received import receive

        with self._database.writing(*self._locks(run_id)) as tx:
            return receive(tx, self._project, run_id, spans, rebuild)

    def label(self, run_id: str, step_id: str | None, values: Mapping[str, Any]) -> None:
        """Attach plain JSON values to a run or a step, in place of any with the same names."""
        with self._writing(run_id) as tx:
            key = self._key(tx, run_id)
            if step_id is not None and not labels.has_step(tx, key, step_id):
                raise PlayheadError(
                    f"Run {run_id} has no step with the id {step_id!r}.",
                    f"`playhead show {run_id}` shows its steps.",
                )
            labels.write(tx, key, step_id or "", values)
            labels.index(tx, key)

    def labelled_at(self, run_ids: Sequence[str]) -> dict[str, float]:
        """Return when a step of each run was last labelled, which no summary shows."""
        with self._database.reading() as tx:
            return queries.labelled_at(tx, self._project, run_ids)

    def delete(self, *run_ids: str) -> None:
        """Remove runs with their labels, text, snapshots and any damaged journal. Forks stay."""
        self.ingest(set(run_ids))
        with self._writing(*run_ids) as tx:
            for run_id in run_ids:
                if queries.summary(tx, self._key(tx, run_id)).status == "running":
                    raise PlayheadError(
                        f"Run {run_id} is still running.", "Stop it, then delete it."
                    )
            self._erase(tx, run_ids)

    def delete_unneeded(
        self, before: float, session: str | None = None, user: str | None = None
    ) -> None:
        """Remove the unlisted runs that have ended, once the runs that need them are gone."""
        with self._writing() as tx:
            self._erase(tx, queries.unneeded(tx, self._project, before, session, user))

    def size(self) -> int:
        """Return the size of the whole database, in bytes."""
        return self._database.size()

    def weights(self) -> dict[str, int]:
        """Return roughly how many bytes each run takes, by its id."""
        with self._database.reading() as tx:
            return queries.weights(tx, self._project)

    def compact(self) -> None:
        """Rewrite the file, so that deleted runs leave no trace in it and take no room."""
        with self._writing() as tx:
            search.compact(tx)
        self._database.vacuum()

    def _erase(self, tx: Transaction, run_ids: Sequence[str]) -> None:
        from playhead.workspace.contents import Contents
        from playhead.workspace.snapshots import Snapshots

        for run_id in run_ids:
            remove(tx, self._project, [run_id])
        # Before the commit: with the runs gone, nothing would find these again.
        remove_journals(self.workspace, run_ids)
        Snapshots(self.workspace).forget(run_ids)
        Contents(self.workspace).forget(run_ids)

    def _end_if_quiet(self, run_id: str) -> None:
        from playhead.archive.index import derive

        with self._writing(run_id) as tx:
            if abandoned(tx, self._project, run_id):
                key = self._key(tx, run_id)
                journals = segments.journals(tx, key).values()
                derive(tx, {key: read_recording(run_id, journals)})

    def _key(self, tx: Transaction, run_id: str) -> int:
        key, status = queries.find(tx, self._project, run_id)
        if key is None or status is None:
            raise queries.unknown_run(run_id, self.place)
        return key

    def _writing(self, *run_ids: str) -> AbstractContextManager[Transaction]:
        return self._database.writing(*self._locks(*run_ids))

    def _locks(self, *run_ids: str) -> list[str]:
        """What a change to these runs must hold. It raises where nothing can be changed."""
        if self._read_only:
            raise PlayheadError(
                f"{self.place} is read-only or full. Nothing was changed.",
                "Make it writable, or set PLAYHEAD_DIR to a copy of it.",
            )
        return [lock_name(self._project, each) for each in run_ids]

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._warn(message)


def remove(tx: Transaction, project: str, run_ids: Sequence[str]) -> list[str]:
    """Delete runs, and return the ids of those that existed. The caller holds their locks."""
    named = f"FROM runs WHERE project = ? AND id IN {sql.marks(run_ids)}"
    found: dict[int, str] = dict(tx.run(f"SELECT key, id {named}", project, *run_ids))
    search.forget(tx, found)
    tx.run(f"DELETE {named}", project, *run_ids)
    return list(found.values())
