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
from typing import TYPE_CHECKING, Any, Protocol

from playhead.model.errors import PlayheadError
from playhead.sandbox.cold import start_cold
from playhead.sandbox.entry import Entry
from playhead.sandbox.layer import Layer
from playhead.sandbox.levels import LEVELS, VARIABLE, Level, how_to_raise
from playhead.sandbox.members import Members
from playhead.sandbox.network import Network
from playhead.sandbox.sweeper import Sweeper
from playhead.workspace.handshake import PACKAGE

if TYPE_CHECKING:
    from playhead.sandbox.supervisor import Referee


class Process(Protocol):
    """What is used of a `Popen`."""

    pid: int

    def wait(self) -> int: ...

    def terminate(self) -> None: ...

    def kill(self) -> None: ...


class StartCold(Exception):
    """A way of starting the program has failed before any of it ran, and `start_cold` is next."""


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
        self._sweeper: Sweeper | None = None
        self.layer.create()

    def start(
        self,
        command: Sequence[str],
        environment: Callable[[], dict[str, str]],
        referee: Referee,
        *,
        cwd: str,
        launch: Callable[..., Process] = start_cold,
        **streams: Any,
    ) -> Process:
        """Start the program. `environment` is called for each level that is tried.

        `launch` takes the arguments of `start_cold`. It may raise StartCold.
        """
        self._sweeper = self._sweeper or Sweeper(self.members, self.directory)
        for self.level in _levels_to_try():
            for way in dict.fromkeys((launch, start_cold)):
                try:
                    entry = self._entry(referee, cwd)
                except OSError as error:
                    self._remedy = self._remedy or getattr(error, "remedy", None)
                    self.obstacles[self.level] = self._give_up() or str(error)
                    break
                try:
                    process = way(command, environment(), entry, cwd=cwd, **streams)
                except StartCold:
                    self._give_up()
                    continue
                except subprocess.SubprocessError:  # Only entering the sandbox raises this.
                    self.obstacles[self.level] = self._give_up()
                    break
                self.members.first = process.pid
                return process
        raise AssertionError("the lowest level is always there")

    def _entry(self, referee: Referee, cwd: str, *, is_template: bool = False) -> Entry:
        if self.level == "in-process":
            return Entry(self.level, self.members, cwd)
        self._supervision = _Supervision(self, self._channel, cwd, referee, is_template)
        return self._supervision.entry

    def for_template(self, level: Level, referee: Referee, cwd: str) -> Entry:
        """Return the entry of a process whose children will each enter a sandbox of their own.

        It gets no overlays, so the kernel refuses its writes. The children can only enter after
        `stop_answering`, since Linux lets a process have one supervisor at a time.
        """
        self.level = level
        return self._entry(referee, cwd, is_template=True)

    @property
    def how_to_raise(self) -> str | None:
        """Return the line that gets the level `sandbox` here, or None if the run has that."""
        return self._remedy or how_to_raise(self.level)

    def _give_up(self) -> str:
        """Undo an attempt to start. Return what kept the process from entering, if anything did."""
        obstacle = self.stop_answering()
        for place, _, _ in os.walk(self.layer.upper):
            os.chmod(place, 0o700)
        shutil.rmtree(self.layer.upper)
        self.layer.create()
        return obstacle

    def stop_answering(self) -> str:
        """End the supervision, so that each call which the filter holds fails from now on."""
        supervision, self._supervision = self._supervision, None
        return supervision.end() if supervision else ""

    def close(self) -> None:
        """End every process of the run. The layer stays until its directory is deleted."""
        self.members.end_all()
        self.stop_answering()
        sweeper, self._sweeper = self._sweeper, None
        if sweeper:
            sweeper.dismiss()


def probe_sandbox() -> Sandbox:
    """Start a shell in a sandbox, and return that once it is closed. It has the level here."""
    with tempfile.TemporaryDirectory(prefix="playhead-") as directory:
        sandbox = Sandbox(directory, "")
        with contextlib.closing(sandbox):
            sandbox.start(["/bin/sh", "-c", ":"], dict, Nobody(), cwd=os.getcwd()).wait()
    return sandbox


class Nobody:
    """A referee that allows nothing, and lists what it has refused."""

    def __init__(self) -> None:
        self.refusals: list[str] = []

    def may_connect(self, *_: object) -> bool:
        return False

    def refused(self, action: str, *_: object) -> None:
        self.refusals.append(action)

    def touched(self, *_: object) -> None:
        pass

    may_act, starts = may_connect, touched


def _levels_to_try() -> tuple[Level, ...]:
    highest = os.environ.get(VARIABLE) or LEVELS[0]
    if highest not in LEVELS:
        raise PlayheadError(f"{VARIABLE} is {highest!r}.", f"Use one of: {', '.join(LEVELS)}.")
    return LEVELS[LEVELS.index(highest) :] if sys.platform == "linux" else LEVELS[-1:]


class _Supervision:
    """The thread that lets a process into a level that the kernel enforces, and supervises it."""

    def __init__(
        self, sandbox: Sandbox, channel: str, cwd: str, referee: Referee, is_template: bool
    ) -> None:
        from playhead.sandbox import seccomp
        from playhead.sandbox.file_calls import FileCalls
        from playhead.sandbox.overlay import Overlay
        from playhead.sandbox.supervisor import Supervisor

        reads = sandbox.level == "enforced" and not is_template
        self._filter, self._listener = seccomp.SeccompFilter(reads, is_template), seccomp.Listener
        self._overlay, self._obstacle = None, ""
        real = [sandbox.directory, *sandbox.real]
        if sandbox.level == "sandbox" and not is_template:
            # Playhead's own code is left real, so that Python can keep its bytecode.
            real += [] if os.path.realpath(cwd).startswith(PACKAGE) else [PACKAGE]
            needed = [os.path.realpath(cwd), os.path.realpath(tempfile.gettempdir())]
            self._overlay = Overlay(sandbox.layer, needed, real)
            self._overlay.prepare()
            real = [path for path in real if os.path.exists(path)]
        files = FileCalls(sandbox.layer, self._overlay, real, referee.touched, sandbox.members)
        self._supervisor = Supervisor(files, sandbox.network, sandbox.members, referee, channel)
        self._ours, self._theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.entry = Entry(
            sandbox.level, sandbox.members, cwd, self._theirs, self._filter, self._overlay
        )
        self._thread = threading.Thread(target=self._supervise, daemon=True)
        self._thread.start()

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
