"""A chat's hooks: they replay the conversation so far, and then pass on the user's messages."""

from __future__ import annotations

import json
import queue
from collections.abc import Iterable, Sequence
from dataclasses import replace

from playhead.debugger.chat.debugger import ChatDebugger
from playhead.debugger.history import CallsMade
from playhead.debugger.hooks import DebugHooks
from playhead.debugger.routes import Route
from playhead.debugger.run import DebugRun
from playhead.executor import transcript as pauses
from playhead.executor.answers import Hold
from playhead.executor.hooks import Hooks
from playhead.executor.plan import parse_policy
from playhead.executor.transcript import Transcript
from playhead.model.runs import Recording
from playhead.model.steps import Step
from playhead.replay import outcomes, refusals
from playhead.replay.decide import decide
from playhead.replay.inference import skipping
from playhead.replay.plan import Call, Decision, Live, Plan, Reuse, Substitute
from playhead.replay.policy import writes


class ChatHooks(Hooks):
    """Replays a conversation up to its last turn, and then answers each input with a message.

    It comes before the debugger's hooks, and leaves them the live calls, where they may stop.
    """

    def __init__(self, plan: Plan, transcript: Transcript, debugger: ChatDebugger) -> None:
        route = Route(recording=plan.tape.recording)
        self.run = DebugRun(
            plan, transcript, route, debugger.stops, CallsMade(None), debugger.options
        )
        self.run.is_rewinding = True  # Nothing stops before the conversation has caught up.
        self._controller = self.run.controller
        self._controller.hooks += [self, DebugHooks(self.run, self._live_decision, warns=False)]
        debugger.follow(self.run)
        self.is_waiting = False  # For the user's next message.
        self.unsent: str | None = None  # A message that the program has not read yet.
        self.is_live = self.has_read = False
        self._inbox: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._said: dict[str, str] = {}  # By the step that reads it.
        self._others: Sequence[Recording] = ()
        if not plan.tape.steps:
            self._catch_up()

    def say(self, text: str, others: Sequence[Recording]) -> None:
        """Send a message. `others` are the chat's other runs, whose writes are not repeated."""
        self._others, self.unsent, self.is_waiting = others, text, False
        self.run.stops.move = "next"  # Stepping, and "continue", last for one turn.
        self._inbox.put(text)

    def leave(self) -> None:
        """Make the program exit when it next asks for input."""
        self._inbox.put(None)
        if self.run.stops.current:  # A call that is held at a stop never runs.
            self.run.leave()

    def ends_chat(self, step: Step, hold: Hold) -> bool:
        """Wait for a message if the recording has none for this input. Return True on `leave`."""
        controller = self._controller
        if not (self.is_live or pauses.is_unanswered(controller.plan, controller.progress, step)):
            return False
        hold()
        with controller.lock:
            self._catch_up()
            controller.go_live(step)
            if controller.plan.inherited:  # An edited prompt or model holds for forks of this run.
                self.run.save_changes()
            pauses.note_pause(step, controller.transcript)
            self.is_waiting = self.unsent is None
        text = self._inbox.get()
        if text is None:
            self.leave()  # For a program that catches the exit, and asks again.
            return True
        with controller.lock:
            self._said[step.id], self.is_waiting = text, False
            self.run.made = _calls_made(self._others, self.run.so_far.view().steps)
        return False

    def decide(self, call: Call, hold: Hold) -> Decision | None:
        """Decide the replayed calls and the inputs. Return None for any other live call."""
        controller = self._controller
        with controller.lock:
            if controller.verdict:
                return controller.decide_by_plan(call, hold)
            if not self.is_live:  # As a replay, which stops where the program differs.
                plan = replace(controller.plan, is_fork=False)
                decision = decide(plan, controller.progress, call)
                decision = controller.unless_abandoned(call, decision)
            elif call.step.kind == "input":
                decision = self._live_decision(replace(call, keyless=False), None)
            else:
                return None
            controller.adopt(call, decision)
            return decision

    def _catch_up(self) -> None:
        """Allow every call from now on, since the user is talking to their own agent."""
        self.is_live, self.run.is_rewinding = True, False
        self._controller.plan = replace(self._controller.plan, policy=parse_policy(("all",)))
        self._controller.give_up_order()

    def _live_decision(self, call: Call, made: Step | None) -> Decision:
        """Decide a live call. `made` is the same call, if another run of the chat has made it."""
        step, plan, progress = call.step, self._controller.plan, self._controller.progress
        if step.id in self._said:
            text = self._said.pop(step.id) + ("\n" if step.name == "stdin" else "")
            self._controller.note(extra={"pause": None})
            self.unsent, self.has_read = None, True
            outcome = outcomes.returning(step, json.dumps(text), None)
            return Substitute(outcome=outcome, origin="live", forks=True)
        if step.kind == "model" and not (plan.tape.steps or plan.rewrites):
            return Live(forks=True)  # With no recording to protect, it is sent as it is.
        decision = decide(plan, progress, call)
        if not isinstance(decision, Live) or decision.entered or not writes(step):
            return decision
        is_a_tools_own = step.kind == "http" and progress.tree.scope(step)
        if made is None or is_a_tools_own:
            return decision
        if made.status == "incomplete":
            return refusals.blocked(step, "was cut off earlier in this chat, and may have written")
        body = skipping(plan, progress, step, made)
        return Reuse(outcome=replace(made, id=""), body=body, forks=True)  # Of another run.


def _calls_made(others: Iterable[Recording], own: Iterable[Step]) -> CallsMade:
    """Return the calls of all the chat's runs. Those that this run has made count as used."""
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
