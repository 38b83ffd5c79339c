"""Ends a run's processes and deletes its directory if the executor dies first, as by SIGKILL."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
import tempfile

from playhead.sandbox.members import Members
from playhead.workspace.handshake import PACKAGE

# A shell waits, since it starts in a millisecond. Its input ends when the executor does.
_WAIT = ("/bin/sh", "-c", 'read line || exec "$@"', "playhead-sweeper")
_SWEEP = f"import sys; sys.path.insert(0, sys.argv[1]); from {__name__} import sweep; sweep()"


class Sweeper:
    """A process that waits beside one run. Call `dismiss` once the run has been cleared away."""

    def __init__(self, members: Members, directory: str) -> None:
        sweep = sys.executable, "-I", "-c", _SWEEP, os.path.dirname(PACKAGE)
        self._process = subprocess.Popen(
            [*_WAIT, *sweep, str(members.mark), directory],
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # A signal to the whole job must not reach it.
        )

    def dismiss(self) -> None:
        self._process.communicate(b"\n")


def sweep() -> None:
    """In the sweeper: clear away the run that the arguments name."""
    members, directory = Members(), sys.argv[3]
    members.mark = int(sys.argv[2])
    members.end_all()
    # It can delete the overlays' directories, which nobody may list.
    trash = tempfile.TemporaryDirectory(dir=os.path.dirname(directory))
    with trash, contextlib.suppress(FileNotFoundError):
        os.rename(directory, os.path.join(trash.name, "run"))
