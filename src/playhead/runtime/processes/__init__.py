"""Child processes. A Python joins the run, except that one which a tool starts is part of it."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from playhead.runtime import audit, reach
from playhead.runtime.context import Where, contained, move_to, position, process
from playhead.runtime.imports import lazily, when_imported
from playhead.runtime.patch import patch
from playhead.runtime.processes.system import system
from playhead.runtime.runs import live_runs
from playhead.runtime.threads import branch
from playhead.workspace.handshake import VARIABLE

FIRST_ENVIRON = os.environ.copy()
_forking: list[Where | None] = [None]
_put: dict[bytes, bytes | None] = {}  # By `os.putenv`, of which `os.environ` knows nothing.


def install() -> None:
    """Hook `fork`, `os.system`, `subprocess` and `multiprocessing`."""
    os.register_at_fork(before=_before_fork, after_in_child=_in_forked_child)
    patch(os, "system", system)
    audit.on(("os.putenv", "os.unsetenv"), _puts)
    when_imported("subprocess", lazily("processes.popen"))
    if process.handshake:
        when_imported("multiprocessing.process", _install_multiprocessing)
        when_imported("multiprocessing.context", _spawn_for_forkserver)


def _puts(event: str, args: tuple[Any, ...]) -> None:
    _put[args[0]] = args[1] if event == "os.putenv" else None


def inherited_environment() -> dict[str, str]:
    """Return the variables of a child that is given none."""
    put = {os.fsdecode(name): value for name, value in _put.copy().items()}
    merged = {**os.environ, **put}
    return {name: os.fsdecode(value) for name, value in merged.items() if value is not None}


def child_position(where: Where | None) -> Where | None:
    """Return the place of a new process: part of the tool that starts it, or a new strand."""
    if where and (where.tool or where.own):
        return where._replace(own=True, access="child")
    return where and branch(where, os.fork)


def _before_fork() -> None:
    _forking[0] = child_position(position())


def _in_forked_child() -> None:
    for run in live_runs:
        run.forked()
    reach.open_processes.clear()
    move_to(_forking[0])


@contained
def handshake_for(child: Where | None, **more: Any) -> str:
    """Return the handshake for a child, as its variable's value.

    One that makes no steps needs only the sandbox.
    """
    if child is None or (child.own and "sandbox" not in process.handshake):
        return ""
    place = {"run": child.run.id, "step": child.step, "strand": child.strand, "quiet": child.own}
    return json.dumps({**process.handshake, **place, **more, "child": True})


@contextmanager
def _environment() -> Iterator[None]:
    """Put a child's handshake in this process's environment for the length of the block.

    For the ways of starting a process that take no environment.
    """
    os.putenv(VARIABLE, handshake_for(child_position(position())) or "")
    try:
        yield
    finally:
        os.putenv(VARIABLE, os.environ.get(VARIABLE, ""))


def _with_environment(start: Any, *args: Any, **kwargs: Any) -> Any:
    reach.note("process")  # Before Python 3.14, `spawn` raises no audit event.
    with _environment():
        return start(*args, **kwargs)


def _install_multiprocessing(module: ModuleType) -> None:
    patch(module.BaseProcess, "start", _with_environment)


def _spawn_for_forkserver(module: ModuleType) -> None:
    """Start a `forkserver` worker as `spawn` does, which a program cannot tell apart.

    A fork server's workers would all have the place and the rights of the first one.
    """
    module.ForkServerProcess._Popen = staticmethod(module.SpawnProcess._Popen)
