"""What passes between the process that launches a program and the runtime inside it."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from playhead.protocol import Handshake

VARIABLE = "_PLAYHEAD"
REPLACED = "_PLAYHEAD_REPLACED"  # The proxy's address, and the variables that lead there.
# A run's `environment` has it. Without it, a run has no process steps, and has tool steps only
# for the user's own functions that a model called natively. Its replay must make no others.
RUNTIME_VERSION = 3
KEEPS_HEADERS = 3  # From this version on, a request has the fingerprints of its own headers.
NOTICES = ".signs"  # After the name of the launcher's journal: the file for `leave_notice`.
PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_BOOT = os.path.join(PACKAGE, "runtime", "boot")
NOT_LOADED_HINT = (
    "The command must start Python 3.10 or later, keep PYTHONPATH, and not use -I, -E or -S."
)
# The arguments with which Python calls one function: see `runtime/entry.py`.
ENTRY = ("-c", "from playhead.runtime.entry import main; main()")
# These variables may differ between two executions of one template.
OF_ONE_RUN = (VARIABLE, "SQLITE_TMPDIR", "PYTEST_CURRENT_TEST")


def is_volatile(variable: str) -> bool:
    """Return whether a variable means nothing to Python's start, or to loading native code."""
    return variable in OF_ONE_RUN or variable.endswith(("_KEY", "_KEY_ID", "_TOKEN", "_SECRET"))


def environment(environ: Mapping[str, str], handshake: Handshake) -> dict[str, str]:
    """Return the environment in which each Python that starts loads the runtime."""
    others = (entry for entry in environ.get("PYTHONPATH", "").split(os.pathsep) if entry != _BOOT)
    path = os.pathsep.join((_BOOT, *others)) if environ.get("PYTHONPATH") else _BOOT
    return {**environ, "PYTHONPATH": path, VARIABLE: json.dumps(handshake)}


def own_proxies(environ: Mapping[str, str]) -> list[str]:
    """Return the addresses of the HTTP proxies that an environment names."""
    names = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")
    return sorted({environ.get(each, "") for name in names for each in (name, name.lower())} - {""})


def stream_identity(fd: int) -> list[int] | None:
    """Return a descriptor's device and inode, or None if it is closed.

    This tells a child that shares the program's stdin or stdout from one that was given a pipe.
    """
    try:
        status = os.fstat(fd)
    except OSError:
        return None
    return [status.st_dev, status.st_ino]


def leave_notice(path: str, notice: str) -> None:
    """Tell the launcher what was seen. It cannot ask the journals: a reader may have taken them."""
    with contextlib.suppress(OSError):
        fd = os.open(path, os.O_WRONLY | os.O_APPEND)
        try:
            os.write(fd, json.dumps(notice).encode() + b"\n")
        finally:
            os.close(fd)


def take_notices(path: str) -> list[str] | None:
    """Read and delete the file of notices. Return None if it has gone, and so the workspace."""
    if not os.path.exists(path):
        return None
    notices: list[str] = []
    with contextlib.suppress(OSError, ValueError), open(path, "rb") as file:
        os.unlink(path)
        notices.extend(map(json.loads, file))
    return notices
