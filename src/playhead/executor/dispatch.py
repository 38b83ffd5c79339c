"""Chooses how a replay or a fork is carried out, by the kind of run and the flags."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from playhead.executor.fork import Forked, Turns, fork_program
from playhead.executor.launch import RunIO, program_for
from playhead.executor.only_step import fork_one_step
from playhead.executor.plan import ForkSpec, plan_fork
from playhead.executor.replay import Replayed, replay
from playhead.executor.simulation import is_simulated, simulate
from playhead.inspector.context_edits import self_contained
from playhead.inspector.view import SESSION, RunView, SessionView, load_session
from playhead.journal.files import new_id
from playhead.model.errors import PlayheadError
from playhead.replay.state import reads_saved_state
from playhead.workspace.location import Workspace
from playhead.workspace.settings import load_settings


def run_replay(workspace: Workspace, view: RunView, run_io: RunIO, **options: Any) -> Replayed:
    """Replay a run or a whole session. The options are those of `replay`."""
    if view.run.id.startswith(SESSION):
        return replay_session(workspace, view.run.id, run_io, **options)
    return replay(workspace, view, run_io, has_output=True, reads_files=False, **options)


def run_fork(workspace: Workspace, parent: RunView, spec: ForkSpec, run_io: RunIO) -> Forked:
    """Fork a run, a session or an imported trace.

    Raises PlayheadError, with nothing run or stored, if the fork cannot be made.
    """
    if parent.run.id.startswith(SESSION):
        return fork_session(workspace, parent.run.id, spec, run_io)
    if is_simulated(parent, spec):
        return simulate(workspace, parent, spec, run_io)
    if spec.only_step:
        return fork_one_step(workspace, parent, spec, run_io)
    return fork_program(workspace, parent, spec, run_io)


# Replays and forks a whole conversation, one turn after another.


def replay_session(workspace: Workspace, ref: str, run_io: RunIO, **options: Any) -> Replayed:
    """Replay each turn on the state that it read at the time, and stop at one that differs."""
    session, stdout = _load(workspace, ref), ""
    run_io = _saying_each_once(run_io)
    for index, turn in enumerate(session.turns):
        replayed = replay(workspace, turn, run_io, has_output=True, reads_files=False, **options)
        stdout += replayed.stdout
        if replayed.status != "faithful":
            step = replayed.step and session.number(index, replayed.step)
            report = f"turn {index + 1}: {replayed.report}"
            return replace(replayed, stdout=stdout, step=step, report=report)
    return replace(
        replayed,
        stdout=stdout,
        report=f"replay of {ref} was faithful in each of its {session.run.name}.",
    )


def fork_session(workspace: Workspace, ref: str, spec: ForkSpec, run_io: RunIO) -> Forked:
    """Fork the turn that is edited, and send the later ones again on the state that it leaves."""
    session = _load(workspace, ref)
    first, spec_of_first = _place(session, spec)
    earlier = [turn.run.id for turn in session.turns[:first]]
    turns = Turns(f"{session.session}~{new_id(3)}", earlier)
    unedited = ForkSpec(allow=spec.allow, rerun=spec.rerun, stub=spec.stub, program=spec.program)
    run_io = _saying_each_once(run_io)
    for number, turn in enumerate(session.turns[first:], first + 1):
        if turns.has_forked and not reads_saved_state(turn.steps):
            run_io.notify(
                "later turns read no saved state that Playhead knows, so their history is not "
                "the fork's. They are sent as they were."
            )
        spec_of_turn = spec_of_first if number == first + 1 else unedited
        forked = fork_program(workspace, turn, spec_of_turn, run_io, turns)
        if forked.outcome != "done":
            unsent = len(session.turns) - number
            rest = f"\n  Later turns that were not sent: {unsent}." if unsent else ""
            report = forked.report and f"turn {number}: {forked.report}{rest}"
            return replace(forked, run_id=SESSION + turns.session, report=report)
        turns.ended()
    if not turns.has_forked:
        run_io.notify("the program never left the recording. To ask again, add --at turn#1.")
    return replace(forked, run_id=SESSION + turns.session)


def _load(workspace: Workspace, ref: str) -> SessionView:
    from playhead.archive.store import Archive

    return load_session(Archive.open(workspace), ref.removeprefix(SESSION))


def _place(session: SessionView, spec: ForkSpec) -> tuple[int, ForkSpec]:
    """Return the index of the turn that is edited, and the edit by that turn's own step numbers."""
    if spec.only_step:
        raise PlayheadError(
            "--only-step sends one model call, so it cannot fork a session.",
            f"Give it that turn's run. To see them: playhead list --session {session.session}",
        )
    settings = load_settings(program_for(session.run, spec.program).cwd)
    anchor = plan_fork(session, spec, settings).anchor
    if anchor is None:
        return 0, spec
    if spec.restore:  # The turn's own run may never have had the message.
        spec = replace(spec, restore=self_contained(session, anchor, spec.restore))
    index, step = session.place(anchor)
    return index, replace(spec, at=str(step.n if step else 1))


def _saying_each_once(run_io: RunIO) -> RunIO:
    said: set[str] = set()

    def notify(message: str) -> None:
        if message not in said:
            said.add(message)
            run_io.notify(message)

    return replace(run_io, notify=notify)
