"""Answers what a server does outside the request that is replayed: start-up, polling, shutdown.

The answers come from the server's own recording. They are no steps of the replay or fork, need not
come in any order or number, and never write.
"""

from __future__ import annotations

import json
import re
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from playhead.executor.answers import GO, HALT, Answer
from playhead.journal.frames import Record, dump_json
from playhead.journal.steps import applied, outcome_entry
from playhead.model.body import Body
from playhead.model.http import Request
from playhead.model.runs import Recording, Run
from playhead.model.steps import Step
from playhead.model.values import plain
from playhead.replay import refusals
from playhead.replay.decisions import Refuse
from playhead.replay.plan import Plan
from playhead.replay.policy import is_local
from playhead.replay.progress import Progress
from playhead.replay.refusals import describe_call
from playhead.replay.state import SavedState, key_of
from playhead.replay.tape import Tape, is_effect
from playhead.workspace.location import Workspace

_PERMIT = "start-up"
_PROCESS = re.compile(r"(?:.*/fork\d+)?")  # The part of a strand that names its process.


class Outside:
    def __init__(
        self, workspace: Workspace, entry: dict[str, Any], plan: Plan, notify: Callable[[str], None]
    ) -> None:
        self.has_responded = False
        tape = Tape(_start_up(workspace, entry["start_up"]))
        self._plan = Plan(tape=tape, is_fork=plan.is_fork, policy=plan.policy)
        self._progress, self._lock = Progress(), threading.Lock()
        self._world = World(self._plan, self._progress, notify)

    def answer(self, record: Record, payload: bytes) -> Answer | Refuse:
        with self._lock:
            answer = self._answer(record, payload)
        # What a shutdown may not do is stopped, and takes nothing from the request's outcome.
        return HALT if isinstance(answer, Refuse) and self.has_responded else answer

    def _answer(self, record: Record, payload: bytes) -> Answer | Refuse:
        match record["t"]:
            case "responded":
                self.has_responded = True
            case "begin":
                return self._begin(applied(None, record, Body(payload)))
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
            case kind if kind in RECORDS:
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
            record, body = outcome_entry(recorded)
            return {**record, "do": "give", "also_run": local}, body.read()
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
        """The same call; else, as a registration holds a pid or a port, one to the same place."""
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
    """With the clock and random values of the process that served the request first."""
    from playhead.archive.store import Archive

    recording = Archive.open(workspace).unlisted(host["run"]) or Recording(run=Run(id=""))
    process = _process_of(host["strand"])
    draws = sorted(recording.draws, key=lambda draw: _process_of(draw.site) != process)
    unstranded = (replace(draw, site=draw.site.partition("|")[2]) for draw in draws)
    return replace(recording, draws=tuple(unstranded))


def _process_of(strand: str) -> str:
    found = _PROCESS.match(strand.partition("|")[0])
    return found[0] if found else ""


# Answers a framework's reads and writes of its saved state, during a replay or fork.

RECORDS = ("recall", "keep", "written", "missed")


class World:
    def __init__(self, plan: Plan, progress: Progress, notify: Callable[[str], None]) -> None:
        self.state = SavedState(plan.tape, plan.carried)
        self._progress, self._notify = progress, notify
        self._told: set[object] = set()

    def answer(self, plan: Plan, record: Record, payload: bytes) -> Answer | Refuse:
        key = key_of(record["name"], record["key"])
        match record["t"]:
            case "recall":
                in_the_past = self._progress.forked_at is None and plan.carried is None
                value, is_past = self.state.recall(
                    key, next_read=record["next_read"], in_the_past=in_the_past
                )
                return {"do": "live", "is_past": is_past}, dump_json(value)
            case "written":
                return {"do": "live"}, dump_json(self.state.written(record["name"]))
            case "keep":
                self.state.keep(key, json.loads(payload), written=record["written"])
                return GO
        return self._missed(plan, record)

    def tell(self, message: str, about: object = None) -> None:
        """Once for each thing that it is about."""
        if (about or message) not in self._told:
            self._told.add(about or message)
            self._notify(message)

    def _missed(self, plan: Plan, record: Record) -> Answer | Refuse:
        """The backend has been asked for state that the recording never read."""
        if record["is_empty"] and not record["name"].startswith("store"):
            return GO  # A conversation with a new, random id.
        what = describe_call(record["name"], plain(record["key"]))
        if plan.is_fork or record.get("outside"):
            self.tell(f"a live read of saved state sees today's data: {what} was not recorded.")
            return GO
        reason = f"The program reads saved state that the recording does not have: {what}."
        return Refuse(verdict="diverged", reason=reason)
