"""What happens to jobs with nobody asking: their worker dies, or their run is deleted.

While the server or the database is away, no worker is taken for dead: running trials go on, and no
new one starts. A restore is noticed only after `pg_restore`, and its open jobs are then marked for
review, since they may have run since.
"""

from __future__ import annotations

import math
import os
import time
from collections.abc import Collection
from typing import get_args
from weakref import WeakKeyDictionary

from playhead.archive import sql
from playhead.archive.database import Database
from playhead.archive.sql import Transaction
from playhead.experiments.jobs import JobStatus
from playhead.model.errors import PlayheadError
from playhead.team.server.auth import archive_of
from playhead.team.server.queue import lifecycle, scheduler, tickets
from playhead.team.server.queue.lifecycle import ACTIVE, Job, turn

_PATIENCE = "PLAYHEAD_WORKER_PATIENCE"
_LONGEST_GAP = 15  # Seconds between two rounds, beyond which this process was not listening.
_BATCH = 1000
# For each database: since when this process has reached it without a break, and when it last did.
_listening: WeakKeyDictionary[Database, tuple[float, float]] = WeakKeyDictionary()


def patience() -> float:
    """Return how many seconds a worker may be silent."""
    text = os.environ.get(_PATIENCE, "").strip() or "60"
    try:
        if 1 <= (seconds := float(text)) < math.inf:
            return seconds
    except ValueError:
        pass
    raise PlayheadError(f"{_PATIENCE} is {text!r}.", "Set it to a number of seconds, 1 or more.")


def prepare(database: Database) -> None:
    """Check the queue's settings, and create or upgrade Procrastinate's tables."""
    patience()  # A wrong one stops the server at its start.
    tickets.install(database)


def tend(database: Database) -> None:
    """Remove silent workers, and deal with the jobs that they had.

    Silence counts only while a worker could have been heard, so an outage kills no job.
    """
    now = time.monotonic()
    since, last = _listening.pop(database, (now, now))  # If this round fails, that is a break.
    since = since if now - last < _LONGEST_GAP else now
    with database.writing("workers") as tx:
        up = tx.value("SELECT extract(epoch FROM now() - pg_postmaster_start_time())")
        if min(now - since, float(up)) > patience():
            tx.run("DELETE FROM workers WHERE id = ANY(?)", tickets.prune(tx, patience()))
        due = "SELECT DISTINCT project FROM jobs WHERE status = 'queued' OR id = ANY(?)"
        projects = tx.column(due, tickets.orphans(tx))
    for project in projects:
        with turn(database, project) as tx:
            for orphan in tickets.orphans(tx):
                if job := Job.find(tx, project, orphan):
                    lifecycle.lose(job, archive_of(database, project), "stopped answering")
            scheduler.explain(tx, project)
    _listening[database] = (since, time.monotonic())


def forget(tx: Transaction, project: str, run_ids: Collection[str]) -> None:
    """Delete the jobs that quote these deleted runs, as their parent or as a trial.

    A job that is still active loses only the trial, and runs it again.
    """
    ids, is_active = list(run_ids), f"status IN {sql.marks(ACTIVE)}"
    for batch in (ids[at : at + _BATCH] for at in range(0, len(ids), _BATCH)):
        named = f"run IN {sql.marks(batch)}"
        quotes_a_trial = f"id IN (SELECT job FROM job_trials WHERE {named})"
        gone = f"project = ? AND ({named} OR {quotes_a_trial} AND NOT {is_active})"
        values = (project, *batch, *batch, *ACTIVE)
        held = tx.column(f"DELETE FROM jobs WHERE {gone} RETURNING ticket", *values)
        for ticket in filter(None, held):
            tickets.finish(tx, ticket)
        goes_on = f"job IN (SELECT id FROM jobs WHERE project = ? AND {is_active})"
        tx.run(f"DELETE FROM job_trials WHERE {named} AND {goes_on}", *batch, project, *ACTIVE)


def depths(database: Database) -> dict[str, int]:
    """Return how many jobs have each status, over all projects."""
    with database.reading() as tx:
        counts = tx.run("SELECT status, count(*) FROM jobs GROUP BY status")
    return dict.fromkeys(get_args(JobStatus), 0) | dict(counts)
