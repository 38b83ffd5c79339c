"""The controller of a chat's process: it follows the conversation so far, and is then live."""

from __future__ import annotations

import json
import queue
from collections.abc import Iterable, Sequence
from dataclasses import replace

from playhead.debugger import starts
from playhead.debugger.chat.debugger import ChatDebugger
from playhead.debugger.rewind import CallsMade, Route
from playhead.debugger.stepping import Stepping
from playhead.debugger.stops import Stop
from playhead.executor import transcript as pauses
from playhead.executor.answers import Hold
from playhead.executor.controller import Controller
from playhead.executor.plan import parse_policy
from playhead.executor.transcript import Transcript
from playhead.model.runs import Recording
from playhead.model.steps import Step
from playhead.replay import outcomes, refusals
from playhead.replay.decide import decide
from playhead.replay.decisions import Call, Decision, Live, Reuse, Substitute
from playhead.replay.inference import skipping
from playhead.replay.plan import Plan
from playhead.replay.policy import writes


class Talk(Stepping):
    def __init__(self, plan: Plan, transcript: Transcript, debugger: ChatDebugger) -> None:
        route = Route(recording=plan.tape.recording)
        super().__init__(plan, transcript, route, debugger.stops, CallsMade(None), debugger.options)
        debugger.follow(self)
        self.is_on_the_way = True  # Nothing stops before the conversation has caught up.
        self.is_waiting = False
        self.unsent: str | None = None
        self.is_live = self.has_read = False
        self._inbox: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._said: dict[str, str] = {}  # By the step that reads it.
        self._others: Sequence[Recording] = ()
        if not plan.tape.steps:
            self._catch_up()

    def say(self, text: str, others: Sequence[Recording]) -> None:
        """`others` are the chat's other runs, whose writes are not to be repeated."""
        self._others, self.unsent, self.is_waiting = others, text, False
        self._stops.move = "next"  # Stepping, and "continue", last for one turn.
        self._inbox.put(text)

    def leave(self) -> None:
        """The program exits when it next asks."""
        self._inbox.put(None)
        if self._stops.current:  # A call that is held at a stop never runs.
            super().leave()

    def _ends_chat(self, step: Step, hold: Hold) -> bool:
        if not (self.is_live or pauses.is_unanswered(self.plan, self.progress, step)):
            return False
        hold()
        with self._lock:
            self._catch_up()
            self.progress.forked_at = self.progress.forked_at or step
            self._keep_rewrites()
            pauses.note_pause(step, self.transcript)
            self.is_waiting = self.unsent is None
        text = self._inbox.get()
        if text is None:
            self.leave()  # For a program that catches the exit, and asks again.
            return True
        with self._lock:
            self._said[step.id], self.is_waiting = text, False
            self._made = _calls_made(self._others, self.so_far.view().steps)
        return False

    def _catch_up(self) -> None:
        """From here on the user is talking to their own agent, which may do all that it does."""
        self.is_live, self.is_on_the_way = True, False
        self.plan = replace(self.plan, policy=parse_policy(("all",)))
        self._order.give_up()

    def _keep_rewrites(self) -> None:
        """An edited prompt or model holds for the rest of the chat, and for forks of this run."""
        if self.plan.inherited:
            starts.save_changes(self)

    def _decide(self, call: Call, hold: Hold) -> Decision:
        if self.is_live and not self.verdict and call.step.kind != "input":
            return super()._decide(call, hold)  # Which may stop, and asks `_decision`.
        with self._lock:
            if self.verdict:
                return Controller._decide(self, call, hold)
            if self.is_live:
                decision = self._live_decision(replace(call, keyless=False))
            else:  # As a replay, which stops where the program differs, and runs nothing.
                decision = decide(replace(self.plan, is_fork=False), self.progress, call)
                decision = self._unless_repeated(call, decision)
            self._adopt(call, decision)
            return decision

    def _decision(self, call: Call) -> Decision:
        with self._lock:
            return self._live_decision(call)

    def _caution(self, stop: Stop, decision: Decision) -> None:
        """A chat stops only at breakpoints. What it refuses ends the turn."""

    def _live_decision(self, call: Call) -> Decision:
        step = call.step
        if step.id in self._said:
            text = self._said.pop(step.id) + ("\n" if step.name == "stdin" else "")
            self.note(extra={"pause": None})
            self.unsent, self.has_read = None, True
            outcome = outcomes.returning(step, json.dumps(text), None)
            return Substitute(outcome=outcome, origin="live", forks=True)
        if step.kind == "model" and not (self.plan.tape.steps or self.plan.rewrites):
            return Live(forks=True)  # With no recording to protect, it is sent as it is.
        decision = decide(self.plan, self.progress, call)
        if not isinstance(decision, Live) or decision.entered or not writes(step):
            return decision
        made = self._made.get(self._places.get(step.id))
        is_a_tools_own = step.kind == "http" and self.progress.tree.scope(step)
        if made is None or is_a_tools_own:
            return decision
        if made.status == "incomplete":
            return refusals.blocked(step, "was cut off earlier in this chat, and may have written")
        body = skipping(self.plan, self.progress, step, made)
        return Reuse(outcome=replace(made, id=""), body=body, forks=True)  # Of another run.


def _calls_made(others: Iterable[Recording], own: Iterable[Step]) -> CallsMade:
    """The calls of all the chat's runs. Those that this run has had an answer to are used up."""
    made = CallsMade(None)
    for recording in others:
        for step in filter(_was_made, recording.steps):
            if place := made.place_of(step):
                made.keep(place, step)
        made.start_again()
    for step in filter(_was_made, own):
        made.place_of(step)
    return made


def _was_made(step: Step) -> bool:
    is_made_up = step.origin in ("edited", "stubbed") and step.detail.sent is None
    return step.status != "blocked" and not is_made_up
