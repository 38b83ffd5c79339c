"""The worker's end of a runner."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from multiprocessing import Pipe

from playhead.executor.jobs.remote import News
from playhead.worker.runner import Charge

_START = "from playhead.worker.runner import main; main()"


class RunnerProcess:
    def __init__(self, charge: Charge) -> None:
        self._pipe, theirs = Pipe()
        self._sending, self._reaping = threading.Lock(), threading.Lock()
        with theirs:
            self._process = subprocess.Popen(
                # Isolated, since a PYTHONPATH in its environment is meant for the program.
                [sys.executable, "-E", "-c", _path() + _START, str(theirs.fileno())],
                cwd=charge.workspace,
                env={**charge.program.environment(), "PLAYHEAD_DIR": charge.workspace},
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self.say(charge)

    def say(self, message: object) -> None:
        with self._sending, suppress(OSError):
            self._pipe.send(message)

    def news(self) -> News | None:
        """None once it has died."""
        try:
            news: News = self._pipe.recv()
        except (EOFError, OSError):
            return None
        return news

    def kill(self) -> None:
        """With every trial. Any thread may."""
        with self._reaping, suppress(ProcessLookupError, PermissionError):
            if self._process.returncode is None:  # Until it is reaped, the id is no other's.
                os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        with self._reaping:
            self._process.wait()
        with self._sending:
            self._pipe.close()


def _path() -> str:
    return f"import sys; sys.path[:] = {[os.path.abspath(each) for each in sys.path]!r}; "
