"""The hook on `subprocess`, through which asyncio, `os.popen` and `os.system` go too."""

from __future__ import annotations

import os
import stat
import sys
from types import ModuleType
from typing import Any

from playhead.runtime import audit, reach
from playhead.runtime.context import contained, position, process
from playhead.runtime.imports import when_imported
from playhead.runtime.patch import patch
from playhead.runtime.processes.launch import Launch
from playhead.runtime.processes.original import Original
from playhead.runtime.processes.step import ProcessStep
from playhead.runtime.processes.undecided import Undecided, missing_member
from playhead.runtime.stack import called_from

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
