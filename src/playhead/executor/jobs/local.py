"""Jobs on this machine: a few at a time, and the rest in a queue."""

from __future__ import annotations

import logging
import threading
from concurrent.futures import ThreadPoolExecutor

from playhead.archive.store import Archive
from playhead.executor.checks import Checks
from playhead.executor.choices import Choice
from playhead.executor.experiments.experiment import Experiment
from playhead.executor.experiments.pool import Hooks
from playhead.executor.experiments.preview import preview_job
from playhead.executor.experiments.shapes import PreviewDocument
from playhead.executor.experiments.spec import JobSpec
from playhead.executor.jobs.interface import JobDocument, UnknownJob
from playhead.executor.jobs.state import JobState
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.workspace.location import Workspace

_MOST_WAITING, _MOST_REMEMBERED = 100, 200


class LocalJobs:
    """Runs `workers` jobs at once, each with up to its own `parallel` trials. Close it to exit."""

    def __init__(self, workspace: Workspace, *, workers: int = 2) -> None:
        self._archive = Archive.open(workspace)
        self._threads = ThreadPoolExecutor(workers, thread_name_prefix="playhead-job")
        self._jobs: dict[str, JobState] = {}
        self._lock = threading.Lock()

    def preview(self, view: RunView, spec: JobSpec) -> PreviewDocument:
        if expressions := [check for check in spec.checks if ".py:" not in check]:
            Checks(expressions, judge=spec.judge, allow_code=False)
        return preview_job(view, spec)

    def submit(self, spec: JobSpec) -> str:
        self._archive.ingest()
        experiment = Experiment(self._archive, spec)
        state = JobState(experiment)
        with self._lock:
            ended = [job for job, each in self._jobs.items() if each.has_ended]
            if len(self._jobs) - len(ended) >= _MOST_WAITING:
                raise PlayheadError(f"{_MOST_WAITING} jobs are waiting already.", "Cancel some.")
            for job in ended[:-_MOST_REMEMBERED]:
                del self._jobs[job]
            self._jobs[experiment.bench.job] = state
        self._threads.submit(_work, experiment, state)
        return experiment.bench.job

    def get(self, job: str) -> JobDocument:
        return self._state(job).read()

    def list(self) -> list[JobDocument]:
        with self._lock:
            return [state.read() for state in reversed(self._jobs.values())]

    def cancel(self, job: str) -> None:
        self._state(job).cancel()

    def answer(self, job: str, choice: Choice, question: int | None = None) -> None:
        self._state(job).answer(choice, question)

    def wait(self, job: str, version: int, timeout: float) -> JobDocument:
        return self._state(job).read(version, timeout)

    def close(self) -> None:
        """Cancels every job, and returns when their programs have ended."""
        with self._lock:
            for state in self._jobs.values():
                state.cancel()
        self._threads.shutdown()

    def _state(self, job: str) -> JobState:
        if (state := self._jobs.get(job)) is None:
            raise UnknownJob(job)
        return state


def _work(experiment: Experiment, state: JobState) -> None:
    if not state.start():
        return
    hooks = Hooks(
        on_trial=state.add_trial, notify=state.add_note, ask=state.ask, cancel=state.cancelled
    )
    try:
        result = experiment.run(hooks)
    except Exception as error:
        if not isinstance(error, PlayheadError):
            logging.getLogger("playhead").exception("A job failed.")
            error = PlayheadError(f"Playhead itself failed: {error!r}.")
        failure = {"message": error.message, "hint": error.hint}
        state.change(status="error", question=None, error=failure)
    else:
        status = "cancelled" if result["stopped"] == "cancelled" else "done"
        state.change(status=status, question=None, result=result)
