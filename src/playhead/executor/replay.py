"""Runs the program again from the recording, with no model or tool touched. Nothing is stored."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from playhead.executor import reports
from playhead.executor.controller import Controller, Verdict
from playhead.executor.execute import execute
from playhead.executor.launch import ColdLauncher, Exit, RunIO, program_for
from playhead.executor.plan import parse_policy, tape_of
from playhead.executor.transcript import Transcript
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.runs import Printed, Program, Run
from playhead.replay.compare import first_difference
from playhead.replay.plan import Plan, Refuse
from playhead.replay.refusals import describe, left_over
from playhead.sandbox.levels import Level
from playhead.workspace.location import Workspace
from playhead.workspace.settings import load_settings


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
    verdict: Verdict | None = None  # What stopped it, if it diverged or was blocked.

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
) -> Replayed:
    """Replay one run, and return whether its program did what the recording has."""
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
    transcript = Transcript(None)
    controller = Controller(plan, transcript, run_io.notify, None)
    launcher = ColdLauncher(program, workspace, settings)
    ended = execute(controller, launcher, run_io, partial(_verdict_at_exit, controller, program))
    if ended.outcome == "cancelled":
        raise KeyboardInterrupt
    stdout, verdict = _text(transcript.printed), ended.verdict
    if verdict and run.problems and not run.imported and _runs_off_the_end(controller, verdict):
        raise PlayheadError(
            f"Run {run.id} cannot be replayed to its end. {run.problems[0]}",
            f"Record it again, or go on live from where it stops: playhead fork {run.id}",
        )
    if verdict is None or _stops_with_recording(run, controller, verdict):
        differences = [] if verdict else list(_differences(view, transcript))
        for difference in differences:
            run_io.notify(f"the {difference} differs from the recording's.")
        # A case has its checks for that, and may not have kept the output.
        missing = controller.files.missing if controller.files and view.recording.printed else None
        if names := ", ".join(dict.fromkeys(controller.lost_memory.values())):
            missing = f"The changes that {names} made are missing."
        if differences and missing:
            reason = f"The {differences[0]} differs. {missing}"
            return Replayed(
                status="undecided",
                stdout=stdout,
                exit_code=ended.exit_code,
                report=f"replay of {run.id} is undecided. {reason}",
                reason=reason,
                sandbox=ended.level,
            )
        cut = ", up to where the recording was cut off" if verdict else ""
        used = len(controller.progress.used)
        report = f"replay of {run.id} was faithful{cut}. Calls answered from the recording: {used}."
        return Replayed(
            status="faithful",
            stdout=stdout,
            exit_code=run.exit_code if verdict else ended.exit_code,
            report=report,
            result=transcript.fields.get("result"),
            sandbox=ended.level,
        )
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
        sandbox=ended.level,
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


def _text(printed: Sequence[Printed], *, outside_tools: bool = False) -> str:
    chosen = (p.data for p in printed if not (outside_tools and p.scope))
    return b"".join(chosen).decode(errors="replace")


def _differences(view: RunView, transcript: Transcript) -> Iterator[str]:
    """Yield the name of each output or result that differs from the recording's.

    Output is no effect, so a change in it only warns. A tool that is not run prints nothing.
    """
    before, now = (
        _text(p, outside_tools=True) for p in (view.recording.printed, transcript.printed)
    )
    whole_process = view.run.exit_code is not None
    if first_difference(before, now) if whole_process else before not in now:
        yield "program's output"
    if view.run.result is not None and first_difference(
        view.run.result, transcript.fields.get("result")
    ):
        yield "response" if "response_status" in view.run.extra else "function's result"
