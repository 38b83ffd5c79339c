"""Everything that executes, and what earlier experiments found."""

from dataclasses import replace

from playhead.executor.reports import gaps
from playhead.experiments.documents import ExperimentDocument, JobSpecDocument, PreviewDocument
from playhead.experiments.history import experiments_on
from playhead.experiments.jobs import AnswerDocument, JobDocument, UnknownJob, choice_of
from playhead.experiments.spec import JobSpec
from playhead.server.access import Access, Granted, Refused, Served, jobs_of
from playhead.server.routing import router
from playhead.service.operations import Service

routes = router()


@routes.post("/preview")
def preview(access: Granted, service: Served, body: JobSpecDocument) -> PreviewDocument:
    """Starts nothing. A check in a file is not loaded, as its name may be half typed."""
    spec = _spec(access, service, body)
    view = service.view(spec.run)
    plan = jobs_of(access).preview(view, spec)
    # The run's own problems stand above the form already.
    plan["cautions"] = [each for each in plan["cautions"] if each not in gaps(view)]
    return plan


@routes.post("/jobs")
def submit(access: Granted, service: Served, body: JobSpecDocument) -> JobDocument:
    jobs = jobs_of(access)
    return jobs.get(jobs.submit(_spec(access, service, body)))


@routes.get("/jobs")
def unfinished(access: Granted) -> list[JobDocument]:
    """With those that need a person. Any that waits for an answer comes first."""
    order = ("waiting", "running", "queued", "needs_review")
    found = [job for job in jobs_of(access).list() if job["status"] in order]
    found.sort(key=lambda job: order.index(job["status"]))
    return [job for job in found if access.can_see(job["spec"]["run"])]


@routes.get("/jobs/{job}")
def status(access: Granted, job: str) -> JobDocument:
    try:
        document = jobs_of(access).get(job)
        if access.can_see(document["spec"]["run"]):
            return document
    except UnknownJob:
        pass
    unknown = UnknownJob(job)
    raise Refused(404, unknown.message, unknown.hint)


@routes.post("/jobs/{job}/cancel")
def cancel(access: Granted, job: str) -> JobDocument:
    jobs_of(access).cancel(status(access, job)["id"])
    return status(access, job)


@routes.post("/jobs/{job}/answer")
def answer(access: Granted, job: str, body: AnswerDocument) -> JobDocument:
    jobs_of(access).answer(status(access, job)["id"], choice_of(body), body["question"])
    return status(access, job)


@routes.get("/runs/{run}/experiments")
def experiments(access: Granted, run: str) -> list[ExperimentDocument]:
    found = experiments_on(access.archive, access.summary(run).id)
    return [e for e in found if all(access.can_see(t["run"]) for t in e["result"]["trials"])]


def _spec(access: Access, service: Service, body: JobSpecDocument) -> JobSpec:
    jobs_of(access)
    spec = JobSpec.from_json(body)
    service.admit(spec)
    return replace(spec, run=service.resolve(spec.run))
