"""Puts a program that is already running under the debugger, which it starts as a child.

Nothing is started again, so nothing that the program has done is repeated.
"""

from __future__ import annotations

import _thread
import atexit
import contextlib
import os
import socket
import subprocess
import sys

from playhead.journal.frames import pack_frame
from playhead.journal.wire import receive_frame
from playhead.model.errors import PlayheadError
from playhead.runtime import start
from playhead.runtime.context import process
from playhead.workspace import handshake

_START = os.getcwd()
_DEBUGGER = ("-m", "playhead", "debug", "--attach")
_WAITER = "import os, sys; sys.exit(os.waitstatus_to_exitcode(os.waitpid(int(sys.argv[1]), 0)[1]))"


def attach(*, step: bool) -> None:
    """Start the debugger as a child, and load the runtime with the handshake that it sends."""
    ours, theirs = socket.socketpair()
    ours.settimeout(None)
    with theirs:
        command = [sys.executable, *_DEBUGGER, str(theirs.fileno()), *(["--step"] * step)]
        debugger = subprocess.Popen(command, pass_fds=[theirs.fileno()], cwd=_START)
    try:
        ours.sendall(pack_frame({"command": [sys.executable, *sys.orig_argv[1:]], "cwd": _START}))
        message, _ = receive_frame(ours)
    except OSError:
        debugger.wait()
        raise PlayheadError("The debugger did not start. It has said why above.") from None
    atexit.register(_finish, ours, debugger, os.getpid())  # First in, so it runs after the rest.
    os.environ.update(handshake.environment(os.environ, message))
    start.boot()
    _thread.start_new_thread(_make_way, (ours, debugger.pid))


def _make_way(link: socket.socket, debugger: int) -> None:
    """Wait until the debugger leaves this run, then replace the program with a waiter.

    The program ends, but its process has to stay: the shell waits for it, and would take the
    terminal back from the debugger.
    """
    with contextlib.suppress(OSError):
        receive_frame(link)
        os.environ.pop(handshake.VARIABLE)
        os.execv(sys.executable, [sys.executable, "-IS", "-c", _WAITER, str(debugger)])


def _finish(link: socket.socket, debugger: subprocess.Popen[bytes], pid: int) -> None:
    if os.getpid() != pid or process.root is None:
        return
    process.root.run.close()
    process.root = None
    with contextlib.suppress(OSError, ValueError):
        sys.stdout.flush()
    with contextlib.suppress(OSError):
        link.sendall(pack_frame({"failed": hasattr(sys, "last_value")}))
    debugger.wait()
