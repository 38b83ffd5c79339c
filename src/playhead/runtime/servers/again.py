"""Does a recorded unit of work again, after the earlier units that it builds on, and then exits."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import traceback
from collections.abc import Iterator
from typing import Any, NoReturn

from playhead.model.runs import UNITS
from playhead.runtime.context import Where, process, unrecorded
from playhead.runtime.files.restore import restore
from playhead.runtime.halt import halt, halted
from playhead.runtime.runs import ActiveRun, live_runs
from playhead.runtime.servers.outside import outside_run
from playhead.runtime.servers.units import note_input
from playhead.runtime.values.encode import encode
from playhead.workspace.location import Workspace


class Repeat:
    """A recorded unit that is being done again. A host's hooks treat it as they do a `Unit`."""

    def __init__(self, run: ActiveRun, entry: dict[str, Any]) -> None:
        self.where, self.secrets = Where(run), run.secrets
        self.protocol: str = entry["protocol"]
        self.request: dict[str, Any] = entry["request"]
        self.recorded_status: str | None = entry.get("status")  # Only an earlier unit has one.
        self.outcome: dict[str, Any] = {}

    @property
    def is_earlier(self) -> bool:
        return self.recorded_status is not None

    def finish(self, result: Any = None, **outcome: Any) -> None:
        """End the unit with its result, and its `status` and `reason`."""
        run, self.outcome = self.where.run, outcome
        run.save_unfinished()
        if not (self.is_earlier or halted.is_set()):
            run.note(result=encode(result, run.secrets), reason=outcome.get("reason"))

    def refuse(self, reason: str) -> NoReturn:
        """End the replay or fork, since the unit cannot be done as it was."""
        self.where.run.send({"t": "fail", "reason": reason, "misuse": True})
        halt()


class Again:
    """The recorded entry, in a host that Playhead has taken over.

    As a context manager it exits the process after the block, since a host's threads do not end.
    """

    def __init__(self) -> None:
        handshake = process.handshake
        with unrecorded(), open(handshake["entry"], "rb") as file:
            self.entry: dict[str, Any] = json.load(file)
        workspace = Workspace(handshake["workspace"])
        run = ActiveRun(handshake["request"]["run"], workspace, handshake["channel"])
        self.unit, self.exit_code = Repeat(run, self.entry), 1
        self._earlier: list[dict[str, Any]] = []
        if self.entry.get("earlier") and run.controlled:
            self._earlier = json.loads(run.send({"t": "earlier"}).payload)

    @property
    def requests(self) -> list[dict[str, Any]]:
        """Those of the earlier units, and then the unit's own."""
        return [entry["request"] for entry in (*self._earlier, self.entry)]

    def restore_files(self) -> None:
        """Bring the private view to where the files were when the unit began."""
        if "sandbox" in process.handshake and process.handshake["sandbox"]["has_past"]:
            restore(self.unit.where.run)

    def units(self) -> Iterator[Repeat]:
        """Yield each earlier unit, and then the run's own. The host has to finish each in turn."""
        run = self.unit.where.run
        for request in self.requests:
            if "refusal" in request:
                self.unit.refuse(f"This run cannot be done again. {request['refusal']}")
        if self._earlier:
            restore(run, "earlier")
        for number, entry in enumerate(self._earlier):
            earlier = Repeat(outside_run(number), entry)
            with _silenced():
                yield earlier
            self._check(earlier)
            earlier.where.run.close()
        self.restore_files()
        note_input(run, self.unit.request)
        yield self.unit
        self.exit_code = int(self.unit.outcome.get("status", "error") == "error")
        run.send({"t": "responded"})

    def _check(self, earlier: Repeat) -> None:
        if halted.is_set():
            halt()
        if earlier.recorded_status == "ok" and earlier.outcome.get("status") == "error":
            did = earlier.request.get("input", "").strip().partition("\n")[0][:80]
            self.unit.refuse(
                f"The program's memory cannot be rebuilt: an earlier {UNITS[earlier.protocol]} "
                f"fails now, and did not then.\n  It is: {did}\n  {earlier.outcome['reason']}"
            )

    def __enter__(self) -> Again:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> NoReturn:
        with contextlib.suppress(BaseException):
            if isinstance(error, Exception) and not halted.is_set():
                traceback.print_exception(error)
                self.unit.refuse(f"Playhead could not hand the host its work: {error!r}")
        with contextlib.suppress(BaseException):
            for run in list(live_runs):
                run.save_unfinished()
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(self.exit_code)


@contextlib.contextmanager
def _silenced() -> Iterator[None]:
    """Discard what is written to stdout in the block."""
    sys.stdout.flush()
    with unrecorded():
        real, nowhere = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(real, 1)
        os.close(real)
        os.close(nowhere)
