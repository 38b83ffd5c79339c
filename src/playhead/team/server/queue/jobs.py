"""What people do with a project's jobs. Everything is in the database, so any process can serve."""

from __future__ import annotations

import builtins
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any, cast

from playhead.archive import sql
from playhead.archive.sql import Transaction
from playhead.checks import Checks
from playhead.executor.choices import Choice
from playhead.experiments.documents import PreviewDocument
from playhead.experiments.jobs import ENDED, JobDocument, UnknownJob, queued, require_offered
from playhead.experiments.preview import preview_job
from playhead.experiments.spec import JobSpec
from playhead.inspector.view import RunView
from playhead.journal.files import new_id
from playhead.model.errors import PlayheadError
from playhead.service.rights import require_portable
from playhead.team.protocol import (
    MOST_PRIORITY,
    ListedJob,
    QueuedJob,
    for_workers,
)
from playhead.team.server import audit
from playhead.team.server.auth import Caller
from playhead.team.server.queue import lifecycle, scheduler, tickets
from playhead.team.server.queue.lifecycle import ACTIVE, Job, listed, turn
from playhead.workspace.settings import Settings

_MOST_WAITING, _RECENT, _LOOK_SECONDS = 1000, 10, 0.1


class TeamJobs:
    """A project's queue, as the `Jobs` protocol and more. Its user checks the caller's role."""

    def __init__(self, caller: Caller) -> None:
        self._caller, self._project = caller, caller.project

    def preview(self, view: RunView, spec: JobSpec) -> PreviewDocument:
        """Return what a job would do and cost, without queueing it."""
        require_portable(spec)
        checks = Checks(spec.checks, allow_code=False, answers={})  # The judge's key is a worker's.
        preview = preview_job(view, spec, Settings())
        preview["cautions"] += checks.cautions(view)
        preview["command"] = for_workers(preview["command"])
        return preview

    def parent(self, spec: JobSpec) -> RunView:
        """Load the run that a job would fork. Raise if workers cannot run the spec."""
        require_portable(spec)
        return RunView.load(self._caller.archive, spec.run)

    def submit(self, spec: JobSpec, priority: int = 0) -> str:
        """Queue a job, and return its id."""
        if abs(priority) > MOST_PRIORITY:
            raise PlayheadError(f"A priority is from -{MOST_PRIORITY} to {MOST_PRIORITY}.")
        view, job = self.parent(spec), new_id(6)
        if view.run.status == "running":
            raise PlayheadError(f"Run {view.run.id} has not ended.", "Fork it when it has.")
        against = spec.against and self._caller.archive.resolve(spec.against)
        spec = replace(spec, run=view.run.id, against=against)
        document, needs = (
            queued(job, spec, self.preview(view, spec)),
            scheduler.needs_of(view, spec),
        )
        with turn(self._caller.database, self._project) as tx:
            self._require_room(tx)
            needs["home"] = lifecycle.home(tx)
            queue = scheduler.queue_of(self._project, needs)
            Job.add(
                tx,
                id=job,
                project=self._project,
                run=spec.run,
                priority=priority,
                submitted_at=time.time(),
                submitted_by=self._caller.who,
                needs=needs,
                ticket=tickets.defer(tx, job, queue, priority),
                document=document,
            )
            may_run = [*spec.fork.allow, *spec.fork.rerun]
            detail = {"run": spec.run, "kind": spec.kind, "priority": priority, "allow": may_run}
            self._audit(tx, "job.submit", job=job, **detail)
            scheduler.explain(tx, self._project)
        return job

    def get(self, job: str) -> QueuedJob:
        """Return a job, by its id or the start of it."""
        with self._caller.database.reading() as tx:
            return self._find(tx, job).document()

    def list(self) -> builtins.list[JobDocument]:
        """Return the jobs that have not ended and a few recent others, newest first."""
        with self._caller.database.reading() as tx:
            return [job.document() for job in self._newest(tx, _RECENT)]

    def overview(self, ended: int) -> builtins.list[ListedJob]:
        """Return a line for each open job and for `ended` others, newest first."""
        with self._caller.database.reading() as tx:
            return [listed(job.row) for job in self._newest(tx, ended)]

    def wait(self, job: str, version: int, timeout: float) -> QueuedJob:
        """Return a job once it is past `version` or has ended, or after `timeout` seconds."""
        deadline = time.monotonic() + timeout
        while True:
            with self._caller.database.reading() as tx:
                found = self._find(tx, job)
                is_news = found.row.version > version or found.row.status in ENDED
                if is_news or time.monotonic() >= deadline:
                    return found.document()
            time.sleep(_LOOK_SECONDS)

    def cancel(self, job: str) -> None:
        """Cancel a job. One that needs review is then never run again."""
        with self._changing(job) as found:
            if found.row.status in ("queued", "needs_review"):
                lifecycle.conclude(found, self._caller.archive, "cancelled")
            elif found.row.status in ACTIVE and not found.row.cancelling:
                tickets.abort(found.tx, found.row.ticket)
                found.change()
            else:
                return
            self._audit(found.tx, "job.cancel", job=found.row.id)

    def answer(self, job: str, choice: Choice, question: int | None = None) -> None:
        """Answer the question that a job waits on. Its worker hears at its next heartbeat."""
        with self._changing(job) as found:
            asked, talk = found.row.document["question"], found.row.talk
            if not asked or question not in (None, asked["id"]):
                raise PlayheadError("The job is not waiting for an answer to that question.")
            require_offered(choice, asked)
            if choice.action == "run" and not talk["may_run"]:
                raise PlayheadError(
                    f"The worker {found.row.worker_name} may not run {asked['call']}.",
                    "Stub the call or stop the fork. What may run is under `allow` in the "
                    "worker's configuration.",
                )
            found.change(
                status="running",
                document=found.amended(question=None),
                talk={**talk, "answer": {"question": asked["id"], **asdict(choice)}},
            )
            detail = {"target": asked["target"], "answer": choice.action}
            self._audit(
                found.tx, "job.answer", job=found.row.id, remember=choice.remember, **detail
            )

    def retry(self, job: str) -> None:
        """Queue a job that needs review again."""
        with self._changing(job) as found:
            row = found.row
            if row.status != "needs_review":
                raise PlayheadError(
                    f"Job {job} is {row.status}, and only one that needs review can be retried.",
                    f"To run the same as a new job: {row.document['command']}",
                )
            needs = {**row.needs, "home": lifecycle.home(found.tx)}
            queue = scheduler.queue_of(self._project, cast(scheduler.Needs, needs))
            ticket = tickets.defer(found.tx, row.id, queue, row.priority)
            document = found.amended(error=None)
            found.change(status="queued", ticket=ticket, losses=0, needs=needs, document=document)
            who = self._caller.who
            found.add_note(f"{who} had it run again after attempt {row.attempts}.")
            self._audit(found.tx, "job.retry", job=row.id)
            scheduler.explain(found.tx, self._project)

    def limits(self) -> dict[str, int]:
        """Return how many jobs may use each model at once."""
        with self._caller.database.reading() as tx:
            return scheduler.limits_of(tx, self._project)

    def set_limit(self, model: str, most: int | None) -> None:
        """Set how many jobs may use a model at once. None removes the limit."""
        if not 0 < len(model) <= 200 or not 0 <= (most or 0) <= _MOST_WAITING:
            raise PlayheadError(f"A limit names a model, and from 0 to {_MOST_WAITING:,} jobs.")
        with turn(self._caller.database, self._project) as tx:
            key = {"project": self._project, "model": model}
            tx.run("DELETE FROM model_limits WHERE project = ? AND model = ?", *key.values())
            if most is not None:
                tx.insert("model_limits", {**key, "jobs": most})
            self._audit(tx, "job.limit", model=model, jobs=most)
            scheduler.explain(tx, self._project)

    @contextmanager
    def _changing(self, job: str) -> Iterator[Job]:
        with turn(self._caller.database, self._project) as tx:
            yield self._find(tx, job)

    def _find(self, tx: Transaction, job: str) -> Job:
        """By its id, or by a start of it that no other has."""
        if found := Job.find(tx, self._project, job):
            return found
        alike = Job.select(tx, self._project, "id > ? AND id < ? LIMIT 2", job, f"{job}~")
        if job and len(alike) == 1:
            return alike[0]
        raise UnknownJob(job)

    def _newest(self, tx: Transaction, ended: int) -> Sequence[Job]:
        statuses = (*ACTIVE, "needs_review")
        is_open = f"status IN {sql.marks(statuses)}"
        recent = f"NOT {is_open} ORDER BY submitted_at DESC LIMIT ?"
        found = Job.select(tx, self._project, is_open, *statuses)
        found += Job.select(tx, self._project, recent, *statuses, ended)
        return sorted(found, key=lambda job: -job.row.submitted_at)

    def _require_room(self, tx: Transaction) -> None:
        waiting = "SELECT count(*) FROM jobs WHERE project = ? AND status = 'queued'"
        if tx.value(waiting, self._project) >= _MOST_WAITING:
            raise PlayheadError(f"{_MOST_WAITING:,} jobs are waiting already.", "Cancel some.")

    def _audit(self, tx: Transaction, action: str, **detail: Any) -> None:
        audit.note(tx, self._project, self._caller.who, action, **detail)
