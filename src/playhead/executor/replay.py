"""Runs the program again from the recording, with no model or tool touched. Nothing is stored."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

from playhead.changes.written import files_written
from playhead.executor import reports
from playhead.executor.controller import Controller, Verdict
from playhead.executor.execute import Ending, execute
from playhead.executor.launch import CommandLauncher, Exit, RunIO, Start, program_for
from playhead.executor.plan import parse_policy, tape_of
from playhead.executor.transcript import Transcript
from playhead.executor.unrepeated import Pass, Unrepeated, first_unrepeated
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.runs import Printed, Program, Run
from playhead.replay.compare import values_in
from playhead.replay.plan import Plan, Refuse
from playhead.replay.refusals import describe, left_over
from playhead.sandbox.layer import Layer
from playhead.sandbox.levels import Level
from playhead.sandbox.start import Process
from playhead.workspace.file_states import ABSENT, FileState, read_state
from playhead.workspace.location import Workspace, project_root
from playhead.workspace.settings import Settings, load_settings


@dataclass(frozen=True, slots=True, kw_only=True)
class Replayed:
    """The result of a replay."""

    status: Literal["faithful", "diverged", "blocked", "undecided"]
    stdout: str
    exit_code: int | None
    report: str  # For a person: what happened, and the next command.
    step: int | None = None  # Of the recording, where it diverged or was blocked.
    reason: str | None = None
    result: Any = None  # What the function returned this time, as tagged JSON.
    stderr: str = ""  # Its end, if the program did not share ours.
    sandbox: Level | None = None
    verdict: Verdict | None = None  # Why it is not faithful.
    printed: tuple[Printed, ...] = ()  # If its calls matched: the output that is compared.
    files: tuple[dict[str, str], ...] = ()  # What its own code wrote, if that was asked for.
    changed: Mapping[str, FileState] | None = None  # How its view differs from the disk, if asked.
    bound: Mapping[str, str] = field(default_factory=dict)  # The values of its placeholders.
    only_in_output: bool = False  # It is not faithful, but only its output, result or files differ.

    def document(self) -> dict[str, Any]:
        """Return what `playhead replay --json` prints."""
        divergence = {"step": self.step, "reason": self.reason} if self.reason else None
        return {
            "status": self.status,
            "stdout": self.stdout,
            "exit_code": self.exit_code,
            "divergence": divergence,
            "sandbox": self.sandbox,
        }


def replay(
    workspace: Workspace,
    view: RunView,
    run_io: RunIO,
    *,
    words: Sequence[str] = (),
    allow: Sequence[str] = (),
    rerun: Sequence[str] = (),
    has_output: bool,
    reads_files: bool = False,
    keeps_view: bool = False,
) -> Replayed:
    """Replay one run, and return whether its program did what the recording has.

    Without `has_output`, the recording does not say what was printed and returned. With
    `reads_files`, the result has the files that the program wrote, which a case may have too.
    With `keeps_view`, it has every file that its private view held at the end.
    """
    run = view.run
    if run.status == "running":
        raise PlayheadError(
            f"Run {run.id} is still being recorded.", "Replay it when it has ended."
        )
    program = program_for(run, words)
    require_steps(view)
    settings = load_settings(program.cwd)
    plan = Plan(
        tape=tape_of(view, settings), policy=parse_policy((*settings.permits, *allow), rerun)
    )
    for caution in reports.cautions(view):
        run_io.notify(caution)
    launcher = _Launcher(program, workspace, settings, reads_files, keeps_view)
    first, ended = _once(plan, launcher, run_io)
    controller = first.controller
    stdout = b"".join(p.data for p in controller.transcript.printed).decode(errors="replace")
    verdict = ended.verdict
    if verdict and run.problems and not run.imported and _runs_off_the_end(controller, verdict):
        raise PlayheadError(
            f"Run {run.id} cannot be replayed to its end. {run.problems[0]}",
            f"Record it again, or go on live from where it stops: playhead fork {run.id}",
        )
    if verdict is None or _stops_with_recording(run, controller, verdict):
        cut = ", up to where the recording was cut off" if verdict else ""
        used = len(controller.progress.used)
        faithful = Replayed(
            status="faithful",
            stdout=stdout,
            exit_code=run.exit_code if verdict else ended.exit_code,
            report=f"replay of {run.id} was faithful{cut}. "
            f"Calls answered from the recording: {used}.",
            result=first.result,
            printed=tuple(first.printed),
            files=tuple(first.files),
            changed=launcher.changed,
            bound=values_in(controller.progress.bound),
            sandbox=ended.level,
        )
        is_whole = not (verdict or plan.tape.is_foreign or run.status == "interrupted")
        run_control = partial(_control, plan, launcher, run_io)
        judge = partial(first_unrepeated, has_output=has_output and is_whole)
        # What was drawn for our terminal is drawn again, unseen, for that of the recording.
        if not (allow or rerun) and _had_another_terminal(controller) and judge(first, _no_control):
            first = run_control(None) or first
        unrepeated = judge(first, run_control)
        return _differing(faithful, controller, unrepeated) if unrepeated else faithful
    refusal = verdict.refusal
    if refusal.verdict == "misuse":
        raise PlayheadError(refusal.reason, refusal.hint)
    due = refusal.recorded or next(iter(left_over(plan, controller.progress)), None)
    step = due.n if due and (refusal.recorded or verdict.call) else None
    hint = f"To try the change with live calls: playhead fork {run.id}"
    return Replayed(
        status="blocked" if refusal.verdict == "blocked" else "diverged",
        stdout=stdout,
        exit_code=ended.exit_code,
        report=reports.report(f"replay of {run.id}", verdict, step, hint),
        step=step,
        reason=refusal.reason,
        stderr=ended.stderr,
        verdict=verdict,
        changed=launcher.changed,
        sandbox=ended.level,
    )


@dataclass(slots=True)
class _Launcher:
    """Starts the program once, and notes what the sandbox's end would take away."""

    program: Program
    workspace: Workspace
    settings: Settings
    reads_files: bool
    keeps_view: bool
    skew: float | None = None  # For a control replay.
    pid: int | None = None
    files: list[dict[str, str]] = field(default_factory=list)
    changed: dict[str, FileState] | None = None

    def run(self, start: Start, controller: Controller, run_io: RunIO) -> Exit:
        def spawn(*arguments: Any, **options: Any) -> Process:
            process = start.spawn(*arguments, **options)
            self.pid = process.pid
            return process

        if self.skew is not None:
            start.handshake["skew"] = self.skew
        launcher = CommandLauncher(
            self.program, self.workspace, self.settings, _terminal(controller)
        )
        ended = launcher.run(replace(start, spawn=spawn), controller, run_io)
        layer = Layer(os.path.realpath(start.directory))
        if self.keeps_view:
            self.changed = {
                path: read_state(layer.upper + path) if entry else ABSENT
                for path, entry in layer.listing().items()
            }
        if self.reads_files and controller.files:
            tape, reruns = controller.plan.tape, controller.files.reruns
            self.files = list(
                files_written(layer, self.workspace, tape, self.program, run_io.checkout, reruns)
            )
        return ended


def _once(plan: Plan, launcher: _Launcher, run_io: RunIO) -> tuple[Pass, Ending]:
    controller = Controller(plan, Transcript(None), run_io.notify, None)
    at_exit = partial(_verdict_at_exit, controller, launcher.program)
    ended = execute(controller, launcher, run_io, at_exit)
    if ended.outcome == "cancelled":
        raise KeyboardInterrupt
    return Pass(controller, project_root(launcher.program.cwd), launcher.pid, launcher.files), ended


def _control(plan: Plan, launcher: _Launcher, run_io: RunIO, skew: float | None) -> Pass | None:
    """Replay the run again, unseen. Nothing is allowed, so that nothing is really done twice."""
    control, ended = _once(
        Plan(tape=plan.tape),
        replace(launcher, skew=skew, keeps_view=False),
        RunIO(cancel=run_io.cancel, checkout=run_io.checkout),
    )
    return None if ended.verdict else control


def _no_control(skew: float) -> None:
    return None


def _terminal(controller: Controller) -> dict[str, Any] | None:
    """Return the terminal of the recording, or None if it does not say."""
    terminal = controller.plan.tape.recording.run.environment.get("terminal")
    return terminal if isinstance(terminal, dict) else None


def _had_another_terminal(controller: Controller) -> bool:
    own = controller.transcript.fields.get("environment", {}).get("terminal")
    return _terminal(controller) not in (None, own)


def _differing(replayed: Replayed, controller: Controller, unrepeated: Unrepeated) -> Replayed:
    """Return the result of a replay whose calls all matched, and which still differs."""
    subject, step = f"replay of {controller.plan.tape.recording.run.id}", unrepeated.step
    missing = controller.files.missing if controller.files else None
    if names := ", ".join(dict.fromkeys(controller.lost_memory.values())):
        missing = f"The changes that {names} made are missing."
    doubt = missing or unrepeated.doubt
    setting = "volatile_text"
    if unrepeated.header:
        setting = f'volatile = ["headers.{unrepeated.header}"]'
    hint = f"If that may differ, leave it out with {setting} in playhead.toml."
    refusal = Refuse(
        verdict="diverged",
        recorded=step,
        reason="\n  ".join(filter(None, (unrepeated.reason, doubt))),
        hint=hint if unrepeated.header or (doubt and not missing) else None,
    )
    verdict, number = Verdict(refusal), step.n if step else None
    report = reports.report(subject, verdict, number)
    return replace(
        replayed,
        status="undecided" if doubt else "diverged",
        report=report.replace("diverged", "is undecided", 1) if doubt else report,
        step=number,
        reason=refusal.reason,
        verdict=verdict,
        only_in_output=step is None,
    )


def require_steps(view: RunView) -> None:
    """Refuse a run with nothing to answer from: all that its program does would be unchecked."""
    if not view.steps:
        problem = "".join(f" {each}" for each in view.run.problems[:1])
        raise PlayheadError(
            f"Run {view.run.id} has no steps, so there is nothing to replay.{problem}",
            "To see what is hooked in the agent's Python: playhead doctor",
        )


def _runs_off_the_end(controller: Controller, verdict: Verdict) -> bool:
    refusal = verdict.refusal
    beyond = refusal.verdict == "diverged" and refusal.recorded is None
    return refusal.verdict == "ended" or (
        beyond and not left_over(controller.plan, controller.progress)
    )


def _stops_with_recording(run: Run, controller: Controller, verdict: Verdict) -> bool:
    """Return whether the replay stopped only where the recording was cut off.

    A run that was killed has no more to give, in or between steps. That is no divergence.
    """
    cut_off = run.status == "interrupted" or verdict.refusal.verdict == "ended"
    return cut_off and _runs_off_the_end(controller, verdict)


def _verdict_at_exit(controller: Controller, program: Program, ended: Exit) -> Verdict | None:
    """Return a verdict if the program left steps unused, or exited with another status."""
    run = controller.plan.tape.recording.run
    unasked = [
        s for s in left_over(controller.plan, controller.progress) if s.status != "incomplete"
    ]
    if unasked:
        more = f", and {len(unasked) - 1} more" if unasked[1:] else ""
        reason = (
            f"The program ended with status {ended.code}, but the recording still has "
            f"{describe(unasked[0])}{more}."
        )
        return Verdict(Refuse(verdict="diverged", recorded=unasked[0], reason=reason))
    expected = run.exit_code
    if expected is None and program.entry and run.status in ("ok", "error"):
        expected = int(run.status == "error")
    if expected is None or expected == ended.code:
        return None
    reason = f"The program ended with status {ended.code}; in the recording it was {expected}."
    return Verdict(Refuse(verdict="diverged", reason=reason))
