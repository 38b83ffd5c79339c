"""Forks a session: the turn that is edited, then each later turn on the state that it leaves."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from playhead.conversation.inputs import Inputs
from playhead.conversation.messages import Start, start_of
from playhead.conversation.replies import AgentReply
from playhead.conversation.user import Move, Said, User, dialogue_of
from playhead.executor.controller import Controller
from playhead.executor.dispatch import saying_each_once, stored_session
from playhead.executor.fork import Forked, Turns, fork_program
from playhead.executor.launch import RunIO, program_for
from playhead.executor.plan import ForkSpec, plan_fork
from playhead.inspector.context_edits import self_contained
from playhead.inspector.user_turns import turn_mark
from playhead.inspector.view import SESSION, RunView, SessionView, question
from playhead.journal.files import new_id
from playhead.model.errors import PlayheadError
from playhead.recorder.program import request_of
from playhead.replay.state import reads_saved_state
from playhead.workspace.location import Workspace
from playhead.workspace.settings import Settings, load_settings

if TYPE_CHECKING:
    from playhead.protocol import RunExtra


@dataclass(frozen=True, slots=True)
class _Turn:
    """One turn that is to be sent."""

    view: RunView  # The recorded run that it is a fork of.
    marks: RunExtra
    said: Said | None = None  # The message, if it is not the recorded one.
    start: Start | None = None  # Where that is. With none, the program reads it from its input.


def fork_session(workspace: Workspace, ref: str, spec: ForkSpec, run_io: RunIO) -> Forked:
    """Fork the turn that is edited, and send the user's later turns on the state that it leaves."""
    session = stored_session(workspace, ref)
    settings = load_settings(program_for(session.run, spec.program).cwd)
    first, spec_of_turn = _place(session, spec, settings)
    earlier = [turn.run.id for turn in session.turns[:first]]
    turns = Turns(f"{session.session}~{new_id(3)}", earlier)
    run_io = saying_each_once(run_io)
    talk = _Talk(session, first, spec, settings, turns, run_io)
    while turn := talk.next_turn:
        number, talk.next_turn = len(turns.earlier) + 1, None
        around = partial(talk.around, turn)
        forked = fork_program(workspace, turn.view, spec_of_turn, run_io, turns, around)
        forked = replace(forked, run_id=SESSION + turns.session)
        if talk.error:
            return replace(forked, outcome="misuse", report=f"turn {number + 1}: {talk.error}")
        if talk.is_cut_off or (talk.next_turn and run_io.cancel.is_set()):
            return replace(forked, outcome="cancelled")
        if forked.outcome != "done":
            unsent = max(0, len(session.turns) - number) * talk.user.is_recorded
            rest = f"\n  Later turns that were not sent: {unsent}." if unsent else ""
            return replace(forked, report=forked.report and f"turn {number}: {forked.report}{rest}")
        turns.ended()
        kept = {name: getattr(spec, name) for name in ("allow", "rerun", "stub", "program")}
        spec_of_turn = ForkSpec(**kept, recorded_turns=spec.recorded_turns)
    if not turns.has_forked:
        run_io.notify("the program never left the recording. To ask again, add --at turn#1.")
    talk.user.remark_on_end(run_io)
    return forked


class _Talk:
    """Follows a forked session, and works out each next turn from the reply before it."""

    def __init__(
        self,
        session: SessionView,
        first: int,
        spec: ForkSpec,
        settings: Settings,
        turns: Turns,
        run_io: RunIO,
    ) -> None:
        self._recorded, self._spec, self._turns, self._run_io = session.turns, spec, turns, run_io
        self.user = User(session, spec, settings)
        self.user.require_model()
        self.next_turn: _Turn | None = _Turn(session.turns[first], {})
        self.error: PlayheadError | None = None  # Why the simulated user gave no turn.
        self.is_cut_off = False
        if self.user.is_recorded:
            return
        self.user.dialogue += [line for turn in session.turns[:first] for line in dialogue_of(turn)]
        self._starts = [start_of(turn) for turn in session.turns]
        self._able = [at for at in range(len(session.turns)) if self._takes_a_message(at)]
        if not self._able:
            raise PlayheadError(
                f"Playhead cannot tell how a message reaches the program in {session.run.id}.",
                "It looks for the model's last user message in each turn's request, arguments "
                "and input. If the program loops over its input, fork that run itself.",
            )

    def _takes_a_message(self, index: int) -> bool:
        turn, start = self._recorded[index], self._starts[index]
        if start is None:
            return sum(bool(s.kind == "input" and s.detail.value) for s in turn.steps) == 1
        named = self._spec.program  # Its arguments take the place of the recorded ones.
        return not (named and ("words" in start.given or ("args" in start.given and named[1:])))

    @contextmanager
    def around(self, turn: _Turn, controller: Controller) -> Iterator[None]:
        """Mark a turn's run, and choose the next turn while that run can still be written to."""
        user, transcript = self.user, controller.transcript
        if word := turn_mark(turn.marks):  # The label shows where the turn's run stands alone.
            transcript.note(extra=turn.marks, labels={"user_turn": word})
        user.label(transcript)
        opening = None if turn.start else turn.said
        inputs = Inputs(controller, turn.view, self._spec, self._run_io, opening=opening)
        yield
        self.is_cut_off = self._run_io.cancel.is_set()
        if controller.verdict or self.is_cut_off:
            return
        reply = inputs.whole_reply()
        move: Move = "recorded"
        asked = turn.said.text if turn.said else question(turn.view)
        user.dialogue += [("user", asked), ("agent", reply.text)]
        has_forked = self._turns.has_forked or controller.progress.forked_at is not None
        try:
            if has_forked:
                user.turns = user.turns or 1
                move = user.move(transcript, self._run_io)
        except PlayheadError as error:
            self.error = error
            return
        self.next_turn = self._after(turn, reply, move, has_forked=has_forked)

    def _after(self, turn: _Turn, reply: AgentReply, move: Move, has_forked: bool) -> _Turn | None:
        index = len(self._turns.earlier) + 1
        if isinstance(move, Said):
            return self._saying(move, index, turn, reply)
        if move != "recorded" or index >= len(self._recorded):
            return None
        view = self._recorded[index]
        if has_forked:
            self._warn_of_lost_history(view)
        has_changed = reply.differs_from(AgentReply.of_run(turn.view), has_forked=has_forked)
        return _Turn(view, {"reply_changed": True} if has_changed else {})

    def _saying(self, said: Said, index: int, last: _Turn, reply: AgentReply) -> _Turn:
        """Return a turn with a new message, sent as the nearest recorded one was."""
        at = min(self._able, key=lambda at: (abs(at - index), at))
        view, start = self._recorded[at], self._starts[at]
        before = last.start or start_of(last.view)
        if start and before and before.history is not None and not reads_saved_state(view.steps):
            start = before.going_on(reply.texts[-1] if reply.texts else reply.text, said.text)
        else:
            start = start and start.saying(said.text)
            self._warn_of_lost_history(view)
        if start:
            run = replace(view.run, program=start.as_program())
            view = RunView(replace(view.recording, run=run))
        return _Turn(view, {"said_by": said.by}, said, start)

    def _warn_of_lost_history(self, turn: RunView) -> None:
        protocol = (request_of(turn.run.program) or {}).get("protocol")
        if not (reads_saved_state(turn.steps) or protocol in ("streamlit", "ipython")):
            self._run_io.notify(
                "later turns read no saved state that Playhead knows, so their history is not "
                "the fork's. They are sent as they were."
            )


def _place(session: SessionView, spec: ForkSpec, settings: Settings) -> tuple[int, ForkSpec]:
    """Return the index of the turn that is edited, and the edit by that turn's own step numbers."""
    if spec.only_step:
        raise PlayheadError(
            "--only-step sends one model call, so it cannot fork a session.",
            f"Give it that turn's run. To see them: playhead list --session {session.session}",
        )
    anchor = plan_fork(session, spec, settings).anchor
    if anchor is None:
        return 0, spec
    if spec.restore:  # The turn's own run may never have had the message.
        spec = replace(spec, restore=self_contained(session, anchor, spec.restore))
    index, step = session.place(anchor)
    return index, replace(spec, at=str(step.n if step else 1))
