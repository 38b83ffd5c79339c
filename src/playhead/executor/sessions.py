"""Replays and forks a whole conversation, one turn after another."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from playhead.executor.controller import Controller
from playhead.executor.fork import Forked, fork
from playhead.executor.launch import Surroundings, program_for
from playhead.executor.plan import ForkSpec, plan_fork
from playhead.executor.replay import Replayed, replay
from playhead.executor.transcript import Transcript
from playhead.inspector.view import SESSION, SessionView, load_session
from playhead.journal.files import new_id
from playhead.model.edits import Rewrite
from playhead.model.errors import PlayheadError
from playhead.replay.plan import Plan
from playhead.replay.state import Carried, reads_saved_state
from playhead.workspace.location import Workspace
from playhead.workspace.settings import load_settings


def replay_session(
    workspace: Workspace, ref: str, surroundings: Surroundings, **options: Sequence[str]
) -> Replayed:
    """Each turn gets the state that it read at the time. It stops at the first that differs."""
    session, stdout = _load(workspace, ref), ""
    surroundings = _saying_each_once(surroundings)
    for index, turn in enumerate(session.turns):
        replayed = replay(workspace, turn, surroundings, **options)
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


def fork_session(
    workspace: Workspace, ref: str, spec: ForkSpec, surroundings: Surroundings
) -> Forked:
    """The turn that is edited is forked. The later ones are sent again, on the state it leaves."""
    session = _load(workspace, ref)
    first, spec_of_first = _place(session, spec)
    earlier = [turn.run.id for turn in session.turns[:first]]
    turns = Turns(f"{session.session}~{new_id(3)}", earlier)
    unedited = ForkSpec(allow=spec.allow, rerun=spec.rerun, stub=spec.stub, program=spec.program)
    surroundings = _saying_each_once(surroundings)
    for number, turn in enumerate(session.turns[first:], first + 1):
        if turns.has_forked and not reads_saved_state(turn.steps):
            surroundings.notify(
                "later turns read no saved state that Playhead knows, so their history is not "
                "the fork's. They are sent as they were."
            )
        forked = fork(
            workspace, turn, spec_of_first if number == first + 1 else unedited, surroundings, turns
        )
        if forked.outcome != "done":
            unsent = len(session.turns) - number
            rest = f"\n  Later turns that were not sent: {unsent}." if unsent else ""
            report = forked.report and f"turn {number}: {forked.report}{rest}"
            return replace(forked, run_id=SESSION + turns.session, report=report)
        turns.ended()
    if not turns.has_forked:
        surroundings.notify("the program never left the recording. To ask again, add --at turn#1.")
    return replace(forked, run_id=SESSION + turns.session)


@dataclass
class Turns:
    """What the fork of one turn hands on to the next."""

    session: str
    earlier: list[str]  # The ids of the runs before the one that is being made.
    has_forked: bool = False
    _state: Carried = field(default_factory=dict)
    _rewrites: tuple[Rewrite, ...] = ()
    _world_changed: bool = False

    def planned(self, plan: Plan) -> Plan:
        if not self.has_forked:
            return plan
        return replace(plan, carried=self._state, inherited=self._rewrites)

    def begun(self, controller: Controller, transcript: Transcript) -> None:
        self._running = controller, transcript
        controller.progress.world_changed = self._world_changed
        transcript.note(session=self.session, extra={"earlier_turns": list(self.earlier)})

    def ended(self) -> None:
        controller, transcript = self._running
        plan, progress = controller.plan, controller.progress
        self.earlier.append(transcript.run_id)
        self.has_forked |= progress.forked_at is not None
        if self.has_forked:
            self._state = controller.world.state.to_carry()
            kept = map(Rewrite.from_json, transcript.fields["rewrites"])
            self._rewrites = tuple(replace(rewrite, since="") for rewrite in kept)
            left_out = any(write.id not in progress.used for write in plan.later_writes)
            self._world_changed = progress.world_changed or left_out


def _load(workspace: Workspace, ref: str) -> SessionView:
    from playhead.archive.store import Archive

    return load_session(Archive.open(workspace), ref.removeprefix(SESSION))


def _place(session: SessionView, spec: ForkSpec) -> tuple[int, ForkSpec]:
    """The index of the turn that is edited, and the edit by that turn's own step numbers."""
    if spec.only_step:
        raise PlayheadError(
            "--only-step sends one model call, so it cannot fork a session.",
            f"Give it that turn's run. To see them: playhead list --session {session.session}",
        )
    settings = load_settings(program_for(session.run, spec.program).cwd)
    anchor = plan_fork(session, spec, settings).anchor
    if anchor is None:
        return 0, spec
    index, step = session.place(anchor)
    return index, replace(spec, at=str(step.n if step else 1))


def _saying_each_once(surroundings: Surroundings) -> Surroundings:
    said: set[str] = set()

    def notify(message: str) -> None:
        if message not in said:
            said.add(message)
            surroundings.notify(message)

    return replace(surroundings, notify=notify)
