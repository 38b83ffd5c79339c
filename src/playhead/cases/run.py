"""Run cases, offline or live, and report on each.

An offline run replays the case and needs no key, network or workspace. A live run asks the real
model again, with the recorded tool results, and must reach a pass rate. Offline runs come first.
"""

from __future__ import annotations

import hashlib
import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from playhead.cases.draft import accept_output, accept_trial
from playhead.cases.file import Case, located, shown
from playhead.cases.fork_edits import untested_notes
from playhead.cases.offline import replay_case, result_of
from playhead.cases.options import CaseOptions
from playhead.cases.results import CaseDocument, CaseStatus, blank_result, unmet
from playhead.executor.plan import parse_policy
from playhead.executor.replay import require_steps
from playhead.experiments.documents import PreviewDocument, TrialsDocument
from playhead.experiments.experiment import Experiment
from playhead.experiments.pool import JobIO
from playhead.experiments.results import turn_notes
from playhead.experiments.spec import PARALLEL, JobSpec
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording
from playhead.model.steps import TOOLS, Step
from playhead.warm.start import expecting_more
from playhead.workspace.location import Workspace

if TYPE_CHECKING:
    from playhead.archive.store import Archive

# Called once with what will go live. It may raise to stop that, or return the most to spend on it.
Confirm = Callable[[list[PreviewDocument]], float | None]


def run_cases(
    cases: Sequence[Case],
    options: CaseOptions,
    hooks: JobIO,
    confirm: Confirm = lambda previews: None,
) -> Generator[CaseDocument, None, None]:
    """Run the cases and yield each result."""
    parse_policy(options.allow, options.rerun, options.stub)
    if options.mode != "offline":
        for case in cases:
            with located(shown(case.path)):
                case.checks(live=True, judge=options.judge)
    paid_for = list(cases) if options.mode == "live" else []
    if options.mode != "live":
        for case, result in zip(cases, _replayed(cases, options), strict=True):
            if options.mode == "live-diverged" and result["status"] == "diverged":
                paid_for.append(case)
            else:
                yield result
    if paid_for:
        yield from _live(paid_for, options, hooks, confirm)


def _replayed(cases: Sequence[Case], options: CaseOptions) -> Iterator[CaseDocument]:
    cancel = threading.Event()

    def one(case: Case) -> CaseDocument:
        return _timed(case, options, partial(_offline, case, options, cancel), live=False)

    threads = ThreadPoolExecutor(min(options.parallel, max(PARALLEL, os.cpu_count() or 1)))
    try:
        with expecting_more() if cases[1:] else nullcontext():
            yield from threads.map(one, cases)
    finally:
        cancel.set()
        threads.shutdown(cancel_futures=True)


def _offline(case: Case, options: CaseOptions, cancel: threading.Event) -> CaseDocument:
    allow = (*case.head.get("allow", ()), *options.allow)
    replayed = replay_case(case, cancel, allow=allow, rerun=(*case.rerun, *options.rerun))
    result = result_of(case, replayed)
    has_new_output = replayed.status == "diverged" and replayed.only_in_output
    if options.accept and has_new_output and not unmet(result["checks"]):
        accept_output(case, replayed)
        return {**result, "status": "passed", "report": None, "accepted": True}
    return result


def _live(
    cases: Sequence[Case],
    options: CaseOptions,
    hooks: JobIO,
    confirm: Confirm,
) -> Iterator[CaseDocument]:
    from playhead.archive.store import Archive  # Offline tests do without SQLAlchemy.

    archive = Archive.open(Workspace.find(cases[0].directory), warn=hooks.notify)
    ready = []
    for case in cases:
        with located(shown(case.path)):
            ready.append(LiveCase(archive, case, options))
    left = confirm([each.preview for each in ready]) or options.max_cost
    for each in ready:
        if left is not None and left < max(each.preview["cost_per_run_usd"] or 0, 1e-9):
            result = blank_result(each.case.name, shown(each.case.path), live=True)
            yield {**result, "status": "undecided", "report": "--max-cost is used up."}
            continue
        result = _timed(each.case, options, partial(each.run, hooks, left), live=True)
        if hooks.cancel.is_set():
            raise KeyboardInterrupt
        if left is not None:
            trials = result["trials"]
            is_spent = result["cost_usd"] is None or (trials and trials["stopped"] == "max_cost")
            left = 0 if is_spent else left - (result["cost_usd"] or 0)
        yield result


def _timed(
    case: Case, options: CaseOptions, work: Callable[[], CaseDocument], *, live: bool
) -> CaseDocument:
    began = time.monotonic()
    try:
        result = work()
    except PlayheadError as error:
        result = {**blank_result(case.name, shown(case.path), live=live), "report": error.message}
        if error.hint and case.recording.run.id not in error.hint:
            result["report"] = str(error)
    result["notes"] = list(untested_notes(case.recording, (*case.rerun, *options.rerun)))
    if any(step.extra.get("said_by") == "model" for step in case.recording.steps):
        result["notes"].append("The case has turns of a simulated user.")
    result["notes"] += turn_notes(result["trials"]["trials"] if result["trials"] else ())
    return {**result, "duration_ms": round((time.monotonic() - began) * 1000, 3)}


# Asks the real model again, with a case's recorded tool results, and holds it to a pass rate.


class LiveCase:
    """A case that is ready to run live. Making one costs nothing.

    Its trials are stored as forks of the case's recording.
    """

    def __init__(self, archive: Archive, case: Case, options: CaseOptions) -> None:
        self.case, self._archive, self._options = case, archive, options
        require_steps(RunView(case.recording))
        self.checks = case.checks(live=True, judge=options.judge)
        if case.recording.run.status == "ok":
            self.checks.and_ending_well()
        first = _first_decision(case.recording) if options.mode == "live" else None
        recording = _with_nothing_beside(case.recording, first) if first else case.recording
        archive.add(recording)
        self.spec = JobSpec(
            run=recording.run.id,
            fork=replace(
                options.user,
                at=str(first.n) if first else None,
                allow=(*case.head.get("allow", ()), *options.allow),
                stub=(*case.head.get("stub", ()), *options.stub),
                rerun=(*case.rerun, *options.rerun),
            ),
            trials=options.trials,
            checks=tuple(self.checks.texts),
            parallel=options.parallel,
            max_cost=options.max_cost,
        )
        self.preview = Experiment(archive, self.spec, checks=self.checks).preview

    def run(self, hooks: JobIO, max_cost: float | None) -> CaseDocument:
        """Run the trials, and hold them to the case's pass rate."""
        spec = replace(self.spec, max_cost=max_cost)
        experiment = Experiment(self._archive, spec, checks=self.checks)
        trials = experiment.trials(hooks)
        if trials["stopped"] == "diverged" and spec.fork.at:  # It differs before its first call.
            spec = replace(spec, fork=replace(spec.fork, at=None))
            experiment = Experiment(self._archive, spec, checks=self.checks)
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
                trial = RunView.load(self._archive, run).recording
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
