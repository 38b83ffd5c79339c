"""Answers a forked program's `input()` and reads of stdin, and marks those that may not fit."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from playhead.conversation.replies import AgentReply, WrittenTurns
from playhead.conversation.user import Move, Said, User, opening_of, typed_at
from playhead.executor.controller import Controller
from playhead.executor.hooks import LEFT, Hold, Hooks
from playhead.executor.launch import RunIO
from playhead.executor.plan import ForkSpec
from playhead.inspector.view import RunView
from playhead.model.steps import EXCHANGES, TOOLS, Step, value_of, with_detail
from playhead.replay.decide import decide
from playhead.replay.directives import Answer
from playhead.replay.plan import Call, Decision, Live, Refuse, Reuse, Substitute
from playhead.replay.tape import is_effect
from playhead.workspace.agent_state import known_in

if TYPE_CHECKING:
    from playhead.protocol import End, StepExtra

_GOODBYE = re.compile(r"\W*(?:quit|exit|q|bye|goodbye|stop|done|end)?\W*", re.IGNORECASE)


class Inputs(Hooks):
    """Follows one run's conversation, and gives each input the user's move.

    With no `user`, the inputs are the recorded ones. `opening` then stands for the first.
    """

    shows_reuse = False

    def __init__(
        self,
        controller: Controller,
        parent: RunView,
        spec: ForkSpec,
        run_io: RunIO,
        user: User | None = None,
        opening: Said | None = None,
    ) -> None:
        self._controller, self._parent, self._run_io = controller, parent, run_io
        self._user, self._opening, self._spec = user, opening, spec
        self._models: list[Step] = []
        self._turn_start = (0, 0)  # How many of those, and of the writes, came before this turn.
        self._written = None if known_in(parent.run) else WrittenTurns(parent)
        self._has_heard = True  # An input or a tool has given something since the last reply.
        self._moves: dict[str, Move] = {}  # Of a chat, which asks before the step begins.
        self._extras: dict[str, StepExtra] = {}
        self._goodbye = _goodbye_of(parent)
        if user and user.simulated:
            user.dialogue.append(("user", opening_of(parent)))
        controller.hooks.append(self)

    def reply(self) -> AgentReply:
        """Return what the agent has said since the last input."""
        return self._said_since(*self._turn_start)

    def whole_reply(self) -> AgentReply:
        """Return all that the agent has said in this run."""
        return self._said_since(0, 0)

    def _said_since(self, models: int, writes: int) -> AgentReply:
        transcript = self._controller.transcript
        with self._controller.lock:
            result = transcript.fields.get("result")
            return AgentReply.of(self._models[models:], transcript.printed[writes:], result)

    @cached_property
    def _recorded(self) -> AgentReply:
        return AgentReply.of_run(self._parent)

    def ends_chat(self, step: Step, hold: Hold) -> bool | None:
        """Let a chat go on past the forked reply, if the fork has flags that say how."""
        controller, user, spec = self._controller, self._user, self._spec
        if user is None or (user.is_recorded and not (spec.turns or spec.recorded_turns)):
            return None
        progress = controller.progress
        has_more = any(controller.plan.tape.unused(step, None, progress.used))
        if has_more and not progress.forked_at:
            return None
        move = self._moves[step.id] = self._move(user, hold)
        if isinstance(move, Said) or (move == "recorded" and has_more):
            return False
        with controller.lock:
            controller.note_last_pause(step)
        return True

    def decide(self, call: Call, hold: Hold) -> Decision | None:
        """Decide an input. Any other call is left to the plan."""
        controller, step = self._controller, call.step
        self._has_heard |= step.kind in ("input", *TOOLS)
        if step.kind == "model" and self._sends_a_written_turn_after_another_reply(step):
            self._extras[step.id] = {"reply_changed": True}
        if step.kind != "input":
            return None
        with controller.lock:
            decision = decide(controller.plan, controller.progress, call)
            if controller.verdict or isinstance(decision, Refuse):
                return None
        move: Move = "recorded"
        if self._opening:
            move, self._opening = self._opening, None
        elif self._user and self._is_the_users_move(self._user, decision):
            is_made = step.id in self._moves
            move = self._moves.pop(step.id) if is_made else self._move(self._user, hold)
            if self._run_io.cancel.is_set():  # The user's own call may have passed --max-cost.
                return LEFT
            if controller.plan.anchor and not (decision.forks or controller.progress.forked_at):
                self._user.turns = 0  # A trace has no inputs, so those of its past are new too.
        elif self._user and self._user.simulated:
            self._user.dialogue.append(("agent", self.reply().text))
        with controller.lock:
            decision = self._carried_out(move, step, decision)
            controller.adopt(call, decision)
            if not controller.progress.tree.scope(step):
                self._turn_start = len(self._models), len(controller.transcript.printed)
        return decision

    def before_end(self, call: Call, record: End) -> bool:
        if extra := self._extras.pop(call.step.id, None):
            record["extra"] = {**record.get("extra", {}), **extra}
        return True

    def after_end(self, call: Call, record: End, answer: Answer, hold: Hold) -> Answer:
        controller = self._controller
        with controller.lock:
            reply = controller.last_reply if call.step.kind == "model" else None
            if reply and reply.id == call.step.id and not controller.progress.tree.scope(reply):
                self._models.append(reply)
                self._has_heard = False
        return answer

    def _sends_a_written_turn_after_another_reply(self, step: Step) -> bool:
        progress = self._controller.progress
        with self._controller.lock:
            if self._has_heard or not progress.forked_at or progress.tree.scope(step):
                return False
            return bool(self._written and self._written.follows_another_reply(step, self._models))

    def _is_the_users_move(self, user: User, decision: Decision) -> bool:
        """Return whether an input comes after the fork point, and has no edit of its own."""
        if isinstance(decision, Substitute):
            return False
        plan, progress = self._controller.plan, self._controller.progress
        if plan.anchor:
            return decision.forks or isinstance(decision, Live)
        is_over = decision.recorded is not None and decision.recorded is self._goodbye
        return bool(progress.forked_at or decision.forks or (is_over and not user.is_recorded))

    def _move(self, user: User, hold: Hold) -> Move:
        user.turns = user.turns or int(self._controller.progress.forked_at is not None)
        if user.simulated:
            user.dialogue.append(("agent", self.reply().text))
            hold()
        return user.move(self._controller.transcript, self._run_io)

    def _carried_out(self, move: Move, step: Step, decision: Decision) -> Decision:
        """Return the decision that gives an input this move."""
        assert step.kind not in EXCHANGES
        recorded = decision.recorded
        forks = decision.forks or self._controller.plan.anchor is None
        if isinstance(move, Said):
            self._extras[step.id] = {"said_by": move.by}
            line = move.text + "\n" * (step.name == "stdin")
            said = with_detail(step, replace(step.detail, value=line), status="ok")
            decision = Substitute(recorded=recorded, outcome=said, origin="edited", forks=forks)
        elif move != "recorded":
            decision = replace(self._ending(move, step), recorded=recorded, forks=forks)
        elif isinstance(decision, Reuse) and self._follows_another_reply(step, decision):
            self._extras[step.id] = {"reply_changed": True}
            decision = replace(decision, stale=decision.stale and not self._spec.recorded_turns)
        elif isinstance(decision, Reuse) and decision.recorded is self._goodbye:
            decision = replace(decision, stale=False)
        if self._user and isinstance(decision, Reuse | Substitute):
            self._user.dialogue.append(("user", typed_at(value_of(decision.outcome))))
        return decision

    def _ending(self, move: Move, step: Step) -> Reuse | Substitute:
        """End the conversation as the recorded user did, or else make the program exit."""
        goodbye, self._goodbye = self._goodbye, None  # A program that asks again has not taken it.
        if goodbye and self._parent.run.status == "ok" and _is_same_question(goodbye, step):
            works_on = any(map(is_effect, self._parent.steps[goodbye.n :]))
            if move == "leaves" or not works_on:
                return Reuse(outcome=goodbye)
        self._extras[step.id] = {"leaves": True}
        left = replace(step, status="ok", extra={"leaves": True})
        return Substitute(outcome=left, origin="stubbed")

    def _follows_another_reply(self, step: Step, reuse: Reuse) -> bool:
        """Return whether a recorded input answered something else than the agent has now said."""
        recorded, controller = reuse.outcome, self._controller
        if recorded.extra.get("leaves") or (controller.plan.anchor and not reuse.forks):
            return False
        then = AgentReply.of(_before(self._parent, recorded))
        now, then = self.reply(), replace(then, shown=self._recorded.shown)
        if reuse.recorded is self._goodbye:  # It fits any reply but one that waits for an answer.
            return now.asks_more_than(then)
        if controller.progress.tree.scope(step):  # A tool's question.
            return reuse.stale
        has_forked = controller.progress.forked_at is not None
        return reuse.stale or now.differs_from(then, has_forked=has_forked)


def _before(view: RunView, read: Step) -> list[Step]:
    """Return the steps of the turn that this input ends."""
    earlier = view.steps[: read.n - 1]
    inputs = (s.n for s in reversed(earlier) if s.kind == "input" and not view.tree.scope(s))
    return [step for step in earlier[next(inputs, 0) :] if not view.tree.scope(step)]


def _goodbye_of(view: RunView) -> Step | None:
    """Return the input with which the recorded user left: the end of stdin, or such as `quit`."""
    last = next((step for step in reversed(view.steps) if step.kind == "input"), None)
    if last is None or last.status not in ("ok", "error") or view.tree.scope(last):
        return None
    is_goodbye = last.error or _GOODBYE.fullmatch(typed_at(value_of(last)))
    return last if is_goodbye and not view.run.extra.get("chat") else None


def _is_same_question(recorded: Step, step: Step) -> bool:
    """Return whether what ended the recorded conversation would end it at this input too."""
    is_end_of_file = bool(recorded.error) or (recorded.name == "stdin" and not value_of(recorded))
    return recorded.name == step.name and (
        is_end_of_file or recorded.detail.asked == step.detail.asked
    )
