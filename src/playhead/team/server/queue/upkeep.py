"""What happens to jobs with nobody asking: their worker dies, or their run is deleted."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Collection
from typing import get_args
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, func, select

from playhead.archive.database import Database
from playhead.archive.schema import job_trials, jobs, workers
from playhead.experiments.jobs import JobStatus
from playhead.model.errors import PlayheadError
from playhead.team.server.auth import archive_of
from playhead.team.server.queue import lifecycle, scheduler
from playhead.team.server.queue.lifecycle import ACTIVE, Job, turn
from playhead.team.server.queue.tickets import Tickets, install

_PATIENCE = "PLAYHEAD_WORKER_PATIENCE"
_LONGEST_GAP = 15  # Seconds between two rounds, beyond which this process was not listening.
_BATCH = 1000
# For each database: since when this process has reached it without a break, and when it last did.
_listening: WeakKeyDictionary[Database, tuple[float, float]] = WeakKeyDictionary()


def patience() -> float:
    """How many seconds a worker may be silent."""
    text = os.environ.get(_PATIENCE, "").strip() or "60"
    try:
        if 1 <= (seconds := float(text)) < math.inf:
            return seconds
    except ValueError:
        pass
    raise PlayheadError(f"{_PATIENCE} is {text!r}.", "Set it to a number of seconds, 1 or more.")


def prepare(database: Database) -> None:
    patience()  # A wrong one stops the server at its start.
    install(database)


def tend(database: Database) -> None:
    """Silence counts only while a worker could have been heard, so an outage kills no job."""
    now = time.monotonic()
    since, last = _listening.pop(database, (now, now))  # If this round fails, that is a break.
    since = since if now - last < _LONGEST_GAP else now
    with database.writing("workers") as connection:
        tickets = Tickets(connection)
        up = select(func.extract("epoch", func.now() - func.pg_postmaster_start_time()))
        if min(now - since, float(connection.execute(up).scalar_one())) > patience():
            connection.execute(workers.delete().where(workers.c.id.in_(tickets.prune(patience()))))
        is_due = (jobs.c.status == "queued") | jobs.c.id.in_(tickets.orphans())
        projects = connection.scalars(select(jobs.c.project).where(is_due).distinct()).all()
    for project in projects:
        with turn(database, project) as connection:
            for orphan in Tickets(connection).orphans():
                if job := Job.find(connection, project, orphan):
                    lifecycle.lose(job, archive_of(database, project), "stopped answering")
            scheduler.explain(connection, project)
    _listening[database] = (since, time.monotonic())


def forget(connection: Connection, project: str, run_ids: Collection[str]) -> None:
    """A job quotes its run, and its result quotes its trials. One that goes on runs those again."""
    ids, own = list(run_ids), jobs.c.project == project
    for batch in (ids[at : at + _BATCH] for at in range(0, len(ids), _BATCH)):
        quoting = select(job_trials.c.job).where(job_trials.c.run.in_(batch))
        gone = jobs.c.run.in_(batch) | (jobs.c.id.in_(quoting) & jobs.c.status.not_in(ACTIVE))
        tickets = connection.scalars(jobs.delete().where(own, gone).returning(jobs.c.ticket))
        for ticket in filter(None, tickets.all()):
            Tickets(connection).finish(ticket)
        is_ours = job_trials.c.job.in_(select(jobs.c.id).where(own, jobs.c.status.in_(ACTIVE)))
        connection.execute(job_trials.delete().where(job_trials.c.run.in_(batch), is_ours))


def depths(database: Database) -> dict[str, int]:
    with database.reading() as connection:
        counts = connection.execute(select(jobs.c.status, func.count()).group_by(jobs.c.status))
        return dict.fromkeys(get_args(JobStatus), 0) | {row[0]: row[1] for row in counts}
