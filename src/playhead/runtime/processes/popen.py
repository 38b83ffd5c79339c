"""The hook on `subprocess`, through which asyncio, `os.popen` and `os.system` go too."""

from __future__ import annotations

import _thread
import os
import stat
import sys
import time
from types import ModuleType
from typing import Any

from playhead.runtime import reach
from playhead.runtime.context import position, process
from playhead.runtime.imports import when_imported
from playhead.runtime.patching import patch
from playhead.runtime.processes.launch import Launch
from playhead.runtime.processes.step import ProcessStep
from playhead.runtime.stack import called_from

# They ask the system what it is, and only as often as their caches need.
_PROBES = ("platform", "ctypes.util", "uuid")
_WAITERS = ("subprocess.run", "subprocess.call", "playhead.runtime.processes._system")
_MOST_WAIT_FOR_INPUT = 1.0


def install(subprocess: ModuleType) -> None:
    def ended(handle: Any, popen: Any, *args: Any, **kwargs: Any) -> None:
        handle(popen, *args, **kwargs)
        _end(popen, popen.returncode)

    def waiting(wait: Any, popen: Any, *args: Any, **kwargs: Any) -> Any:
        step: ProcessStep | None = vars(popen).get("_playhead")
        if step and wait.__name__ == "communicate":
            step.communicates(args[0] if args else kwargs.get("input"))
        elif step:
            step.keep_open()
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
    when_imported("asyncio.base_subprocess", _install_asyncio)


def _install_asyncio(module: ModuleType) -> None:
    """It reaps its children itself."""

    def exited(handle: Any, transport: Any, status: int) -> None:
        _end(transport._proc, status)
        handle(transport, status)

    patch(module.BaseSubprocessTransport, "_process_exited", exited)


def _end(popen: Any, status: int | None) -> None:
    if status is not None and (step := vars(popen).pop("_playhead", None)):
        step.end(status)


def _execute(execute: Any, popen: Any, *given: Any) -> None:
    where = position()
    if where is None or (where.own and not process.handover):
        execute(popen, *given)
        return
    launch = Launch(execute, popen, given, where)
    if called_from(*_PROBES):
        launch.start(is_harmless=True)
        return
    if where.own:
        launch.start()
        return
    reach.note("process")
    frame: Any = sys._getframe(1)
    while frame.f_code.co_name in ("patched", "__init__"):
        frame = frame.f_back
    is_waited_for = f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}" in _WAITERS
    step = vars(popen)["_playhead"] = ProcessStep(launch, where, is_waited_for=is_waited_for)
    stdin = launch.call["p2cread"]
    # Through a terminal or a socket of its own, the program talks with it.
    talks = stdin > 2 and (os.isatty(stdin) or stat.S_ISSOCK(os.fstat(stdin).st_mode))
    if where.tool or talks or process.handover.get("older"):
        step.keep_open()
    elif launch.call["p2cwrite"] == -1:
        step.begin(None)
    elif step.name in process.handover.get("given_input", ()) and not is_waited_for:
        _thread.start_new_thread(_start_anyway, (step,))
    elif not is_waited_for:
        step.keep_open(may_be_given_input=not where.run.controlled)


def _start_anyway(step: ProcessStep) -> None:
    """The recording had `communicate` next, but this program may be waiting for an answer."""
    time.sleep(_MOST_WAIT_FOR_INPUT)
    step.keep_open()
