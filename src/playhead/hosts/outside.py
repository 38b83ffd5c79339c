"""Answers what a host does outside the run that is replayed: start-up, earlier work, shutdown.

The answers come from the host's own recording, and from those of the earlier work. They are no
steps of the replay or fork, and never write.
"""

from __future__ import annotations

import re
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from playhead.archive.store import Archive
from playhead.hosts import earlier
from playhead.journal.frames import dump_json
from playhead.journal.steps import apply_record
from playhead.model.http import Body, Request
from playhead.model.runs import UNITS, Recording, Run
from playhead.model.steps import CALLS, Step
from playhead.replay import refusals
from playhead.replay.directives import GO, HALT, Answer, given, giving, going_live
from playhead.replay.plan import Call, Live, Plan, Refuse, Reuse
from playhead.replay.policy import is_local
from playhead.replay.progress import Progress
from playhead.replay.state_answers import MESSAGES, StateResponder
from playhead.replay.tape import Tape, is_effect
from playhead.workspace.location import Workspace

if TYPE_CHECKING:
    from playhead.changes.file_past import FilePast
    from playhead.protocol import Message
    from playhead.workspace.contents import Change

    # Gets changes to files ready under a key, for the runtime to restore. Says if there are any.
    Stage = Callable[[str, Callable[[FilePast], list[Change]]], bool]

_PERMIT = "start-up"
_EARLIER = "earlier"  # Restores the files to before the earlier work, in place of a step's id.
_PROCESS = re.compile(r"(?:.*/fork\d+)?")  # The part of a strand that names its process.


class StartupResponder:
    """Answers the records from outside the run."""

    def __init__(
        self, workspace: Workspace, entry: dict[str, Any], plan: Plan, notify: Callable[[str], None]
    ) -> None:
        self.has_responded = False
        self._stage: Stage | None = None
        self._is_trusted = plan.tape.recording.run.is_trusted
        find = Archive.open(workspace).unlisted
        self.earlier = earlier.load(entry.get("earlier", ()), find)
        start_up = _start_up(find(entry["start_up"]["run"]), entry["start_up"]["strand"])
        borrowed = earlier.load(entry.get("borrowed", ()), find)
        steps = (step for each in (start_up, *borrowed) for step in each.steps)
        tape = Tape(replace(start_up, steps=tuple(steps)))
        self._plan = Plan(tape=tape, is_fork=plan.is_fork, policy=plan.policy)
        self._progress, self._lock = Progress(), threading.Lock()
        self._world = StateResponder(self._plan, self._progress, notify)
        self._work = [_Earlier(each, plan, notify) for each in self.earlier]
        self._unit = UNITS.get(entry["protocol"], "request")

    def begin(self, stage: Stage, kernel_enforces: bool) -> Answer:
        """Return the earlier work that the runtime has to do, and get its files ready."""
        self._stage = stage if self._is_trusted else None  # Another's run may name any path.
        stage(_EARLIER, lambda past: past.before_all(self.earlier))
        for work in self._work:
            work.progress.kernel_enforces = kernel_enforces
        runs = (each.run for each in self.earlier)
        listed = [{**(r.program.entry or {}), "status": r.status} for r in runs if r.program]
        return {"do": "live"}, dump_json(listed)

    def answer(self, record: Message, payload: bytes) -> Answer | Refuse:
        """Answer or refuse one record from outside the request."""
        with self._lock:
            answer = self._answer(record, payload)
        # What a shutdown may not do is stopped, and takes nothing from the request's outcome.
        return HALT if isinstance(answer, Refuse) and self.has_responded else answer

    def _answer(self, record: Message, payload: bytes) -> Answer | Refuse:
        if "earlier" in record and (answer := self._of_earlier_work(record, payload)):
            return answer
        match record["t"]:
            case "responded":
                self.has_responded = True
            case "begin":
                return self._begin(apply_record(None, record, Body(payload)))
            case "draw":
                site = record["site"].partition("|")[2]
                value = None if record["scope"] else self._progress.draw(self._plan, None, site)
                return {"do": "live", "value": value}, b""
            case "change" if not self._plan.policy.allows(_PERMIT):
                reason = f"Outside the {self._unit}, the program tried to {record['action']}."
                hint = f"To let it: --allow {_PERMIT}"
                return Refuse(verdict="blocked", reason=f"{reason} It was stopped.", hint=hint)
            case "fail":
                return Refuse(verdict="misuse", reason=record["reason"])
        if record["t"] in MESSAGES:
            return self._world.answer(self._plan, record, payload)
        return GO

    def _of_earlier_work(self, record: Message, payload: bytes) -> Answer | Refuse | None:
        """Answer a record from the recording of that work, or return None if it has no answer."""
        work = self._work[record["earlier"]]
        if record["t"] in MESSAGES:
            return work.state.answer(work.plan, record, payload)
        if record["t"] == "draw":
            value = work.progress.draw(work.plan, record["scope"], record["site"])
            return {"do": "live", "value": value}, b""
        if record["t"] == "end":
            work.progress.ended(record["id"])
        if record["t"] != "begin":
            return None
        step = apply_record(None, record, Body(payload))
        attempt = work.attempts[step.id] = work.attempts.get(step.id, -1) + 1
        call = Call(step=step, attempt=attempt, is_poll=record.get("poll", False))
        work.progress.tree.by_id[step.id] = step
        decision, differs = earlier.decide_earlier(work.plan, work.progress, call)
        if isinstance(decision, Refuse):
            return None
        work.progress.advance(work.plan, call, decision)
        if isinstance(decision, Live):
            return going_live(step, replace(decision, access="sandbox"))
        what = f"in an earlier {self._unit}, {refusals.describe(step)}"
        if differs:
            self._world.tell(f"{what} has changed, and got the recorded answer.", step.kind)
        if isinstance(decision, Reuse) and decision.body == "lose":
            reason = f"The program's memory cannot be rebuilt: {what} changed it, and cannot run."
            hint = (
                f'Under [tools] in playhead.toml, {step.name} = "local" runs it again with its '
                'own calls answered. If the change does not matter: = "write".'
            )
            return Refuse(verdict="misuse", reason=reason, hint=hint)
        directive, payload = giving(step, decision)
        if step.kind in CALLS and not directive["also_run"]:
            work.state.state.skip(done := decision.outcome)
            if self._stage:
                directive["has_files"] = self._stage(step.id, lambda past: past.changes(done))
        return directive, payload

    def _begin(self, call: Step) -> Answer | Refuse:
        self._progress.tree.by_id[call.id] = call
        if not is_effect(call):
            return GO
        local = is_local(call)
        recorded = self._recorded(call)
        if call.kind == "process" and (not recorded or _has_to_run(self._plan, recorded)):
            return {"do": "live", "access": "guarded"}, b""  # In the sandbox.
        if recorded:
            self._progress.used.add(recorded.id)
            directive, payload = given(recorded)
            return {**directive, "also_run": local}, payload
        policy, what = self._plan.policy, refusals.describe(call)
        may_run = self._plan.is_fork if call.kind == "model" else policy.may_run(call) or local
        if may_run or policy.allows(_PERMIT):
            self._world.tell(f"outside the {self._unit}, {what} is live: it was not recorded.")
            return {"do": "live", "access": "guarded" if local else "live"}, b""
        return Refuse(
            verdict="blocked",
            reason=f"Outside the {self._unit}, the program makes a call that was not recorded: "
            f"{what}.",
            hint=f"To let it: --allow {_PERMIT}",
        )

    def _recorded(self, call: Step) -> Step | None:
        """Return the recorded step for a call.

        Without an exact match, an HTTP call to the same place will do, as a registration holds a
        pid or a port.
        """
        tape, used = self._plan.tape, self._progress.used
        found = tape.match(call, None, used, {}) or tape.match(call, None, set(), {})
        if found is None and call.kind == "http":
            found = next((step for step in tape.steps if _address(step) == _address(call)), None)
        return found if found and found.status in ("ok", "error") else None


class _Earlier:
    """One piece of earlier work, and how far it has been done again."""

    def __init__(self, recording: Recording, plan: Plan, notify: Callable[[str], None]) -> None:
        self.plan, self.progress = Plan(tape=Tape(recording, plan.tape.forms)), Progress()
        self.state = StateResponder(self.plan, self.progress, notify)
        self.attempts: dict[str, int] = {}


def _has_to_run(plan: Plan, process: Step) -> bool:
    return process.id in plan.tape.entered or "changed" in process.extra


def _address(step: Step) -> tuple[str, str] | None:
    asked = step.detail.asked
    return (asked.method, urlsplit(asked.url).path) if isinstance(asked, Request) else None


def _start_up(recording: Recording | None, strand: str) -> Recording:
    """Return the host's own recording, with the draws of the process on that strand first."""
    recording, process = recording or Recording(run=Run(id="")), _process_of(strand)
    draws = sorted(recording.draws, key=lambda draw: _process_of(draw.site) != process)
    unstranded = (replace(draw, site=draw.site.partition("|")[2]) for draw in draws)
    return replace(recording, draws=tuple(unstranded))


def _process_of(strand: str) -> str:
    found = _PROCESS.match(strand.partition("|")[0])
    return found[0] if found else ""
