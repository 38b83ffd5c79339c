"""Writes files into the private view of a program that has no runtime to write them itself."""

from __future__ import annotations

import json
import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from playhead.sandbox import linux
from playhead.workspace.file_states import write_state
from playhead.workspace.handshake import PACKAGE

if TYPE_CHECKING:
    from playhead.workspace.contents import Change

_MAIN = "import sys; sys.path[0] = sys.argv[1]; from playhead.sandbox.writer import main; main()"


def write_into(pid: int, changes: Sequence[Change]) -> dict[str, str]:
    """Make changes in the view that a process has. Return why each of some paths failed.

    Only a process with one thread can join a user namespace, so a new one does it.
    """
    done = subprocess.run(
        [sys.executable, "-I", "-S", "-c", _MAIN, os.path.dirname(PACKAGE), str(pid)],
        input=pickle.dumps(list(changes)),
        capture_output=True,
        check=False,
    )
    if done.returncode:
        return {path: "the sandbox could not be entered" for path, _ in changes}
    failed: dict[str, str] = json.loads(done.stdout)
    return failed


def main() -> None:
    """Join the namespaces of the process, and write. Joining one's own user namespace fails."""
    changes, failed = pickle.load(sys.stdin.buffer), {}
    for fd in [os.open(f"/proc/{sys.argv[2]}/ns/{kind}", os.O_RDONLY) for kind in ("user", "mnt")]:
        linux.call("setns", fd, 0)
    for path, state in changes:
        try:
            write_state(path, state)
        except OSError as error:
            failed[path] = f"it could not be put back: {error.strerror}"
    json.dump(failed, sys.stdout)
