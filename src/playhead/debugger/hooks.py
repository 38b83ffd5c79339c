"""The debugger's hooks: they stop a call before and after it runs, and apply the user's edits."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from playhead.debugger import decide
from playhead.debugger.routes import can_stop_at
from playhead.debugger.run import DebugRun
from playhead.debugger.stops import Stop
from playhead.executor.hooks import LEFT, Hold, Hooks
from playhead.model.steps import EXCHANGES, TOOLS, Origin, Step
from playhead.replay import refusals
from playhead.replay.directives import HALT, Answer, given
from playhead.replay.plan import Call, Decision, Live, Refuse, Reuse, Substitute
from playhead.replay.policy import writes
from playhead.replay.tape import is_effect

if TYPE_CHECKING:
    from playhead.protocol import Debug, End, Message

_PATIENCE = 2.0  # Seconds that a call with no recorded answer waits for a rewind to arrive.
_NOT_OUTCOMES = re.compile(r":(CancelledError|Halt|GeneratorExit|KeyboardInterrupt|SystemExit)$")
_SUPPLIED: dict[str, Origin] = {"input": "live", "model": "edited"}

Rule = Callable[[Call], Decision]  # Decides a call that the user has not changed.


class DebugHooks(Hooks):
    """Stops a run at breakpoints, at steps, and at the target of a rewind.

    It also stops before a call that only the user can allow. With `warns`, it does so before any
    that would leave the recording, or be refused.
    """

    def __init__(self, run: DebugRun, rule: Rule | None = None, *, warns: bool = True) -> None:
        self._run, self._controller, self._stops = run, run.controller, run.stops
        self._rule, self._warns = rule or self._session_rule, warns
        self._stop_after: dict[str, str] = {}  # The reason, by step.

    def decide(self, call: Call, hold: Hold) -> Decision:
        """Stop before the call if there is a reason to, and decide it as the user says."""
        run, controller, step = self._run, self._controller, call.step
        call = replace(call, keyless=call.keyless and not run.options.is_live)
        with controller.lock:
            if run.is_following:
                same = decide.counterpart(controller.plan, controller.progress, call)
                if same:
                    run.counterparts[step.id] = same
        stop = Stop(call, "before", hold)
        if is_effect(step):
            self._stop_before(stop)
        with controller.lock:
            if run.is_left and is_effect(step):
                decision: Decision = LEFT
            else:
                decision = self._as_ordered(stop)
            if not isinstance(decision, Refuse):
                controller.adopt(call, decision)
        if stop.in_pdb:
            self._stop_after[step.id] = "pdb"
        elif step.kind == "input" and isinstance(decision, Live):
            run.take_terminal(step, hold)
        self._stops.publish()
        if run.is_left and is_effect(step):
            return LEFT
        return decision

    def after_begin(self, call: Call, decision: Decision, answer: Answer) -> Answer:
        """Remember a call that really runs, and tell the runtime where pdb would open."""
        run, step = self._run, call.step
        record, payload = answer
        if isinstance(decision, Substitute):
            return {**record, "also_run": False}, payload
        if not isinstance(decision, Live):
            return answer
        if step.controlled and (step.kind in TOOLS or writes(step)) and not decision.entered:
            run.running.add(step.id)
        run.ran.add(step.id)
        if step.kind in TOOLS and step.controlled:
            name = re.split("[:.]", step.detail.function or "")[-1]
            record = {**record, "frame": name, "trace": self._stops.terminal == step.id}
        return record, payload

    def before_end(self, call: Call, record: End) -> bool:
        """Add how long the call was stopped. Drop an end that leaving the run has caused."""
        if self._run.is_left and _was_cut_off(record):
            return False
        if resumed_at := self._run.resumed_at.get(call.step.id):
            held = (resumed_at - (call.step.started_at or resumed_at)) * 1000
            record["extra"] = {**record.get("extra", {}), "held_ms": held}
        return True

    def after_end(self, call: Call, record: End, answer: Answer, hold: Hold) -> Answer:
        """Stop after the call if there is a reason to, and apply a retry or an edited result."""
        run = self._run
        step = run.so_far.steps[call.step.id]
        run.running.discard(step.id)
        self._stops.free_terminal(step.id)
        self._stops.publish()
        if _was_cut_off(record) or not can_stop_at(step):
            return answer
        stop = Stop(call, "after", hold, self._stop_after.pop(step.id, ""))
        if self._is_target(step):
            stop.reason, run.arrival = run.route.reason, stop
        if stop.reason or not run.is_rewinding:
            run.wait_at(stop)
        if run.is_left:
            return HALT
        return self._amended(stop) or answer

    def before_answer(self, record: Message, answer: Answer, hold: Hold) -> Answer:
        """Block each call of a run that was left, so that no more of the program runs."""
        if self._run.is_left and record["t"] in ("begin", "end"):
            self._run.park(record["id"], hold)
            return HALT
        return answer

    def on_output(self, data: bytes) -> bool:
        """Withhold output that would repeat during a rewind, or run into the prompt."""
        run, stops = self._run, self._stops
        if not (run.options.shares_terminal and run.options.attended):
            stops.publish()
            return False
        if run.is_rewinding:  # The user has seen it.
            return True
        with stops.changed:
            if not (stops.current or run.withheld):
                return False
            run.withheld += data
            stops.publish()
            return True

    def on_debug(self, record: Debug) -> None:
        """Add an `@xray` breakpoint, take the terminal back from pdb, or start step mode."""
        stops = self._stops
        if "mark" in record:
            stops.mark(record["mark"])
        elif "looked" in record:
            if not record["looked"]:
                stops.note("pdb found no frame of your own code in this tool.")
            stops.free_terminal(stops.terminal)
        elif record["step"] and not self._run.route.target:
            stops.step_mode, stops.move = True, "step"

    def _decision(self, call: Call) -> Decision:
        """Return what becomes of the call if the user changes nothing."""
        with self._controller.lock:
            return self._rule(call)

    def _session_rule(self, call: Call) -> Decision:
        controller, is_live = self._controller, self._run.options.is_live
        decision = decide.session_decision(
            controller.plan, controller.progress, call, self._run.ledger, is_live=is_live
        )
        return controller.unless_abandoned(call, decision)

    def _is_target(self, step: Step) -> bool:
        run, target = self._run, self._run.route.target
        return bool(run.is_rewinding and target and run.counterparts.get(step.id) is target)

    def _stop_before(self, stop: Stop) -> None:
        run, step, route = self._run, stop.call.step, self._run.route
        if self._is_target(step) and route.again:
            self._call_again(stop)
            if stop.caution is None:
                return
        elif self._is_target(step) and route.when == "before":
            stop.reason, run.arrival = route.reason, stop
        elif run.is_following and decide.leaves_recording(step, self._decision(stop.call)):
            self._await_arrival(stop)
        decision = self._decision(stop.call)
        if stop.arguments is None and isinstance(decision, Reuse):
            stop.origin = "recorded"
        if not stop.caution:
            stop.caution = self._caution(stop, decision)
        if step.kind == "input":
            if isinstance(decision, Live) and not run.options.shares_terminal:
                stop.reason = "the program asks"
                run.wait_at(stop)
        elif stop.caution:
            if run.options.attended:
                run.wait_at(stop)
        elif stop.reason or (can_stop_at(step) and not run.is_rewinding):
            run.wait_at(stop)

    def _call_again(self, stop: Stop) -> None:
        """Make the rewind's target run for real, and stop after it."""
        step, route = stop.call.step, self._run.route
        target = route.target
        assert target
        self._run.is_rewinding = False
        self._stop_after[step.id] = route.reason
        self._controller.go_live(step)
        if target.kind not in EXCHANGES:
            stop.arguments = dict(target.detail.sent or {})
            if writes(step):
                stop.reason = route.reason
                stop.caution = f"{step.name} may have written already. Going on runs it again."

    def _await_arrival(self, stop: Stop) -> None:
        """Hold a call that runs beside the target, lest the run go live before the user sees it."""
        run, changed = self._run, self._stops.changed
        if run.is_rewinding or run.arrival:
            stop.hold()
            with changed:
                changed.wait_for(lambda: not run.is_rewinding or run.is_left, _PATIENCE)
                changed.wait_for(lambda: run.arrival is None or run.is_left)

    def _caution(self, stop: Stop, decision: Decision) -> str | None:
        """Return a warning if going on would do something that the user may not expect."""
        step = stop.call.step
        if isinstance(decision, Refuse) and decision.target:
            return f"{decision.reason.partition(refusals.NOT_RUN)[0]} Going on runs it."
        if not self._warns:
            return None
        if isinstance(decision, Refuse):
            return f"{decision.reason} Going on ends the run."
        if not decide.leaves_recording(step, decision):
            return None
        if not self._run.is_following or stop is self._run.arrival:
            return None
        with self._controller.lock:
            why = self._divergence(stop.call).reason.rpartition("\n")[0]
        return f"The program leaves the recording here, and going on is live. {why}"

    def _divergence(self, call: Call) -> Refuse:
        plan, progress = self._controller.plan, self._controller.progress
        tool = progress.matched.get(progress.tree.scope(call.step) or "")
        return refusals.diverged(plan, progress, call.step, tool.id if tool else None)

    def _as_ordered(self, stop: Stop) -> Decision:
        """Return the decision for a call, with what the user did at the stop before it."""
        step, decision = stop.call.step, self._decision(stop.call)
        recorded = decision.recorded
        if stop.outcome:
            origin = _SUPPLIED.get(step.kind, "stubbed")
            if step.kind != "input":
                self._stop_after[step.id] = "skipped"
            return Substitute(recorded=recorded, outcome=stop.outcome, origin=origin, forks=True)
        if stop.arguments is not None:
            self._stop_after.setdefault(step.id, "retried")
            return self._run_with(stop.call, stop.arguments, recorded)
        if stop.caution and self._run.options.attended:
            return decide.allowed(decision)
        if stop.caution and isinstance(decision, Live):  # Nobody can agree to it.
            return self._divergence(stop.call)
        return decision

    def _amended(self, stop: Stop) -> Answer | None:
        """Return the answer that retries an ended call or changes its result, if the user asked."""
        step = stop.call.step
        if stop.arguments is not None:
            with self._controller.lock:
                self._run.replace_outcome(step.id, None)
                self._stop_after[step.id] = "retried"
                live = self._run_with(stop.call, stop.arguments, None)
                record, payload = self._controller.run_again(stop.call, live)
            return {**record, "amend": True}, payload
        if stop.outcome and step.controlled:
            record, payload = given(stop.outcome)
            return {**record, "amend": True}, payload
        return None

    def _run_with(self, call: Call, arguments: dict[str, Any], recorded: Step | None) -> Live:
        origin: Origin = "edited" if arguments else "live"
        live = Live(recorded=recorded, arguments=arguments or None, origin=origin, forks=True)
        policy = self._controller.plan.policy
        stays_inside = policy.may_run_inside(call.step) and not policy.may_run(call.step)
        return replace(live, access="sandbox") if stays_inside else live


def _was_cut_off(record: End) -> bool:
    return bool(_NOT_OUTCOMES.search(str((record.get("error") or {}).get("type"))))
