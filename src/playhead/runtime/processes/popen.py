"""The hook on `subprocess`, through which asyncio, `os.popen` and `os.system` go too."""

from __future__ import annotations

import _thread
import contextlib
import os
import signal
import stat
import sys
import time
from types import ModuleType
from typing import Any

from playhead.runtime import audit, reach
from playhead.runtime.context import contained, position, process, unrecorded
from playhead.runtime.imports import when_imported
from playhead.runtime.patch import patch
from playhead.runtime.processes.launch import Launch, Original
from playhead.runtime.processes.step import ProcessStep
from playhead.runtime.stack import called_from, hide_frames

# They ask the system what it is, and only as often as their caches need.
_PROBES = ("platform", "ctypes.util", "uuid")
_WAITERS = ("subprocess.run", "subprocess.call", "playhead.runtime.processes.system.start_shell")


def install(subprocess: ModuleType) -> None:
    """Hook the start of a `Popen`, the waits for it, and its end."""

    def ended(handle: Any, popen: Any, *args: Any, **kwargs: Any) -> None:
        handle(popen, *args, **kwargs)
        _end(popen, popen.returncode)

    def waiting(wait: Any, popen: Any, *args: Any, **kwargs: Any) -> Any:
        given = None
        if wait.__name__ == "communicate":
            given = (args[0] if args else kwargs.get("input")) or ""
        if undecided := popen.__dict__.get("_playhead_undecided"):
            undecided.decide(given)
        step: ProcessStep | None = popen.__dict__.get("_playhead")
        if step and given is None:
            step.original.attempt(step.keep_open)
        elif step:
            step.original.attempt(step.begin, given)
        try:
            return wait(popen, *args, **kwargs)
        except subprocess.TimeoutExpired:
            if step:
                step.timed_out = True
            raise

    patch(subprocess.Popen, "_execute_child", _execute)
    patch(subprocess.Popen, "_handle_exitstatus", ended)
    for name in ("communicate", "wait", "poll"):
        patch(subprocess.Popen, name, waiting)
    subprocess.Popen.__getattr__ = missing_member
    audit.on(("os.kill", "os.killpg"), _signals)
    when_imported("asyncio.base_subprocess", _install_asyncio)


def _install_asyncio(module: ModuleType) -> None:
    """Hook the end of asyncio's children, which it reaps itself."""

    def exited(handle: Any, transport: Any, status: int) -> None:
        _end(transport._proc, status)
        handle(transport, status)

    patch(module.BaseSubprocessTransport, "_process_exited", exited)


@contained
def _signals(event: str, args: tuple[Any, ...]) -> None:
    for step in list(reach.open_processes) if args[1] else ():
        if step.original.pid == abs(args[0]):
            step.signalled()


@contained
def _end(popen: Any, status: int | None) -> None:
    if status is not None and (step := vars(popen).pop("_playhead", None)):
        step.end(status)


def _execute(execute: Any, popen: Any, *given: Any) -> None:
    where = position()
    if where is None or (where.own and not process.handshake):
        execute(popen, *given)
        return
    original = Original(execute, popen, given, where)
    original.attempt(_start, original)


def _start(original: Original) -> None:
    launch, where = Launch(original), original.where
    if called_from(*_PROBES):
        launch.start(is_harmless=True)
        return
    if where.own:
        launch.start()
        return
    reach.note("process")
    frame: Any = sys._getframe(3)
    while frame.f_code.co_name in ("patched", "__init__"):
        frame = frame.f_back
    is_waited_for = f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}" in _WAITERS
    step = vars(original.popen)["_playhead"] = ProcessStep(launch, is_waited_for=is_waited_for)
    stdin = launch.call["p2cread"]
    # Through a terminal or a socket of its own, the program talks with it.
    talks = stdin > 2 and (os.isatty(stdin) or stat.S_ISSOCK(os.fstat(stdin).st_mode))
    if where.tool or talks or process.handshake.get("older"):
        step.keep_open()
    elif launch.call["p2cwrite"] == -1:
        step.begin(None)
    elif is_waited_for:
        return  # `run` hands it its input next.
    elif not where.run.controlled or launch.name in process.handshake.get("given_input", ()):
        Undecided(step)
    else:
        step.keep_open()


# A process with a pipe for its input, which is a step only if `communicate` is its first use.
#
# A recording starts it at once. A replay puts the start off, since the step may be answered.
# In both, its pipes and its id are taken off the `Popen`, so that the first use of one is noticed.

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
