"""Asks the real model again, with a case's recorded tool results, and holds it to a pass rate."""

from __future__ import annotations

import hashlib
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

from playhead.executor.cases.case import Case, shown
from playhead.executor.cases.keeping import accept_trial
from playhead.executor.cases.options import Options
from playhead.executor.cases.results import CaseDocument, CaseStatus, blank_result, unmet
from playhead.executor.experiments.experiment import Experiment
from playhead.executor.experiments.pool import Hooks
from playhead.executor.experiments.shapes import TrialsDocument
from playhead.executor.experiments.spec import JobSpec
from playhead.executor.replay import require_steps
from playhead.executor.spec import ForkSpec
from playhead.inspector.view import RunView
from playhead.model.runs import Recording
from playhead.model.steps import TOOLS, Step

if TYPE_CHECKING:
    from playhead.archive.store import Archive


class LiveCase:
    """Making one pays for nothing. Its trials are stored, as forks of the case's recording."""

    def __init__(self, archive: Archive, case: Case, options: Options) -> None:
        self.case, self._archive, self._options = case, archive, options
        require_steps(RunView(case.recording))
        self._checks = case.checks(live=True, judge=options.judge)
        if case.recording.run.status == "ok":
            self._checks.and_ending_well()
        first = _first_decision(case.recording) if options.mode == "live" else None
        recording = _with_nothing_beside(case.recording, first) if first else case.recording
        archive.add(recording)
        self._spec = JobSpec(
            run=recording.run.id,
            fork=ForkSpec(
                at=str(first.n) if first else None,
                allow=(*case.head.get("allow", ()), *options.allow),
                stub=(*case.head.get("stub", ()), *options.stub),
                rerun=options.rerun,
            ),
            trials=options.trials,
            checks=tuple(self._checks.texts),
            parallel=options.parallel,
            max_cost=options.max_cost,
        )
        self.preview = Experiment(archive, self._spec, checks=self._checks).preview

    def run(self, hooks: Hooks, max_cost: float | None) -> CaseDocument:
        spec = replace(self._spec, max_cost=max_cost)
        experiment = Experiment(self._archive, spec, checks=self._checks)
        trials = experiment.trials(hooks)
        if trials["stopped"] == "diverged" and spec.fork.at:  # It differs before its first call.
            spec = replace(spec, fork=replace(spec.fork, at=None))
            experiment = Experiment(self._archive, spec, checks=self._checks)
            trials = experiment.trials(hooks)
        rate = self._options.pass_rate or self.case.head.get("pass_rate", 1)
        status = _status(trials, spec.trials, rate)
        result = blank_result(self.case.name, shown(self.case.path), live=True)
        result.update({"status": status, "trials": trials, "cost_usd": trials["cost_usd"]})
        if status != "passed":
            result["report"] = _report(trials, spec.trials, rate)
        elif self._options.accept:
            whole = (
                t for t in trials["trials"] if (t["verdict"], t["outcome"]) == ("passed", "done")
            )
            if run := next((trial["run"] for trial in whole), None):
                trial = RunView.load(self._archive, run)
                accept_trial(self._archive.workspace, self.case, trial, experiment.answers[run])
                result.update({"run": run, "accepted": True})
        return result


def _first_decision(recording: Recording) -> Step | None:
    view = RunView(recording)
    outside = (s for s in view.model_steps if not any(o.kind in TOOLS for o in view.ancestors(s)))
    return next(outside, None)


def _with_nothing_beside(recording: Recording, first: Step) -> Recording:
    """A fork reuses the calls that overlapped its step, and `--live` is to reuse no reply."""
    steps = tuple(replace(s, ended_at=s.started_at) if s is first else s for s in recording.steps)
    run = replace(recording.run, id=hashlib.sha256(recording.run.id.encode()).hexdigest()[:12])
    return replace(recording, run=run, steps=steps)


def _status(trials: TrialsDocument, asked: int, rate: float) -> CaseStatus:
    """Over all the trials that were asked for: one that is undecided or never ran is no pass."""
    if trials["passed"] / asked >= rate:
        return "passed"
    return "failed" if (asked - trials["failed"]) / asked < rate else "undecided"


def _report(trials: TrialsDocument, asked: int, rate: float) -> str:
    lines = [f"{trials['passed']} of {asked} trials passed, and {rate:.0%} must."]
    if trials["stopped"] == "max_cost":
        lines.append("--max-cost stopped the rest.")
    others = [trial for trial in trials["trials"] if trial["verdict"] != "passed"]
    if others:
        usual = Counter(trial["reason"] for trial in others).most_common(1)[0][0]
        trial = next(trial for trial in others if trial["reason"] == usual)
        own = [check for check in trial["checks"] if check["verdict"] == trial["verdict"]]
        lines += filter(None, (unmet(own[:1]), trial["report"]))
        lines.append(f"To read that trial: playhead show {trial['run']}")
    return "\n".join(lines)
