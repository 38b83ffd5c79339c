"""A chat's hooks: they replay the conversation so far, and then pass on the user's messages."""

from __future__ import annotations

import json
import queue
from dataclasses import replace

from playhead.changes.ledger import RunTree, in_place_of, would_write
from playhead.debugger.chat.debugger import ChatDebugger
from playhead.debugger.hooks import DebugHooks
from playhead.debugger.routes import Route
from playhead.debugger.run import DebugRun
from playhead.executor import pauses
from playhead.executor.hooks import Hold, Hooks
from playhead.executor.plan import parse_policy
from playhead.executor.transcript import Transcript
from playhead.model.steps import Step
from playhead.replay import outcomes
from playhead.replay.decide import decide
from playhead.replay.plan import Call, Decision, Live, Plan, Substitute


class ChatHooks(Hooks):
    """Replays a conversation up to its last turn, and then answers each input with a message.

    It comes before the debugger's hooks, and leaves them the live calls, where they may stop.
    """

    def __init__(
        self, plan: Plan, transcript: Transcript, tree: RunTree, debugger: ChatDebugger
    ) -> None:
        route = Route(recording=plan.tape.recording)
        self.run = DebugRun(plan, transcript, route, debugger.stops, tree, debugger.options)
        self.run.is_rewinding = True  # Nothing stops before the conversation has caught up.
        self._controller = self.run.controller
        self._controller.hooks += [self, DebugHooks(self.run, self._live_decision, warns=False)]
        debugger.follow(self.run)
        self.is_waiting = False  # For the user's next message.
        self.unsent: str | None = None  # A message that the program has not read yet.
        self.is_live = self.has_read = False
        self._inbox: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._said: dict[str, str] = {}  # By the step that reads it.
        if not plan.tape.steps:
            self._catch_up()

    def say(self, text: str) -> None:
        """Send a message."""
        self.unsent, self.is_waiting = text, False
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
                decision = self._live_decision(replace(call, keyless=False))
            else:
                return None
            controller.adopt(call, decision)
            return decision

    def _catch_up(self) -> None:
        """Allow every call from now on, since the user is talking to their own agent."""
        self.is_live, self.run.is_rewinding = True, False
        self._controller.plan = replace(self._controller.plan, policy=parse_policy(("all",)))
        self._controller.give_up_order()

    def _live_decision(self, call: Call) -> Decision:
        """Decide a live call. A write that another run of the chat has made is not repeated."""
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
        if not would_write(plan, progress, call, decision):
            return decision
        match = self.run.ledger.find(plan, call)
        return in_place_of(plan, progress, call, decision, match) if match else decision
