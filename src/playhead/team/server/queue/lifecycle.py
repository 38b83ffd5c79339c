"""How a job goes from the queue to a worker, back again, and to its end."""

from __future__ import annotations

import json
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

from pydantic import TypeAdapter, ValidationError

from playhead.archive.database import Database
from playhead.archive.sql import Row, Transaction
from playhead.archive.store import Archive
from playhead.experiments import history
from playhead.experiments.documents import Stopped, TrialDocument
from playhead.experiments.jobs import JobErrorDocument, JobStatus, ending_of
from playhead.experiments.results import total_cost
from playhead.experiments.spec import MOST_RUNS, JobSpec
from playhead.journal.frames import dump_json
from playhead.team.protocol import Assignment, ListedJob, Placing, QueuedJob, for_workers
from playhead.team.server.queue import tickets

MOST_LOSSES = 3
_TRIAL = TypeAdapter(TrialDocument)
_RELEASED: dict[str, Any] = {"lease": None, "waits_for": None}


def home(tx: Transaction) -> str:
    """Return an id of this table of jobs, which differs after a restore from a dump."""
    query = "SELECT system_identifier || '/' || 'jobs'::regclass::oid FROM pg_control_system()"
    return str(tx.value(query))


def assign(job: Job, name: str, archive: Archive) -> Assignment | None:
    """Start a job's next attempt on the worker `name`, and return what the worker needs.

    If the database was restored since the job was queued, mark it for review and return None.
    """
    if job.row.needs.get("home") != home(job.tx):
        message = "The database was restored, and the job may have run since the backup was made."
        hint = f"Find out whether it did. To run it: playhead jobs retry {job.row.id}"
        end(job, "needs_review", {"message": message, "hint": hint})
        return None
    if job.row.attempts:
        _take_in_strays(job, archive)
    job.change(
        status="running",
        worker_name=name,
        lease=secrets.token_hex(16),
        attempts=job.row.attempts + 1,
        may_write=False,
        waits_for=None,
        talk={"questions": job.row.talk["questions"]},
    )
    return {
        "job": job.row.id,
        "lease": job.row.lease,
        "spec": job.row.document["spec"],
        "kept": job.trials(),
        "questions": job.row.talk["questions"],
    }


def trial_in(archive: Archive, run: str, job: str) -> TrialDocument | None:
    """Return the trial that a stored run holds, or None if it is no trial of this job.

    It is read from the run, so that it counts only once it is stored, and is redacted alike.
    """
    kept = history.kept_in(archive, run) or {}
    try:
        trial = _TRIAL.validate_python(kept.get("trial"))
    except ValidationError:
        return None
    is_sound = kept.get("job") == job and 0 <= trial["index"] < MOST_RUNS
    return {**trial, "run": run} if is_sound else None


def add_trial(job: Job, trial: TrialDocument) -> None:
    """Add a trial to a job and update its progress. A repeated trial is ignored."""
    trials = job.trials()
    if any(each["index"] == trial["index"] for each in trials):
        return
    row = {"job": job.row.id, "number": trial["index"], "run": trial["run"], "at": time.time()}
    job.tx.insert("job_trials", {**row, "document": dump_json(trial)})
    so_far = {"done": len(trials) + 1, "cost_usd": total_cost([*trials, trial])}
    job.change(document=job.amended(progress={**job.row.document["progress"], **so_far}))


def _take_in_strays(job: Job, archive: Archive) -> None:
    """A worker may have died between pushing a trial and reporting it."""
    known = {trial["run"] for trial in job.trials()}
    for run in reversed(history.trial_runs(archive, job.row.run, job.row.id)):
        if run not in known and (trial := trial_in(archive, run, job.row.id)):
            add_trial(job, trial)


def conclude(job: Job, archive: Archive, stopped: Stopped | None) -> None:
    """End a job with the result of the trials that it has."""
    spec = JobSpec.from_json(job.row.document["spec"])
    result = history.result_of(archive, job.row.id, spec, job.trials(), stopped)
    for lead in result["leads"] if result["kind"] == "blame" else ():
        lead["command"] = for_workers(lead["command"])
    end(job, *ending_of(result), result=result)


def end(
    job: Job, status: JobStatus, error: JobErrorDocument | None = None, result: object = None
) -> None:
    """Give a job its last status, and take it out of the queue."""
    if job.row.ticket is not None:
        tickets.finish(job.tx, job.row.ticket)
    document = job.amended(question=None, error=error)
    job.change(status=status, ticket=None, document=document, result=result, **_RELEASED)


def put_back(job: Job, archive: Archive, note: str) -> None:
    """Queue a job again with a note, or end it if it was being cancelled."""
    if job.row.cancelling:
        conclude(job, archive, "cancelled")
        return
    tickets.retry(job.tx, job.row.ticket)
    job.change(status="queued", document=job.amended(question=None), **_RELEASED)
    job.add_note(note)


def lose(job: Job, archive: Archive, how: str) -> None:
    """Handle a job whose worker is gone: queue it again, or mark it for review.

    `how` completes a sentence that starts with the worker's name.
    """
    _take_in_strays(job, archive)
    job.change(losses=job.row.losses + 1)
    row = job.row
    lost, retry = f"The worker {row.worker_name} {how}", f"playhead jobs retry {row.id}"
    if row.may_write:
        message = f"{lost} while the job could write, so it is not run again by itself."
        hint = f"Find out what its unfinished trials did. To run those again: {retry}"
        end(job, "needs_review", {"message": message, "hint": hint})
    elif row.losses >= MOST_LOSSES and not row.cancelling:
        message = f"{lost}, and the job has now lost its worker {row.losses} times."
        hint = f"It wrote nothing. It may be what stops them: see their logs. To go on: {retry}"
        end(job, "needs_review", {"message": message, "hint": hint})
    else:
        note = f"{lost} in attempt {row.attempts}. Nothing could write, so it was queued again."
        put_back(job, archive, note)


# One job's row, and the documents that are made of it.

WITH_WORKER = ("running", "waiting")
ACTIVE = ("queued", *WITH_WORKER)
_JSON_COLUMNS = ("needs", "talk", "document", "result")
_MOST_NOTES = 50
_turns: dict[str, threading.Lock] = {}


@contextmanager
def turn(database: Database, project: str) -> Iterator[Transaction]:
    """Open a transaction in which only the caller changes a project's jobs.

    One change at a time is what makes the project's limits hold across servers.
    """
    # Threads wait here, with no connection: the one whose turn it is may need another.
    here = _turns.setdefault(project, threading.Lock())
    with here, database.writing(f"jobs {project}") as tx:
        yield tx


class JobRow(NamedTuple):
    """A row of `jobs`, without its result, which may be large. `archive/schema.py` explains it."""

    id: str
    run: str
    status: JobStatus
    version: int
    priority: int
    submitted_at: float
    submitted_by: str
    ticket: Any  # An int until the job ends, then None.
    waits_for: str | None
    worker_name: str | None
    lease: Any  # A str while a worker has the job, else None.
    attempts: int
    losses: int
    may_write: bool
    cancelling: bool  # From its ticket.
    needs: Any
    talk: Any
    document: Any


_ELSEWHERE = {"cancelling": tickets.IS_ABORTING}
_COLUMNS = ", ".join(_ELSEWHERE.get(name, name) for name in JobRow._fields)


def _loaded(row: Row) -> JobRow:
    named = zip(JobRow._fields, row, strict=True)
    return JobRow._make(json.loads(v) if name in _JSON_COLUMNS else v for name, v in named)


def _dumped(columns: dict[str, Any]) -> dict[str, Any]:
    return {name: dump_json(v) if name in _JSON_COLUMNS else v for name, v in columns.items()}


@dataclass
class Job:
    """One job in an open transaction. Change it only in the project's `turn`."""

    tx: Transaction
    row: JobRow

    @classmethod
    def select(cls, tx: Transaction, project: str, condition: str, *values: object) -> list[Job]:
        """Return the project's jobs that meet an SQL condition, which may end with an order."""
        query = f"SELECT {_COLUMNS} FROM jobs WHERE project = ? AND {condition}"
        return [cls(tx, _loaded(row)) for row in tx.run(query, project, *values)]

    @classmethod
    def find(cls, tx: Transaction, project: str, job: str) -> Job | None:
        """Return the project's job with this id, or None."""
        return next(iter(cls.select(tx, project, "id = ?", job)), None)

    @staticmethod
    def add(tx: Transaction, **columns: Any) -> None:
        """Store a new job, which is queued and has had no attempt."""
        counts = {"version": 1, "attempts": 0, "losses": 0, "talk": {"questions": 0}}
        state = {"status": "queued", "may_write": False, "result": None}
        tx.insert("jobs", _dumped({**counts, **state, **columns}))

    def change(self, **columns: Any) -> None:
        """Set these columns, and raise the job's version so that watchers notice."""
        settings = "".join(f", {name} = ?" for name in columns)
        change = f"UPDATE jobs SET version = version + 1{settings} WHERE id = ?"
        values = _dumped(columns).values()
        (row,) = self.tx.run(f"{change} RETURNING {_COLUMNS}", *values, self.row.id)
        self.row = _loaded(row)

    def amended(self, **fields: Any) -> dict[str, Any]:
        """Return the job's document with these fields replaced, without storing it."""
        return {**self.row.document, **fields}

    def add_note(self, note: str) -> None:
        """Add a note for people, unless the job has it or has too many."""
        notes = self.row.document["notes"]
        if note not in notes and len(notes) < _MOST_NOTES:
            self.change(document=self.amended(notes=[*notes, note]))

    def trials(self) -> list[TrialDocument]:
        """Return the job's trials, in the order in which they came."""
        own = "SELECT document FROM job_trials WHERE job = ? ORDER BY at"
        return list(map(json.loads, self.tx.column(own, self.row.id)))

    def document(self) -> QueuedJob:
        """Return the whole job, as the API sends it."""
        row = self.row
        result = self.tx.value("SELECT result FROM jobs WHERE id = ?", row.id)
        whole = {
            **row.document,
            **_placing(row),
            "version": row.version,
            "status": row.status,
            "trials": self.trials(),
            "notes": [*row.document["notes"], *filter(None, [row.waits_for])],
            "result": history.upgraded(json.loads(result)),
        }
        return cast(QueuedJob, whole)


def listed(row: JobRow) -> ListedJob:
    """Return a job's line in a listing."""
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


def _placing(row: JobRow) -> Placing:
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
