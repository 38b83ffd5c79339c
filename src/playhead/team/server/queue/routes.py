"""The `/v1` routes that `playhead jobs` and `playhead worker` call."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Query
from typing_extensions import TypedDict

from playhead.archive.sql import Transaction
from playhead.experiments.documents import JobSpecDocument, PreviewDocument
from playhead.experiments.jobs import UnknownJob
from playhead.experiments.spec import JobSpec
from playhead.journal.frames import dump_json
from playhead.model.errors import PlayheadError
from playhead.server.access import Refused
from playhead.server.routing import router
from playhead.team import protocol
from playhead.team.server.auth import Admin, Caller, Reader, Writer
from playhead.team.server.queue import lifecycle, scheduler, tickets
from playhead.team.server.queue.jobs import TeamJobs
from playhead.team.server.queue.lifecycle import Job, turn
from playhead.team.server.queue.upkeep import patience

routes = router("/v1")


class Listing(TypedDict):
    jobs: list[protocol.ListedJob]


class Heard(TypedDict):
    """It is committed."""


@routes.get("/jobs")
def list_jobs(caller: Reader, ended: Annotated[int, Query(ge=0, le=1000)] = 20) -> Listing:
    """Newest first: all that are open or need review, and so many of the others."""
    return {"jobs": TeamJobs(caller).overview(ended)}


@routes.post("/jobs")
def submit_job(caller: Writer, body: protocol.Submission) -> protocol.QueuedJob:
    jobs = TeamJobs(caller)
    return jobs.get(jobs.submit(JobSpec.from_json(body["spec"]), body["priority"]))


@routes.post("/jobs/preview")
def preview_job(caller: Writer, body: JobSpecDocument) -> PreviewDocument:
    jobs, spec = TeamJobs(caller), JobSpec.from_json(body)
    return jobs.preview(jobs.parent(spec), spec)


@routes.get("/jobs/{job}")
def read_job(caller: Reader, job: str) -> protocol.QueuedJob:
    with _known():
        return TeamJobs(caller).get(job)


@routes.post("/jobs/{job}/cancel")
def cancel_job(caller: Writer, job: str) -> protocol.QueuedJob:
    with _known():
        TeamJobs(caller).cancel(job)
        return TeamJobs(caller).get(job)


@routes.post("/jobs/{job}/retry")
def retry_job(caller: Writer, job: str) -> protocol.QueuedJob:
    with _known():
        TeamJobs(caller).retry(job)
        return TeamJobs(caller).get(job)


@routes.get("/model-limits")
def read_model_limits(caller: Reader) -> dict[str, int]:
    return TeamJobs(caller).limits()


@routes.post("/model-limits")
def set_model_limit(caller: Admin, body: protocol.Limit) -> dict[str, int]:
    TeamJobs(caller).set_limit(body["model"], body["jobs"])
    return TeamJobs(caller).limits()


@contextmanager
def _known() -> Iterator[None]:
    try:
        yield
    except UnknownJob as error:
        raise Refused(404, error.message, "To see the project's jobs: playhead jobs") from None


# What the server does for a worker, which has a token and no way into the database.

_MOST_OFFERS, _MOST_NOTE = 500, 2000


@routes.post("/workers")
def welcome(caller: Writer, introduction: protocol.Introduction) -> protocol.Welcome:
    """Register a worker, and tell it its id and how often to send a heartbeat."""
    if len(introduction["offers"]) > _MOST_OFFERS:
        raise PlayheadError(f"A worker can have up to {_MOST_OFFERS} programs.")
    with turn(caller.database, caller.project) as tx:
        worker = tickets.register(tx)
        owner = {"id": worker, "project": caller.project, "token": caller.token}
        name, offers = introduction["name"][:100], dump_json(introduction["offers"])
        tx.insert("workers", {**owner, "name": name, "offers": offers})
        scheduler.explain(tx, caller.project)
    return {"worker": worker, "beat_seconds": min(1.0, patience() / 10)}


@routes.post("/workers/{worker}/beats")
def beat(caller: Writer, worker: int, said: protocol.Beat) -> protocol.Orders:
    """Take a worker's heartbeat. Return news of its jobs, and a new job if it has room.

    404 if it was taken for dead, with which it has lost its jobs.
    """
    with turn(caller.database, caller.project) as tx:
        name, offers = _worker(tx, caller, worker)
        tickets.heartbeat(tx, worker)
        orders: protocol.Orders = {"held": {}, "assignment": None}
        for job in _jobs_of(tx, caller, worker):
            if job.row.lease in said["leases"]:
                answer = job.row.talk.get("answer")
                orders["held"][job.row.lease] = {"cancel": job.row.cancelling, "answer": answer}
            else:  # The reply that assigned it never arrived.
                lifecycle.lose(job, caller.archive, "lost track of it")
        queues = scheduler.open_queues(tx, caller.project, offers * said["has_room"])
        first = tickets.fetch(tx, queues, worker) if queues else None
        if first and (taken := Job.find(tx, caller.project, first)):
            orders["assignment"] = lifecycle.assign(taken, name, caller.archive)
            scheduler.explain(tx, caller.project)
        return orders


@routes.delete("/workers/{worker}")
def dismiss(caller: Writer, worker: int) -> Heard:
    """Remove a worker that is stopping, and deal with the jobs that it still has."""
    with turn(caller.database, caller.project) as tx:
        _worker(tx, caller, worker)
        for job in _jobs_of(tx, caller, worker):
            lifecycle.lose(job, caller.archive, "was stopped")
        tickets.unregister(tx, worker)
        tx.run("DELETE FROM workers WHERE id = ?", worker)
        scheduler.explain(tx, caller.project)
    return {}


@routes.post("/jobs/{job}/reports")
def hear(caller: Writer, job: str, report: protocol.Report) -> Heard:
    """Apply a worker's report on a job. 409 if the lease is not the job's."""
    with turn(caller.database, caller.project) as tx:
        held = Job.find(tx, caller.project, job)
        if held is None:
            raise Refused(404, f"There is no job {job!r}.", "Its run may have been deleted.")
        if held.row.lease != report["lease"]:
            raise Refused(409, f"Job {job} is no longer this worker's.")
        if report.get("may_write"):
            held.change(may_write=True)
        if "note" in report:
            held.add_note(report["note"][:_MOST_NOTE])
        if "trial" in report:
            if not (trial := lifecycle.trial_in(caller.archive, report["trial"], job)):
                raise PlayheadError(f"Run {report['trial']} is not a trial of job {job}.")
            lifecycle.add_trial(held, trial)
        if "asking" in report:
            _ask(held, report["asking"])
        if "ending" in report:
            _end(caller, held, report["ending"])
            scheduler.explain(tx, caller.project)
    return {}


def _ask(job: Job, asking: protocol.Asking) -> None:
    question = asking["question"]
    if question["id"] > job.row.talk["questions"]:
        talk = {"questions": question["id"], "may_run": asking["may_run"]}
        job.change(status="waiting", talk=talk, document=job.amended(question=question))


def _end(caller: Caller, job: Job, ending: protocol.JobEnding) -> None:
    name, error = job.row.worker_name, ending["error"]
    match ending["how"]:
        case "ended":
            lifecycle.conclude(job, caller.archive, ending["stopped"])
        case "failed":
            lifecycle.end(job, "error", error)
        case "returned":
            note = f"The worker {name} was stopped between trials, so the job was queued again."
            lifecycle.put_back(job, caller.archive, note)
        case "lost":
            lifecycle.lose(job, caller.archive, error["message"] if error else "was stopped")


def _worker(tx: Transaction, caller: Caller, worker: int) -> tuple[str, list[protocol.Offer]]:
    """Return the name and the offers of a worker that the caller's token registered."""
    own = "SELECT name, offers FROM workers WHERE id = ? AND project = ? AND token = ?"
    if 0 < worker < 2**63 and (row := tx.first(own, worker, caller.project, caller.token)):
        return row[0], json.loads(row[1])
    raise Refused(404, f"There is no worker {worker}.", "It was silent for too long.")


def _jobs_of(tx: Transaction, caller: Caller, worker: int) -> list[Job]:
    return Job.select(tx, caller.project, "id = ANY(?)", tickets.held_by(tx, worker))
