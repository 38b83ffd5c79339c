"""Deletes a project's runs: those that an admin names, and those that are too old."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Sequence

from sqlalchemy import select, tuple_

from playhead.archive import received
from playhead.archive.database import Database, DatabaseFailure
from playhead.archive.ingest import lock_name
from playhead.archive.schema import projects, runs, uploads
from playhead.archive.store import remove
from playhead.team.server import audit, metrics
from playhead.team.server.auth import archive_of

_DAY_S = 86_400
_AT_ONCE = 200  # Runs in one transaction, so that pushes never wait long.


def delete(
    database: Database, project: str, run_ids: Sequence[str], who: str, *, bar: bool = False
) -> list[str]:
    """With `bar`, the ids stay taken, so that no late label or copy brings a run back."""
    deleted: list[str] = []
    for start in range(0, len(run_ids), _AT_ONCE):
        some = run_ids[start : start + _AT_ONCE]
        with database.writing(*(lock_name(project, each) for each in some)) as connection:
            if gone := remove(connection, project, some):
                audit.note(connection, project, who, "delete", runs=gone)
            if gone and bar:
                received.bar(connection, project, gone)
            if gone and database.is_postgres:
                from playhead.team.server import queue

                queue.forget(connection, project, gone)
        metrics.DELETED.inc(len(gone))
        deleted += gone
    return deleted


def keep_days(database: Database) -> dict[str, int | None]:
    """For every project."""
    with database.reading() as connection:
        return {row.name: row.keep_days for row in connection.execute(select(projects))}


def set_keep_days(database: Database, project: str, days: int | None, who: str) -> None:
    with database.writing() as connection:
        connection.execute(projects.update().where(projects.c.name == project), {"keep_days": days})
        audit.note(connection, project, who, "retention", days=days)


def expire(database: Database, project: str, days: int) -> bool:
    """Deletes some of the runs that began longer ago. Returns whether there may be more."""
    old = (runs.c.project == project, runs.c.at < time.time() - days * _DAY_S)
    with database.reading() as connection:
        query = select(runs.c.id).where(*old).order_by(runs.c.at).limit(_AT_ONCE)
        found = list(connection.scalars(query))
    delete(database, project, found, "retention")
    return len(found) == _AT_ONCE


def drop_abandoned_uploads(database: Database) -> None:
    copy = (uploads.c.project, uploads.c.digest)
    stale = select(*copy).where(uploads.c.at < time.time() - _DAY_S)
    with database.writing() as connection:
        connection.execute(uploads.delete().where(tuple_(*copy).in_(stale)))


# The work that no request starts. Every server process does it, and it does no harm twice.

_QUEUE_S, _RUNS_S = 2, 30
_log = logging.getLogger("playhead")


class Upkeep:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._due = threading.Event()

    def start(self) -> None:
        # Apart, so that a long deletion does not hide a dead worker.
        chores = [(self._tend_runs, self._due, _RUNS_S)]
        if self._database.is_postgres:
            chores.append((self._tend_queue, threading.Event(), _QUEUE_S))
        for chore in chores:
            threading.Thread(target=_repeat, args=chore, daemon=True).start()

    def hurry(self) -> None:
        self._due.set()

    def _tend_runs(self) -> None:
        drop_abandoned_uploads(self._database)
        for project, days in keep_days(self._database).items():
            archive_of(self._database, project).settle()
            if days is not None and expire(self._database, project, days):
                self.hurry()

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
