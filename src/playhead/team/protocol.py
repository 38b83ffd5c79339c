"""The JSON of a team's queue: what its server, its workers and `playhead jobs` say to each other.

Other releases speak it, so keys may be added, and are never taken away.
"""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Literal

from typing_extensions import TypedDict

from playhead.experiments.documents import JobSpecDocument, Kind, Stopped, TrialDocument
from playhead.experiments.jobs import (
    AnswerDocument,
    JobDocument,
    JobErrorDocument,
    JobStatus,
    ProgressDocument,
    QuestionDocument,
)

MOST_PRIORITY = 1000


class Submission(TypedDict):
    """A request to add a job to the queue."""

    spec: JobSpecDocument
    priority: int  # Higher goes first.


class Placing(TypedDict):
    """The fields that a job has only when it is in a queue."""

    priority: int
    name: str  # Its run's.
    models: list[str]  # Those whose limits it counts towards.
    submitted_at: float
    submitted_by: str
    worker: str | None  # The latest one's name.
    attempts: int
    may_have_written: bool  # In the latest attempt.


class QueuedJob(JobDocument, Placing):
    """A job in the queue, with all its details."""


class ListedJob(Placing):
    """A job as one row of the queue's listing."""

    id: str
    kind: Kind
    run: str
    status: JobStatus
    progress: ProgressDocument
    reason: str | None  # Why it waits, or went wrong.


class Limit(TypedDict):
    """A request to limit how many jobs may use a model at once."""

    model: str  # `*` stands for each model that has no limit of its own.
    jobs: int | None  # None takes the limit away.


class ProgramMatch(TypedDict):
    """The runs that one of a worker's programs is for."""

    name: str  # With `*` and `?`, as are the values of the tags.
    tags: dict[str, str]


class Offer(ProgramMatch):
    """One program that a worker can run, and what its policy allows."""

    allow: list[str]  # Only to choose between workers. Each holds jobs to its policy itself.


class Introduction(TypedDict):
    """What a worker sends to register with the server."""

    name: str
    offers: list[Offer]


class Welcome(TypedDict):
    """The server's answer to an introduction: the worker's id, and how often to send a beat."""

    worker: int
    beat_seconds: float


class Beat(TypedDict):
    """A worker's heartbeat."""

    leases: list[str]  # Of the jobs that it is working on.
    has_room: bool


class Assignment(TypedDict):
    """A job that the server hands to a worker."""

    job: str
    lease: str  # Stands for this attempt. The reports of any other are refused.
    spec: JobSpecDocument
    kept: list[TrialDocument]
    questions: int  # How many were asked before.


class Instruction(TypedDict):
    """What the server tells a worker about a job that it holds."""

    cancel: bool
    answer: AnswerDocument | None  # To the latest question.


class Orders(TypedDict):
    """The server's answer to a heartbeat."""

    held: dict[str, Instruction]  # By lease. One that is missing has been lost.
    assignment: Assignment | None


class Asking(TypedDict):
    """A question for a person about a blocked call."""

    question: QuestionDocument
    may_run: bool  # Whether the worker's policy would let a person run it.


class JobEnding(TypedDict):
    """How an attempt at a job ended."""

    # `returned`: no trial was cut off, and another worker may go on. `lost`: one may have been.
    how: Literal["ended", "failed", "returned", "lost"]
    stopped: Stopped | None
    error: JobErrorDocument | None


class News(TypedDict, total=False):
    """What a worker reports about a job. Reporting an item twice has no further effect."""

    may_write: bool
    note: str
    trial: str  # The id of a run that has been pushed.
    asking: Asking
    ending: JobEnding


class Report(News):
    """News, with the lease of the attempt that it comes from."""

    lease: str


def matches(match: ProgramMatch, name: str, tags: Mapping[str, str]) -> bool:
    """Return whether a run's name and tags fit the patterns of a worker's program."""
    return fnmatchcase(name, match["name"]) and all(
        key in tags and fnmatchcase(tags[key], value) for key, value in match["tags"].items()
    )


def for_workers(command: str) -> str:
    """Turn a `playhead fork` or `blame` command into the one that submits it as a job."""
    return re.sub(r"^playhead (?=fork |blame )", "playhead jobs ", command)
