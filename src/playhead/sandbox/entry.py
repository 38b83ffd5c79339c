"""A process's own side of entering a sandbox."""

from __future__ import annotations

import json
import os
import socket
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING

from playhead.sandbox.levels import Level
from playhead.sandbox.members import Members

if TYPE_CHECKING:
    from playhead.sandbox.overlay import Overlay
    from playhead.sandbox.seccomp import SeccompFilter


@dataclass(frozen=True, slots=True)
class Entry:
    """What a process does to enter a sandbox. It can be pickled, but for its `link`."""

    level: Level
    members: Members
    cwd: str
    link: socket.socket | None = None  # To the thread that will supervise it.
    filter: SeccompFilter | None = None
    overlay: Overlay | None = None

    def enter(self) -> None:
        """Enter, or raise OSError.

        It may run between `fork` and `exec`, so it must import nothing and take no lock.
        """
        self.members.join()
        if self.link is None or self.filter is None:
            return
        try:
            covered = []
            if self.overlay:
                self.overlay.unshare()
                self.link.send(json.dumps({"pid": os.getpid()}).encode())
                self.link.recv(1)
                covered = self.overlay.mount(self.cwd)
            fd = self.filter.install()
            rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, fd.to_bytes(4, sys.byteorder))]
            said = json.dumps({"covered": covered}).encode()
            self.link.sendmsg([said], rights, self.filter.handover_flags)
            os.close(fd)
        except OSError as error:
            self.link.send(json.dumps({"obstacle": error.strerror}).encode())
            raise
