"""Deletes a project's runs, on request or by age, and does the server's background work."""

from __future__ import annotations

import logging
import math
import threading
import time
from collections.abc import Callable, Sequence

from playhead.archive import received
from playhead.archive.database import Database, DatabaseFailure
from playhead.archive.ingest import lock_name
from playhead.archive.store import remove
from playhead.service.refresh import refreshing
from playhead.team.server import audit, metrics
from playhead.team.server.auth import archive_of

_DAY_S = 86_400
_AT_ONCE = 200  # Runs in one transaction, so that pushes never wait long.


def delete(
    database: Database, project: str, run_ids: Sequence[str], who: str, *, bar: bool = False
) -> list[str]:
    """Delete runs with their jobs, and return the ids of those that existed.

    With `bar`, the ids stay taken, so that no late label or copy brings a run back.
    """
    deleted: list[str] = []
    for start in range(0, len(run_ids), _AT_ONCE):
        some = run_ids[start : start + _AT_ONCE]
        with database.writing(*(lock_name(project, each) for each in some)) as tx:
            if gone := remove(tx, project, some):
                audit.note(tx, project, who, "delete", runs=gone)
            if gone and bar:
                received.bar(tx, project, gone)
            if gone and database.is_postgres:
                from playhead.team.server import queue

                queue.forget(tx, project, gone)
        metrics.DELETED.inc(len(gone))
        deleted += gone
    return deleted


def keep_days(database: Database) -> dict[str, int | None]:
    """Return how many days each project keeps a run. None means for ever."""
    with database.reading() as tx:
        return dict(tx.run("SELECT name, keep_days FROM projects"))


def set_keep_days(database: Database, project: str, days: int | None, who: str) -> None:
    """Set how many days a project keeps a run. None means for ever."""
    with database.writing() as tx:
        tx.run("UPDATE projects SET keep_days = ? WHERE name = ?", days, project)
        audit.note(tx, project, who, "retention", days=days)


def expire(database: Database, project: str, days: int) -> bool:
    """Delete a batch of runs that are older than `days`. Return whether there may be more."""
    old = "SELECT id FROM runs WHERE project = ? AND at < ? ORDER BY at LIMIT ?"
    with database.reading() as tx:
        found = tx.column(old, project, time.time() - days * _DAY_S, _AT_ONCE)
    delete(database, project, found, "retention")
    return len(found) == _AT_ONCE


def drop_abandoned_uploads(database: Database) -> None:
    """Delete the pieces of pushes that have been incomplete for a day."""
    stale = "SELECT project, digest FROM uploads WHERE at < ?"
    with database.writing() as tx:
        tx.run(f"DELETE FROM uploads WHERE (project, digest) IN ({stale})", time.time() - _DAY_S)


# The work that no request starts. Every server process does it, and it does no harm twice.

_QUEUE_S, _RUNS_S = 2, 30
_log = logging.getLogger("playhead")


class Upkeep:
    """Runs retention, updates older runs and looks after the queue, in background threads."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._due = threading.Event()

    def start(self) -> None:
        """Start the threads. They end with the process."""
        # Apart, so that a long deletion does not hide a dead worker.
        chores = [
            (self._tend_runs, self._due, _RUNS_S),
            (self._refresh, threading.Event(), _RUNS_S),
        ]
        if self._database.is_postgres:
            chores.append((self._tend_queue, threading.Event(), _QUEUE_S))
        for chore in chores:
            threading.Thread(target=_repeat, args=chore, daemon=True).start()

    def hurry(self) -> None:
        """Run retention now, without waiting for its next round."""
        self._due.set()

    def _tend_runs(self) -> None:
        drop_abandoned_uploads(self._database)
        for project, days in keep_days(self._database).items():
            archive_of(self._database, project).settle()
            if days is not None and expire(self._database, project, days):
                self.hurry()

    def _refresh(self) -> None:
        """Derive again what an earlier Playhead stored, while requests are served."""
        for project in keep_days(self._database):
            archive = archive_of(self._database, project)
            total, done, logged_at = archive.outdated(), 0, -math.inf
            for count in refreshing(archive):
                done += count
                if done >= total or time.monotonic() - logged_at > _RUNS_S:
                    logged_at = time.monotonic()
                    _log.info("Updated %d of the %d older runs in %s.", done, total, project)

    def _tend_queue(self) -> None:
        from playhead.team.server import queue

        queue.tend(self._database)
        depths = queue.depths(self._database)
        metrics.JOBS.clear()
        for status, count in depths.items():
            metrics.JOBS.labels(status).set(count)


def _repeat(chore: Callable[[], None], due: threading.Event, seconds: float) -> None:
    failing = False
    while True:
        due.clear()
        try:
            chore()
            failing = False
        except DatabaseFailure as error:
            if not failing:
                _log.warning("%s", error)
            failing = True
        except Exception:
            _log.exception("The upkeep failed.")
            time.sleep(seconds)
        metrics.DATABASE_UP.set(not failing)
        due.wait(seconds)
