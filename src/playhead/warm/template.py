"""The executor's handle on a template, the process that `runtime/warm/template.py` runs."""

from __future__ import annotations

import contextlib
import math
import os
import pickle
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from playhead.journal.frames import pack_frame
from playhead.journal.wire import receive_frame
from playhead.sandbox.entry import Entry
from playhead.sandbox.levels import Level
from playhead.sandbox.start import Nobody, Sandbox, StartCold
from playhead.sandbox.sweeper import Sweeper
from playhead.workspace.handshake import environment

if TYPE_CHECKING:
    from playhead.protocol import Handshake, ImportReport

_LONGEST_IMPORT = 120  # Seconds.


@dataclass(frozen=True, slots=True, kw_only=True)
class Recipe:
    """How a program's Python is started, without the program's own arguments."""

    command: Sequence[str]
    cwd: str
    environ: Mapping[str, str]
    handshake: Handshake
    terminal: dict[str, list[int]]  # The size of each stream that is one.


class Unfit(Exception):
    """An import cannot be shared, and has spoilt the template."""

    def __init__(self, module: str | None, does: str) -> None:
        super().__init__(f"importing {module} {does}" if module else f"Python's start {does}")
        self.module = module


class Template:
    """A Python that imports libraries, confined, and forks on request. Call one method at a time.

    It is started by the first `load`, and the kernel kills it when this process ends.
    """

    def __init__(self, recipe: Recipe, level: Level) -> None:
        self._recipe, self._level = recipe, level
        self._process: subprocess.Popen[bytes] | None = None
        self._control, self._theirs = socket.socketpair()
        self._control.settimeout(_LONGEST_IMPORT)
        self._lifeline = os.pipe()
        self._sandbox: Sandbox | None = None
        self._looked_at = -math.inf

    def load(self, reports: Iterable[ImportReport]) -> None:
        """Make these imports, or raise Unfit."""
        directory, referee, module = tempfile.mkdtemp(prefix="playhead-"), Nobody(), None
        sandbox = self._sandbox = Sandbox(directory, "")
        sweeper = Sweeper(sandbox.members, directory)

        def ask(order: dict[str, Any], entry: Entry | None = None) -> None:
            self._send(order, entry, [])
            unfit = receive_frame(self._control)[0]["unfit"]
            tried = [f"tries to {action}" for action in referee.refusals]
            tried += ["changes a file"] if sandbox.layer.listing() else []
            if unfit := next(iter(tried), unfit):
                raise Unfit(module, unfit)

        try:
            entry = sandbox.for_template(self._level, referee, self._recipe.cwd)
            is_new = self._process is None
            if is_new:
                self._start(entry, sandbox.directory)
            ask({"do": "open", "directory": sandbox.directory}, None if is_new else entry)
            for report in reports:
                module = report["module"]
                ask({"do": "import", "report": report})
            ask({"do": "close"})
        except (OSError, subprocess.SubprocessError) as error:
            self.kill()
            raise Unfit(module, "hangs" if isinstance(error, TimeoutError) else "fails") from None
        finally:
            sandbox.stop_answering()
            shutil.rmtree(directory, ignore_errors=True)
            sweeper.dismiss()

    def _start(self, entry: Entry, directory: str) -> None:
        recipe, fds = self._recipe, (self._theirs.fileno(), self._lifeline[0])
        handshake: Handshake = {
            # It comes first, since `sitecustomize` goes by that.
            "template": {"control": fds[0], "lifeline": fds[1], "terminal": recipe.terminal},
            **recipe.handshake,
            "sandbox": {
                "level": self._level,
                "directory": directory,
                "real": [],
                "has_past": False,
                "follows_files": True,  # So that the hook is there for a run that needs it.
            },
        }
        with self._theirs:
            self._process = subprocess.Popen(
                recipe.command,
                cwd=recipe.cwd,
                env=environment(recipe.environ, handshake),
                preexec_fn=entry.enter,
                pass_fds=fds,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )

    def _send(self, order: dict[str, Any], entry: Entry | None, fds: list[int]) -> None:
        link = [entry.link.fileno()] if entry and entry.link else []
        pickled = pickle.dumps(replace(entry, link=None), 4) if entry else b""
        socket.send_fds(self._control, [b"."], fds + link)
        self._control.sendall(pack_frame(order, pickled))

    def fork(
        self,
        arguments: Sequence[str],
        environ: Mapping[str, str],
        entry: Entry,
        fds: list[int],
        since: float,
    ) -> Forked:
        """Ask for an execution. `fds` are the pipe for its reports, and its three streams.

        The template looks for upgraded libraries, unless it has done so `since` that time.
        """
        looks = self._looked_at < since
        if looks:
            self._looked_at = time.monotonic()
        ours, theirs = socket.socketpair()
        with theirs, contextlib.suppress(OSError):  # `Forked` then finds nobody there.
            order = {"do": "fork", "arguments": list(arguments), "environ": dict(environ)}
            self._send({**order, "looks": looks}, entry, [theirs.fileno(), *fds])
        return Forked(ours)

    def kill(self, patience: float = 0) -> None:
        """End the template, which has that many seconds to reap its children. Executions go on."""
        if self._process:
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                self._control.shutdown(socket.SHUT_RDWR)
                self._process.wait(patience)
            self._process.kill()
            self._process.wait()

    def close(self) -> None:
        """Let the template end once its executions have, and wait for that."""
        with contextlib.suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)
        if self._process:
            self._process.wait()
        if self._sandbox:
            self._sandbox.close()
        for each in (self._control, self._theirs):
            each.close()
        for fd in self._lifeline:
            os.close(fd)


class Forked:
    """An execution that a template has forked. It is no child of ours, so a socket tells of it."""

    def __init__(self, status: socket.socket) -> None:
        self.pid = 0
        self._status, self._waiting = status, threading.Lock()
        self._code: int | None = None

    def has_started(self) -> bool:
        """Wait until it is in its sandbox. Return False if the template is outdated or gone.

        Raise StartCold if it was forked and could not enter.
        """
        try:
            self.pid = receive_frame(self._status)[0]["pid"]
        except (OSError, KeyError) as error:
            self._status.close()
            if isinstance(error, KeyError):
                raise StartCold from None
        return bool(self.pid)

    def wait(self) -> int:
        """Return its exit status, which is negative for a signal."""
        with self._waiting, self._status:
            if self._code is None:
                try:
                    self._code = int(receive_frame(self._status)[0]["code"])
                except OSError:
                    self.kill()
                    self._code = -signal.SIGKILL
            return self._code

    def terminate(self) -> None:
        self._signal(signal.SIGTERM)

    def kill(self) -> None:
        self._signal(signal.SIGKILL)

    def _signal(self, number: int) -> None:
        if self._code is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)
