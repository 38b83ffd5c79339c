"""Records one unit of a long-lived host's work as a run: a request, a rerun, an event, a cell.

A unit stays in memory until it calls a model. Where units build on what earlier ones left in the
program's memory, they share a `History`, and those earlier ones are then saved too, unlisted.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from copy import deepcopy
from itertools import count
from typing import TYPE_CHECKING, Any

from playhead.journal.files import new_id
from playhead.redact.secrets import Secrets
from playhead.runtime.context import Where, contained, position, process, unrecorded
from playhead.runtime.inner_runs import describe, own_workspace
from playhead.runtime.runs import ActiveRun, now
from playhead.runtime.servers.messages import MOST_BYTES
from playhead.runtime.sinks import GO_AHEAD, PendingAnswer
from playhead.runtime.values.encode import encode

if TYPE_CHECKING:
    from playhead.protocol import Message

_RECORD_BYTES = 512  # About what a record takes in memory, without its payload.
_MOST_HELD = 4 * MOST_BYTES
_MOST_UNSAVED = 5000  # Units of one history.
_LONGEST_INPUT = 2000
_START = os.getcwd()
_numbers = count()


@contained
def host() -> dict[str, str] | None:
    """Mark the process's own run as a host's start-up, and return a reference to it or None.

    The replay of a unit needs that run. There are no units inside a tool, or a call let through.
    """
    where, root = position(), process.root
    if root is None:
        return None if process.handshake else {"run": "", "strand": ""}
    if where is None or where.own or where.tool:
        return None
    if root.run.report_once("host"):
        root.run.note(extra={"host": True})
    return {"run": root.run.id, "strand": where.strand if where.run is root.run else root.strand}


def failure(error: BaseException | None) -> dict[str, Any]:
    """Return the `status` and `reason` of a unit that ended with this error, or with none."""
    if error is None:
        return {"status": "ok"}
    status = "error" if isinstance(error, Exception) else "interrupted"
    return {"status": status, "reason": f"{type(error).__name__}: {error}"}


class History:
    """The units that share one memory, such as a browser session's or a kernel's."""

    # That of the notebook which this process runs. An app that a cell starts builds on it.
    of_process: History | None = None

    def __init__(self, session: str, program: dict[str, Any] | None = None) -> None:
        self.session, self.outer = session, History.of_process
        self.program: dict[str, Any] | None = self.outer.program if self.outer else program
        self.units: list[Unit] = []
        self.is_cut = False
        # A key that is typed in one unit shows itself to be one in a later unit's request.
        self.secrets: Secrets | None = self.outer.secrets if self.outer else None

    def add(self, unit: Unit) -> None:
        """Append a unit. Past the limit of what is held in memory, forget all before it."""
        unsaved = [each.held_bytes for each in self.units[-_MOST_UNSAVED:] if not each.is_saved]
        if len(unsaved) == _MOST_UNSAVED or sum(unsaved) > _MOST_HELD:
            self.units, self.is_cut = [], True
        self.units.append(unit)
        self.secrets = unit.secrets

    def before(self, unit: Unit) -> list[Unit]:
        """Return the units that began before this one, in order."""
        units = [*(self.outer.units if self.outer else ()), *self.units]
        return sorted((u for u in units if u.number < unit.number), key=lambda u: u.number)


class Unit(ActiveRun):
    """The run of one unit of work. Its records stay in memory until its first model call.

    `request` is the JSON from which the host's module can do the work again. Its `input` says what
    the user did. `size` is about how many bytes it takes.
    """

    def __init__(
        self,
        protocol: str,
        start_up: dict[str, str],
        request: dict[str, Any],
        history: History | None = None,
        size: int = 0,
        **fields: str | None,
    ) -> None:
        self._held: list[tuple[Message, bytes]] | None = []  # None once the run is saved.
        super().__init__(new_id(), own_workspace(), secrets=history.secrets if history else None)
        self.where, self.request, self.number = Where(self), request, next(_numbers)
        self.is_request, self.is_saved = True, False
        self.held_bytes, self.problems = size, set[str]()
        self.borrowed: set[Unit] = set()  # Those that filled a cache which it has read.
        self._entry: dict[str, Any] = {"kind": "request", "protocol": protocol}
        self._entry["start_up"] = start_up
        self._history, self._fields, self._is_kept = history, fields, False
        self._keeping, self._started_at = threading.RLock(), now()
        self._noted: dict[str, Any] | None = None
        if history:
            self._fields["session"] = history.session
            history.add(self)

    @property
    def has_steps(self) -> bool:
        return self._held is None or any(record["t"] == "begin" for record, _ in self._held)

    def send(self, record: Message, payload: bytes = b"") -> PendingAnswer:
        if record.get("kind") == "model":
            self.keep()
        with self._keeping:
            if self._held is not None:
                self.held_bytes += len(payload) + _RECORD_BYTES
                if self.held_bytes <= _MOST_HELD or record["t"] == "run":
                    self._held.append((record, payload))
                else:
                    self.problems.add("Too much came before the first model call to be saved.")
                return GO_AHEAD
        return super().send(record, payload)

    def keep(self) -> None:
        """Start saving the run, after the earlier units that it builds on."""
        with self._keeping:
            if self._is_kept or self.ended:
                return
            self._is_kept = True
            self._keep_earlier()
            if self.is_saved:  # As the earlier work of a unit that has overtaken it.
                self._describe()
            self.save()
        self.report_once(f"run:{self.id}")
        if process.root and process.root.run.report_once("server"):
            process.root.run.note(extra={"server": True})

    @contained
    def _keep_earlier(self) -> None:
        if self._history is None:
            return
        if self._history.is_cut:
            self.request["refusal"] = "Too much came before it in its session to be saved."
        self._entry["earlier"] = _saved(self._history.before(self))

    def save(self) -> None:
        """Write the records that were held in memory. The run is unlisted unless it is kept."""
        with self._keeping, unrecorded():
            held, self._held = self._held, None
            if held is None:
                return
            self._describe()  # First, so that the request's credentials are known.
            for record, payload in held:
                super().send(record, payload)
            self.is_saved = True
        if self.keeper:
            contained(self.keeper.save)()
        if self.ended:
            self.close()

    @contained
    def _describe(self) -> None:
        self._noted = self._program()
        fields = {name: value for name, value in self.fields().items() if value}
        fields["name"] = (process.handshake.get("describe", {}).get("name") or fields["name"])[:120]
        if self._history and "session" in process.handshake.get("describe", {}):
            del fields["session"]
        if not self._is_kept:
            self.note(extra={"host": True})
        describe(self, self._noted, **fields)
        self.note(started_at=self._started_at)
        note_input(self, self.request)

    def fields(self) -> dict[str, str | None]:
        """Return the run's name, session and user."""
        return self._fields

    def stored(self) -> dict[str, Any]:
        """Return the request as it is to be stored now."""
        return deepcopy(self.request)

    def _program(self) -> dict[str, Any]:
        entry = {**self._entry, "request": self.stored()}
        if self._is_kept:
            units = [*(self._history.before(self) if self._history else ()), self]
            lenders = {lender for unit in units for lender in unit.borrowed} - set(units)
            entry |= (
                {"borrowed": _saved(sorted(lenders, key=lambda u: u.number))} if lenders else {}
            )
        program = self._history and self._history.program
        program = program or {"command": process.handshake["command"], "cwd": _START}
        return {**program, "entry": entry}

    @contained
    def finish(self, result: Any = None, **outcome: Any) -> None:
        """End the run with its result, and its `status` and `reason`."""
        if self.ended:
            return
        try:
            if self.is_saved or self._history:
                self.save_unfinished()
                if self._noted and self._noted != (program := self._program()):
                    self.note(program=program)
                if result is not None:
                    self.note(result=encode(result, self.secrets))
                self.note(ended_at=now(), problems=sorted(self.problems), **outcome)
        finally:
            with self._keeping:
                self.ended, self.asked = True, None
                if self.is_saved or not self._history:
                    self.close()

    def close(self) -> None:
        self._held, self._noted, self.request = None, None, {}
        super().close()


def _saved(units: Sequence[Unit]) -> list[str]:
    for unit in units:
        unit.save()
    return [unit.id for unit in units]


def note_input(run: ActiveRun, request: dict[str, Any]) -> None:
    """Note what the user did, for those who read the run."""
    if text := request.get("input"):
        clean = run.secrets.scrub(text.encode(errors="replace")).decode()  # Before a key is cut.
        run.note(extra={"input": clean[:_LONGEST_INPUT]})
