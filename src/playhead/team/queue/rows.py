"""One job's row, and the documents that are made of it."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, cast

from sqlalchemy import Connection, Row, select

from playhead.archive.database import Database
from playhead.archive.job_tables import job_trials, jobs
from playhead.executor.experiments.shapes import TrialDocument
from playhead.executor.jobs.remote import ListedJob, Placing, QueuedJob

WITH_WORKER = ("running", "waiting")
ACTIVE = ("queued", *WITH_WORKER)
LIGHT = [column for column in jobs.c if column is not jobs.c.result]
_MOST_NOTES = 50
_turns: dict[str, threading.Lock] = {}


@contextmanager
def turn(database: Database, project: str) -> Iterator[Connection]:
    """A project's jobs change one at a time, which is what makes its limits hold everywhere."""
    # Threads wait here, with no connection: the one whose turn it is may need another.
    here = _turns.setdefault(project, threading.Lock())
    with here, database.writing(f"jobs {project}") as connection:
        yield connection


@dataclass
class Job:
    """Change it only in the project's `turn`."""

    connection: Connection
    row: Row[Any]

    @classmethod
    def find(cls, connection: Connection, project: str, job: str) -> Job | None:
        mine = select(*LIGHT).where(jobs.c.project == project, jobs.c.id == job)
        row = connection.execute(mine).first()
        return cls(connection, row) if row else None

    def change(self, **columns: Any) -> None:
        change = jobs.update().where(jobs.c.id == self.row.id)
        change = change.values(version=jobs.c.version + 1, **columns).returning(*LIGHT)
        self.row = self.connection.execute(change).one()

    def amended(self, **fields: Any) -> dict[str, Any]:
        return {**self.row.document, **fields}

    def add_note(self, note: str) -> None:
        notes = self.row.document["notes"]
        if note not in notes and len(notes) < _MOST_NOTES:
            self.change(document=self.amended(notes=[*notes, note]))

    def trials(self) -> list[TrialDocument]:
        own = select(job_trials.c.document).where(job_trials.c.job == self.row.id)
        return list(self.connection.scalars(own.order_by(job_trials.c.at)))

    def document(self) -> QueuedJob:
        row = self.row
        whole = {
            **row.document,
            **_placing(row),
            "version": row.version,
            "status": row.status,
            "trials": self.trials(),
            "notes": [*row.document["notes"], *filter(None, [row.waits_for])],
            "result": self.connection.scalar(select(jobs.c.result).where(jobs.c.id == row.id)),
        }
        return cast(QueuedJob, whole)


def listed(row: Row[Any]) -> ListedJob:
    error = row.document["error"]
    return {
        "id": row.id,
        "kind": row.document["spec"]["kind"],
        "run": row.run,
        "status": row.status,
        "progress": row.document["progress"],
        "reason": error["message"] if error else row.waits_for,
        **_placing(row),
    }


def _placing(row: Row[Any]) -> Placing:
    return {
        "priority": row.priority,
        "name": row.needs["name"],
        "models": row.needs["models"],
        "submitted_at": row.submitted_at,
        "submitted_by": row.submitted_by,
        "worker": row.worker_name,
        "attempts": row.attempts,
        "may_have_written": row.may_write,
    }
