"""The journal of a fork, which the executor writes as it answers. A replay's goes nowhere."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from playhead.journal.encoder import Encoder
from playhead.journal.files import JournalFile, new_id
from playhead.journal.frames import Fields, dump_json
from playhead.journal.steps import apply_record, outcome_entry, request_fields, step_entries
from playhead.model.errors import PlayheadError
from playhead.model.http import Body, Request
from playhead.model.runs import Printed
from playhead.model.steps import Origin, Step
from playhead.redact.secrets import Secrets
from playhead.replay.plan import Decision, Live, Refuse, Reuse
from playhead.workspace.location import Workspace

if TYPE_CHECKING:
    from playhead.protocol import End, StepExtra

# What a reused step takes over of the recorded one.
_REUSED = (
    *("reach", "memory", "timed_out", "sign_in", "lingers", "sandboxed", "said_by", "leaves"),
    "unanswered",
)


def reused_origin(recorded: Step) -> Origin:
    """Return the origin that a step has once it is reused.

    A value that somebody made up stays marked, through any number of forks.
    """
    return recorded.origin if recorded.origin in ("edited", "stubbed") else "recorded"


class Transcript:
    """Collects a run's output and fields, and writes its journal if it is given a workspace."""

    def __init__(self, workspace: Workspace | None, secrets: Secrets | None = None) -> None:
        self.run_id = new_id()
        self.printed: list[Printed] = []
        self.turn_start = 0  # In a chat: how many bytes were printed before the last message.
        self.fields: dict[str, Any] = {}  # What the program said of the run.
        self.listener: Callable[[Fields, bytes], None] | None = None  # Hears of each record.
        self.is_stored, self.secrets = workspace is not None, secrets
        self._file: JournalFile | None = None
        if workspace:
            try:
                workspace.create()
                self._file = JournalFile(workspace.journals, self.run_id)
            except OSError as error:
                raise _unwritable(error) from None
            self._encoder = Encoder(self._file.write, secrets)

    @property
    def is_open(self) -> bool:
        """Whether records are still being stored."""
        return self._file is not None

    def append(self, record: Fields, payload: bytes = b"") -> None:
        """Take in one record, and write it if the run is stored."""
        if record["t"] == "out":
            self.printed.append(Printed.at(record, payload))
        elif record["t"] == "run":
            maps = {k: self.fields.get(k, {}) | record.get(k, {}) for k in ("extra", "environment")}
            self.fields |= {**record, **maps}
        if self.listener:
            self.listener(record, payload)
        if self._file:
            try:
                self._encoder.append(record, payload)
            except OSError as error:
                self.close()
                raise _unwritable(error) from None

    def note(self, **fields: Any) -> None:
        """Set fields of the run."""
        self.append({"t": "run", "at": time.time(), **fields})

    def sent(self, step_id: str, what: Request | dict[str, Any] | None) -> None:
        """Store the request or arguments that a step really sent."""
        if not self._file or what is None:
            return
        if isinstance(what, Request):
            self.append({"t": "sent", "id": step_id, **request_fields(what)}, what.body.read())
        else:
            self.append({"t": "sent", "id": step_id}, dump_json(what))

    def end(self, step_id: str, outcome: Step, **fields: Any) -> None:
        """Store the end of a step, with the outcome of another."""
        if self._file:
            record, body = outcome_entry(outcome)
            failed = outcome.status == "error"
            self.append(
                {"t": "end", "id": step_id, "failed": failed, **record, **fields}, body.read()
            )

    def end_as_decided(
        self, step: Step, decision: Decision, record: End, payload: bytes, *, lost_memory: bool
    ) -> Step:
        """Store the end that the program reports, with the outcome that it got, and return that."""
        if isinstance(decision, Live):
            if decision.access == "sandbox":
                record["extra"] = {**record.get("extra", {}), "sandboxed": True}
            marks = {"origin": decision.origin, "stale": decision.stale}
            self.append({**record, **marks}, payload)
            return apply_record(step, record, Body(payload))
        assert not isinstance(decision, Refuse)
        extra = record.get("extra", {})
        if isinstance(decision, Reuse):
            stale = decision.stale or decision.outcome.stale
            marks = {"origin": reused_origin(decision.outcome), "stale": stale}
            taken = {key: value for key, value in decision.outcome.extra.items() if key in _REUSED}
            extra |= cast("StepExtra", taken)
            if decision.made_in:
                extra["made_in"] = decision.made_in
        else:
            marks = {"origin": decision.origin}
            if decision.lingers:
                extra["lingers"] = list(decision.lingers)
        if lost_memory:
            extra["lost_memory"] = True
        self.end(step.id, decision.outcome, at=record["at"], extra=extra, **marks)
        return decision.outcome

    def add(self, step: Step) -> None:
        """Store a whole step, which no program reports."""
        for record, body in step_entries(step):
            self.append(record, body.read())

    def copy(self, steps: list[Step], parents: dict[str, str], at: float | None) -> None:
        """Store recorded steps that were reused without being asked for, as those inside a tool."""
        if not self._file:
            return
        for step in steps:
            copied = replace(
                step,
                parent=parents.get(step.parent or "", step.parent),
                origin=reused_origin(step),
                started_at=at,
                ended_at=at,
            )
            self.add(copied)

    def close(self) -> None:
        if self._file:
            self._encoder.flush()
            self._file.close()
            self._file = None


def _unwritable(error: OSError) -> PlayheadError:
    return PlayheadError(
        f"The fork cannot be saved: {error.strerror or error}.",
        "Free some space, or set PLAYHEAD_DIR to a workspace that you can write to.",
    )
