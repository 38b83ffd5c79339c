"""A bisection as the user asks for it, and its JSON, whose keys are never taken away."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from typing_extensions import TypedDict

from playhead.executor.plan import ForkSpec
from playhead.experiments.spec import PARALLEL

BUDGET = 200
Mode = Literal["offline", "live"]
# `range`: it is one of `suspects`. `no_regression`: the bad commit is no worse than the good one.
Conclusion = Literal["found", "range", "no_regression", "undecided"]


@dataclass(frozen=True, slots=True, kw_only=True)
class BisectSpec:
    subject: str  # A case's name or file, or a run.
    good: str | None = None
    bad: str | None = None
    checks: tuple[str, ...] = ()  # For a case, in place of its own.
    judge: str | None = None
    mode: Mode | None = None  # None: offline if a case's replay shows the regression.
    fork: ForkSpec = field(default_factory=ForkSpec)  # What each trial may do, and its user.
    budget: int = BUDGET
    max_cost: float | None = None
    parallel: int = PARALLEL


class CommitDocument(TypedDict):
    commit: str
    subject: str
    author: str
    date: str
    passed: int
    failed: int
    undecided: int
    skipped: str | None  # Why it cannot be judged. Its trials then count for nothing.
    reason: str | None  # Why most of its failed trials failed.
    runs: list[str]  # A replay is not stored, so offline there are none.


class BisectDocument(TypedDict):
    kind: Literal["bisect"]
    job: str
    mode: Mode
    checks: list[str]
    good: str
    bad: str
    conclusion: Conclusion
    commit: str | None  # The one that brought the regression, if it was found.
    suspects: list[str]  # The commits that it may be, oldest first.
    confidence: float | None  # That it is among those, by the search's own model.
    summary: str
    notes: list[str]
    commits: list[CommitDocument]  # Those that were tried or are suspects, oldest first.
    runs_used: int
    cost_usd: float | None
    stopped: Literal["budget", "max_cost", "cancelled"] | None
