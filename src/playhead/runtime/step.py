"""One step as it happens: `begin` goes to the sink, the answer says what to do, `end` follows."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any, NoReturn, cast

from playhead.journal.frames import dump_json
from playhead.runtime import reach
from playhead.runtime.context import Where, contained, inside, process
from playhead.runtime.runs import now
from playhead.runtime.stack import source_line
from playhead.runtime.values.encode import encode, encode_error

if TYPE_CHECKING:
    from collections.abc import Callable

    from playhead.model.steps import Form
    from playhead.protocol import Begin, BeginFields, End, EndFields, StepExtra

_CANCELLED = "asyncio.exceptions:CancelledError"
_CANCEL_SLACK_SECONDS = 5


class Effect:
    """A step that is under way.

    Making one sends its `begin`. After the constructor and after each `end...`, call
    `answer.wait()` or `waited()`.
    """

    __slots__ = ("answer", "decision", "ended", "id", "may_write", "notes", "where")

    def __init__(self, where: Where, fields: BeginFields, payload: bytes = b"") -> None:
        for child in list(reach.open_processes) if reach.open_processes else ():
            child.end_if_over()
        record = cast("Begin", {"t": "begin", "at": now(), "source": source_line(), **fields})
        self.id: str = record.get("id") or record.setdefault("id", where.run.new_step_id())
        if where.step:
            record["parent"] = where.step
        if where.strand:
            record["strand"] = where.strand
        self.where = where
        self.ended = False
        self.notes: Callable[[], StepExtra | None] | None = None  # More for `extra`, at the end.
        self.may_write = record.get("tool_class") in ("unknown", "write")
        if where.run.files:
            where.run.files.begun(record)
        if where.run.keeper:
            where.run.keeper.store_changed()
        if record["kind"] != "process":
            where.run.occurrence((Effect, where.strand))
        if process.secure_values:
            record["secure"] = [process.secure_values.pop() for _ in process.secure_values[:]]
        self.answer = self.decision = where.run.send(record, payload)

    @property
    def given(self) -> bool:
        """Whether the executor supplies the outcome, and the real thing must not run."""
        return bool(self.decision.record["do"] == "give")

    def within(self) -> inside:
        """Return a context in which the running code is part of this call."""
        where, access = self.where, self.decision.record.get("access", "guarded")
        return inside(Where(where.run, self.id, self.id, where.strand, access))

    def end(self, fields: EndFields, payload: bytes = b"") -> None:
        """Send the step's `end`, once, with what it reached and the files that it changed."""
        if not self.ended:
            self.ended = True
            self.restore_files()
            record: End = {"t": "end", "id": self.id, "at": now(), **fields}
            notes = self.notes and self.notes()
            if self.id in self.where.run.calls:
                reached = reach.ended(self.where.run, self.id) or {}
                record["extra"] = reached | fields.get("extra", {})
            if notes:
                record["extra"] = record.get("extra", {}) | notes
            if self.where.run.files and (changed := self.where.run.files.ending(self)):
                record["extra"] = record.get("extra", {}) | changed
            self.answer = self.where.run.send(record, payload)

    def restore_files(self) -> None:
        """Make the changes that the step made to files, if it is skipped and this is not done."""
        if self.decision.record.pop("has_files", False):
            from playhead.runtime.files.restore import restore

            restore(self.where.run, self.id)

    @contained
    def end_with_value(self, value: Any, form: Form = "value") -> None:
        """End the step with the value that it returned."""
        payload = dump_json(encode(value, self.where.run.secrets))
        self.end({} if form == "value" else {"form": form}, payload)

    @contained
    def end_with_error(self, error: BaseException, form: Form = "value") -> None:
        """End the step with the error that it raised."""
        self.end({"error": encode_error(error, self.where.run.secrets), "form": form}, b"null")

    def amended(self) -> bool:
        """Take up a debugger's answer to the end, and return whether there is one.

        It is a new decision: another outcome, or a retry.
        """
        if self.answer is self.decision or not self.answer.record.get("amend"):
            return False
        self.decision = self.answer
        self.ended = self.given
        return True

    def end_as_given(self, found: EndFields | None = None) -> None:
        """End the step with the outcome that the executor gave."""
        self.end({"given": True, **found} if found else {"given": True})

    def given_value(self) -> Any:
        """Return the value in the executor's answer, or a live call's edited arguments."""
        payload = self.decision.payload
        return self.decoded(json.loads(payload)) if payload else None

    def given_error(self) -> BaseException | None:
        """Return the error in the executor's answer, if it has one."""
        from playhead.runtime.values.decode import decode_error

        raised = self.decision.record.get("error")
        return decode_error(raised, self.fail) if raised else None

    async def await_cancellation(self) -> None:
        """Wait to be cancelled again, if the recorded call was, as by a timeout.

        Such a call never answers.
        """
        record = self.decision.record
        if (record.get("error") or {}).get("type") == _CANCELLED:
            import asyncio

            try:
                await asyncio.sleep(record.get("seconds", 0) + _CANCEL_SLACK_SECONDS)
            except BaseException:
                self.end_as_given()
                raise
            self.fail("It was cancelled in the recording, but this time nothing cancels it.")

    def decoded(self, stored: Any) -> Any:
        """Rebuild a stored value, or end the run if that cannot be done."""
        from playhead.runtime.values.decode import decode

        return decode(stored, self.fail)

    def fail(self, reason: str, *, misuse: bool = False) -> NoReturn:
        """End the run: the recording cannot give what is needed, or an edit does not fit."""
        from playhead.runtime.halt import halt

        self.where.run.send({"t": "fail", "id": self.id, "reason": reason, "misuse": misuse})
        halt()
