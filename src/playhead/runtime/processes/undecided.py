"""A process with a pipe for its input, which is a step only if `communicate` is its first use.

A recording starts it at once. A replay puts the start off, since the step may be answered. In both,
its pipes and its id are taken off the `Popen`, so that the first use of one is noticed.
"""

from __future__ import annotations

import _thread
import contextlib
import os
import signal
import time
from typing import Any

from playhead.runtime.context import unrecorded
from playhead.runtime.processes.launch import Launch
from playhead.runtime.processes.step import ProcessStep
from playhead.runtime.stack import hide_frames

_NOTICED = ("pid", "stdin", "stdout", "stderr")
_MOST_WAIT_FOR_INPUT = 1.0


class Undecided:
    """Waits for the program's first use of a process, which decides whether it is a step."""

    def __init__(self, step: ProcessStep) -> None:
        self._step, self._original = step, step.original
        self._members: dict[str, Any] = vars(step.original.popen)
        self._taken: dict[str, Any] = {}
        self._lock = _thread.RLock()
        if step.original.where.run.controlled:
            _thread.start_new_thread(self._start_anyway, ())
        else:
            step.keep_open()
        self._members["_playhead_undecided"] = self
        self._take()

    def decide(self, given: str | bytes | None = None) -> None:
        """Decide at the program's first use. That is `communicate` if input is `given`."""
        with self._lock:
            if "_playhead_undecided" in self._members:
                self._members |= {n: v for n, v in self._taken.items() if n not in self._members}
                try:
                    self._original.attempt(self._decide, given)
                finally:
                    self._members.pop("_playhead_undecided", None)

    def _decide(self, given: str | bytes | None) -> None:
        step = self._step
        if given is None or step.was_used:
            step.keep_open()
        elif self._original.pid is None:
            step.begin(given)
        elif self._original.where.run.controlled:
            self._start_over().begin(given)
        else:
            step.begin_late(given)

    def _take(self) -> None:
        kind = type(self._original.popen)
        for name in _NOTICED if kind.__getattr__ is missing_member else ():
            if name in self._members and not hasattr(kind, name):
                self._taken[name] = self._members[name]
                del self._members[name]

    def _start_anyway(self) -> None:
        """Start the process after a wait with no use of it.

        The program may be waiting for the process in a way that does not show, as on a port.
        """
        time.sleep(_MOST_WAIT_FOR_INPUT)
        with self._lock:
            if "_playhead_undecided" in self._members:
                self._original.attempt(self._step.keep_open)
                self._take()

    def _start_over(self) -> ProcessStep:
        """End the process, which has had no input, and return a new step for it.

        The program was only slow.
        """
        original = self._original
        assert original.pid
        with unrecorded(), contextlib.suppress(ProcessLookupError, ChildProcessError):
            os.kill(original.pid, signal.SIGKILL)
            os.waitpid(original.pid, 0)
        self._step.end(None)
        original.renew_pipes()
        step = self._members["_playhead"] = ProcessStep(Launch(original), is_waited_for=False)
        return step


def missing_member(popen: Any, name: str) -> Any:
    """Serve as `Popen.__getattr__`."""
    try:
        if name in _NOTICED and (undecided := popen.__dict__.get("_playhead_undecided")):
            undecided.decide()
        return object.__getattribute__(popen, name)
    except BaseException as error:
        hide_frames(error)
        raise
