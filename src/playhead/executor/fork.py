"""Runs the program again with one thing changed, as a new run that shares the past."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

from playhead.changes.ledger import Ledger, RunTree
from playhead.executor import reports
from playhead.executor.controller import Controller, Verdict
from playhead.executor.execute import Ending, Outcome, execute
from playhead.executor.launch import CommandLauncher, Exit, RunIO, program_for
from playhead.executor.plan import ForkSpec, plan_fork
from playhead.executor.transcript import Transcript
from playhead.inspector.view import RunView
from playhead.model.edits import Rewrite, flag_of
from playhead.model.runs import Program
from playhead.redact.credentials import credential_names
from playhead.redact.secrets import Secrets
from playhead.replay.plan import Plan, Refuse
from playhead.replay.policy import targets
from playhead.replay.refusals import describe, left_over
from playhead.replay.state import Carried
from playhead.system import require_posix
from playhead.workspace.location import Workspace
from playhead.workspace.provenance import git_state
from playhead.workspace.settings import load_settings


@dataclass(frozen=True, slots=True, kw_only=True)
class Forked:
    """The new run that a fork made, and how it ended."""

    run_id: str
    outcome: Outcome = "done"
    report: str | None = None  # Why it is not `done`, and the next step.
    stderr: str = ""


@dataclass
class Turns:
    """What the fork of one turn hands on to the next."""

    session: str
    earlier: list[str]  # The ids of the runs before the one that is being made.
    has_forked: bool = False
    _state: Carried = field(default_factory=dict)
    _rewrites: tuple[Rewrite, ...] = ()
    _world_changed: bool = False
    _lingering: set[str] = field(default_factory=set)
    _work: list[str] = field(default_factory=list)  # The runs that rebuild the host's memory.
    _parent: str = ""  # The recorded run of the last turn.

    def building_on(self, program: Program) -> Program:
        """Return the program with the forks so far as its earlier work, if it has such work."""
        if not (program.entry and "earlier" in program.entry):
            return program
        work = program.entry["earlier"]
        if self._work:
            since = work[work.index(self._parent) + 1 :] if self._parent in work else []
            work = [*self._work, *since]
        self._work = list(work)
        return replace(program, entry={**program.entry, "earlier": work})

    def planned(self, plan: Plan) -> Plan:
        """Return the plan with the saved state and rewrites of the earlier forked turns."""
        if not self.has_forked:
            return plan
        begun = [rewrite.edit for rewrite in self._rewrites]
        own = (rewrite for rewrite in plan.inherited if rewrite.edit not in begun)
        return replace(plan, carried=self._state, inherited=(*own, *self._rewrites))

    def begun(self, controller: Controller, transcript: Transcript) -> None:
        """Tie a new turn's run to the session, and to what the earlier turns changed."""
        self._running = controller, transcript
        controller.progress.world_changed = self._world_changed
        controller.progress.lingering |= self._lingering
        transcript.note(session=self.session, extra={"earlier_turns": list(self.earlier)})

    def ended(self) -> None:
        """Collect what the turn that has just ended hands on."""
        controller, transcript = self._running
        plan, progress = controller.plan, controller.progress
        self.earlier.append(transcript.run_id)
        self._work, self._parent = [*self._work, transcript.run_id], plan.tape.recording.run.id
        self.has_forked |= progress.forked_at is not None
        if self.has_forked:
            self._state = controller.saved_state.state.to_carry()
            kept = map(Rewrite.from_json, transcript.fields["rewrites"])
            self._rewrites = tuple(replace(rewrite, since="") for rewrite in kept)
            left_out = any(write.id not in progress.used for write in plan.later_writes)
            self._world_changed = progress.world_changed or left_out
            self._lingering = progress.lingering


def fork_program(
    workspace: Workspace,
    parent: RunView,
    spec: ForkSpec,
    run_io: RunIO,
    turns: Turns | None = None,
    around: Callable[[Controller], AbstractContextManager[object]] = contextlib.nullcontext,
) -> Forked:
    """Fork one run by starting its program again. `turns` is given for a turn of a session.

    `around` is entered before the program starts, and left before the run's journal is closed.
    """
    program = program_for(parent.run, spec.program)
    program = turns.building_on(program) if turns else program
    settings = load_settings(program.cwd)
    plan = plan_fork(parent, spec, settings)
    plan = turns.planned(plan) if turns else plan
    for caution in (*reports.cautions(parent), *reports.likely_slips(parent, spec)):
        run_io.notify(caution)
    require_posix("A fork")  # Before its run is begun.
    with contextlib.closing(begin_fork(workspace, plan, spec, program)) as transcript:
        controller = Controller(plan, transcript, run_io.notify, run_io.ask)
        controller.ledger = Ledger(RunTree(workspace, parent.run.id), transcript)
        if turns:
            turns.begun(controller, transcript)
        launcher = CommandLauncher(program, workspace, settings)
        with around(controller):
            ended = execute(controller, launcher, run_io, partial(_unapplied, controller))
            return _finish(controller, ended, run_io)


def begin_fork(
    workspace: Workspace, plan: Plan, spec: ForkSpec, program: Program | None
) -> Transcript:
    """Create the new run's journal, and note its parent, program and edits in it."""
    run = plan.tape.recording.run
    command, directory = (program.command, program.cwd) if program else ((), ".")
    secrets = Secrets(load_settings(directory).values, command, directory)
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


def _finish(controller: Controller, ended: Ending, run_io: RunIO) -> Forked:
    plan, progress, transcript = controller.plan, controller.progress, controller.transcript
    fields: dict[str, Any] = {"rewrites": [r.to_json() for r in progress.kept_rewrites(plan)]}
    if plan.anchor is None and progress.forked_at:
        due = progress.matched.get(progress.forked_at.id) or next(
            iter(left_over(plan, progress)), None
        )
        fields["parent_step"] = due and due.n
    transcript.note(**ended.run_fields(), **fields)
    verdict, outcome = ended.verdict, ended.outcome
    if verdict is None:
        if outcome == "done":
            for n in _edits_not_reached(controller):
                parent = plan.tape.recording.run.id
                run_io.notify(
                    f"a fork did not come to step {n} of {parent}, so its edit was not used."
                )
            if "earlier_turns" not in transcript.fields.get("extra", ()):
                _remark_on(controller, run_io)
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
    """Return a verdict if the program ended with one of the fork's edits unapplied."""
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
                f"The edit {flag_of(rewrite.edit)} was never applied: no model call that it "
                "fits was made from the fork point on."
            )
            return Verdict(
                Refuse(verdict="misuse", reason=reason, hint="Fork at a model step of that agent.")
            )
    return None


def _edits_not_reached(controller: Controller) -> list[int]:
    """Return the numbers of the parent's edited steps that this fork has no step for."""
    plan, progress = controller.plan, controller.progress
    edited = {s.id for s in plan.tape.steps if s.origin == "edited" and s.kind != "state"}
    edited |= {rewrite.since for rewrite in plan.inherited}
    missed = edited - progress.used - set(progress.took_hold)
    return [s.n for s in plan.tape.steps if s.id in missed and not plan.tape.tree.scope(s)]


def _remark_on(controller: Controller, run_io: RunIO) -> None:
    """Tell the user of a `--rerun` or a fork that did nothing, or of a skipped step of the past."""
    plan, progress = controller.plan, controller.progress
    ran = {progress.tree.by_id[step_id].name for step_id in progress.running}
    others = (step for step in progress.tree.by_id.values() if step.kind in ("process", "http"))
    ran |= {name for step in others for name in targets(step)} & plan.policy.rerun
    for name in sorted(plan.policy.rerun - ran):
        run_io.notify(f"--rerun {name} did nothing: no such tool was called after the fork point.")
    if plan.anchor is None:
        if not progress.forked_at and not ran:
            run_io.notify(
                "the program never left the recording. To ask the model again, add --at model#1."
            )
    elif skipped := [s for s in left_over(plan, progress) if s.n < plan.anchor.n]:
        run_io.notify(
            f"the program skipped step {skipped[0].n} of the past, {describe(skipped[0])}."
        )
