"""Starts a program inside the sandbox, at the highest level that this machine has."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from playhead.model.errors import PlayheadError
from playhead.sandbox.layer import Layer
from playhead.sandbox.levels import LEVELS, VARIABLE, Level, how_to_raise
from playhead.sandbox.members import Members
from playhead.sandbox.network import Network
from playhead.workspace.handshake import PACKAGE

if TYPE_CHECKING:
    from playhead.sandbox.supervisor import Referee


class Sandbox:
    """The sandbox of one run.

    `directory` is private to the run, and the paths in `real` are left real.
    """

    def __init__(self, directory: str, channel: str, real: Sequence[str] = ()) -> None:
        self.directory, self.real = os.path.realpath(directory), list(real)
        self.layer, self.network, self.members = Layer(self.directory), Network(), Members()
        self.level: Level = "in-process"
        self.obstacles: dict[Level, str] = {}  # Why each higher level cannot be had.
        self._channel, self._remedy = channel, None
        self._supervision: _Supervision | None = None
        self.layer.create()

    def start(
        self,
        command: Sequence[str],
        environment: Callable[[], dict[str, str]],
        referee: Referee,
        *,
        cwd: str,
        **streams: Any,
    ) -> subprocess.Popen[bytes]:
        """Start the program. `environment` is called for each level that is tried."""
        for self.level in _levels_to_try():
            enter = self.members.join
            if self.level != "in-process":
                try:
                    self._supervision = _Supervision(self, self._channel, cwd, referee)
                except OSError as error:
                    self._remedy = self._remedy or getattr(error, "remedy", None)
                    self._give_up(str(error))
                    continue
                enter = self._supervision.enter
            try:
                process = subprocess.Popen(
                    command, cwd=cwd, env=environment(), preexec_fn=enter, **streams
                )
            except subprocess.SubprocessError:
                assert self._supervision, "only entering the sandbox raises this"
                self._give_up(self._supervision.end())
                continue
            self.members.first = process.pid
            return process
        raise AssertionError("the lowest level is always there")

    @property
    def how_to_raise(self) -> str | None:
        """Return the line that gets the level `sandbox` here, or None if the run has that."""
        return self._remedy or how_to_raise(self.level)

    def _give_up(self, obstacle: str) -> None:
        self.obstacles[self.level], self._supervision = obstacle, None
        for place, _, _ in os.walk(self.layer.upper):
            os.chmod(place, 0o700)
        shutil.rmtree(self.layer.upper)
        self.layer.create()

    def close(self) -> None:
        """End every process of the run. The layer stays until its directory is deleted."""
        self.members.end_all()
        if self._supervision:
            self._supervision.end()
            self._supervision = None


def _levels_to_try() -> tuple[Level, ...]:
    highest = os.environ.get(VARIABLE) or LEVELS[0]
    if highest not in LEVELS:
        raise PlayheadError(f"{VARIABLE} is {highest!r}.", f"Use one of: {', '.join(LEVELS)}.")
    return LEVELS[LEVELS.index(highest) :] if sys.platform == "linux" else LEVELS[-1:]


class _Supervision:
    """The two sides of entering a level that the kernel enforces: the child's, and a thread's."""

    def __init__(self, sandbox: Sandbox, channel: str, cwd: str, referee: Referee) -> None:
        from playhead.sandbox import seccomp
        from playhead.sandbox.file_calls import FileCalls
        from playhead.sandbox.overlay import Overlay
        from playhead.sandbox.supervisor import Supervisor

        self._members, self._cwd, self._obstacle = sandbox.members, cwd, ""
        self._filter = seccomp.SeccompFilter(reads=sandbox.level == "enforced")
        self._flags, self._listener = seccomp.HANDOVER_FLAGS, seccomp.Listener
        self._overlay = None
        real = [sandbox.directory, *sandbox.real]
        if sandbox.level == "sandbox":
            # Playhead's own code is left real, so that Python can keep its bytecode.
            real += [] if os.path.realpath(cwd).startswith(PACKAGE) else [PACKAGE]
            needed = [os.path.realpath(cwd), os.path.realpath(tempfile.gettempdir())]
            self._overlay = Overlay(sandbox.layer, needed, real)
            self._overlay.prepare()
            real = [path for path in real if os.path.exists(path)]
        files = FileCalls(sandbox.layer, self._overlay, real, referee.touched)
        self._supervisor = Supervisor(files, sandbox.network, sandbox.members, referee, channel)
        self._ours, self._theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._thread = threading.Thread(target=self._supervise, daemon=True)
        self._thread.start()

    def enter(self) -> None:
        """Runs in the child, between `fork` and `exec`. It must import nothing and take no lock."""
        try:
            self._members.join()
            covered = []
            if self._overlay:
                self._overlay.unshare()
                self._theirs.send(json.dumps({"pid": os.getpid()}).encode())
                self._theirs.recv(1)
                covered = self._overlay.mount(self._cwd)
            fd = self._filter.install().to_bytes(4, sys.byteorder)
            rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, fd)]
            self._theirs.sendmsg([json.dumps({"covered": covered}).encode()], rights, self._flags)
        except OSError as error:
            self._theirs.send(json.dumps({"obstacle": error.strerror}).encode())
            raise

    def _supervise(self) -> None:
        while True:
            data, rights, _, _ = self._ours.recvmsg(1 << 16, 64, socket.MSG_CMSG_CLOEXEC)
            said = json.loads(data or "{}")
            if "pid" not in said:
                break
            assert self._overlay
            with contextlib.suppress(OSError):  # The child's mounts then fail, and it says so.
                self._overlay.map_ids(said["pid"])
            self._ours.send(b".")
        self._obstacle = said.get("obstacle", "")
        if rights:
            if self._overlay:
                self._overlay.covered = said["covered"]
            fd = int.from_bytes(rights[0][2][:4], sys.byteorder)
            try:
                self._supervisor.serve(self._listener(fd, self._filter.names), self._ours.fileno())
            finally:
                os.close(fd)

    def end(self) -> str:
        """Stop answering. Returns what kept the child from entering, if anything did."""
        self._theirs.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._theirs.close()
        self._ours.close()
        return self._obstacle
