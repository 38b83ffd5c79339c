"""Answers what a server does outside the request that is replayed: start-up, polling, shutdown.

The answers come from the server's own recording. They are no steps of the replay or fork, need not
come in any order or number, and never write.
"""

from __future__ import annotations

import re
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from playhead.executor.answers import GO, HALT, Answer, given
from playhead.executor.saved_state import MESSAGES, StateResponder
from playhead.journal.steps import apply_record
from playhead.model.http import Body, Request
from playhead.model.runs import Recording, Run
from playhead.model.steps import Step
from playhead.replay import refusals
from playhead.replay.plan import Plan, Refuse
from playhead.replay.policy import is_local
from playhead.replay.progress import Progress
from playhead.replay.tape import Tape, is_effect
from playhead.workspace.location import Workspace

if TYPE_CHECKING:
    from playhead.protocol import Message

_PERMIT = "start-up"
_PROCESS = re.compile(r"(?:.*/fork\d+)?")  # The part of a strand that names its process.


class StartupResponder:
    """Answers the records from outside the request, from the server's own recording."""

    def __init__(
        self, workspace: Workspace, entry: dict[str, Any], plan: Plan, notify: Callable[[str], None]
    ) -> None:
        self.has_responded = False
        tape = Tape(_start_up(workspace, entry["start_up"]))
        self._plan = Plan(tape=tape, is_fork=plan.is_fork, policy=plan.policy)
        self._progress, self._lock = Progress(), threading.Lock()
        self._world = StateResponder(self._plan, self._progress, notify)

    def answer(self, record: Message, payload: bytes) -> Answer | Refuse:
        """Answer or refuse one record from outside the request."""
        with self._lock:
            answer = self._answer(record, payload)
        # What a shutdown may not do is stopped, and takes nothing from the request's outcome.
        return HALT if isinstance(answer, Refuse) and self.has_responded else answer

    def _answer(self, record: Message, payload: bytes) -> Answer | Refuse:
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
                reason = f"Outside the request, the program tried to {record['action']}."
                hint = f"To let it: --allow {_PERMIT}"
                return Refuse(verdict="blocked", reason=f"{reason} It was stopped.", hint=hint)
            case "fail":
                return Refuse(verdict="misuse", reason=record["reason"])
        if record["t"] in MESSAGES:
            return self._world.answer(self._plan, record, payload)
        return GO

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
            self._world.tell(f"outside the request, {what} is live: it was not recorded.")
            return {"do": "live", "access": "guarded" if local else "live"}, b""
        return Refuse(
            verdict="blocked",
            reason=f"Outside the request, the program makes a call that was not recorded: {what}.",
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


def _has_to_run(plan: Plan, process: Step) -> bool:
    return process.id in plan.tape.entered or "changed" in process.extra


def _address(step: Step) -> tuple[str, str] | None:
    asked = step.detail.asked
    return (asked.method, urlsplit(asked.url).path) if isinstance(asked, Request) else None


def _start_up(workspace: Workspace, host: dict[str, str]) -> Recording:
    """Load the server's own recording.

    The draws of the process that served the request come first.
    """
    from playhead.archive.store import Archive

    recording = Archive.open(workspace).unlisted(host["run"]) or Recording(run=Run(id=""))
    process = _process_of(host["strand"])
    draws = sorted(recording.draws, key=lambda draw: _process_of(draw.site) != process)
    unstranded = (replace(draw, site=draw.site.partition("|")[2]) for draw in draws)
    return replace(recording, draws=tuple(unstranded))


def _process_of(strand: str) -> str:
    found = _PROCESS.match(strand.partition("|")[0])
    return found[0] if found else ""
