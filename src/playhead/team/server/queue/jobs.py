"""What people do with a project's jobs. Everything is in the database, so any process can serve."""

from __future__ import annotations

import builtins
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any, cast

from sqlalchemy import Connection, Row, func, select

from playhead.archive.schema import jobs, model_limits
from playhead.checks import Checks
from playhead.executor.choices import Choice
from playhead.experiments.documents import PreviewDocument
from playhead.experiments.jobs import ENDED, JobDocument, UnknownJob, queued, require_offered
from playhead.experiments.preview import preview_job
from playhead.experiments.spec import JobSpec
from playhead.inspector.view import RunView
from playhead.journal.files import new_id
from playhead.model.errors import PlayheadError
from playhead.team.protocol import (
    MOST_PRIORITY,
    ListedJob,
    QueuedJob,
    for_workers,
    require_portable,
)
from playhead.team.server import audit
from playhead.team.server.auth import Caller
from playhead.team.server.queue import lifecycle, scheduler
from playhead.team.server.queue.lifecycle import ACTIVE, LIGHT, Job, listed, turn
from playhead.team.server.queue.tickets import Tickets
from playhead.workspace.settings import Settings

_MOST_WAITING, _RECENT, _LOOK_SECONDS = 1000, 10, 0.1


class TeamJobs:
    """The `Jobs` protocol, and what only a queue has. Its user checks the caller's role."""

    def __init__(self, caller: Caller) -> None:
        self._caller, self._project = caller, caller.project

    def preview(self, view: RunView, spec: JobSpec) -> PreviewDocument:
        require_portable(spec)
        checks = Checks(spec.checks, allow_code=False, answers={})  # The judge's key is a worker's.
        preview = preview_job(view, spec, Settings())
        preview["cautions"] += checks.cautions(view)
        preview["command"] = for_workers(preview["command"])
        return preview

    def parent(self, spec: JobSpec) -> RunView:
        require_portable(spec)
        return RunView.load(self._caller.archive, spec.run)

    def submit(self, spec: JobSpec, priority: int = 0) -> str:
        if abs(priority) > MOST_PRIORITY:
            raise PlayheadError(f"A priority is from -{MOST_PRIORITY} to {MOST_PRIORITY}.")
        view, job = self.parent(spec), new_id(6)
        if view.run.status == "running":
            raise PlayheadError(f"Run {view.run.id} has not ended.", "Fork it when it has.")
        spec = replace(spec, run=view.run.id)
        document, needs = (
            queued(job, spec, self.preview(view, spec)),
            scheduler.needs_of(view, spec),
        )
        with turn(self._caller.database, self._project) as connection:
            self._require_room(connection)
            needs["home"] = lifecycle.home(connection)
            queue = scheduler.queue_of(self._project, needs)
            new = jobs.insert().values(
                id=job,
                project=self._project,
                run=spec.run,
                status="queued",
                priority=priority,
                submitted_at=time.time(),
                submitted_by=self._caller.who,
                needs=needs,
                ticket=Tickets(connection).defer(job, queue, priority),
                talk={"questions": 0},
                document=document,
                result=None,
            )
            counts = {"version": 1, "attempts": 0, "losses": 0}
            connection.execute(new.values(may_write=False, cancelling=False, **counts))
            may_run = [*spec.fork.allow, *spec.fork.rerun]
            detail = {"run": spec.run, "kind": spec.kind, "priority": priority, "allow": may_run}
            self._audit(connection, "job.submit", job=job, **detail)
            scheduler.explain(connection, self._project)
        return job

    def get(self, job: str) -> QueuedJob:
        with self._caller.database.reading() as connection:
            return self._find(connection, job).document()

    def list(self) -> builtins.list[JobDocument]:
        """Those that have not ended, and a few others."""
        with self._caller.database.reading() as connection:
            return [Job(connection, row).document() for row in self._rows(connection, _RECENT)]

    def overview(self, ended: int) -> builtins.list[ListedJob]:
        with self._caller.database.reading() as connection:
            return [listed(row) for row in self._rows(connection, ended)]

    def wait(self, job: str, version: int, timeout: float) -> QueuedJob:
        deadline = time.monotonic() + timeout
        while True:
            with self._caller.database.reading() as connection:
                found = self._find(connection, job)
                is_news = found.row.version > version or found.row.status in ENDED
                if is_news or time.monotonic() >= deadline:
                    return found.document()
            time.sleep(_LOOK_SECONDS)

    def cancel(self, job: str) -> None:
        """Of a job that needs review, this says that it is not to run again."""
        with self._changing(job) as found:
            if found.row.status in ("queued", "needs_review"):
                lifecycle.conclude(found, self._caller.archive, "cancelled")
            elif found.row.status in ACTIVE and not found.row.cancelling:
                found.change(cancelling=True)
            else:
                return
            self._audit(found.connection, "job.cancel", job=found.row.id)

    def answer(self, job: str, choice: Choice, question: int | None = None) -> None:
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
                found.connection, "job.answer", job=found.row.id, remember=choice.remember, **detail
            )

    def retry(self, job: str) -> None:
        with self._changing(job) as found:
            row = found.row
            if row.status != "needs_review":
                raise PlayheadError(
                    f"Job {job} is {row.status}, and only one that needs review can be retried.",
                    f"To run the same as a new job: {row.document['command']}",
                )
            needs = {**row.needs, "home": lifecycle.home(found.connection)}
            queue = scheduler.queue_of(self._project, cast(scheduler.Needs, needs))
            ticket = Tickets(found.connection).defer(row.id, queue, row.priority)
            document = found.amended(error=None)
            found.change(status="queued", ticket=ticket, losses=0, needs=needs, document=document)
            who = self._caller.who
            found.add_note(f"{who} had it run again after attempt {row.attempts}.")
            self._audit(found.connection, "job.retry", job=row.id)
            scheduler.explain(found.connection, self._project)

    def limits(self) -> dict[str, int]:
        with self._caller.database.reading() as connection:
            return scheduler.limits_of(connection, self._project)

    def set_limit(self, model: str, most: int | None) -> None:
        if not 0 < len(model) <= 200 or not 0 <= (most or 0) <= _MOST_WAITING:
            raise PlayheadError(f"A limit names a model, and from 0 to {_MOST_WAITING:,} jobs.")
        with turn(self._caller.database, self._project) as connection:
            key = {"project": self._project, "model": model}
            connection.execute(model_limits.delete().filter_by(**key))
            if most is not None:
                connection.execute(model_limits.insert().values(jobs=most, **key))
            self._audit(connection, "job.limit", model=model, jobs=most)
            scheduler.explain(connection, self._project)

    @contextmanager
    def _changing(self, job: str) -> Iterator[Job]:
        with turn(self._caller.database, self._project) as connection:
            yield self._find(connection, job)

    def _find(self, connection: Connection, job: str) -> Job:
        """By its id, or by a start of it that no other has."""
        if found := Job.find(connection, self._project, job):
            return found
        like = (jobs.c.project == self._project, jobs.c.id > job, jobs.c.id < f"{job}~")
        rows = connection.execute(select(*LIGHT).where(*like).limit(2)).all()
        if job and len(rows) == 1:
            return Job(connection, rows[0])
        raise UnknownJob(job)

    def _rows(self, connection: Connection, ended: int) -> Sequence[Row[Any]]:
        own = select(*LIGHT).where(jobs.c.project == self._project)
        is_open = jobs.c.status.in_((*ACTIVE, "needs_review"))
        recent = own.where(~is_open).order_by(jobs.c.submitted_at.desc()).limit(ended)
        rows = [*connection.execute(own.where(is_open)), *connection.execute(recent)]
        return sorted(rows, key=lambda row: -row.submitted_at)

    def _require_room(self, connection: Connection) -> None:
        waiting = select(func.count()).where(
            jobs.c.project == self._project, jobs.c.status == "queued"
        )
        if connection.execute(waiting).scalar_one() >= _MOST_WAITING:
            raise PlayheadError(f"{_MOST_WAITING:,} jobs are waiting already.", "Cancel some.")

    def _audit(self, connection: Connection, action: str, **detail: Any) -> None:
        audit.note(connection, self._project, self._caller.who, action, **detail)
