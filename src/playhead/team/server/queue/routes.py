"""The `/v1` routes that `playhead jobs` and `playhead worker` call."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Query
from typing_extensions import TypedDict

from playhead.experiments.documents import JobSpecDocument, PreviewDocument
from playhead.experiments.jobs import UnknownJob
from playhead.experiments.spec import JobSpec
from playhead.server.access import Refused
from playhead.team import protocol
from playhead.team.server.auth import Admin, Reader, Writer
from playhead.team.server.queue import workers
from playhead.team.server.queue.jobs import TeamJobs
from playhead.team.server.routing import router

routes = router()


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


@routes.post("/jobs/{job}/reports")
def report_on_job(caller: Writer, job: str, body: protocol.Report) -> Heard:
    """409 if the lease is not the job's."""
    workers.hear(caller, job, body)
    return {}


@routes.get("/model-limits")
def read_model_limits(caller: Reader) -> dict[str, int]:
    return TeamJobs(caller).limits()


@routes.post("/model-limits")
def set_model_limit(caller: Admin, body: protocol.Limit) -> dict[str, int]:
    TeamJobs(caller).set_limit(body["model"], body["jobs"])
    return TeamJobs(caller).limits()


@routes.post("/workers")
def add_worker(caller: Writer, body: protocol.Introduction) -> protocol.Welcome:
    return workers.welcome(caller, body)


@routes.post("/workers/{worker}/beats")
def hear_worker(caller: Writer, worker: int, body: protocol.Beat) -> protocol.Orders:
    """404 if it was taken for dead, with which it has lost its jobs."""
    return workers.beat(caller, worker, body)


@routes.delete("/workers/{worker}")
def remove_worker(caller: Writer, worker: int) -> Heard:
    workers.dismiss(caller, worker)
    return {}


@contextmanager
def _known() -> Iterator[None]:
    try:
        yield
    except UnknownJob as error:
        raise Refused(404, error.message, "To see the project's jobs: playhead jobs") from None
