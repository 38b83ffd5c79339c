"""Procrastinate, inside our own transactions: a job and its place in the queue change together.

A *ticket* is Procrastinate's row for a job that has not ended.
"""

from __future__ import annotations

import asyncio
from collections.abc import Collection
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from procrastinate.connector import BaseConnector
from procrastinate.jobs import Job, Status
from procrastinate.manager import JobManager
from procrastinate.schema import SchemaManager
from psycopg.rows import dict_row
from psycopg.types.json import Jsonb

from playhead.archive.database import Database
from playhead.archive.sql import Transaction

_TASK = "playhead.job"
_LONG_AGO = datetime(2000, 1, 1, tzinfo=timezone.utc)


class Tickets:
    def __init__(self, tx: Transaction) -> None:
        self._manager = JobManager(_Connector(tx))

    def defer(self, job: str, queue: str, priority: int) -> int:
        ticket = Job(
            queue=queue,
            priority=priority,
            task_name=_TASK,
            task_kwargs={"job": job},
            lock=None,
            queueing_lock=None,
        )
        return self._manager.defer_job(ticket).id or 0

    def fetch(self, queues: Collection[str], worker: int) -> str | None:
        """The job that is first in these queues, which is now that worker's."""
        ticket = asyncio.run(self._manager.fetch_job(list(queues), worker))
        return str(ticket.task_kwargs["job"]) if ticket else None

    def retry(self, ticket: int) -> None:
        """It keeps its place."""
        self._manager.retry_job_by_id(ticket, _LONG_AGO)

    def finish(self, ticket: int) -> None:
        asyncio.run(self._manager.finish_job_by_id_async(ticket, Status.SUCCEEDED, delete_job=True))

    def register(self) -> int:
        return asyncio.run(self._manager.register_worker())

    def unregister(self, worker: int) -> None:
        asyncio.run(self._manager.unregister_worker(worker))

    def heartbeat(self, worker: int) -> None:
        asyncio.run(self._manager.update_heartbeat(worker))

    def prune(self, patience: float) -> list[int]:
        """Removes the workers that have been silent for so many seconds."""
        return asyncio.run(self._manager.prune_stalled_workers(patience))

    def orphans(self) -> list[str]:
        """The jobs whose worker has been removed."""
        found = asyncio.run(self._manager.get_stalled_jobs(task_name=_TASK))
        return [str(each.task_kwargs["job"]) for each in found if each.worker_id is None]


def install(database: Database) -> None:
    """Procrastinate does not track its migrations, so the last one is its table's comment."""
    migrations = sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))
    with database.writing("procrastinate") as tx:
        found = tx.column(
            "SELECT obj_description(oid, 'pg_class') FROM pg_class"
            " WHERE oid = to_regclass('procrastinate_jobs')"
        )
        exists, applied = bool(found), (found or [None])[0]
        if exists and (applied is None or applied >= migrations[-1].stem):
            return  # With no comment, it is someone else's to upgrade.
        due = [path.read_text("utf-8") for path in migrations if exists and path.stem > applied]
        mark = f"COMMENT ON TABLE procrastinate_jobs IS '{migrations[-1].stem}'"
        for script in (*(due or [SchemaManager.get_schema()]), mark):
            tx.driver.execute(script)


class _Connector(BaseConnector):
    """Its own connectors have a pool each, and a transaction for every statement."""

    def __init__(self, tx: Transaction) -> None:
        self._driver = tx.driver

    def get_sync_connector(self) -> BaseConnector:
        return self

    def execute_query_all(self, query: str, **arguments: Any) -> list[dict[str, Any]]:
        values = {name: _adapted(value) for name, value in arguments.items()}
        return list(self._driver.cursor(row_factory=dict_row).execute(query, values))

    def execute_query_one(self, query: str, **arguments: Any) -> dict[str, Any]:
        return self.execute_query_all(query, **arguments)[0]

    def execute_query(self, query: str, **arguments: Any) -> None:
        self.execute_query_all(query, **arguments)

    async def execute_query_all_async(self, query: str, **arguments: Any) -> list[dict[str, Any]]:
        return self.execute_query_all(query, **arguments)

    async def execute_query_one_async(self, query: str, **arguments: Any) -> dict[str, Any]:
        return self.execute_query_one(query, **arguments)

    async def execute_query_async(self, query: str, **arguments: Any) -> None:
        self.execute_query(query, **arguments)


def _adapted(value: Any) -> Any:
    if isinstance(value, dict):
        return Jsonb(value)
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_adapted, value))
    return value
