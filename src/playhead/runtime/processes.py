"""Child processes. They join the run, except that one which a tool starts is part of it."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from playhead.runtime.context import Where, contained, move_to, position, process
from playhead.runtime.imports import when_imported
from playhead.runtime.patching import patch
from playhead.runtime.runs import live_runs
from playhead.runtime.threads import branch
from playhead.workspace.handover import VARIABLE

_forking: list[Where | None] = [None]


def install() -> None:
    os.register_at_fork(before=_before_fork, after_in_child=_in_forked_child)
    if process.handover:
        patch(os, "system", _with_environment)
        when_imported("subprocess", _install_subprocess)
        when_imported("multiprocessing.process", _install_multiprocessing)


def _child_position() -> Where | None:
    where = position()
    return where and (where._replace(own=True) if where.tool else branch(where, os.fork))


def _before_fork() -> None:
    _forking[0] = _child_position()


def _in_forked_child() -> None:
    for run in live_runs:
        run.forked()
    move_to(_forking[0])


@contained
def _handover() -> str:
    """The variable's value for a child that is started from here."""
    where = _child_position()
    if where is None or where.own:
        return ""
    place = {"run": where.run.id, "step": where.step, "strand": where.strand}
    return json.dumps({**process.handover, **place, "child": True})


@contextmanager
def _environment() -> Iterator[None]:
    """For the ways of starting a process that take no environment."""
    os.putenv(VARIABLE, _handover() or "")
    try:
        yield
    finally:
        os.putenv(VARIABLE, os.environ.get(VARIABLE, ""))


def _with_environment(start: Any, *args: Any, **kwargs: Any) -> Any:
    with _environment():
        return start(*args, **kwargs)


def _install_multiprocessing(module: ModuleType) -> None:
    patch(module.BaseProcess, "start", _with_environment)


def _install_subprocess(subprocess: ModuleType) -> None:
    def init(init: Any, popen: Any, *args: Any, **kwargs: Any) -> None:
        given = kwargs.get("env")
        if len(args) <= 10 and (given is None or VARIABLE in given):  # `env` is the eleventh.
            environ = os.environ if given is None else given
            kwargs["env"] = {**environ, VARIABLE: _handover() or ""}
        init(popen, *args, **kwargs)

    patch(subprocess.Popen, "__init__", init)
