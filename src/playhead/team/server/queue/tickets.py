"""Procrastinate's queue, used inside our transactions, so that a job and its place change together.

A *ticket* is Procrastinate's row for a job that has not ended. Procrastinate decides the order of
tickets, which worker holds each, and which workers are alive.

Its `JobManager` is asynchronous and commits each statement on a connection of its own. So this
module runs the statements that Procrastinate ships, on the caller's connection.

The comment on `procrastinate_jobs` names the last of Procrastinate's migrations that was applied.
"""

from __future__ import annotations

from collections.abc import Collection
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from procrastinate.schema import SchemaManager
from procrastinate.sql import queries
from procrastinate.types import JobToDefer
from psycopg.rows import namedtuple_row
from psycopg.types.json import Jsonb

from playhead.archive.database import Database
from playhead.archive.sql import Transaction

_TASK = "playhead.job"
_LONG_AGO = datetime(2000, 1, 1, tzinfo=timezone.utc)
_TAKEN = (
    "SELECT args ->> 'job' FROM procrastinate_jobs"
    f" WHERE task_name = '{_TASK}' AND status = 'doing'"
)
# A condition on a row of `jobs`: its worker has been asked to stop.
IS_ABORTING = "EXISTS (SELECT FROM procrastinate_jobs WHERE id = jobs.ticket AND abort_requested)"


def defer(tx: Transaction, job: str, queue: str, priority: int) -> int:
    """Put a job in a queue, and return its ticket."""
    arguments: Any = Jsonb({"job": job})
    ticket = JobToDefer(
        queue_name=queue,
        task_name=_TASK,
        priority=priority,
        lock=None,
        queueing_lock=None,
        args=arguments,
        scheduled_at=None,
    )
    return int(_run(tx, "defer_jobs", jobs=[ticket])[0].id)


def fetch(tx: Transaction, queues: Collection[str], worker: int) -> str | None:
    """Give the worker the first job in these queues. Return the job's id, or None if none waits."""
    (ticket,) = _run(tx, "fetch_job", queues=list(queues), worker_id=worker)
    return None if ticket.id is None else str(ticket.args["job"])


def retry(tx: Transaction, ticket: int) -> None:
    """Put a ticket back in its queue, at the place that it had."""
    unchanged = dict.fromkeys(("new_priority", "new_queue_name", "new_lock"))
    _run(tx, "retry_job", job_id=ticket, retry_at=_LONG_AGO, **unchanged)


def abort(tx: Transaction, ticket: int) -> None:
    """Ask the worker that holds a ticket to stop."""
    _run(tx, "cancel_job", job_id=ticket, abort=True, delete_job=False)


def finish(tx: Transaction, ticket: int) -> None:
    """Delete a ticket."""
    _run(tx, "finish_job", job_id=ticket, status="succeeded", delete_job=True)


def held_by(tx: Transaction, worker: int) -> list[str]:
    """Return the ids of the jobs that a worker has."""
    return tx.column(f"{_TAKEN} AND worker_id = ?", worker)


def orphans(tx: Transaction) -> list[str]:
    """Return the ids of the jobs whose worker has been removed."""
    return tx.column(f"{_TAKEN} AND worker_id IS NULL")


def register(tx: Transaction) -> int:
    """Add a worker, and return its id."""
    return int(_run(tx, "register_worker")[0].worker_id)


def unregister(tx: Transaction, worker: int) -> None:
    """Remove a worker."""
    _run(tx, "unregister_worker", worker_id=worker)


def heartbeat(tx: Transaction, worker: int) -> None:
    """Note that a worker is alive."""
    _run(tx, "update_heartbeat", worker_id=worker)


def prune(tx: Transaction, patience: float) -> list[int]:
    """Remove the workers that have been silent for so many seconds, and return their ids."""
    silent = _run(tx, "prune_stalled_workers", seconds_since_heartbeat=patience)
    return [each.worker_id for each in silent]


def install(database: Database) -> None:
    """Create Procrastinate's tables, or apply the migrations that they lack.

    Procrastinate does not track its migrations. So the name of the last one that was applied is
    kept as the comment on its table. A table with no comment is someone else's to upgrade.
    """
    migrations = sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))
    with database.writing("procrastinate") as tx:
        table = tx.first(
            "SELECT obj_description(oid, 'pg_class') FROM pg_class"
            " WHERE oid = to_regclass('procrastinate_jobs')"
        )
        if table is None:
            due = [SchemaManager.get_schema()]
        else:
            (applied,) = table
            due = [m.read_text("utf-8") for m in migrations if applied and m.stem > applied]
        for script in due:
            tx.driver.execute(script)  # As it is: a `?` in it stands for no value.
        if due:
            tx.run(f"COMMENT ON TABLE procrastinate_jobs IS '{migrations[-1].stem}'")


def _run(tx: Transaction, name: str, **values: object) -> list[Any]:
    with tx.driver.cursor(row_factory=namedtuple_row) as cursor:
        return list(cursor.execute(queries[name], values))
