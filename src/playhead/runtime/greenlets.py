"""Gives each greenlet its spawner's position and a strand of its own, as `threads.py` does threads.

A greenlet starts with no context variables. It gets a context that holds only the position.
"""

from __future__ import annotations

import sys
from contextvars import Context
from types import ModuleType
from typing import Any

from playhead.model.steps import GREENLET
from playhead.runtime.context import contained, move_to, position, warn
from playhead.runtime.halt import Halt, halted
from playhead.runtime.imports import when_imported
from playhead.runtime.patch import patch
from playhead.runtime.threads import branch, submit_carried

# An event loop or a pool's worker outlives the call that happened to start it.
_SERVICES = ("gevent.hub", "gevent.threadpool", "eventlet.hubs")


def install(module: ModuleType) -> None:
    """Hook the making of greenlets, and gevent once it is imported."""
    try:
        patch(module.greenlet, "__init__", _init)
    except TypeError:
        warn("greenlets cannot be told apart in this Python, except gevent's.")
    when_imported("gevent.greenlet", lambda m: m.Greenlet.add_spawn_callback(_spawned))
    when_imported("gevent.threadpool", lambda m: patch(m.ThreadPool, "spawn", submit_carried))
    when_imported("gevent.hub", _stop_with_the_run)


def _init(init: Any, greenlet: Any, /, *args: Any, **kwargs: Any) -> None:
    init(greenlet, *args, **kwargs)
    work = args[0] if args else kwargs.get("run")
    _place(greenlet, greenlet if work is None else work)


def _spawned(greenlet: Any) -> None:
    """Place a gevent greenlet when it is spawned.

    gevent's own class learns its work after `__init__`, and may be started somewhere else.
    """
    _place(greenlet, greenlet._run)


@contained
def _place(greenlet: Any, work: Any) -> None:
    where = position()
    if where is None or greenlet or str(getattr(work, "__module__", "")).startswith(_SERVICES):
        return  # A greenlet is true once it runs.
    given = greenlet.gr_context
    if given is not None and given is sys.modules["greenlet"].getcurrent().gr_context:
        return  # The program has it share its spawner's variables.
    context = greenlet.gr_context = Context() if given is None else given.copy()
    context.run(move_to, branch(where, work, GREENLET))


def _stop_with_the_run(module: ModuleType) -> None:
    """Make a halt end gevent's whole hub.

    Otherwise gevent prints the stop as one greenlet's error, and the others go on.
    """
    module.Hub.SYSTEM_ERROR += (Halt,)
    patch(module.Hub, "print_exception", _print_unless_halted)


def _print_unless_halted(show: Any, /, *args: Any, **kwargs: Any) -> None:
    if not halted.is_set():
        show(*args, **kwargs)
