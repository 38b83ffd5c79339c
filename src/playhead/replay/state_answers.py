"""Answers a framework's reads and writes of its saved state, during a replay or fork."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Final

from playhead.journal.frames import dump_json
from playhead.model.values import plain
from playhead.replay.directives import GO, Answer
from playhead.replay.plan import Plan, Refuse
from playhead.replay.progress import Progress
from playhead.replay.refusals import describe_call
from playhead.replay.state import SavedState, key_of

if TYPE_CHECKING:
    from playhead.protocol import StateQuestion


MESSAGES: Final = ("recall", "keep", "written", "missed")


class StateResponder:
    """Holds a run's saved state, and answers the runtime's questions about it."""

    def __init__(self, plan: Plan, progress: Progress, notify: Callable[[str], None]) -> None:
        self.state = SavedState(plan.tape, plan.carried)
        self._progress, self._notify = progress, notify
        self._told: set[object] = set()

    def answer(self, plan: Plan, record: StateQuestion, payload: bytes) -> Answer | Refuse:
        """Answer one read or write of saved state, or refuse a read that was not recorded."""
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
        """Notify the user, once for each thing that the message is about."""
        if (about or message) not in self._told:
            self._told.add(about or message)
            self._notify(message)

    def _missed(self, plan: Plan, record: StateQuestion) -> Answer | Refuse:
        """Allow or refuse a live read of state that the recording never read."""
        if record["is_empty"] and not record["name"].startswith("store"):
            return GO  # A conversation with a new, random id.
        what = describe_call(record["name"], plain(record["key"]))
        if plan.is_fork or record.get("outside"):
            self.tell(f"a live read of saved state sees today's data: {what} was not recorded.")
            return GO
        reason = f"The program reads saved state that the recording does not have: {what}."
        return Refuse(verdict="diverged", reason=reason)
