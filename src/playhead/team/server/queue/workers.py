"""What the server does for a worker, which has a token and no way into the database."""

from __future__ import annotations

import json

from playhead.archive.sql import Transaction
from playhead.journal.frames import dump_json
from playhead.model.errors import PlayheadError
from playhead.server.access import Refused
from playhead.team import protocol
from playhead.team.server.auth import Caller
from playhead.team.server.queue import lifecycle, scheduler, tickets
from playhead.team.server.queue.lifecycle import Job, turn
from playhead.team.server.queue.upkeep import patience

_MOST_OFFERS, _MOST_NOTE = 500, 2000


def welcome(caller: Caller, introduction: protocol.Introduction) -> protocol.Welcome:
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


def beat(caller: Caller, worker: int, said: protocol.Beat) -> protocol.Orders:
    """Take a worker's heartbeat. Return news of its jobs, and a new job if it has room."""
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


def dismiss(caller: Caller, worker: int) -> None:
    """Remove a worker that is stopping, and deal with the jobs that it still has."""
    with turn(caller.database, caller.project) as tx:
        _worker(tx, caller, worker)
        for job in _jobs_of(tx, caller, worker):
            lifecycle.lose(job, caller.archive, "was stopped")
        tickets.unregister(tx, worker)
        tx.run("DELETE FROM workers WHERE id = ?", worker)
        scheduler.explain(tx, caller.project)


def hear(caller: Caller, job_id: str, report: protocol.Report) -> None:
    """Apply a worker's report on a job. When this returns, the report is committed."""
    with turn(caller.database, caller.project) as tx:
        job = Job.find(tx, caller.project, job_id)
        if job is None:
            raise Refused(404, f"There is no job {job_id!r}.", "Its run may have been deleted.")
        if job.row.lease != report["lease"]:
            raise Refused(409, f"Job {job_id} is no longer this worker's.")
        if report.get("may_write"):
            job.change(may_write=True)
        if "note" in report:
            job.add_note(report["note"][:_MOST_NOTE])
        if "trial" in report:
            if not (trial := lifecycle.trial_in(caller.archive, report["trial"], job_id)):
                raise PlayheadError(f"Run {report['trial']} is not a trial of job {job_id}.")
            lifecycle.add_trial(job, trial)
        if "asking" in report:
            _ask(job, report["asking"])
        if "ending" in report:
            _end(caller, job, report["ending"])
            scheduler.explain(tx, caller.project)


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
