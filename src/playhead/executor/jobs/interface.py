"""What a front end may ask of jobs, and the JSON that it gets."""

from typing import Any, Literal, Protocol

from typing_extensions import NotRequired, TypedDict

from playhead.executor.choices import Choice
from playhead.executor.experiments.shapes import (
    BlameDocument,
    JobSpecDocument,
    PreviewDocument,
    TrialDocument,
    TrialsDocument,
)
from playhead.executor.experiments.spec import JobSpec
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError

# `waiting`: for the answer to its question. `error`: it could not be run, whatever its checks say.
# `needs_review`: its worker was lost, and only a person may have it run again. `error` says why.
JobStatus = Literal["queued", "running", "waiting", "done", "cancelled", "error", "needs_review"]
ENDED: tuple[JobStatus, ...] = ("done", "cancelled", "error", "needs_review")


class ProgressDocument(TypedDict):
    done: int
    total: int  # Blame may need fewer.
    cost_usd: float | None
    estimate_usd: float | None


class QuestionDocument(TypedDict):
    """A call that may write, and that nothing has allowed."""

    id: int  # Counts the job's questions.
    call: str  # As in `refund(order_id="A-17")`.
    target: str  # What `--allow` would name.
    arguments: Any
    source: str | None
    offers_sandbox: NotRequired[bool]  # Whether `sandbox` is an answer. An older worker has none.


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
    def __init__(self, job: str) -> None:
        super().__init__(f"There is no job {job!r}.", "Its finished trials are kept as runs.")


class Jobs(Protocol):
    def preview(self, view: RunView, spec: JobSpec) -> PreviewDocument:
        """Starts nothing. A check in a file is not loaded, as its name may be half typed."""

    def submit(self, spec: JobSpec) -> str:
        """The job's id. A bad check, step or edit may raise PlayheadError at once."""

    def get(self, job: str) -> JobDocument: ...

    def list(self) -> list[JobDocument]:
        """Newest first."""

    def cancel(self, job: str) -> None:
        """Stops its running trials. Those that have ended are kept."""

    def answer(self, job: str, choice: Choice, question: int | None = None) -> None:
        """Raises PlayheadError if nothing is asked, or if `question` is another one's id."""

    def wait(self, job: str, version: int, timeout: float) -> JobDocument:
        """The job as soon as it is past that version or has ended, or as it is at the timeout."""
