"""Finds by experiment the last step from which a failed run could still have succeeded."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

from playhead.checks.verdicts import Verdict
from playhead.experiments import documents
from playhead.experiments.documents import Conclusion
from playhead.experiments.pool import Chooser
from playhead.experiments.results import Trials, tally, total_cost, wilson
from playhead.experiments.spec import MOST_RUNS, JobSpec
from playhead.experiments.trial import TrialRequest
from playhead.inspector.plumbing import is_small_process
from playhead.inspector.view import RunView
from playhead.model.steps import CALLS

_MOST_TOOLS, _TRIALS = 5, 10


def blame_chooser(spec: JobSpec, steps: Sequence[int]) -> Chooser:
    """Return the function that picks blame's next trial, until the budget is used."""

    def choose(running: Sequence[TrialRequest], trials: Trials) -> TrialRequest | None:
        if len(running) + len(trials) >= spec.budget:
            return None
        step = _search(steps, trials).choose([int(order.fork.at or 0) for order in running])
        return None if step is None else TrialRequest(replace(spec.fork, at=str(step)))

    return choose


def blame_document(
    job: str,
    spec: JobSpec,
    view: RunView,
    steps: Sequence[int],
    trials: Trials,
    stopped: documents.Stopped | None = None,
) -> documents.BlameDocument:
    """Return blame's result: what the trials so far say, and what to try next."""
    trials = sorted(trials, key=lambda trial: trial["index"])
    finding = _search(steps, trials).finding()
    tried = sorted({trial["step"] or 0 for trial in trials})
    return {
        "kind": "blame",
        "job": job,
        "checks": list(spec.checks),
        "step": finding.step,
        "conclusion": finding.conclusion,
        "confidence": round(finding.confidence, 4),
        "suspects": finding.suspects,
        "runs_used": len(trials),
        "profile": [_profile(n, [t for t in trials if t["step"] == n]) for n in tried],
        "leads": list(_leads(spec, view, steps, finding, trials)),
        "trials": trials,
        "cost_usd": total_cost(trials),
        "stopped": stopped,
    }


def _search(steps: Sequence[int], trials: Trials) -> Search:
    search = Search(steps)
    for trial in trials:
        search.add(trial["step"] or 0, trial["verdict"])
    return search


def _profile(step: int, trials: Trials) -> documents.ProfileDocument:
    counts = tally(trials)
    failed, decided = counts["failed"], counts["passed"] + counts["failed"]
    return {
        "step": step,
        "trials": decided,
        "failure_rate": failed / decided if decided else None,
        "interval": wilson(failed, decided),
        "failed": failed,
        "undecided": counts["undecided"],
        "runs": counts["runs"],
    }


def _leads(
    spec: JobSpec, view: RunView, steps: Sequence[int], finding: Finding, trials: Trials
) -> Iterator[documents.LeadDocument]:
    def lead(step: int, what: str, perturb: bool = False, **edit: Any) -> documents.LeadDocument:
        trying = JobSpec(
            run=view.run.id,
            fork=replace(spec.fork, at=str(step), **edit),
            checks=spec.checks,
            judge=spec.judge,
            trials=3 if perturb else _TRIALS,
            baseline=not perturb,
            perturb=("all",) * perturb,
        )
        return {"step": step, "what": what, "command": trying.command()}

    if finding.step:
        good = next(t for t in trials if t["step"] == finding.step and t["verdict"] == "passed")
        command = f"playhead diff {view.run.id} {good['run']}"
        yield {"step": finding.step, "what": "compare with a run that passed", "command": command}
        yield lead(finding.step, "try a better prompt there", system="@prompt.txt")
    elif finding.conclusion == "fails_everywhere":
        yield lead(steps[0], "the system prompt", system="@prompt.txt")
        read = [s for s in view.steps if s.kind in CALLS and s.n < steps[-1]]
        read = [step for step in read if not is_small_process(view, step)]
        firsts = {step.name: step for step in reversed(read)}.values()
        for step in sorted(firsts, key=lambda s: (s.kind != "retrieval", s.n))[:_MOST_TOOLS]:
            verb = "retrieved" if step.kind == "retrieval" else "returned"
            yield lead(step.n, f"what {step.name} {verb}", perturb=True)
    elif len(trials) >= spec.budget:
        more = replace(spec, run=view.run.id, budget=min(2 * spec.budget + 20, MOST_RUNS))
        yield {"step": steps[0], "what": "search with more runs", "command": more.command()}


# Which step to resample next, and what the trials so far say. No process is started here.
#
# The model: from each decision up to the culprit, a fresh run passes at some unknown rate; from
# each one after it, never or rarely. Bisection would be misled by one unlucky trial, so this
# keeps a probability for every culprit, and tries the decision whose result it expects to learn
# most from.

_RATES = (0.12, 0.25, 0.45, 0.7, 0.93)  # Of passing, up to the culprit.
_RECOVERIES = {0.0: 0.9, 0.04: 0.07, 0.15: 0.03}  # Rates of passing after it, with their weights.
_WORLDS = [(r, late, w) for r in _RATES for late, w in _RECOVERIES.items() if r > 2.5 * late]
_HOPELESS = 0.25  # The chance, before any trial, that no step can save the run.
_SURE, _ENOUGH = 0.99, 0.8  # To stop early, and to give an answer when the runs are used up.
_MOST_UNDECIDED = 3  # At one decision, with none decided, before it is given up.


@dataclass(frozen=True, slots=True)
class Finding:
    """What the search concludes, and how sure it is."""

    conclusion: Conclusion
    step: int | None
    confidence: float
    suspects: list[int]


class Search:
    """Keeps a probability for each step being the culprit, and picks the next to try."""

    def __init__(self, steps: Sequence[int]) -> None:
        self._steps = list(steps)
        self._counts: Counter[tuple[int, Verdict]] = Counter()

    def add(self, step: int, verdict: Verdict) -> None:
        """Count the verdict of one trial from this step."""
        self._counts[step, verdict] += 1

    def choose(self, running: Sequence[int] = ()) -> int | None:
        """Return the step to try next, or None if no more trials should be started.

        Trials that are `running` are expected to fail.
        """
        verdicts = {verdict for _, verdict in self._counts}
        if verdicts == {"undecided"} and self._counts.total() >= 2 * _MOST_UNDECIDED:
            return None
        beliefs = self._beliefs(running)
        chances = [belief[0] for belief in beliefs]
        if "passed" not in verdicts and chances[0] >= 0.95:
            return self._untried(running)  # "Every step" is only said of steps that were tried.
        if max(chances) >= _SURE:
            return None
        gains = [g * self._yield(s) for s, g in zip(self._steps, _gains(beliefs), strict=True)]
        return self._steps[gains.index(max(gains))] if max(gains) > 1e-4 else None

    def finding(self) -> Finding:
        """Return the likeliest answer, given the trials so far."""
        chances = [belief[0] for belief in self._beliefs(())]
        best = chances.index(max(chances))
        step = self._steps[best - 1] if best else None
        if chances[best] >= _ENOUGH and step is None:
            return Finding("fails_everywhere", None, chances[best], [])
        if chances[best] >= _ENOUGH and step and self._counts[step, "passed"]:
            return Finding("found", step, chances[best], [step])
        likely = [
            s for s, c in zip(self._steps, chances[1:], strict=True) if c > chances[best] / 10
        ]
        return Finding("not_found", None, chances[best], likely)

    def _tried(self, step: int) -> tuple[int, int]:
        decided = self._counts[step, "passed"] + self._counts[step, "failed"]
        return decided, self._counts[step, "undecided"]

    def _yield(self, step: int) -> float:
        """Return the share of trials from this step that can be expected to tell anything."""
        decided, undecided = self._tried(step)
        if not decided and undecided >= _MOST_UNDECIDED:
            return 0
        return (decided + 1) / (decided + undecided + 1)

    def _untried(self, running: Sequence[int]) -> int | None:
        """Return the step farthest from any that was tried, or None if all were."""
        tried = [i for i, s in enumerate(self._steps) if any(self._tried(s)) or s in running]
        gaps = [min(abs(i - other) for other in tried) for i in range(len(self._steps))]
        return self._steps[gaps.index(max(gaps))] if max(gaps) else None

    def _beliefs(self, running: Sequence[int]) -> list[tuple[float, float, float]]:
        """Return the chance of each culprit, and the pass rates before and after it.

        The first entry is for no culprit.
        """
        passes = [0, *accumulate(self._counts[s, "passed"] for s in self._steps)]
        fails = [0, *accumulate(self._counts[s, "failed"] + running.count(s) for s in self._steps)]
        prior = math.log((1 - _HOPELESS) / len(self._steps) / sum(w for *_, w in _WORLDS))
        logs = [
            [
                prior
                + math.log(weight)
                + _log_chance(rate, passed, failed)
                + _log_chance(late, passes[-1] - passed, fails[-1] - failed)
                for rate, late, weight in _WORLDS
            ]
            for passed, failed in zip(passes[1:], fails[1:], strict=True)
        ]
        hopeless = -math.inf if passes[-1] else math.log(_HOPELESS)
        top = max(hopeless, *map(max, logs))
        found = [(math.exp(hopeless - top), 0.0, 0.0)]
        for row in logs:
            weights = [math.exp(each - top) for each in row]
            total = sum(weights)
            early, late = (
                sum(w * world[side] for w, world in zip(weights, _WORLDS, strict=True))
                for side in (0, 1)
            )
            found.append((total, early / total, late / total) if total else (0.0, 0.0, 0.0))
        scale = sum(belief[0] for belief in found)
        return [(chance / scale, early, late) for chance, early, late in found]


def _log_chance(rate: float, passed: int, failed: int) -> float:
    if not rate:
        return -math.inf if passed else 0.0
    return passed * math.log(rate) + failed * math.log(1 - rate)


def _entropy(chance: float) -> float:
    return -sum(p * math.log(p) for p in (chance, 1 - chance) if p > 0)


def _gains(beliefs: list[tuple[float, float, float]]) -> list[float]:
    """Return, for each decision, how much one trial from it would tell about the culprit."""
    passing = sum(chance * early for chance, early, _ in beliefs)
    noise = sum(chance * _entropy(early) for chance, early, _ in beliefs)
    gains = []
    for chance, early, late in beliefs[:-1]:  # One step on, this culprit lies behind us.
        passing += chance * (late - early)
        noise += chance * (_entropy(late) - _entropy(early))
        gains.append(_entropy(passing) - noise)
    return gains
