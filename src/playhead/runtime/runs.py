"""A run that this process is taking part in."""

from __future__ import annotations

import sys
from collections.abc import Callable
from itertools import count
from time import time as now  # Bound before the clock is patched.
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from playhead.journal.files import new_id
from playhead.redact.secrets import Secrets
from playhead.runtime.context import process, unrecorded, warn
from playhead.runtime.sinks import GO_AHEAD, JournalSink, PendingAnswer, Sink
from playhead.workspace.handshake import leave_notice
from playhead.workspace.location import Workspace

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from playhead.protocol import Message, RunFields
    from playhead.runtime.files.keeper import Keeper
    from playhead.runtime.files.snapshots import Tracker
    from playhead.runtime.reach import OpenCall
    from playhead.runtime.tools.asked import AskedCalls

__all__ = ["ActiveRun", "live_runs", "now"]


class ActiveRun:
    """Sends one run's records to its sink, and holds what the hooks share about the run.

    With no workspace it goes on as any other, and nothing of it is saved.
    """

    def __init__(
        self,
        run_id: str,
        workspace: Workspace | None,
        channel: str | None = None,
        secrets: Secrets | None = None,
    ) -> None:
        self.id = run_id
        self.ended = False
        # The sandbox may refuse to list the directory, and the executor has read it already.
        directory = None if channel and "sandbox" in process.handshake else "."
        with unrecorded():
            self.secrets = secrets or Secrets(process.settings.values, sys.orig_argv, directory)
        self._sink: Sink | None
        if channel:
            from playhead.runtime.channel import ChannelSink

            self._sink = ChannelSink(channel, self.secrets)
        else:
            self._sink = JournalSink(workspace, run_id, self.secrets) if workspace else None
        self.steered = bool(channel)  # An executor answers its records.
        # The first start of a live debug session meets the world as a recording does.
        self.controlled = self.steered and "sandbox" in process.handshake
        if process.unsaved or process.handshake.get("unsaved"):
            self._sink = None
        self.workspace = workspace if self._sink else None
        self.is_request = False  # Whether it records one request to a server.
        self.is_saved = True  # A request's run is not, until it calls a model.
        self.last_printed = b""  # It may be the prompt for what is read next.
        self.calls: dict[str, OpenCall] = {}
        self.keeper: Keeper | None = None
        self.asked: AskedCalls | None = None  # Set by the first reply that asks for a tool.
        self.unfinished: dict[str, Callable[[], object]] = {}  # How to save each open stream.
        self.failed_calls: dict[object, tuple[str, bytes]] = {}  # An SDK may retry these.
        self.counts: dict[object, int] = {}
        self.files: Tracker | None = None
        self._notices: set[str] = set()
        self._new_ids()
        live_runs.add(self)

    def track_files(self, workspace: Workspace, files: dict[str, Any]) -> None:
        """Start taking snapshots of the directory that `files` names."""
        from playhead.runtime.files.snapshots import Tracker

        self.files = Tracker(self, workspace, files)

    def _new_ids(self) -> None:
        self._prefix, self._numbers = new_id(3), count(1)

    def new_step_id(self) -> str:
        """Return an id that no other step of the run has, in any process."""
        return f"{self._prefix}-{next(self._numbers)}"

    def occurrence(self, key: object) -> int:
        """Count a key, and return how often it had been counted before."""
        seen = self.counts.get(key, 0)
        self.counts[key] = seen + 1
        return seen

    def send(self, record: Message, payload: bytes = b"") -> PendingAnswer:
        """Send a record to the sink, and return the answer. A failure goes to `fault`."""
        sink = self._sink
        if sink is None:
            return GO_AHEAD
        try:
            self.learn_secrets()
            return sink.send(record, payload)
        except OSError as error:
            if not self.controlled:
                self._sink = None  # A frame may be cut short, and nothing can follow that.
            self.fault(error)
        except Exception as error:
            self.fault(error)
        return GO_AHEAD

    def learn_secrets(self) -> None:
        """Learn the secrets that have come into the environment or from a dotenv file."""
        if self.secrets.is_outdated:
            with unrecorded():
                self.secrets.look_around()

    def note(self, **fields: Unpack[RunFields]) -> None:
        """Set fields of the run itself."""
        self.send({"t": "run", "at": now(), **fields})

    def keep(self) -> None:
        """Make sure that the run is saved. Only a request's run may be held in memory."""

    def report_once(self, notice: str) -> bool:
        """Leave a notice for the launcher to read at exit. Return False if it was left before."""
        if notice in self._notices:
            return False
        self._notices.add(notice)
        if "notices" in process.handshake:
            with unrecorded():
                leave_notice(process.handshake["notices"], notice)
        return True

    def fault(self, error: Exception) -> None:
        """Handle a failure of the recorder.

        A recording goes on without the piece; a replay cannot.
        """
        cause = str(error) if isinstance(error, OSError) else repr(error)
        if self.controlled:
            if self.report_once("fault"):
                self.send({"t": "fail", "reason": f"Playhead's runtime failed: {cause}"})
            from playhead.runtime.halt import halt

            halt()
        lost = "The rest of the run was not saved" if self._sink is None else "A step was not saved"
        if self.report_once("fault"):
            warn(f"{lost}: {cause}. The program goes on.")
            self.report_once(f"problem:{lost}: {cause}.")
            self.note(problems=[f"{lost}: {cause}."])

    def save_unfinished(self) -> None:
        """Save the streams and processes that are still open, and the last changes to files."""
        for save in list(self.unfinished.values()):
            save()
        if self.keeper:
            self.keeper.finish()

    def close(self) -> None:
        """End the run in this process, and close its sink."""
        self.ended = True
        sink, self._sink = self._sink, None
        if sink:
            sink.close()
        self.asked = self.files = self.keeper = None
        self.counts.clear()
        self.failed_calls.clear()

    def forked(self) -> None:
        """In a child process: write a journal of its own, and leave the parent's steps alone."""
        if self._sink:
            self._sink.close()
        self.unfinished.clear()
        self.calls, self.keeper = {}, None
        self._new_ids()


live_runs: WeakSet[ActiveRun] = WeakSet()
