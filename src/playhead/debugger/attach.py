"""The debugger's end of `auto_debug`, where the program is already running as our parent."""

from __future__ import annotations

import contextlib
import select
import socket

from playhead.executor.controller import Controller
from playhead.executor.launch import Exit, RunIO, Start
from playhead.journal.frames import pack_frame
from playhead.journal.wire import receive_frame
from playhead.model.errors import PlayheadError
from playhead.model.runs import Program
from playhead.workspace import handshake
from playhead.workspace.location import Workspace
from playhead.workspace.settings import load_settings

_MOST_SECONDS = 4


class AttachedLauncher:
    """A launcher that takes over the running program through the socket `fd`."""

    def __init__(self, fd: int) -> None:
        try:
            self._link = socket.socket(fileno=fd)
            self._link.set_inheritable(False)
            hello, _ = receive_frame(self._link)
        except (OSError, ValueError):
            raise PlayheadError("--attach is for playhead.auto_debug alone.") from None
        self.program = Program(command=tuple(hello["command"]), cwd=hello["cwd"])
        self.workspace, self.settings = Workspace.find(), load_settings(self.program.cwd)

    def run(self, start: Start, controller: Controller, run_io: RunIO) -> Exit:
        """Take the program over, and wait for it to end.

        Its exit status is reported only as 0 or 1, since its process waits for ours.
        """
        start.handshake["streams"] = [handshake.stream_identity(0), handshake.stream_identity(1)]
        try:
            self._link.sendall(pack_frame(start.handshake))
            while not select.select([self._link], [], [], 0.05)[0]:
                if run_io.cancel.is_set():
                    return Exit(0, "", cancelled=True)
            return Exit(int(receive_frame(self._link)[0]["failed"]), "", cancelled=False)
        except OSError:
            return Exit(-1, "", cancelled=False)

    def end_program(self) -> None:
        """Tell the program to end, and wait briefly until it closes its end of the socket."""
        with contextlib.suppress(OSError):
            self._link.sendall(pack_frame({"leave": True}))
            select.select([self._link], [], [], _MOST_SECONDS)
