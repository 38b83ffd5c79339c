"""Finds by experiment the last step from which a failed run could still have succeeded."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from playhead.executor.experiments import shapes
from playhead.executor.experiments.pool import Chooser
from playhead.executor.experiments.search import Finding, Search
from playhead.executor.experiments.spec import MOST_RUNS, JobSpec
from playhead.executor.experiments.statistics import wilson
from playhead.executor.experiments.tally import Trials, tally, total_cost
from playhead.executor.experiments.trial import Order
from playhead.inspector.plumbing import is_small_process
from playhead.inspector.view import RunView
from playhead.model.steps import CALLS

_MOST_TOOLS, _TRIALS = 5, 10


def blame_chooser(spec: JobSpec, steps: Sequence[int]) -> Chooser:
    def choose(running: Sequence[Order], trials: Trials) -> Order | None:
        if len(running) + len(trials) >= spec.budget:
            return None
        step = _search(steps, trials).choose([int(order.fork.at or 0) for order in running])
        return None if step is None else Order(replace(spec.fork, at=str(step)))

    return choose


def blame_document(
    job: str,
    spec: JobSpec,
    view: RunView,
    steps: Sequence[int],
    trials: Trials,
    stopped: shapes.Stopped | None = None,
) -> shapes.BlameDocument:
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


def _profile(step: int, trials: Trials) -> shapes.ProfileDocument:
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
) -> Iterator[shapes.LeadDocument]:
    def lead(step: int, what: str, perturb: bool = False, **edit: Any) -> shapes.LeadDocument:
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
