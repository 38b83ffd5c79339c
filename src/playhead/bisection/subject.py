"""What is bisected, a kept case or a run with checks, and one trial of it at a commit."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from playhead.archive.store import Archive
from playhead.bisection.spec import BisectSpec
from playhead.cases.file import SUFFIX, Case, cases_directory, find_cases
from playhead.cases.offline import replay_case, result_of
from playhead.cases.options import CaseOptions
from playhead.cases.run import LiveCase
from playhead.changes.checkout import Checkout
from playhead.changes.file_past import FilePast
from playhead.checks import Checks
from playhead.checks.verdicts import Verdict, overall
from playhead.executor.execute import last_line
from playhead.executor.launch import RunIO, program_for
from playhead.executor.plan import parse_policy, tape_of
from playhead.experiments.decisions import decision_steps
from playhead.experiments.documents import TrialDocument
from playhead.experiments.experiment import Experiment
from playhead.experiments.permits import is_for_files
from playhead.experiments.spec import JobSpec
from playhead.experiments.trial import TrialRequest, run_trial
from playhead.inspector.view import RunView
from playhead.model.errors import NoSuchRun, PlayheadError
from playhead.replay.policy import targets
from playhead.replay.writes import was_made_outside
from playhead.workspace.paths import is_under
from playhead.workspace.settings import load_settings


@dataclass(frozen=True, slots=True, kw_only=True)
class Tried:
    """One trial at one commit."""

    verdict: Verdict
    reason: str | None = None
    crash: str | None = None  # The last line of a program that ended in an error.
    has_diverged: bool = False  # A replay, whose program no longer makes the recorded calls.
    trial: TrialDocument | None = None  # None for a replay.


class Subject:
    """A case or a run that can be tried at any commit. Making one runs nothing."""

    def __init__(self, archive: Archive, spec: BisectSpec, job: str) -> None:
        self._archive, self._spec, self._job = archive, spec, job
        self.case = _case(spec)
        self.view = RunView(self.case.recording) if self.case else _run(archive, spec)
        self.program = program_for(self.view.run, spec.fork.program)
        self.checks = list(self.case.head["checks"] if self.case else spec.checks)
        if self.case and spec.fork.program:
            raise PlayheadError("A case names its own program.")
        if not self.case and spec.mode == "offline":
            raise PlayheadError(
                "--offline replays a case, and this is a run.",
                f"Keep it first: playhead keep {self.view.run.id} --name NAME --check EXPR",
            )
        head = self.case.head if self.case else {}
        self._allow = (*head.get("allow", ()), *spec.fork.allow)
        self._rerun = (*head.get("rerun", ()), *spec.fork.rerun)
        self._require_harmless()

    def _require_harmless(self) -> None:
        """Refuse what would repeat a side effect in every trial, or reach the real files."""
        settings = load_settings(self.program.cwd)
        if any(map(is_for_files, self._allow)):
            raise PlayheadError("bisect leaves your files alone, so it takes no --allow files:.")
        self.real_paths = parse_policy(settings.permits).real_paths
        tape = tape_of(self.view, settings)
        for step in self.view.steps if self._rerun else ():
            is_declared = settings.effects.get(step.name) == "write"
            is_harmless = settings.effects.get(step.name, "write") != "write"
            is_write = is_declared or (was_made_outside(tape, step) and not is_harmless)
            if is_write and set(self._rerun) & set(targets(step)):
                raise PlayheadError(
                    f"{step.name} would really run again in every trial, and it may write.",
                    f'If it only reads, add under [tools] in playhead.toml: {step.name} = "read"',
                )

    @cached_property
    def own_files(self) -> set[str]:
        """The files that the recording changed. Their past is the recording's, not a commit's."""
        past = FilePast(self._archive.workspace, self.view.recording, self.program)
        return {path for path, _ in past.earlier()}

    @cached_property
    def experiment(self) -> Experiment:
        """The live trials: each is a fork that asks the model anew from its first call on."""
        spec = self._spec
        if self.case:
            fork = spec.fork
            options = CaseOptions(mode="live", judge=spec.judge, user=fork)
            options = replace(options, allow=fork.allow, stub=fork.stub, rerun=fork.rerun)
            live = LiveCase(self._archive, self.case, options)
            job, checks = live.spec, live.checks
        else:
            fork = replace(spec.fork, at=str(decision_steps(self.view)[0].n))
            job = JobSpec(run=self.view.run.id, fork=fork, checks=spec.checks, judge=spec.judge)
            checks = Checks(spec.checks, judge=spec.judge)
        return Experiment(self._archive, job, job=self._job, checks=checks)

    def fails_as_recorded(self) -> bool:
        """Return whether this is a run that fails its checks itself."""
        checks, workspace = self.experiment.context.checks, self._archive.workspace
        return checks.of_run(self.view, workspace).verdict == "failed"

    def require_shown(self, checkout: Checkout) -> None:
        """Raise PlayheadError if the program would not get all of this commit's files."""
        changed = {path for path, _ in checkout.changes}
        words = self.program.command
        is_python = os.path.basename(words[0]).startswith("python")
        # Python gets the view as it starts. A script around it is read before that.
        launched = () if is_python or "interpreter" not in self.view.run.environment else words
        for word in (word for word in launched if not word.endswith(".py")):
            path = os.path.realpath(os.path.join(self.program.cwd, word))
            state = dict(checkout.changes).get(path)
            if state and os.path.isfile(path) and not _holds(path, state.data):
                raise PlayheadError(f"Its {word} is not today's, and starts before Python does.")
        if real := next((path for path in changed if is_under(path, self.real_paths)), None):
            raise PlayheadError(f"{real} is left real by `allow` in the settings.")

    def replay(self, run_io: RunIO) -> Tried | None:
        """Replay the case, as `playhead test` does. Return None if that was cancelled."""
        assert self.case
        try:
            replayed = replay_case(
                self.case,
                run_io.cancel,
                allow=self._allow,
                rerun=self._rerun,
                checkout=run_io.checkout,
            )
        except KeyboardInterrupt:
            return None
        result = result_of(self.case, replayed)
        status, reason = result["status"], " ".join((result["report"] or "").split()) or None
        has_crashed = replayed.exit_code and replayed.exit_code != self.view.run.exit_code
        verdicts: dict[str, Verdict] = {
            "passed": "passed",
            "failed": "failed",
            "diverged": "failed",
        }
        verdict = verdicts.get(status, "undecided")
        if replayed.only_in_output and result["checks"] and self._spec.mode != "offline":
            # New wording in the output is no regression, where the checks say what one is.
            verdict = overall(check["verdict"] for check in result["checks"])
        return Tried(
            verdict=verdict,
            reason=reason,
            crash=_crash(replayed.stderr) if has_crashed else None,
            has_diverged=status == "diverged",
        )

    def fork(self, index: int, run_io: RunIO) -> Tried | None:
        """Run one live trial. Return None if it was cancelled."""
        context = self.experiment.context
        for fork in (context.spec.fork, replace(context.spec.fork, at=None)):
            order = TrialRequest(fork, index=index)
            result = run_trial(context, order, run_io, gives_receipts=True)
            if result.forked.outcome != "diverged":  # Else it differs before its first call.
                break
        if not (trial := result.document):
            return None
        run = RunView.load(self._archive, trial["run"]).run
        has_crashed = run.status == "error" and run.exit_code and not trial.get("provider_error")
        is_usual = self.view.run.status == "error" and trial["outcome"] == "done"
        crash = _crash(result.forked.stderr) if has_crashed and not is_usual else None
        return Tried(verdict=trial["verdict"], reason=trial["reason"], crash=crash, trial=trial)


def is_same_crash(one: str, other: str) -> bool:
    """Return whether two errors are the same but for their numbers."""
    return re.sub(r"\w*\d\w*", "", one) == re.sub(r"\w*\d\w*", "", other)


def _crash(stderr: str) -> str:
    return last_line(stderr) or "it ended with an error"


def _holds(path: str, data: bytes) -> bool:
    with open(path, "rb") as file:
        return file.read() == data


def _case(spec: BisectSpec) -> Case | None:
    """Return the case that the subject names, if it names one."""
    word = spec.subject
    is_file = word.endswith(SUFFIX) or os.path.isfile(word)
    named = Path(cases_directory()).rglob(f"*{SUFFIX}")
    if not (is_file or any(path.name == word + SUFFIX for path in named)):
        return None
    first, *others = find_cases([word])
    if others:
        raise PlayheadError(f"Several cases are named {word}.", "Give the file of one.")
    return (
        replace(first, head={**first.head, "checks": list(spec.checks)}) if spec.checks else first
    )


def _run(archive: Archive, spec: BisectSpec) -> RunView:
    try:
        view = RunView.load(archive, spec.subject)
    except NoSuchRun as error:
        raise PlayheadError(f"There is no case or run {spec.subject!r}.", error.hint) from None
    if not spec.checks:
        raise PlayheadError(
            "To bisect a run, give a check that tells a good run from a bad one.",
            "As in: --check \"not called('refund')\"",
        )
    return view
