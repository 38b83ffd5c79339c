"""`why --model`: has a model read a run, and tests its hypotheses by forks.

A test adds the model's fix to the system prompt from the step that it blames, and compares the pass
rate with that of the same fork unedited. DoVer (2025) tests hypotheses in this spirit.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from playhead.archive import prices
from playhead.archive.charges import Charge
from playhead.checks import Checks
from playhead.executor.model_client import addressed, ask_model
from playhead.executor.plan import ForkSpec
from playhead.executor.simulation import is_simulated
from playhead.experiments.documents import TallyDocument, TrialsDocument
from playhead.experiments.experiment import Experiment
from playhead.experiments.pool import JobIO
from playhead.experiments.spec import JobSpec
from playhead.experiments.statistics import Counts, compare
from playhead.inspector.context import message_tokens
from playhead.inspector.excerpts import counted
from playhead.inspector.findings import FindingDocument, FindingsDocument, findings_of
from playhead.inspector.findings.finding import HypothesisDocument
from playhead.inspector.findings.review import Reading
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.messages import Usage
from playhead.redact.runs import redact
from playhead.workspace.settings import load_settings

if TYPE_CHECKING:
    from playhead.archive.store import Archive

PART_SIZE = 8000  # Tokens.
_PART_SIZES = (200, 1_000_000)
_MAX_COST = 1.0  # US dollars.
_MOST_TESTED = 3
_TRIALS = 6  # The fewest with which 5 passes against none stand out among three hypotheses.
_ANSWER = 500  # Tokens that an answer is expected to take.


@dataclass(frozen=True, slots=True, kw_only=True)
class ReviewSpec:
    """The options of `why --model`. Making one raises PlayheadError if one is out of range."""

    model: str
    base_url: str | None = None
    dialect: str | None = None
    key_env: str | None = None
    part_size: int = PART_SIZE
    checks: tuple[str, ...] = ()  # With none, no hypothesis is tested.
    judge: str | None = None
    max_cost: float | None = None  # Given, it has to be kept. The default holds for known prices.

    def __post_init__(self) -> None:
        if not _PART_SIZES[0] <= self.part_size <= _PART_SIZES[1]:
            raise PlayheadError(
                "--part-size must be from {:,} to {:,} tokens.".format(*_PART_SIZES)
            )
        if self.max_cost is not None and not 0 < self.max_cost < math.inf:
            raise PlayheadError("--max-cost must be an amount of dollars above 0, as in 0.50.")


class ReviewDocument(FindingsDocument):
    """The findings of `why --model`, with the model that was asked."""

    model: str
    discarded: list[str]  # Why each claim of the model's was left out.
    parts: int
    parts_read: int  # Fewer than `parts` where the cost or an error stopped it.
    cost_usd: float | None  # Of the reading and the forks. None if a price is unknown.


class Review:
    """One model's review of one run. It is sent the run's text, redacted as for an export."""

    def __init__(
        self,
        view: RunView,
        spec: ReviewSpec,
        notify: Callable[[str], object] = lambda message: None,
        on_progress: Callable[[str], object] = lambda doing: None,
    ) -> None:
        self._view, self._spec = view, spec
        self._notify, self._on_progress = notify, on_progress
        self._limit = spec.max_cost or _MAX_COST
        self._is_priced = True
        self._told: set[str] = set()
        self.spent = 0.0

    def run(self, archive: Archive) -> ReviewDocument:
        """Return the rules' findings and the model's hypotheses, tested if there is a check."""
        checks = self._failing_checks(archive) if self._spec.checks else None
        reading = self.read()
        for reason in reading.discarded:
            self._notify(f"A claim of {self._spec.model}'s was left out: {reason}.")
        if checks:
            self._test_all(archive, checks, reading.hypotheses)
        found = [*findings_of(self._view)["findings"], *reading.hypotheses]
        return {
            "findings": sorted(found, key=lambda each: each["step"]),
            "model": self._spec.model,
            "discarded": reading.discarded,
            "parts": len(reading.parts),
            "parts_read": reading.done,
            "cost_usd": round(self.spent, 12) if self._is_priced else None,
        }

    def read(self) -> Reading:
        """Have the model read the run. If it stops after the first part, what it found is kept."""
        redacted = redact(self._view.recording, load_settings()).recording
        reading = Reading(RunView(redacted), self._spec.part_size)
        while reading.done < len(reading.parts):
            self._on_progress(f"Reading part {reading.done + 1:,} of {len(reading.parts):,}")
            try:
                self._ask(reading)
            except PlayheadError as error:
                if not reading.done:
                    raise
                self._notify(
                    f"only {reading.done:,} of {counted(len(reading.parts), 'part')} were read, up "
                    f"to step {reading.read_to}. {error}"
                )
                break
        return reading

    def _ask(self, reading: Reading) -> None:
        spec, prompt = self._spec, reading.question(self._spec.model)
        address = {"base_url": spec.base_url, "dialect": spec.dialect, "key_env": spec.key_env}
        url = addressed(spec.model, prompt, **address)[0].url
        size = Usage(input_tokens=sum(map(message_tokens, prompt.messages)), output_tokens=_ANSWER)
        expected = prices.cost_usd([spec.model], [Charge(size)], None, url)
        if self.spent + (expected or 0) > self._limit:
            raise PlayheadError(
                f"The next part would pass the limit of ${self._limit:g}.", "Raise --max-cost."
            )
        if expected is None and not reading.done and (spec.max_cost or reading.parts[1:]):
            parts = counted(len(reading.parts), "part")
            self._notify(
                f"{spec.model} has no known price, so no cost limits its reading of {parts}."
            )
        reply = ask_model(spec.model, prompt, **address)
        cost = prices.cost_usd([spec.model], [Charge(reply.usage)], None, url)
        self._pay(cost, expected)
        reading.take(reply.text)

    def _pay(self, cost: float | None, expected: float | None) -> None:
        self.spent += (expected or 0) if cost is None else cost
        self._is_priced &= cost is not None

    def _failing_checks(self, archive: Archive) -> Checks:
        """Return the checks, and refuse before anything is paid unless the run fails them."""
        checks = Checks(self._spec.checks, judge=self._spec.judge)
        checked = checks.of_run(self._view, archive.workspace)
        if checked.verdict != "failed":
            state = "holds" if checked.verdict == "passed" else f"is undecided ({checked.reason})"
            raise PlayheadError(
                f"The check {state} for run {self._view.run.id}, so no fork could mend it.",
                "A check says what a good run does. Give one that this run fails.",
            )
        return checks

    def _test_all(self, archive: Archive, checks: Checks, found: list[FindingDocument]) -> None:
        testable = [each for each in found if each["test"] and each["test"]["fix"]][:_MOST_TESTED]
        hooks = JobIO(notify=self._notify_once)
        for each in found:
            assert each["test"]
            if each not in testable:
                why = (
                    f"Only the first {_MOST_TESTED} are."
                    if each["test"]["fix"]
                    else "It has no fix."
                )
                each["test"]["reason"] = f"It was not tested. {why}"
                continue
            try:
                if hooks.cancel.is_set():
                    raise PlayheadError("The trials were interrupted.")
                result = self._trials(archive, checks, each, hooks)
            except PlayheadError as error:
                each["test"]["reason"] = f"It was not tested. {error.message}"
                continue
            _judge(each["test"], result, among=len(testable))
            if is_simulated(self._view, ForkSpec()):
                each["test"]["reason"] += " They were simulations, with no program."

    def _trials(
        self, archive: Archive, checks: Checks, hypothesis: FindingDocument, hooks: JobIO
    ) -> TrialsDocument:
        step, left = self._view.step(hypothesis["fork_step"]), self._limit - self.spent
        assert hypothesis["test"]
        if left <= 0:
            raise PlayheadError(f"The limit of ${self._limit:g} was reached.")
        system = f"{self._view.prompt(step).system}\n\n{hypothesis['test']['fix']}".lstrip()
        spec = JobSpec(
            run=self._view.run.id,
            fork=ForkSpec(at=str(step.n), system=system),
            trials=_TRIALS,
            baseline=True,
            checks=self._spec.checks,
            judge=self._spec.judge,
        )
        experiment = Experiment(archive, spec, checks=checks)
        preview = experiment.preview
        if allowed := ", ".join(each["target"] for each in preview["writes"]):
            raise PlayheadError(f"The project's settings would let a fork really write: {allowed}.")
        if (preview["cost_usd"] or 0) > left:
            raise PlayheadError(
                f"Its forks are estimated at ${preview['cost_usd']:.2g}, and --max-cost leaves "
                f"${left:.2g}."
            )
        if self._spec.max_cost or preview["cost_usd"] is not None:
            experiment = Experiment(archive, replace(spec, max_cost=left), checks=checks)
        self._on_progress(f"Testing step {hypothesis['step']} with {preview['runs']} forks")
        result = experiment.trials(hooks)
        self._pay(result["cost_usd"], preview["cost_usd"])
        return result

    def _notify_once(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self._notify(message)


def _judge(test: HypothesisDocument, result: TrialsDocument, *, among: int) -> None:
    """Confirm a fix that beats the baseline beyond chance, and refute one that never works."""
    fixed, unedited = _counts(result), _counts(result["baseline"])
    comparison = compare(fixed, unedited, among=among)
    test["runs"] = result["runs"]
    test["reason"] = (
        f"{fixed.passed} of {fixed.total} passed with the fix, and {unedited.passed} of "
        f"{unedited.total} without."
    )
    if comparison.is_significant and comparison.bounds[0] > 0:
        test["status"] = "confirmed"
    elif fixed.failed == _TRIALS:
        test["status"] = "refuted"
    elif result["problem"]:
        test["reason"] = result["problem"]["message"]
    else:
        undecided = next((t for t in result["trials"] if t["verdict"] == "undecided"), None)
        test["reason"] += " That settles nothing."
        if undecided:
            test["reason"] += f" Undecided: {undecided['reason']}"


def _counts(tally: TallyDocument | None) -> Counts:
    return Counts(tally["passed"], tally["failed"], tally["undecided"]) if tally else Counts()
