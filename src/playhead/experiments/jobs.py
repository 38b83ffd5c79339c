"""Jobs: what a front end may ask of them, their JSON, and the pool that runs them here."""

from __future__ import annotations

import copy
import logging
import queue
import threading
from concurrent.futures import wait
from typing import Any, Literal, Protocol

from typing_extensions import NotRequired, TypedDict

from playhead.archive.store import Archive
from playhead.checks import Checks
from playhead.executor.choices import Action, Choice
from playhead.experiments.documents import (
    BlameDocument,
    ExperimentDocument,
    JobSpecDocument,
    PreviewDocument,
    TrialDocument,
    TrialsDocument,
)
from playhead.experiments.experiment import Experiment
from playhead.experiments.history import experiment_of
from playhead.experiments.pool import JobIO, in_background
from playhead.experiments.preview import preview_job
from playhead.experiments.results import total_cost
from playhead.experiments.spec import JobSpec
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.steps import CALLS, EXCHANGES, Step
from playhead.model.values import command_line, plain
from playhead.replay.plan import Refuse
from playhead.replay.refusals import describe
from playhead.workspace.location import Workspace

# `waiting`: for the answer to its question. `error`: it could not be run, whatever its checks say.
# `needs_review`: its worker was lost, and only a person may have it run again. `error` says why.
JobStatus = Literal["queued", "running", "waiting", "done", "cancelled", "error", "needs_review"]
ENDED: tuple[JobStatus, ...] = ("done", "cancelled", "error", "needs_review")


class ProgressDocument(TypedDict):
    done: int
    total: int  # Blame may need fewer.
    cost_usd: float | None
    estimate_usd: float | None
    doing: NotRequired[str]  # Blame's present stage, in words.


class QuestionDocument(TypedDict):
    """A call that may write, and that nothing has allowed."""

    id: int  # Counts the job's questions.
    call: str  # As in `refund(order_id="A-17")`.
    target: str  # What `--allow` would name.
    arguments: Any
    source: str | None
    offers_sandbox: NotRequired[bool]  # Whether `sandbox` is an answer. An older worker has none.
    run: NotRequired[str | None]  # The trial that asks.
    repeats: NotRequired[bool]  # The call, or one like it, may have written already.


class AnswerDocument(TypedDict):
    """A person's answer to a question about a blocked call."""

    question: int
    action: Action
    value: str
    remember: bool


class JobErrorDocument(TypedDict):
    message: str
    hint: str | None


class JobDocument(TypedDict):
    id: str
    version: int  # Goes up with every change.
    status: JobStatus
    spec: JobSpecDocument
    command: str
    progress: ProgressDocument
    trials: list[TrialDocument]  # Those that have ended, in that order.
    notes: list[str]
    question: QuestionDocument | None
    result: TrialsDocument | BlameDocument | None  # A cancelled job has that of its trials so far.
    error: JobErrorDocument | None


class UnknownJob(PlayheadError):
    """No job has this id."""

    def __init__(self, job: str) -> None:
        super().__init__(
            f"There is no job {job!r}.", "A job that ends before its first trial is not kept."
        )


class Jobs(Protocol):
    """Runs experiments in the background, on this machine or on a team's workers."""

    def preview(self, view: RunView, spec: JobSpec) -> PreviewDocument:
        """Return what the job would reuse, run and cost.

        It starts nothing. A check in a file is not loaded, as its name may be half typed.
        """

    def submit(self, spec: JobSpec) -> str:
        """Queue a job, and return its id.

        A bad check, step or edit may raise PlayheadError at once.
        """

    def get(self, job: str) -> JobDocument: ...

    def list(self) -> list[JobDocument]:
        """Return the jobs, newest first."""

    def cancel(self, job: str) -> None:
        """Stop the job's running trials. Those that have ended are kept."""

    def answer(self, job: str, choice: Choice, question: int | None = None) -> None:
        """Answer the job's question about a blocked call.

        Raises PlayheadError if nothing is asked, or if `question` is another one's id.
        """

    def wait(self, job: str, version: int, timeout: float) -> JobDocument:
        """Return the job once it is past that version or has ended, or else at the timeout."""


# Making the documents, here and for a team's queue.


def queued(job: str, spec: JobSpec, preview: PreviewDocument) -> JobDocument:
    """Return the document of a job that has not started."""
    return {
        "id": job,
        "version": 1,
        "status": "queued",
        "spec": spec.to_json(),
        "command": preview["command"],
        "progress": {
            "done": 0,
            "total": preview["runs"],
            "cost_usd": 0.0,
            "estimate_usd": preview["cost_usd"],
        },
        "trials": [],
        "notes": [],
        "question": None,
        "result": None,
        "error": None,
    }


def ending_of(result: TrialsDocument | BlameDocument) -> tuple[JobStatus, JobErrorDocument | None]:
    """Return the status and the error of a job that has ended with this result."""
    if result["problem"]:
        return "error", result["problem"]
    return "cancelled" if result["stopped"] in ("cancelled", "unfinished") else "done", None


def recalled(experiment: ExperimentDocument) -> JobDocument:
    """Return the document of a job that an earlier process ran, from its stored trials."""
    result, spec = experiment["result"], JobSpec.from_json(experiment["spec"])
    status, error = ending_of(result)
    return {
        "id": experiment["job"],
        "version": 1,
        "status": status,
        "spec": experiment["spec"],
        "command": spec.command(),
        "progress": {
            "done": len(result["trials"]),
            "total": result["planned"] if result["kind"] == "fork" else spec.budget,
            "cost_usd": result["cost_usd"],
            "estimate_usd": None,
        },
        "trials": result["trials"],
        "notes": [],
        "question": None,
        "result": result,
        "error": error,
    }


def question_about(call: Step, refusal: Refuse, number: int) -> QuestionDocument:
    """Return the question that asks the user about a blocked call."""
    return {
        "id": number,
        "call": command_line(call.detail.asked) if call.kind == "process" else describe(call),
        "target": refusal.target or call.name,
        "arguments": plain(call.detail.arguments) if call.kind not in EXCHANGES else None,
        "source": call.source,
        "offers_sandbox": call.kind in CALLS,
        "run": refusal.run,
        "repeats": refusal.repeats,
    }


def choice_of(answer: AnswerDocument) -> Choice:
    """Return the choice that an answer stands for."""
    return Choice(answer["action"], answer["value"], answer["remember"])


def require_offered(choice: Choice, question: QuestionDocument) -> None:
    """Raise PlayheadError if the choice is `sandbox`, and the question does not offer that."""
    if choice.action == "sandbox" and not question.get("offers_sandbox"):
        raise PlayheadError(
            f"{question['call']} cannot be run in the sandbox here.",
            "Only a tool or a process can, and on a worker only if `allow` in its configuration "
            "has sandbox. Give another answer.",
        )


class JobState:
    """The document of one local job, which its threads change and its readers wait on."""

    def __init__(self, document: JobDocument) -> None:
        self.cancelled = threading.Event()
        self._changed = threading.Condition()
        self._choice: Choice | None = None
        self._questions = 0
        self._document = document

    @property
    def has_ended(self) -> bool:
        return self._document["status"] in ENDED

    def read(self, after: int = 0, timeout: float = 0) -> JobDocument:
        """Return a copy of the document, after waiting up to `timeout` for a later version."""
        with self._changed:
            self._changed.wait_for(
                lambda: self._document["version"] > after or self.has_ended, timeout
            )
            return copy.deepcopy(self._document)

    def change(self, **fields: Any) -> None:
        """Set fields of the document, raise its version, and wake the readers."""
        with self._changed:
            self._document.update(fields)  # type: ignore[typeddict-item]
            self._document["version"] += 1
            self._changed.notify_all()

    def start(self) -> bool:
        """Mark the job as running. Return False if it was cancelled while it stood in the queue."""
        with self._changed:
            if not self.has_ended:
                self.change(status="running")
            return not self.has_ended

    def cancel(self) -> None:
        """Ask a running job to stop, or end a queued one."""
        with self._changed:
            self.cancelled.set()
            if self._document["status"] == "queued":
                self.change(status="cancelled")
            self._changed.notify_all()

    def add_note(self, message: str) -> None:
        with self._changed:
            self.change(notes=[*self._document["notes"], message])

    def add_trial(self, trial: TrialDocument) -> None:
        with self._changed:
            trials = [*self._document["trials"], trial]
            so_far = {"done": len(trials), "cost_usd": total_cost(trials)}
            self.change(trials=trials, progress={**self._document["progress"], **so_far})

    def set_stage(self, doing: str, single_calls: int) -> None:
        with self._changed:
            if self._document["progress"].get("doing") != doing:
                self.change(progress={**self._document["progress"], "doing": doing})

    def ask(self, call: Step, refusal: Refuse) -> Choice:
        """Post a question, and block until it is answered. A cancel answers `stop`."""
        with self._changed:
            self._choice, self._questions = None, self._questions + 1
            question = question_about(call, refusal, self._questions)
            if not self.has_ended:
                self.change(status="waiting", question=question)
            self._changed.wait_for(
                lambda: self._choice or self.cancelled.is_set() or self.has_ended
            )
            return self._choice or Choice("stop")

    def answer(self, choice: Choice, question: int | None) -> None:
        """Answer the open question. Raises PlayheadError if it is not the one that is meant."""
        with self._changed:
            if not self._document["question"] or question not in (None, self._questions):
                raise PlayheadError("The job is not waiting for an answer to that question.")
            require_offered(choice, self._document["question"])
            self._choice = choice
            self.change(status="running", question=None)


# Jobs on this machine: a few at a time, and the rest in a queue.

_MOST_WAITING, _MOST_REMEMBERED = 100, 200


class LocalJobs:
    """Runs `workers` jobs at once, each with up to its own `parallel` trials. Close it to exit."""

    def __init__(self, workspace: Workspace, *, workers: int = 2) -> None:
        self._archive = Archive.open(workspace)
        self._queue = queue.SimpleQueue[tuple[Experiment, JobState] | None]()
        self._workers = [in_background(self._work_off) for _ in range(workers)]
        self._jobs: dict[str, JobState] = {}
        self._lock = threading.Lock()

    def preview(self, view: RunView, spec: JobSpec) -> PreviewDocument:
        if expressions := [check for check in spec.checks if ".py:" not in check]:
            Checks(expressions, judge=spec.judge, allow_code=False)
        return preview_job(view, spec)

    def submit(self, spec: JobSpec) -> str:
        self._archive.ingest()
        experiment = Experiment(self._archive, spec)
        state = JobState(queued(experiment.context.job, experiment.spec, experiment.preview))
        with self._lock:
            ended = [job for job, each in self._jobs.items() if each.has_ended]
            if len(self._jobs) - len(ended) >= _MOST_WAITING:
                raise PlayheadError(f"{_MOST_WAITING} jobs are waiting already.", "Cancel some.")
            for job in ended[:-_MOST_REMEMBERED]:
                del self._jobs[job]
            self._jobs[experiment.context.job] = state
        self._queue.put((experiment, state))
        return experiment.context.job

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
        """Cancel every job, and return when their programs have ended."""
        with self._lock:
            for state in self._jobs.values():
                state.cancel()
        for _ in self._workers:
            self._queue.put(None)
        wait(self._workers)

    def _work_off(self) -> None:
        while job := self._queue.get():
            _work(*job)

    def _state(self, job: str) -> JobState:
        if state := self._jobs.get(job):
            return state
        if stored := experiment_of(self._archive, job):
            return JobState(recalled(stored))
        raise UnknownJob(job)


def _work(experiment: Experiment, state: JobState) -> None:
    if not state.start():
        return
    hooks = JobIO(
        on_trial=state.add_trial,
        on_stage=state.set_stage,
        notify=state.add_note,
        ask=state.ask,
        cancel=state.cancelled,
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
        status, problem = ending_of(result)
        progress = {**state.read()["progress"], "cost_usd": result["cost_usd"]}
        state.change(status=status, question=None, result=result, error=problem, progress=progress)
