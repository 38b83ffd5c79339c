"""Answers each record that a controlled program sends, and writes the new run's transcript."""

from __future__ import annotations

import shlex
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from playhead.changes.ledger import Ledger, would_write
from playhead.executor import guard, pauses
from playhead.executor.choices import Asker, with_choice
from playhead.executor.hooks import LEFT, Hold, Hooks
from playhead.executor.release_order import ReleaseOrder
from playhead.executor.transcript import Transcript
from playhead.journal.steps import apply_record
from playhead.model.errors import PlayheadError
from playhead.model.http import Body, Request
from playhead.model.steps import (
    CALLS,
    EXCHANGES,
    TOOLS,
    Raised,
    Step,
    is_proxied,
    is_unskippable,
    response_of,
    retries_of,
)
from playhead.replay import inference, outcomes, secure_values, unskippable
from playhead.replay.adaptation import adaptations
from playhead.replay.decide import decide
from playhead.replay.directives import GO, HALT, Answer, giving, giving_result, going_live
from playhead.replay.plan import Call, Decision, Live, Plan, Refuse, Reuse, Substitute
from playhead.replay.policy import targets, writes
from playhead.replay.progress import Progress
from playhead.replay.refusals import describe
from playhead.replay.state_answers import MESSAGES, StateResponder
from playhead.replay.tape import is_effect

if TYPE_CHECKING:
    from playhead.executor.private_files import PrivateFiles
    from playhead.hosts.outside import StartupResponder
    from playhead.protocol import Begin, End, Message


@dataclass(frozen=True, slots=True)
class Verdict:
    """Why the controller stopped a run, and where."""

    refusal: Refuse
    call: Step | None = None  # The step of this run at which it fell, if it fell at one.
    source: str | None = None


class Controller:
    """Decides each call of one replay or fork by its plan, and tells the runtime what to do.

    The channel calls it from one thread for each connection. A debugger or a chat changes what it
    does through `hooks`.
    """

    def __init__(
        self, plan: Plan, transcript: Transcript, notify: Callable[[str], None], ask: Asker | None
    ) -> None:
        self.plan, self.progress = plan, Progress()
        self.run_id, self.note = transcript.run_id, transcript.note
        self.verdict: Verdict | None = None
        self.stopped = threading.Event()
        self.saved_state = StateResponder(plan, self.progress, notify)
        self.outside: StartupResponder | None = None  # If the run is one request to a server.
        self.on_live: Callable[[Step], None] | None = None
        self.before_live: Callable[[Step, Hold], bool] | None = None
        self.ledger: Ledger | None = None  # A replay has none, since it is in no tree of forks.
        self.hooks: list[Hooks] = []  # Called in this order.
        self.transcript = transcript
        self.lock = threading.RLock()  # Guards the plan, the progress and the transcript.
        self._ask, self._one_question = ask, threading.Lock()
        self._open: dict[str, tuple[Call, Decision]] = {}
        self._attempts: dict[str, int] = {}
        self.last_reply: Step | None = None  # A model's, until the next model call begins.
        self.real_results: list[Step] = []  # Of unskippable tools, as they came out this time.
        self.lost_memory: dict[str, str] = {}  # The names of those tools, by their steps.
        # Both are None for the first start of a live session, which meets the real world.
        self.guard: guard.Guard | None = None
        self.files: PrivateFiles | None = None
        processes = (step.id for step in plan.tape.steps if step.kind == "process")
        self._entered_processes = {each for each in processes if each in plan.tape.entered}
        is_timed = not plan.tape.recording.run.extra.get("untimed")
        self._order = ReleaseOrder(filter(self._has_a_turn, plan.tape.steps), is_timed=is_timed)
        self._is_chat = bool(plan.tape.recording.run.extra.get("chat"))
        if self._is_chat:
            self.note(extra={"chat": True})

    def _has_a_turn(self, step: Step) -> bool:
        """Return whether a recorded step's result has to be released in the recorded order."""
        is_replayed = step.id in self.plan.past or step is self.plan.anchor
        if not (is_effect(step) and is_replayed):
            return False
        if is_proxied(step) or is_unskippable(step):
            return unskippable.has_a_turn(self.plan.tape, step)
        if self.plan.tape.tree.scope(step) is not None or step.id in self._entered_processes:
            return False
        if step.extra.get("overlaps") or step.extra.get("on_import"):
            return False
        response = response_of(step)
        return not (response and response.partial)  # It may have ended whenever it was collected.

    def answer(self, record: Message, payload: bytes, hold: Hold) -> Answer:
        """Return the answer to one record. `hold` is called first if the answer may take long."""
        answer = self._dispatch(record, payload, hold)
        for hooks in self.hooks:
            answer = hooks.before_answer(record, answer, hold)
        return answer

    def _dispatch(self, record: Message, payload: bytes, hold: Hold) -> Answer:
        try:
            if record["t"] == "debug" and self.hooks:  # A server's start-up sends these too.
                for hooks in self.hooks:
                    hooks.on_debug(record)
                return GO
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
            with self.lock:
                return self._note(record, payload)
        except PlayheadError as error:
            return self.stop(Refuse(verdict="misuse", reason=error.message, hint=error.hint))

    @property
    def is_calling(self) -> bool:
        """Whether a call, and not only a span, is under way."""
        steps = (call.step for call, _ in list(self._open.values()))
        return any(is_effect(step) and step.id not in self.progress.entered for step in steps)

    def connected(self, pid: int) -> None:
        """Note that a process is one of the program's."""
        self._order.processes.add(pid)

    def released(self, step_id: str) -> None:
        """Note that the program has this step's result, so that the next result may follow."""
        if recorded := self.progress.matched.get(step_id):
            self._order.release(recorded)

    def stop(self, refusal: Refuse, call: Step | None = None, source: str | None = None) -> Answer:
        """Stop the run, and return the answer that halts the program. The first verdict stays."""
        with self.lock:
            if self.verdict is None:
                self.verdict = Verdict(refusal, call, call.source if call else source)
        self._order.give_up()
        self.stopped.set()
        return HALT

    def go_live(self, step: Step) -> None:
        """Make this step the fork point, unless the run has one already."""
        with self.lock:
            self.progress.forked_at = self.progress.forked_at or step
        self.give_up_order()

    def give_up_order(self) -> None:
        """Stop holding results back to release them in the recorded order."""
        self._order.give_up()

    def run_again(self, call: Call, live: Live) -> Answer:
        """Reopen a call that has ended, and return the answer that runs it again."""
        with self.lock:
            self.adopt(call, live)
            return self._carry_out(call, live)

    def _unless_refused(self, answer: Answer | Refuse, record: Message) -> Answer:
        if isinstance(answer, Refuse):
            return self.stop(
                answer, source=record.get("source") if record["t"] in ("change", "begin") else None
            )
        return answer

    def _note(self, record: Message, payload: bytes) -> Answer:
        if record["t"] in MESSAGES:
            return self._unless_refused(self.saved_state.answer(self.plan, record, payload), record)
        match record["t"]:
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
                if value is not None:
                    record = {**record, "value": value}
                self.transcript.append(record)
                return {"do": "live", "value": value}, b""
            case "out":
                self.transcript.append(record, payload)
                if any(hooks.on_output(payload) for hooks in self.hooks):
                    return {"do": "live", "withheld": True}, b""
            case _:
                self.transcript.append(record, payload)
        return GO

    def _ends_chat(self, step: Step, hold: Hold) -> bool:
        for hooks in self.hooks:
            if (is_over := hooks.ends_chat(step, hold)) is not None:
                return is_over
        with self.lock:
            if not pauses.is_unanswered(self.plan, self.progress, step):
                return False
            self.note_last_pause(step)
            return True

    def note_last_pause(self, step: Step) -> None:
        """Store the reply with which a fork of a chat ends. The caller holds `lock`.

        Its edits come first, since the user may go on from that reply before the program exits.
        """
        self.note(rewrites=[each.to_json() for each in self.progress.kept_rewrites(self.plan)])
        pauses.note_pause(step, self.transcript)

    def _begin(self, record: Begin, payload: bytes, hold: Hold) -> Answer:
        self.progress.secure_values.extend(record.pop("secure", ()))
        step = apply_record(None, record, Body(payload))
        if self._is_chat and step.kind == "input" and not self.verdict:
            if self._ends_chat(step, hold):
                return pauses.LEAVE
            pauses.end_pause(step, record, self.transcript)
        with self.lock:
            if self.verdict:
                return HALT if is_effect(step) else GO
            self._attempts[step.id] = self._attempts.get(step.id, -1) + 1
            call = Call(
                step=step,
                attempt=self._attempts[step.id],
                is_poll=record.pop("poll", False),
                keyless=record.pop("keyless", False),
                during=tuple(record.pop("during", ())),
                stays_inside=bool(self.guard and self.guard.goes_to_own_server(step)),
            )
            if step.kind == "model":
                self.last_reply = None
            if self.files:
                self.files.begins(step)
            self.progress.tree.by_id[step.id] = step
            self.transcript.append(record, payload)
        decision = self._decide(call, hold)
        if decision is LEFT:
            return HALT
        is_paid = isinstance(decision, Live) and step.kind == "model"
        if is_paid and self.before_live and not self.before_live(step, hold):
            return HALT
        if isinstance(decision, Live) and decision.elsewhere:
            hold()
            decision = self._send_elsewhere(call, decision)
        with self.lock:
            return self._carry_out(call, decision)

    def _decide(self, call: Call, hold: Hold) -> Decision:
        for hooks in self.hooks:
            if decision := hooks.decide(call, hold):
                return decision
        return self.decide_by_plan(call, hold)

    def decide_by_plan(self, call: Call, hold: Hold) -> Decision:
        """Decide a call without the hooks, and adopt the decision.

        If the plan blocks the call and there is a user to ask, the user decides.
        """
        with self.lock:
            if self.verdict and is_effect(call.step):
                return replace(self.verdict.refusal, verdict="ended")
        decision = self._settle(call, hold, may_ask=self._ask is not None)
        if not (self._ask and _is_question(decision)):
            return decision
        hold()
        with self._one_question:
            decision = self._settle(call, hold, may_ask=not self.verdict)  # An answer may cover it.
            if isinstance(decision, Refuse) and decision.target and not self.verdict:
                choice = self._ask(call.step, replace(decision, run=self.run_id))
                plan = with_choice(self.plan, decision.target, choice)
                if choice.remember:
                    self.plan = plan
                return self._settle(call, hold, plan=plan, asked=decision)
            return decision

    def _settle(
        self,
        call: Call,
        hold: Hold,
        *,
        may_ask: bool = False,
        plan: Plan | None = None,
        asked: Refuse | None = None,
    ) -> Decision:
        """Decide a call by the plan and the ledger. Adopt that, unless the user is to be asked.

        `plan` has the user's answer to the refusal `asked`, which is then not made again.
        """

        def adopted(decision: Decision) -> Decision:
            decision = self.unless_abandoned(call, decision)
            if not (may_ask and _is_question(decision)):
                self.adopt(call, decision)
            return decision

        with self.lock:
            plan = plan or self.plan
            decision = decide(plan, self.progress, call)
            if not (self.ledger and would_write(plan, self.progress, call, decision)):
                return adopted(decision)
        hold()
        with self.ledger.alone(plan, call) as others, self.lock:
            decision = decide(plan, self.progress, call)
            spared = self.ledger.spare(plan, self.progress, call, decision, others)
            is_overruled = spared == asked and not isinstance(decision, Refuse)
            return adopted(decision if is_overruled else spared)

    def unless_abandoned(self, call: Call, decision: Decision) -> Decision:
        """Return the decision, or an error for the call if its refusal need not end the run.

        That is so inside a tool that only runs again for its changes to memory. The tool is then
        abandoned.
        """
        tool = self.progress.tree.scope(call.step)
        if isinstance(decision, Refuse) and self.guard and self.guard.abandons(tool):
            failed = outcomes.raising(call.step, "This call is not in the recording.", None)
            return Substitute(outcome=failed, origin="stubbed")
        return decision

    def adopt(self, call: Call, decision: Decision) -> None:
        """Advance the run's progress by a decision. The caller holds `lock`."""
        if decision.forks and self.progress.forked_at is None and self.files:
            self.files.leaves_the_past(call.step)
        self.progress.advance(self.plan, call, decision)
        if self.ledger:
            self.ledger.note(call, decision)
        if isinstance(decision, Reuse) and decision.made_in and writes(call.step):
            self.progress.world_changed |= not self.plan.tape.changes_nothing(call.step)
        if decision.forks and self.plan.anchor is None:
            self._order.give_up()
        elif decision.recorded and isinstance(decision, Live):
            self._order.release(decision.recorded)

    def _send_elsewhere(self, call: Call, live: Live) -> Decision:
        """Send a model call to another provider from this process, and return its outcome."""
        from playhead.executor import model_client

        assert call.step.kind in EXCHANGES
        try:
            sent, headers = model_client.with_address(
                live.request or call.step.detail.asked, live.elsewhere
            )
            with self.lock:
                self._note_sent(call.step, sent)
            response = model_client.send(call.step.detail.asked, sent, headers)
        except PlayheadError as error:
            return Refuse(verdict="misuse", reason=error.message, hint=error.hint)
        outcome = replace(call.step, detail=replace(call.step.detail, sent=sent, response=response))
        return Substitute(recorded=live.recorded, outcome=outcome, origin="live")

    def _carry_out(self, call: Call, decision: Decision) -> Answer:
        step = call.step
        if isinstance(decision, Refuse):
            error = Raised(type=f"playhead:{decision.verdict.title()}", message=decision.reason)
            blocked = decision.verdict == "blocked"
            if blocked:  # Any other step stays open: the program was given nothing.
                self.transcript.end(
                    step.id, replace(step, error=error), at=time.time(), blocked=True
                )
            return self.stop(decision, step)
        self._open[step.id] = (call, decision)
        if isinstance(decision, Live):
            answer = self._let_run(step, decision)
        else:
            answer = self._give(step, decision)
        for hooks in self.hooks:
            answer = hooks.after_begin(call, decision, answer)
        return answer

    def _give(self, step: Step, decision: Reuse | Substitute) -> Answer:
        did_work: Step | None  # The recorded step whose changes to files this call stands for.
        if isinstance(decision, Reuse):
            self._note_reuse(step, decision)
            did_work = decision.outcome
        elif decision.outcome.error or not decision.keeps_files:
            did_work = None
        else:  # The result that was given stands for the call's work too.
            did_work = decision.recorded
        record, payload = giving(step, decision)
        if is_unskippable(step) and self.files:
            is_past = unskippable.is_past(self.plan, self.progress, decision.recorded)
            self.files.runs_again(step, did_work if is_past else None)
        elif step.kind in CALLS and self.files:
            record["has_files"] = self.files.skips(step, did_work, also_runs=record["also_run"])
        if isinstance(decision, Reuse):
            payload = outcomes.with_call_id(payload, decision.outcome, step)
        return record, secure_values.as_drawn(payload, self.progress.aliases)

    def _note_reuse(self, step: Step, reuse: Reuse) -> None:
        recorded = reuse.outcome
        self.transcript.sent(step.id, recorded.detail.sent)
        if reuse.made_in and not any(hooks.shows_reuse for hooks in self.hooks):
            self.saved_state.tell(
                f"{describe(recorded)} was not run again: run {reuse.made_in} has made that call. "
                f"To repeat it: --rerun {shlex.quote(targets(step)[0])}"
            )
        if step.kind not in TOOLS or reuse.body == "repeat" or is_unskippable(step):
            return
        if reuse.body == "lose":
            self.lose_memory(step)
        elif "memory" in recorded.extra.get("reach", ()):
            self.saved_state.tell(
                f"{step.name} is skipped as its class says, so what it changed in the program's "
                "own objects is missing."
            )
        self.saved_state.state.skip(recorded)
        nested = self.plan.tape.nested.get(recorded.id, [])
        self.transcript.copy(nested, {recorded.id: step.id}, step.started_at)

    def lose_memory(self, tool: Step, why: str = "cannot be run again here") -> None:
        """Note that a tool's change to the program's own objects is missing from this run."""
        self.lost_memory[tool.id] = tool.name
        self.saved_state.tell(
            f"{tool.name} changed the program's own objects, and {why}, so "
            "that change is missing.\n  If it changes nothing else, add under [tools] in "
            f'playhead.toml: {tool.name} = "local". If the change does not matter: = "write".'
        )

    def _let_run(self, step: Step, live: Live) -> Answer:
        if step.kind in EXCHANGES:
            self._note_sent(step, live.request)
        elif live.arguments is not None:
            self.transcript.sent(step.id, {**step.detail.asked, **live.arguments})
        is_kept_open = step.kind == "process" and live.entered
        if step.kind in CALLS and self.files and not is_kept_open:
            self.files.runs(step, is_applied=self._is_applied(step, live))
        return going_live(step, live)

    def _note_sent(self, step: Step, request: Request | None) -> None:
        self.transcript.sent(step.id, request)
        if request and request.adapted:
            self.saved_state.tell(adaptations(request))

    def _is_applied(self, step: Step, live: Live) -> bool:
        """Say whether the call's changes to files are to be made to the real ones too."""
        if step.controlled:
            return live.access == "real"
        is_allowed = writes(step) and self.plan.policy.may_run(step)
        return is_allowed and self.progress.forked_at is not None

    def _end(self, record: End, payload: bytes, hold: Hold) -> Answer:
        opened = self._open.get(record["id"])
        if opened is None:
            return GO
        call = opened[0]
        if not all(hooks.before_end(call, record) for hooks in self.hooks):
            return GO
        answer = self._close_call(record, payload, hold)
        for hooks in self.hooks:
            answer = hooks.after_end(call, record, answer, hold)
        return answer

    def _close_call(self, record: End, payload: bytes, hold: Hold) -> Answer:
        with self.lock:
            if record["id"] not in self._open or (self.verdict and _was_halted(record)):
                return GO
            call, decision = self._open.pop(record["id"])
            self.progress.ended(call.step.id)
            if self.ledger:
                self.ledger.ended(call.step.id)
            own_files = record.get("extra", {}).pop("own_files", None)
            if self.files and (changed := self.files.ends(call.step, own_files)):
                record["extra"] = {**record.get("extra", {}), **changed}
            if is_unskippable(call.step):
                self.real_results.append(apply_record(call.step, record, Body(payload)))
                decision = unskippable.at_end(self.plan, self.progress, call.step, decision)
            if record.get("differs") and isinstance(decision, Reuse):
                decision = self._ran_otherwise(call.step, decision, record.get("memory"))
            outcome = self.transcript.end_as_decided(
                call.step, decision, record, payload, lost_memory=call.step.id in self.lost_memory
            )
            self.progress.remember(self.plan, call.step, outcome, decision)
            if outcome.kind == "model":
                self.last_reply = outcome
        if self.on_live and getattr(decision, "origin", None) == "live":
            self.on_live(outcome)
        recorded = decision.recorded
        if is_unskippable(call.step) and not isinstance(decision, Live):
            return giving_result(outcome, decision)
        if recorded is None or isinstance(decision, Live):
            return GO
        if call.attempt < len(retries_of(recorded)):  # Another try follows.
            return GO
        if not self._order.is_due(recorded) and "Cancelled" not in str(outcome.error):
            hold()
            self._order.wait_turn(recorded)
        if self._order.is_awaited_by_none(recorded):
            self._order.release(recorded)
            return GO
        return {"do": "live", "acknowledge": call.step.id}, b""

    def _ran_otherwise(self, tool: Step, reuse: Reuse, memory: int | None) -> Reuse:
        """Handle a tool that has run again, and given another result than the recorded one."""
        match inference.differing(self.plan, self.progress, tool, reuse.outcome, memory):
            case "stale":
                return replace(reuse, stale=True)
            case "lose" if tool.id not in self.lost_memory:
                self.lose_memory(tool, "gave another result when it was run again")
        return reuse


def _is_question(decision: Decision) -> bool:
    return isinstance(decision, Refuse) and decision.target is not None


def _was_halted(record: End) -> bool:
    return str((record.get("error") or {}).get("type")).endswith(":Halt")
