"""The JSON of experiments. Keys may be added, and are never taken away."""

from typing import TYPE_CHECKING, Any, Literal

from typing_extensions import NotRequired, TypedDict

from playhead.checks.verdicts import CheckDocument, Verdict
from playhead.executor.plan import DEFAULTS

Kind = Literal["fork", "blame"]
Outcome = Literal["done", "diverged", "blocked", "misuse", "cancelled"]
# Why an experiment ended before its last trial. `provider`: no model call was answered, and
# `problem` says why. `unfinished`: read back later, it has fewer trials than it set out to run.
# It was cancelled, stopped by its cost or killed, or it is still running.
Stopped = Literal["cancelled", "max_cost", "diverged", "provider", "unfinished"]
# `found`: at a step. `fails_everywhere`: no reply is to blame, but what the model is given.
Conclusion = Literal["found", "fails_everywhere", "not_found"]
CauseKind = Literal["prompt", "tool_definition", "result", "message", "history", "setting", "reply"]
How = Literal["drop", "swap", "add"]


if TYPE_CHECKING:
    ForkSpecDocument = dict[str, Any]
else:  # Each key is the flag of `fork` with that name.
    _TYPES = {None: str | None, (): list[str], False: bool}
    _KEYS = {name: _TYPES[default] for name, default in DEFAULTS.items()}
    ForkSpecDocument = TypedDict("ForkSpecDocument", _KEYS, total=False)


class _JobSpecBase(TypedDict):
    kind: Kind
    run: str


class JobSpecDocument(_JobSpecBase, total=False):
    fork: ForkSpecDocument
    trials: int
    checks: list[str]
    judge: str | None
    baseline: bool
    sweep: list[str]
    perturb: list[str]
    max_cost: float | None
    budget: int
    against: str | None
    parallel: int
    ask: bool


class PlaceDocument(TypedDict):
    kind: CauseKind
    step: int  # Where it entered the run.
    path: str  # As in `system`, `tools.refund.description`, `result.status` or `temperature`.
    text: str


class EditDocument(TypedDict):
    """What one of blame's trials puts to the test."""

    places: list[PlaceDocument]
    how: How
    flags: str  # Of its fork, ready for a shell.
    among: int | None  # How many edits had been tried when it was put up as a cause, if it was.
    doubt: str | None  # Why it is only a suspect, however its trials end.


class SingleCallsDocument(TypedDict):
    count: int
    cost_usd: float | None


class TrialDocument(TypedDict):
    run: str
    index: int  # In order of start, from 0.
    arm: str  # `baseline`, one value of a sweep, or empty.
    step: int | None  # Of the parent, where it was forked.
    outcome: Outcome
    verdict: Verdict
    reason: str | None  # Why it failed or is undecided, in one line. Show it beside the verdict.
    report: str | None  # Why it did not run to its end, and the next step.
    checks: list[CheckDocument]
    path: list[str]  # The tools that it called from the fork point on.
    cost_usd: float | None  # What was paid for it: live calls and the judge.
    # A trial that an earlier release stored has none of these.
    sampled: NotRequired[bool]  # A model answered it, or a tool was run again, so it is a sample.
    edit: NotRequired[EditDocument]
    single_calls: NotRequired[SingleCallsDocument]  # Those that blame had made before this trial.
    stubs: NotRequired[list[str]]  # Those that it got beside the job's own, as `--stub` takes them.
    provider_error: NotRequired[str | None]  # The status and words of the error that cut it short.
    settled_at: NotRequired[int | None]  # The parent's step that the checks are about.
    # The step of a recorded user's turn that followed a changed reply, and came before the verdict.
    rests_on_turn: NotRequired[int | None]
    simulated_user: NotRequired[str | None]  # The model that played the user.


class ProblemDocument(TypedDict):
    """What kept a whole job from giving a result. Show it as an error, in place of any rate."""

    message: str
    hint: str | None


class PathDocument(TypedDict):
    path: list[str]
    runs: list[str]
    passed: int
    failed: int
    undecided: int


class TallyDocument(TypedDict):
    runs: list[str]
    passed: int
    failed: int
    undecided: int
    rate: float | None  # Passes over decided trials. None if there is none, or none is a sample.
    # The share that passed if every undecided trial had failed, and if every one had passed.
    # Where the two differ, show them in place of `rate`.
    bounds: list[float]
    interval: list[float]  # Wilson's at 95%, from the lower bound's to the upper bound's.
    paths: list[PathDocument]


class ComparisonDocument(TypedDict):
    difference: float  # This rate less the baseline's.
    bounds: list[float]  # The least and the most that it is, however undecided trials had ended.
    p_value: float  # Fisher's exact test at the worse bound, two-sided, times the number of arms.
    significant: bool


class ArmDocument(TallyDocument):
    name: str
    comparison: ComparisonDocument | None


class TrialsDocument(TallyDocument):
    """The tally is of every trial but the baseline's."""

    kind: Literal["fork"]
    job: str
    checks: list[str]
    arms: list[ArmDocument]  # One, unless it is a sweep.
    baseline: TallyDocument | None
    comparison: ComparisonDocument | None  # Where there is one arm.
    trials: list[TrialDocument]
    planned: int  # How many trials it set out to run, over all arms.
    cost_usd: float | None
    stopped: Stopped | None
    problem: ProblemDocument | None


class ProfileDocument(TypedDict):
    step: int
    trials: int  # Decided ones.
    failure_rate: float | None  # Of the decided ones.
    bounds: list[float]  # Of the failure rate, as a tally's are of the pass rate.
    interval: list[float]
    failed: int
    undecided: int
    runs: list[str]


class LeadDocument(TypedDict):
    step: int
    what: str
    command: str


class RateDocument(TypedDict):
    passed: int
    failed: int
    undecided: int
    rate: float | None  # Passes over decided trials.
    interval: list[float]


class CauseDocument(PlaceDocument):
    before: RateDocument  # Of forks that have it.
    after: RateDocument  # Of forks in which it is changed.


class SuspectDocument(CauseDocument):
    reason: str  # Why it is not confirmed.


class BlameDocument(TypedDict):
    kind: Literal["blame"]
    job: str
    checks: list[str]
    step: int | None
    conclusion: Conclusion
    summary: str  # The conclusion in words, with the reason if there is none. Show it as it is.
    causes: list[CauseDocument]  # Only those that forks have confirmed, the best first.
    suspected_causes: list[SuspectDocument]
    passing_run: str | None  # One of the same task, for `--against`.
    single_calls: int  # Model calls that were sent with no fork. `cost_usd` includes them.
    confidence: float  # In the likeliest answer, by the search's own model, at the worse bound.
    suspects: list[int]  # The steps that it may still be. Empty if no trial passed or may have.
    failed_at: int | None  # The step that settled the failure. No later one is tried.
    runs_used: int
    profile: list[ProfileDocument]
    leads: list[LeadDocument]  # What to try next.
    trials: list[TrialDocument]
    cost_usd: float | None
    stopped: Stopped | None
    problem: ProblemDocument | None


class ExperimentDocument(TypedDict):
    job: str
    started_at: float | None  # Of its first trial, in seconds since the epoch.
    spec: JobSpecDocument
    result: TrialsDocument | BlameDocument


class WriteDocument(TypedDict):
    target: str  # As `--allow` names it.
    recorded_calls: int  # In the recording, from the fork point on.


class PreviewDocument(TypedDict):
    step: int | None  # None: it goes live where the program first differs.
    reused: list[int]
    edited: list[int]
    live: list[int]  # Recorded steps whose place a live call takes.
    reused_if_same: list[int]  # Later calls: answered from the recording if they are made again.
    runs: int  # At most, over all arms.
    single_calls: NotRequired[int]  # At most. `cost_usd` includes them.
    cost_per_run_usd: float | None  # If a run is as long as the recording. None if not known.
    cost_usd: float | None
    writes: list[WriteDocument]  # What may really write, in each of the runs.
    cautions: list[str]
    command: str
