"""Answers the runtime's records by the plan, and keeps the verdict."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from playhead.executor import guard
from playhead.executor import transcript as pauses
from playhead.executor.answers import GO, HALT, Answer, Hold, giving, going_live
from playhead.executor.choices import Asker, with_choice
from playhead.executor.release_order import ReleaseOrder
from playhead.executor.server_startup import RECORDS, World
from playhead.executor.transcript import Transcript, reused_origin
from playhead.journal.frames import Record
from playhead.journal.steps import applied
from playhead.model.body import Body
from playhead.model.errors import PlayheadError
from playhead.model.steps import CALLS, TOOLS, Exchange, Raised, Step
from playhead.replay import inference, outcomes, secure_values
from playhead.replay.decide import decide
from playhead.replay.decisions import Call, Decision, Live, Refuse, Reuse, Substitute
from playhead.replay.plan import Plan
from playhead.replay.policy import writes
from playhead.replay.progress import Progress
from playhead.replay.tape import is_effect

if TYPE_CHECKING:
    from playhead.executor.private_files import PrivateFiles
    from playhead.executor.server_startup import Outside

# What a reused step takes over of the recorded one.
_REUSED = ("reach", "memory", "timed_out", "sign_in")


@dataclass(frozen=True, slots=True)
class Verdict:
    refusal: Refuse
    call: Step | None = None  # The step of this run at which it fell, if it fell at one.
    source: str | None = None


class Controller:
    def __init__(
        self, plan: Plan, transcript: Transcript, notify: Callable[[str], None], ask: Asker | None
    ) -> None:
        self.plan, self.progress = plan, Progress()
        self.run_id, self.note = transcript.run_id, transcript.note
        self.verdict: Verdict | None = None
        self.stopped = threading.Event()
        self.world = World(plan, self.progress, notify)
        self.outside: Outside | None = None  # If the run is one request to a server.
        self.on_live: Callable[[Step], None] | None = None
        self._transcript, self._notify, self._ask = transcript, notify, ask
        self._lock, self._one_question = threading.RLock(), threading.Lock()
        self.lock, self.transcript = self._lock, transcript
        self._open: dict[str, tuple[Call, Decision]] = {}
        self._attempts: dict[str, int] = {}
        self.last_reply: Step | None = None  # A model's, until the next model call begins.
        self.lost_memory: dict[str, str] = {}  # The names of those tools, by their steps.
        # Both are None for the first start of a live session, which meets the real world.
        self.guard: guard.Guard | None = None
        self.files: PrivateFiles | None = None
        processes = (step.id for step in plan.tape.steps if step.kind == "process")
        self._entered_processes = {each for each in processes if each in plan.tape.entered}
        self._order = ReleaseOrder(filter(self._has_a_turn, plan.tape.steps))
        self._is_chat = bool(plan.tape.recording.run.extra.get("chat"))
        if self._is_chat:
            self.note(extra={"chat": True})

    def _has_a_turn(self, step: Step) -> bool:
        response = getattr(step.detail, "response", None)
        return (
            is_effect(step)
            and (step.id in self.plan.past or step is self.plan.anchor)
            and self.plan.tape.tree.scope(step) is None
            and not (step.extra.get("overlaps") or step.id in self._entered_processes)
            and not step.extra.get("on_import")
            and not (response and response.partial)  # It may have ended whenever it was collected.
        )

    def answer(self, record: Record, payload: bytes, hold: Hold) -> Answer:
        try:
            if record["t"] in guard.RECORDS:
                assert self.guard, "only a program in the sandbox sends these"
                return self.guard.answer(record)
            if self.outside and (record.get("outside") or record["t"] == "responded"):
                return self._unless_refused(self.outside.answer(record, payload), record)
            match record["t"]:
                case "begin":
                    return self._begin(record, payload, hold)
                case "end" if not record.pop("late", False):
                    return self._end(record, payload, hold)
            with self._lock:
                return self._note(record, payload)
        except PlayheadError as error:
            return self.stop(Refuse(verdict="misuse", reason=error.message, hint=error.hint))

    def released(self, step_id: str) -> None:
        """The program has its result, so the next one may follow."""
        if recorded := self.progress.matched.get(step_id):
            self._order.release(recorded)

    def stop(self, refusal: Refuse, call: Step | None = None, source: str | None = None) -> Answer:
        with self._lock:
            self.verdict = self.verdict or Verdict(refusal, call, call.source if call else source)
        self._order.give_up()
        self.stopped.set()
        return HALT

    def _unless_refused(self, answer: Answer | Refuse, record: Record) -> Answer:
        if isinstance(answer, Refuse):
            return self.stop(answer, source=record.get("source"))
        return answer

    def _note(self, record: Record, payload: bytes) -> Answer:
        match record["t"]:
            case kind if kind in RECORDS:
                return self._unless_refused(self.world.answer(self.plan, record, payload), record)
            case "fail":
                call = self.progress.tree.by_id.get(record.get("id", ""))
                refusal = Refuse(
                    verdict="misuse" if record.get("misuse") else "diverged",
                    reason=record["reason"],
                    recorded=call and self.progress.matched.get(call.id),
                )
                return self.stop(refusal, call)
            case "draw":
                value = self.progress.draw(self.plan, record["scope"], record["site"])
                self._transcript.append(record if value is None else {**record, "value": value})
                return {"do": "live", "value": value}, b""
            case _:
                self._transcript.append(record, payload)
        return GO

    def _ends_chat(self, step: Step, hold: Hold) -> bool:
        with self._lock:
            if is_over := pauses.is_unanswered(self.plan, self.progress, step):
                pauses.note_pause(step, self._transcript)
            return is_over

    def _begin(self, record: Record, payload: bytes, hold: Hold) -> Answer:
        self.progress.secure_values.extend(record.pop("secure", ()))
        step = applied(None, record, Body(payload))
        if self._is_chat and step.kind == "input" and not self.verdict:
            if self._ends_chat(step, hold):
                return pauses.LEAVE
            pauses.end_pause(step, record, self._transcript)
        with self._lock:
            if self.verdict:
                return HALT if is_effect(step) else GO
            attempt = self._attempts[step.id] = self._attempts.get(step.id, -1) + 1
            during, keyless = tuple(record.pop("during", ())), record.pop("keyless", False)
            stays = bool(self.guard and self.guard.goes_to_own_server(step))
            call = Call(
                step=step, attempt=attempt, keyless=keyless, during=during, stays_inside=stays
            )
            self.last_reply = None if step.kind == "model" else self.last_reply
            if self.files:
                self.files.begins(step)
            self.progress.tree.by_id[step.id] = step
            self._transcript.append(record, payload)
        decision = self._decide(call, hold)
        if isinstance(decision, Live) and decision.elsewhere:
            hold()
            decision = self._send_elsewhere(call, decision)
        with self._lock:
            return self._carry_out(call, decision)

    def _decide(self, call: Call, hold: Hold) -> Decision:
        with self._lock:
            if self.verdict and is_effect(call.step):
                return replace(self.verdict.refusal, verdict="ended")
            decision = self._unless_repeated(call, decide(self.plan, self.progress, call))
            if not (self._ask and isinstance(decision, Refuse) and decision.target):
                self._adopt(call, decision)
                return decision
        hold()
        return self._ask_about(call)

    def _unless_repeated(self, call: Call, decision: Decision) -> Decision:
        """A tool that only runs for its changes to memory is given up, and does not end the run."""
        tool = self.progress.tree.scope(call.step)
        if isinstance(decision, Refuse) and self.guard and self.guard.abandons(tool):
            failed = outcomes.raising(call.step, "This call is not in the recording.", None)
            return Substitute(outcome=failed, origin="stubbed")
        return decision

    def _adopt(self, call: Call, decision: Decision) -> None:
        if decision.forks and self.progress.forked_at is None and self.files:
            self.files.leaves_the_past(call.step)
        self.progress.advance(self.plan, call, decision)
        if decision.forks and self.plan.anchor is None:
            self._order.give_up()
        elif decision.recorded and isinstance(decision, Live):
            self._order.release(decision.recorded)

    def _ask_about(self, call: Call) -> Decision:
        with self._one_question:
            with self._lock:  # An earlier answer may cover this call too.
                plan = self.plan
                decision = decide(plan, self.progress, call)
            if self._ask and isinstance(decision, Refuse) and decision.target and not self.verdict:
                choice = self._ask(call.step, decision)
                plan = with_choice(plan, decision.target, choice)
                self.plan = plan if choice.remember else self.plan
            with self._lock:
                decision = decide(plan, self.progress, call)
                self._adopt(call, decision)
            return decision

    def _send_elsewhere(self, call: Call, live: Live) -> Decision:
        from playhead.executor import model_client

        detail = call.step.detail
        assert isinstance(detail, Exchange)
        try:
            sent, headers = model_client.prepared(live.request or detail.asked, live.elsewhere)
            with self._lock:
                self._transcript.sent(call.step.id, sent)
            response = model_client.send(detail.asked, sent, headers)
        except PlayheadError as error:
            return Refuse(verdict="misuse", reason=error.message, hint=error.hint)
        outcome = replace(call.step, detail=replace(detail, response=response))
        return Substitute(recorded=live.recorded, outcome=outcome, origin="live")

    def _carry_out(self, call: Call, decision: Decision) -> Answer:
        step = call.step
        if isinstance(decision, Refuse):
            error = Raised(type=f"playhead:{decision.verdict.title()}", message=decision.reason)
            blocked = decision.verdict == "blocked"
            if blocked:  # Any other step stays open: the program was given nothing.
                self._transcript.end(
                    step.id, replace(step, error=error), at=time.time(), blocked=True
                )
            return self.stop(decision, step)
        self._open[step.id] = (call, decision)
        if isinstance(decision, Live):
            return self._go_live(step, decision)
        if isinstance(decision, Reuse):
            self._note_reuse(step, decision)
        return self._give(step, decision)

    def _give(self, step: Step, decision: Reuse | Substitute) -> Answer:
        record, payload = giving(step, decision)
        # An edited result stands for the call's work too, and an edited error for none.
        did_work = decision.outcome if isinstance(decision, Reuse) else decision.recorded
        if isinstance(decision, Substitute) and decision.outcome.error:
            did_work = None
        if step.kind in CALLS and self.files:
            record["has_files"] = self.files.skips(step, did_work, also_runs=record["also_run"])
        if isinstance(decision, Reuse):
            payload = outcomes.with_call_id(payload, decision.outcome, step)
        return record, secure_values.as_drawn(payload, self.progress.aliases)

    def _note_reuse(self, step: Step, reuse: Reuse) -> None:
        recorded = reuse.outcome
        self._transcript.sent(step.id, recorded.detail.sent)
        if step.kind not in TOOLS or reuse.body == "repeat":
            return
        if reuse.body == "lose":
            self.lose_memory(step)
        elif "memory" in recorded.extra.get("reach", ()):
            self.world.tell(
                f"{step.name} is skipped as its class says, so what it changed in the program's "
                "own objects is missing."
            )
        self.world.state.skip(recorded)
        nested = self.plan.tape.nested.get(recorded.id, [])
        self._transcript.copy(nested, {recorded.id: step.id}, step.started_at)

    def lose_memory(self, tool: Step, why: str = "cannot be run again here") -> None:
        """Note that a tool's change to the program's own objects is missing from this run."""
        self.lost_memory[tool.id] = tool.name
        self.world.tell(
            f"{tool.name} changed the program's own objects, and {why}, so "
            "that change is missing.\n  If it changes nothing else, add under [tools] in "
            f'playhead.toml: {tool.name} = "local". If the change does not matter: = "write".'
        )

    def _go_live(self, step: Step, live: Live) -> Answer:
        if isinstance(step.detail, Exchange):
            self._transcript.sent(step.id, live.request)
        elif live.arguments is not None:
            self._transcript.sent(step.id, {**step.detail.asked, **live.arguments})
        is_kept_open = step.kind == "process" and live.entered
        if step.kind in CALLS and self.files and not is_kept_open:
            self.files.runs(step, is_applied=self._is_applied(step, live))
        return going_live(step, live)

    def _is_applied(self, step: Step, live: Live) -> bool:
        """Say whether the call's changes to files are to be made to the real ones too."""
        if step.controlled:
            return live.access == "real"
        is_allowed = writes(step) and self.plan.policy.may_run(step)
        return is_allowed and self.progress.forked_at is not None

    def _end(self, record: Record, payload: bytes, hold: Hold) -> Answer:
        with self._lock:
            if record["id"] not in self._open or (self.verdict and _was_halted(record)):
                return GO
            call, decision = self._open.pop(record["id"])
            self.progress.ended(call.step.id)
            own_files = record.get("extra", {}).pop("own_files", None)
            if self.files and (changed := self.files.ends(call.step, own_files)):
                record["extra"] = {**record.get("extra", {}), **changed}
            if record.get("differs") and isinstance(decision, Reuse):
                decision = self._ran_otherwise(call.step, decision, record.get("memory"))
            outcome = self._write_end(call.step, decision, record, payload)
            self._remember(call.step, outcome)
            self.last_reply = outcome if outcome.kind == "model" else self.last_reply
        if self.on_live and getattr(decision, "origin", None) == "live":
            self.on_live(outcome)
        recorded = decision.recorded
        more_tries = recorded and call.attempt < len(getattr(recorded.detail, "retries", ()))
        if recorded is None or isinstance(decision, Live) or more_tries:
            return GO
        if not self._order.is_due(recorded) and "Cancelled" not in str(outcome.error):
            hold()
            self._order.wait_turn(recorded)
        return {"do": "live", "acknowledge": call.step.id}, b""

    def _ran_otherwise(self, tool: Step, reuse: Reuse, memory: int | None) -> Reuse:
        """A tool has run again, and given another result than the recorded one."""
        match inference.differing(self.plan, self.progress, tool, reuse.outcome, memory):
            case "stale":
                return replace(reuse, stale=True)
            case "lose" if tool.id not in self.lost_memory:
                self.lose_memory(tool, "gave another result when it was run again")
        return reuse

    def _write_end(self, step: Step, decision: Decision, record: Record, payload: bytes) -> Step:
        if isinstance(decision, Live):
            self._transcript.append({**record, "origin": decision.origin}, payload)
            return applied(step, record, Body(payload))
        assert not isinstance(decision, Refuse)
        if isinstance(decision, Reuse):
            stale = decision.stale or decision.outcome.stale
            marks = {"origin": reused_origin(decision.outcome), "stale": stale}
        else:
            marks = {"origin": decision.origin}
        extra = record.get("extra", {})
        if isinstance(decision, Reuse):
            extra |= {key: value for key, value in decision.outcome.extra.items() if key in _REUSED}
        if step.id in self.lost_memory:
            extra["lost_memory"] = True
        self._transcript.end(step.id, decision.outcome, at=record["at"], extra=extra, **marks)
        return decision.outcome

    def _remember(self, step: Step, outcome: Step) -> None:
        """Keep what later calls may refer to, and let go of the request's bytes where we can."""
        if not (isinstance(step.detail, Exchange) and isinstance(outcome.detail, Exchange)):
            return
        asked = outcome.detail.asked
        self.progress.tree.by_id[step.id] = replace(step, detail=Exchange(asked=asked))
        if outcome.detail.response and self.plan.is_fork:
            self.progress.threads.note(asked, outcome.detail.response)


def _was_halted(record: Record) -> bool:
    return str((record.get("error") or {}).get("type")).endswith(":Halt")
