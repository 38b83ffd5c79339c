"""The journal of a fork, which the executor writes as it answers. A replay's goes nowhere."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from playhead.journal.encoder import Encoder
from playhead.journal.files import JournalFile, new_id
from playhead.journal.frames import Fields, dump_json
from playhead.journal.steps import outcome_entry, request_fields, step_entries
from playhead.model.errors import PlayheadError
from playhead.model.http import Request
from playhead.model.runs import Printed
from playhead.model.steps import EXCHANGES, Origin, Step
from playhead.redact.secrets import Secrets
from playhead.replay.directives import Answer
from playhead.replay.plan import Plan
from playhead.replay.progress import Progress
from playhead.workspace.location import Workspace

if TYPE_CHECKING:
    from playhead.protocol import Begin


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


# Where a chat's program waits for the next message. A replay or fork of a chat ends there.

LEAVE: Answer = ({"do": "live", "leave": True}, b"")


def pause_at(step: Step, transcript: Transcript) -> dict[str, Any]:
    """Return how much has been printed, and the reply that this turn of a chat gave.

    The reply is kept apart, since printed text has no times, and redaction moves it about.
    """
    assert step.kind not in EXCHANGES
    printed = b"".join(each.data for each in transcript.printed)
    said = printed[transcript.turn_start :].decode(errors="replace")
    prompt = step.detail.asked.get("prompt", "")
    if "?" not in prompt and len(prompt.split()) < 3:  # As `You: `, which says nothing.
        said = said.removesuffix(prompt)
    returned = transcript.fields.get("extra", {}).get("returned")  # By `module:function`.
    return {"printed": len(printed), "said": returned or said}


def note_pause(step: Step, transcript: Transcript) -> None:
    """Store the chat's last reply in the run's `extra`, the first time only.

    A program that asks again as it exits adds nothing to its reply.
    """
    if not transcript.fields.get("extra", {}).get("pause"):
        transcript.note(extra={"pause": pause_at(step, transcript)})


def end_pause(step: Step, begin: Begin, transcript: Transcript) -> None:
    """Start a chat's next turn, now that its message has come.

    The step's start moves to now, since the wait for a person is no part of the agent's work.
    """
    pause, now = pause_at(step, transcript), time.time()
    transcript.turn_start = pause["printed"]
    transcript.note(extra={"returned": None})
    begin.update({"at": now, "extra": {"pause": pause, "waited": now - begin["at"]}})


def is_of_a_later_turn(plan: Plan, step: Step) -> bool:
    """Return whether a fork of a chat ends before it comes to this recorded step."""
    tape, anchor = plan.tape, plan.anchor
    if anchor is None or not tape.recording.run.extra.get("chat"):
        return False
    return any(s.kind == "input" and not tape.tree.scope(s) for s in tape.steps[anchor.n : step.n])


def is_unanswered(plan: Plan, progress: Progress, step: Step) -> bool:
    """Return whether a fork of a chat has no message for this input.

    The later messages answered another reply, so a fork does not send them again.
    """
    tool = progress.tree.scope(step)
    if tool is None:
        return bool(progress.anchored) or not any(plan.tape.unused(step, None, progress.used))
    recorded = progress.matched.get(tool)
    return not (recorded and any(plan.tape.unused(step, recorded.id, progress.used)))
