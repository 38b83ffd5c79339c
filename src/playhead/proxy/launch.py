"""Binds the proxy's socket, and starts its process at the first connection.

A Python program that needs no proxy so pays for one socket. Every import here delays its start.
"""

from __future__ import annotations

import _socket
import contextlib
import json
import os
import select
import signal
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from playhead.workspace.handshake import PACKAGE, VARIABLE, own_proxies

if TYPE_CHECKING:
    from playhead.protocol import Handshake, ProxyAddress
    from playhead.proxy.authority import Authority

# Not `-m`, which would import from the program's directory.
_MAIN = "import sys; sys.path[0] = sys.argv[1]; from playhead.proxy.server import main; main()"
_SECONDS_TO_END = 5
# They only start the command that follows.
_WRAPPERS = (
    "env",
    "timeout",
    "time",
    "nice",
    "nohup",
    "dotenv",
    "conda",
    "micromamba",
    "op",
    "doppler",
)


def is_python(command: Sequence[str], environ: Mapping[str, str], cwd: str) -> bool:
    """Return whether a command is a Python program, which needs the proxy only for its children."""
    first, *rest = (os.path.basename(word).rstrip("0123456789.") for word in command)
    if first == "python" or (first in _WRAPPERS and "python" in rest):
        return True
    from playhead.sandbox.levels import starts_python

    return starts_python(command, environ, cwd)


class Proxy:
    """The proxy of one run. It ends with `close`, or with this process.

    `message` is the run's handshake, which gets the proxy's address. `stopped` is called if the
    proxy cannot go on: with True if the executor has refused one of its calls.
    """

    def __init__(
        self,
        message: Handshake,
        stopped: Callable[[bool], None] = lambda was_refused: None,
        directory: str | None = None,
    ) -> None:
        self._message, self._stopped, self._directory = message, stopped, directory
        self._listener = _socket.socket()
        self._listener.bind(("127.0.0.1", 0))
        self._listener.listen(1024)
        self.address: ProxyAddress = {
            "port": self._listener.getsockname()[1],
            "secret": os.urandom(16).hex(),
            "via": own_proxies(os.environ),
        }
        message["proxy"] = self.address
        self._ours, self._theirs = _socket.socketpair()
        self._authority: Authority | None = None
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._is_due = self._is_closing = False
        self._pid: int | None = None
        self._watched: list[str] = []
        self._is_ready = threading.Event()

    def environment(
        self, command: Sequence[str], environ: Mapping[str, str], cwd: str = "."
    ) -> Mapping[str, str]:
        """Return the environment for the run's first process. A Python's stays as it is."""
        name = os.path.basename(command[0])
        if name.rstrip("0123456789.") == "python":
            return environ
        from playhead.redact.variables import dotenv_variables
        from playhead.workspace.proxy_variables import Place, runs_elsewhere, through_proxy

        if runs_elsewhere(name):
            return environ
        trust = None
        if not is_python(command, environ, cwd):
            from playhead.workspace.mcp_shims import for_agent

            self._is_due, environ = True, for_agent(command, environ, cwd, self._message)
            if name != "node":  # Its hook needs no certificate, and asks when a child does.
                from playhead.proxy.authority import Authority

                self._authority = Authority(self._directory)
                trust = self._authority.variables(environ)
        return through_proxy(environ, self.address, Place(), trust, dotenv_variables(cwd))

    def start(self, cwd: str = ".") -> None:
        """Begin to answer. Call it once the program has started, and the handshake is whole."""
        if self._thread.ident is None:
            self._cwd = cwd
            self._thread.start()

    def start_before(self, command: Sequence[str]) -> None:
        """For a recording of a program that is not Python: start, and list its files first."""
        if self._is_due:
            self._watched = list(command)
            self.start()
            self._is_ready.wait()

    def close(self) -> None:
        """Let the proxy save what is under way, and end it."""
        self._is_closing = True
        with contextlib.suppress(OSError):
            self._ours.shutdown(_socket.SHUT_WR)
        if self._thread.ident is not None:
            self._thread.join(_SECONDS_TO_END)
            if self._thread.is_alive() and self._pid:
                os.kill(self._pid, 9)
                self._thread.join()
        for each in (self._listener, self._ours, self._theirs):
            each.close()
        if self._authority:
            self._authority.delete()

    def _serve(self) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())  # They are the program's.
        waiting = select.poll()
        for each in (self._listener, self._theirs):
            waiting.register(each.fileno(), select.POLLIN)
        if not self._is_due and self._listener.fileno() not in dict(waiting.poll()):
            return
        import subprocess

        listener, launcher = self._listener.fileno(), self._theirs.fileno()
        setup = {
            "handshake": self._message,
            "watched": self._watched,
            "listener": listener,
            "launcher": launcher,
            "directory": self._directory,
            "authority": self._authority and self._authority.to_json(),
        }
        was_refused = False
        with contextlib.suppress(OSError):
            process = subprocess.Popen(
                [sys.executable, "-c", _MAIN, os.path.dirname(PACKAGE)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                cwd=self._cwd,
                env={**os.environ, VARIABLE: ""},
                pass_fds=[listener, launcher],
                start_new_session=True,  # Ctrl-C is the program's, which may still call a model.
            )
            self._pid = process.pid
            self._theirs.close()
            self._listener.close()
            try:
                assert process.stdin
                with process.stdin:
                    process.stdin.write(json.dumps(setup).encode())
                if self._watched:
                    self._ours.recv(1)
                    self._is_ready.set()
                if was_refused := bool(self._ours.recv(1)):
                    self._stopped(True)
            finally:
                process.wait()
        self._is_ready.set()
        self._listener.close()
        if not (was_refused or self._is_closing):
            self._stopped(False)
