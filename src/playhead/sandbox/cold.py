"""Starts a new process in a sandbox."""

from __future__ import annotations

import mmap
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from playhead.sandbox.entry import Entry
from playhead.workspace.handshake import PACKAGE

_GO_BETWEEN = f"import sys; sys.path.insert(0, sys.argv[1]); from {__name__} import main; main()"


def start_cold(
    command: Sequence[str], environ: Mapping[str, str], entry: Entry | None, **options: Any
) -> subprocess.Popen[bytes]:
    """Start a new process, which first enters the sandbox. The options are those of `Popen`.

    Raise SubprocessError if it cannot enter.
    """
    if entry is None:
        return subprocess.Popen(command, env=environ, **options)
    with mmap.mmap(-1, 1) as has_threads:  # The child shares it.

        def enter() -> None:
            if entry.overlay and len(os.listdir("/proc/self/task")) > 1:
                has_threads[0] = 1
                raise OSError
            entry.enter()

        try:
            return subprocess.Popen(command, env=environ, preexec_fn=enter, **options)
        except subprocess.SubprocessError:
            if not has_threads[0]:
                raise
    return _start_by_new_python(command, environ, entry, **options)


def _start_by_new_python(
    command: Sequence[str],
    environ: Mapping[str, str],
    entry: Entry,
    pass_fds: Sequence[int] = (),
    **options: Any,
) -> subprocess.Popen[bytes]:
    """Start a Python that enters the sandbox, and then becomes the program.

    A process with threads cannot enter a user namespace. Where Playhead is a library, another one
    may start a thread in every forked child, as OpenTelemetry does.
    """
    assert entry.link
    ours, theirs = socket.socketpair()
    ours.settimeout(None)
    theirs.settimeout(None)
    fds = theirs.fileno(), entry.link.fileno()
    python = sys.executable, "-IS", "-c", _GO_BETWEEN, os.path.dirname(PACKAGE), *map(str, fds)
    with ours, ours.makefile("rb") as answer:
        with theirs:
            process = subprocess.Popen(python, pass_fds=[*fds, *pass_fds], **options)
        ours.sendall(pickle.dumps((replace(entry, link=None), list(command), dict(environ))))
        said = answer.read()
    if said == b".":
        return process
    process.wait()
    if number := said[1:]:
        raise OSError(int(number), os.strerror(int(number)))
    raise subprocess.SubprocessError


def main() -> None:
    """In that Python: enter, and say so with a dot. If the program cannot start, say why."""
    parent, link = (socket.socket(fileno=int(fd)) for fd in sys.argv[2:])
    for each in (parent, link):
        each.set_inheritable(False)
    entry, command, environ = pickle.load(parent.makefile("rb"))
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these two.
        signal.signal(number, signal.SIG_DFL)
    try:
        replace(entry, link=link).enter()
        os.write(parent.fileno(), b".")
        try:
            os.execve(command[0], command, environ)
        except OSError as error:
            os.write(parent.fileno(), b"%d" % (error.errno or 0))
    finally:
        os._exit(1)
