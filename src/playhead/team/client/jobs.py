"""The client for a team's job queue."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from playhead.archive.store import Archive
from playhead.experiments.documents import PreviewDocument
from playhead.experiments.jobs import ENDED
from playhead.experiments.spec import JobSpec
from playhead.importers.playhead_runs import is_run_id
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.service.rights import require_portable
from playhead.team.client.http import Server, ServerError, explained, patiently, post
from playhead.team.client.pull import pull
from playhead.team.protocol import ListedJob, QueuedJob
from playhead.workspace.location import Workspace

_LOOK_SECONDS = 0.5


class Queue:
    """Submits, lists and controls the jobs on a server. Creating one checks that it has a queue."""

    def __init__(self, server: Server) -> None:
        self._server = server
        try:
            self.limits: dict[str, int] = self._get("/v1/model-limits")
        except ServerError as error:
            raise explained(server, error) from None

    def preview(self, spec: JobSpec) -> PreviewDocument:
        """Ask the server what a job would do, without submitting it."""
        require_portable(spec)
        preview: PreviewDocument = post(self._server, "/v1/jobs/preview", spec.to_json())
        return preview

    def submit(self, spec: JobSpec, priority: int) -> QueuedJob:
        """Submit a job. A failure is not retried, since the first request may have arrived."""
        body = {"spec": spec.to_json(), "priority": priority}
        job: QueuedJob = post(self._server, "/v1/jobs", body)
        return job

    def overview(self, ended: int) -> list[ListedJob]:
        """List the project's jobs. `ended` is the most finished jobs to include."""
        jobs: list[ListedJob] = self._get("/v1/jobs", ended=ended)["jobs"]
        return jobs

    def get(self, job: str) -> QueuedJob:
        found: QueuedJob = self._get(_path(job))
        return found

    def watch(self, job: QueuedJob) -> Iterator[QueuedJob]:
        """Yield the job's current state at intervals, until it has ended."""
        yield job
        while job["status"] not in ENDED:
            time.sleep(_LOOK_SECONDS)
            yield (job := self.get(job["id"]))

    def cancel(self, job: str) -> QueuedJob:
        found: QueuedJob = post(self._server, f"{_path(job)}/cancel", None)
        return found

    def retry(self, job: str) -> QueuedJob:
        found: QueuedJob = post(self._server, f"{_path(job)}/retry", None)
        return found

    def set_limit(self, model: str, jobs: int | None) -> dict[str, int]:
        """Limit how many jobs may use a model at once, and return the limits.

        None removes the limit.
        """
        return dict(post(self._server, "/v1/model-limits", {"model": model, "jobs": jobs}))

    def parent(self, job: QueuedJob) -> RunView:
        """Fetch the run that a job forks, without keeping it on this machine."""
        with tempfile.TemporaryDirectory(prefix="playhead-") as directory:
            archive = Archive.open(Workspace(directory))
            (run,) = pull(self._server, archive, [job["spec"]["run"]])
            return RunView(archive.load(run))

    def _get(self, path: str, **params: object) -> Any:
        return patiently(partial(self._server.document, "GET", path, params=params))


def _path(job: str) -> str:
    if not is_run_id(job.strip()):  # A job's id has the same form.
        raise PlayheadError(f"There is no job {job!r}.", "To see the project's jobs: playhead jobs")
    return f"/v1/jobs/{job.strip()}"
