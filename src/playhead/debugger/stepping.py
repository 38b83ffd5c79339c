"""The controller of one start of the program, which can hold a call before and after it runs."""

from __future__ import annotations

import re
import time
from dataclasses import asdict, replace
from typing import Any

from playhead.debugger import deciding
from playhead.debugger.holding import Holding
from playhead.debugger.rewind import can_stop_at
from playhead.debugger.stops import Stop
from playhead.executor.answers import GO, HALT, Answer, Hold
from playhead.journal.frames import Record
from playhead.journal.steps import outcome_entry
from playhead.model.steps import CALLS, TOOLS, Invocation, Origin, Step
from playhead.replay import refusals
from playhead.replay.decisions import Call, Decision, Live, Refuse, Reuse, Substitute
from playhead.replay.policy import writes
from playhead.replay.tape import is_effect

_PATIENCE = 2.0  # Seconds that a call with no recorded answer waits for a rewind to arrive.
_NOT_OUTCOMES = re.compile(r":(CancelledError|Halt|GeneratorExit|KeyboardInterrupt|SystemExit)$")
_SUPPLIED: dict[str, Origin] = {"input": "live", "model": "edited"}
_LEFT = Refuse(verdict="ended", reason="The debugger has left this run.")


class Stepping(Holding):
    def amend(self, stop: Stop, outcome: Step) -> None:
        """Give the program this in place of the outcome that it is waiting for."""
        with self._lock:
            before = self.so_far.steps[outcome.id]
            marks = {"origin": "edited", "extra": _replacing(before)}
            self.transcript.end(outcome.id, outcome, at=before.ended_at, **marks)
        stop.outcome = outcome

    def _decide(self, call: Call, hold: Hold) -> Decision:
        step = call.step
        call = replace(call, keyless=call.keyless and not self._options.is_live)
        with self._lock:
            if not call.attempt and (place := self._made.place_of(step)):
                self._places[step.id] = place
            if self.is_following and (same := deciding.counterpart(self.plan, self.progress, call)):
                self.counterparts[step.id] = same
        stop = Stop(call, "before", hold)
        if is_effect(step):
            self._stop_before(stop)
        with self._lock:
            decision = self._as_ordered(stop) if not self.is_left or not is_effect(step) else _LEFT
            if not isinstance(decision, Refuse):
                self._adopt(call, decision)
        if stop.in_pdb:
            self._stop_after[step.id] = "pdb"
        elif step.kind == "input" and isinstance(decision, Live):
            self._take_terminal(step, hold)
        self._stops.publish()
        return _LEFT if self.is_left and is_effect(step) else decision

    def _decision(self, call: Call) -> Decision:
        with self._lock:
            made = self._made.get(self._places.get(call.step.id))
            decision = deciding.session_decision(
                self.plan, self.progress, call, made, is_live=self._options.is_live
            )
            return self._unless_repeated(call, decision)

    def _is_target(self, step: Step) -> bool:
        target = self.route.target
        return bool(self.is_on_the_way and target and self.counterparts.get(step.id) is target)

    def _stop_before(self, stop: Stop) -> None:
        step, route = stop.call.step, self.route
        if self._is_target(step) and route.again:
            self._call_again(stop)
            if stop.caution is None:
                return
        elif self._is_target(step) and route.when == "before":
            stop.reason, self._arrival = route.reason, stop
        elif self.is_following and deciding.leaves_recording(step, self._decision(stop.call)):
            self._await_arrival(stop)
        decision = self._decision(stop.call)
        if stop.arguments is None and isinstance(decision, Reuse):
            stop.origin = "recorded"
        stop.caution = stop.caution or self._caution(stop, decision)
        if step.kind == "input":
            if isinstance(decision, Live) and not self._options.shares_terminal:
                stop.reason = "the program asks"
                self._hold(stop)
        elif stop.caution:
            if self._options.attended:
                self._hold(stop)
        elif stop.reason or (can_stop_at(step) and not self.is_on_the_way):
            self._hold(stop)

    def _call_again(self, stop: Stop) -> None:
        step, target = stop.call.step, self.route.target
        assert target
        self.is_on_the_way = False
        self._stop_after[step.id] = self.route.reason
        self.go_live(step)
        if isinstance(target.detail, Invocation):
            stop.arguments = dict(target.detail.sent or {})
            if writes(step):
                stop.reason = self.route.reason
                stop.caution = f"{step.name} may have written already. Going on runs it again."

    def _await_arrival(self, stop: Stop) -> None:
        """A call beside the target must not take the run live before the user has seen it."""
        if self.is_on_the_way or self._arrival:
            stop.hold()
            changed = self._stops.changed
            with changed:
                changed.wait_for(lambda: not self.is_on_the_way or self.is_left, _PATIENCE)
                changed.wait_for(lambda: self._arrival is None or self.is_left)

    def _caution(self, stop: Stop, decision: Decision) -> str | None:
        step = stop.call.step
        if isinstance(decision, Refuse) and decision.target:
            return f"{decision.reason.partition(refusals.NOT_RUN)[0]} Going on runs it."
        if isinstance(decision, Refuse):
            return f"{decision.reason} Going on ends the run."
        if not deciding.leaves_recording(step, decision):
            return None
        made = self._made.get(self._places.get(step.id))
        if made and not deciding.has_outcome(made) and step.kind in CALLS:
            return f"{step.name} was cut off while it ran. Going on runs it again."
        if not self.is_following or stop is self._arrival:
            return None
        with self._lock:
            why = self._divergence(stop.call).reason.rpartition("\n")[0]
        return f"The program leaves the recording here, and going on is live. {why}"

    def _divergence(self, call: Call) -> Refuse:
        tool = self.progress.matched.get(self.progress.tree.scope(call.step) or "")
        return refusals.diverged(self.plan, self.progress, call.step, tool.id if tool else None)

    def _as_ordered(self, stop: Stop) -> Decision:
        step, decision = stop.call.step, self._decision(stop.call)
        recorded = decision.recorded
        if stop.outcome:
            origin = _SUPPLIED.get(step.kind, "stubbed")
            if step.kind != "input":
                self._stop_after[step.id] = "skipped"
            return Substitute(recorded=recorded, outcome=stop.outcome, origin=origin, forks=True)
        if stop.arguments is not None:
            self._stop_after.setdefault(step.id, "retried")
            return _run_with(stop.arguments, recorded)
        if stop.caution and self._options.attended:
            return deciding.allowed(decision)
        if stop.caution and isinstance(decision, Live):  # Nobody can agree to it.
            return self._divergence(stop.call)
        return decision

    def _carry_out(self, call: Call, decision: Decision) -> Answer:
        if decision is _LEFT:
            return HALT
        record, payload = super()._carry_out(call, decision)
        if isinstance(decision, Substitute):
            record = {**record, "also_run": False}
        return record, payload

    def _go_live(self, step: Step, live: Live) -> Answer:
        record, payload = super()._go_live(step, live)
        if (place := self._places.get(step.id)) and not live.entered:
            self._made.keep(place, replace(self.so_far.steps[step.id], status="incomplete"))
            self._running.add(step.id)
        self.ran.add(step.id)
        if isinstance(step.detail, Invocation) and step.kind in TOOLS and step.controlled:
            name = re.split("[:.]", step.detail.function or "")[-1]
            record = {**record, "frame": name, "trace": self._stops.terminal == step.id}
        return record, payload

    def _end(self, record: Record, payload: bytes, hold: Hold) -> Answer:
        opened = self._open.get(record["id"])
        cut_off = _NOT_OUTCOMES.search(str((record.get("error") or {}).get("type")))
        if self.is_left and cut_off:
            return GO
        if opened and (let_go := self._let_go.get(record["id"])):
            held = (let_go - (opened[0].step.started_at or let_go)) * 1000
            record = {**record, "extra": {**record.get("extra", {}), "held_ms": held}}
        answer = super()._end(record, payload, hold)
        if opened is None:
            return answer
        call, step = opened[0], self.so_far.steps[record["id"]]
        if step.id in self._running:
            self._made.keep(self._places[step.id], step)
            self._running.discard(step.id)
        self._stops.free_terminal(step.id)
        self._stops.publish()
        if cut_off or not can_stop_at(step):
            return answer
        stop = Stop(call, "after", hold, self._stop_after.pop(step.id, ""))
        if self._is_target(step):
            stop.reason, self._arrival = self.route.reason, stop
        if stop.reason or not self.is_on_the_way:
            self._hold(stop)
        return HALT if self.is_left else self._amended(stop) or answer

    def _amended(self, stop: Stop) -> Answer | None:
        step = stop.call.step
        if stop.arguments is not None:
            live = _run_with(stop.arguments, None)
            with self._lock:
                before = self.so_far.steps[step.id]
                marks = {"origin": before.origin, "extra": _replacing(before)}
                self.transcript.end(step.id, before, at=before.ended_at, **marks)
                self._open[step.id] = (stop.call, live)
                self._adopt(stop.call, live)
                self._stop_after[step.id] = "retried"
                record, payload = self._go_live(step, live)
            return {**record, "amend": True}, payload
        if stop.outcome and step.controlled:
            record, body = outcome_entry(stop.outcome)
            return {**record, "do": "give", "amend": True}, body.read()
        return None


def _run_with(arguments: dict[str, Any], recorded: Step | None) -> Live:
    origin: Origin = "edited" if arguments else "live"
    return Live(recorded=recorded, arguments=arguments or None, origin=origin, forks=True)


def _replacing(step: Step) -> dict[str, Any]:
    """What a tool really did stays on record, although the program never saw it."""
    assert isinstance(step.detail, Invocation)
    error = step.error and asdict(replace(step.error, value=None))
    was = {"arguments": step.detail.arguments, "value": step.detail.value, "error": error}
    was |= {"origin": step.origin, "at": time.time()}
    return {"replaced": [*step.extra.get("replaced", ()), was]}
