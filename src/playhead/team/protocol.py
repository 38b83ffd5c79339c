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
    JobDocument,
    JobErrorDocument,
    JobStatus,
    ProgressDocument,
    QuestionDocument,
)
from playhead.experiments.permits import refuse_real_files
from playhead.experiments.spec import JobSpec
from playhead.inspector.view import SESSION
from playhead.model.errors import PlayheadError

MOST_PRIORITY = 1000


class Submission(TypedDict):
    spec: JobSpecDocument
    priority: int  # Higher goes first.


class Placing(TypedDict):
    """What only a job in a queue has."""

    priority: int
    name: str  # Its run's.
    models: list[str]  # Those whose limits it counts towards.
    submitted_at: float
    submitted_by: str
    worker: str | None  # The latest one's name.
    attempts: int
    may_have_written: bool  # In the latest attempt.


class QueuedJob(JobDocument, Placing):
    pass


class ListedJob(Placing):
    id: str
    kind: Kind
    run: str
    status: JobStatus
    progress: ProgressDocument
    reason: str | None  # Why it waits, or went wrong.


class Limit(TypedDict):
    model: str  # `*` stands for each model that has no limit of its own.
    jobs: int | None  # None takes the limit away.


class Match(TypedDict):
    """The runs that one of a worker's programs is for."""

    name: str  # With `*` and `?`, as are the values of the tags.
    tags: dict[str, str]


class Offer(Match):
    allow: list[str]  # Only to choose between workers. Each holds jobs to its policy itself.


class Introduction(TypedDict):
    name: str
    offers: list[Offer]


class Welcome(TypedDict):
    worker: int
    beat_seconds: float


class Beat(TypedDict):
    leases: list[str]  # Of the jobs that it is working on.
    has_room: bool


class Assignment(TypedDict):
    job: str
    lease: str  # Stands for this attempt. The reports of any other are refused.
    spec: JobSpecDocument
    kept: list[TrialDocument]
    questions: int  # How many were asked before.


class Answer(TypedDict):
    question: int
    action: Literal["sandbox", "run", "stub", "stop"]
    value: str
    remember: bool


class Instruction(TypedDict):
    cancel: bool
    answer: Answer | None  # To the latest question.


class Orders(TypedDict):
    held: dict[str, Instruction]  # By lease. One that is missing has been lost.
    assignment: Assignment | None


class Asking(TypedDict):
    question: QuestionDocument
    may_run: bool  # Whether the worker's policy would let a person run it.


class Ending(TypedDict):
    # `returned`: no trial was cut off, and another worker may go on. `lost`: one may have been.
    how: Literal["ended", "failed", "returned", "lost"]
    stopped: Stopped | None
    error: JobErrorDocument | None


class News(TypedDict, total=False):
    """Each can be told twice, with no more effect than once."""

    may_write: bool
    note: str
    trial: str  # The id of a run that has been pushed.
    asking: Asking
    ending: Ending


class Report(News):
    lease: str


def matches(match: Match, name: str, tags: Mapping[str, str]) -> bool:
    return fnmatchcase(name, match["name"]) and all(
        key in tags and fnmatchcase(tags[key], value) for key, value in match["tags"].items()
    )


def for_workers(command: str) -> str:
    """A `fork` or `blame` as the command that submits it."""
    return re.sub(r"^playhead (?=fork |blame )", "playhead jobs ", command)


def require_portable(spec: JobSpec) -> None:
    """Refuses what only the machine that executes a job may choose."""
    if spec.fork.program:
        raise PlayheadError(
            "A job for a worker cannot name a program.",
            "Leave it out: a worker starts the one that its own configuration has for the run.",
        )
    if spec.fork.base_url is not None or spec.fork.key_env is not None:
        raise PlayheadError(
            "A job for a worker cannot name an address or a key.",
            "Give only --model, and list that model under [models] in the worker's configuration.",
        )
    refuse_real_files(spec.fork)
    if spec.run.startswith(SESSION):
        raise PlayheadError("A worker forks one run, not a session.", "Name the run of one turn.")
