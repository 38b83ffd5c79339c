"""Runs the program again with one thing changed, as a new run that shares the past."""

from __future__ import annotations

import contextlib
import os
import time
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from playhead.executor import reports
from playhead.executor.controller import Controller, Verdict
from playhead.executor.execute import Ending, Outcome, execute
from playhead.executor.launch import ColdLauncher, Exit, Surroundings, program_for
from playhead.executor.plan import ForkSpec, plan_fork
from playhead.executor.transcript import Transcript
from playhead.inspector.view import SESSION, RunView
from playhead.model.edits import Rewrite
from playhead.model.runs import Program
from playhead.redact.credentials import credential_names
from playhead.redact.secrets import Secrets
from playhead.replay.decisions import Refuse
from playhead.replay.plan import Plan
from playhead.replay.refusals import describe, left_over
from playhead.workspace.location import Workspace
from playhead.workspace.provenance import git_state
from playhead.workspace.settings import load_settings

if TYPE_CHECKING:
    from playhead.executor.sessions import Turns


@dataclass(frozen=True, slots=True, kw_only=True)
class Forked:
    run_id: str
    outcome: Outcome = "done"
    report: str | None = None  # Why it is not `done`, and the next step.
    stderr: str = ""


def fork(
    workspace: Workspace,
    parent: RunView,
    spec: ForkSpec,
    surroundings: Surroundings,
    turns: Turns | None = None,
) -> Forked:
    """Raises PlayheadError, with nothing run or stored, if the fork cannot be made."""
    if parent.run.id.startswith(SESSION):
        from playhead.executor.sessions import fork_session

        return fork_session(workspace, parent.run.id, spec, surroundings)
    from playhead.executor.simulation import is_simulated, simulate

    if is_simulated(parent, spec):
        return simulate(workspace, parent, spec, surroundings)
    if spec.only_step:
        from playhead.executor.only_step import fork_one_step

        return fork_one_step(workspace, parent, spec)
    program = program_for(parent.run, spec.program)
    settings = load_settings(program.cwd)
    plan = plan_fork(parent, spec, settings)
    plan = turns.planned(plan) if turns else plan
    for caution in (*reports.cautions(parent), *reports.likely_slips(parent, spec)):
        surroundings.notify(caution)
    with contextlib.closing(begin_fork(workspace, plan, spec, program)) as transcript:
        controller = Controller(plan, transcript, surroundings.notify, surroundings.ask)
        if turns:
            turns.begun(controller, transcript)
        launcher = ColdLauncher(program, workspace, settings)
        ended = execute(controller, launcher, surroundings, partial(_unapplied, controller))
        return _finish(controller, ended, surroundings)


def begin_fork(
    workspace: Workspace, plan: Plan, spec: ForkSpec, program: Program | None
) -> Transcript:
    run = plan.tape.recording.run
    secrets = Secrets(load_settings(program.cwd if program else ".").values)
    secrets.learn_environment(os.environ)
    secrets.learn_command(program.command if program else ())
    transcript = Transcript(workspace, secrets)
    credentials = sorted({*credential_names(os.environ), *run.environment.get("credentials", ())})
    transcript.note(
        name=run.name,
        session=run.session,
        user=run.user,
        tags=run.tags,
        parent_run=run.id or None,
        parent_step=plan.anchor and plan.anchor.n,
        started_at=time.time(),
        program=program and asdict(program),
        edits=[secrets.clean_url(flag) for flag in replace(spec, at=None).flags()],
        extra={} if run.is_trusted else {"from_import": True},
        environment={"credentials": credentials, **(git_state(program.cwd) if program else {})},
    )
    return transcript


def _finish(controller: Controller, ended: Ending, surroundings: Surroundings) -> Forked:
    plan, progress, transcript = controller.plan, controller.progress, controller.transcript
    fields: dict[str, Any] = {"rewrites": [r.to_json() for r in kept_rewrites(controller)]}
    if plan.anchor is None and progress.forked_at:
        due = progress.matched.get(progress.forked_at.id) or next(
            iter(left_over(plan, progress)), None
        )
        fields["parent_step"] = due and due.n
    transcript.note(**ended.run_fields(), **fields)
    verdict, outcome = ended.verdict, ended.outcome
    if verdict is None:
        if outcome == "done" and "earlier_turns" not in transcript.fields.get("extra", ()):
            _remark_on(controller, surroundings)
        return Forked(run_id=transcript.run_id, outcome=outcome, stderr=ended.stderr)
    refusal = verdict.refusal
    number = refusal.recorded.n if refusal.recorded and outcome == "diverged" else None
    hint = None
    if outcome == "diverged":
        hint = (
            "That is before the fork point. To go live where the program first differs: "
            f"playhead fork {plan.tape.recording.run.id}"
        )
    report = reports.report(f"fork {transcript.run_id}", verdict, number, hint)
    return Forked(run_id=transcript.run_id, outcome=outcome, report=report, stderr=ended.stderr)


def _unapplied(controller: Controller, ended: Exit) -> Verdict | None:
    plan, progress = controller.plan, controller.progress
    if plan.anchor and not progress.anchored:
        reason = (
            f"The edit was never applied: the program ended, with status {ended.code}, "
            f"before it came to step {plan.anchor.n}."
        )
        hint = f"To see where it leaves the recording: playhead replay {plan.tape.recording.run.id}"
        return Verdict(Refuse(verdict="misuse", reason=reason, hint=hint))
    for rewrite in plan.rewrites:
        if not progress.has_applied(rewrite):
            reason = (
                f"The edit --{rewrite.to_json()['kind']} was never applied: no model call that it "
                "fits was made from the fork point on."
            )
            return Verdict(
                Refuse(verdict="misuse", reason=reason, hint="Fork at a model step of that agent.")
            )
    return None


def kept_rewrites(controller: Controller) -> list[Rewrite]:
    """Those that took hold, counted from this run's own steps."""
    plan, progress = controller.plan, controller.progress
    ours = {recorded.id: step_id for step_id, recorded in progress.matched.items()}
    ours[""] = ""
    system = progress.anchor_system
    new = [r if system is None else replace(r, system=system) for r in plan.rewrites]
    return [replace(r, since=ours[r.since]) for r in (*plan.inherited, *new) if r.since in ours]


def _remark_on(controller: Controller, surroundings: Surroundings) -> None:
    plan, progress = controller.plan, controller.progress
    ran = {progress.tree.by_id[step_id].name for step_id in progress.running}
    ran |= {
        step.name for step in progress.tree.by_id.values() if step.kind == "process"
    } & plan.policy.rerun
    for name in sorted(plan.policy.rerun - ran):
        surroundings.notify(
            f"--rerun {name} did nothing: no such tool was called after the fork point."
        )
    if plan.anchor is None:
        if not progress.forked_at and not ran:
            surroundings.notify(
                "the program never left the recording. To ask the model again, add --at model#1."
            )
    elif skipped := [s for s in left_over(plan, progress) if s.n < plan.anchor.n]:
        surroundings.notify(
            f"the program skipped step {skipped[0].n} of the past, {describe(skipped[0])}."
        )
