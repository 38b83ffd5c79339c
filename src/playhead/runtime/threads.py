"""Carries the current step into threads, which do not inherit context variables.

Each piece of work, and each task of the user's, also gets a strand: a name made of who started it
and its turn, which is the same in every run however they are scheduled.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from types import ModuleType
from typing import Any

from playhead.runtime.context import Where, inside, position
from playhead.runtime.imports import lazily, when_imported
from playhead.runtime.patch import patch
from playhead.runtime.stack import hide_frames, is_user_file

_LONGEST_STRAND = 500  # Work that starts its own successor would grow one for ever.


def install() -> None:
    """Hook the start of threads, pools' work, tasks and greenlets."""
    patch(threading.Thread, "start", _start)
    when_imported("concurrent.futures.thread", _install_pool)
    when_imported("asyncio.base_events", lambda m: patch(m.BaseEventLoop, "create_task", _create))
    when_imported("uvloop", lambda module: patch(module.Loop, "create_task", _create))
    when_imported("greenlet", lazily("greenlets"))


def branch(where: Where, work: object, mark: str = "/") -> Where:
    """Return the place for a new piece of work, on a strand of its own.

    Counted by the work's name, so that a library's own threads do not shift the user's.
    """
    if where.own or len(where.strand) > _LONGEST_STRAND:
        return where
    name = getattr(work, "__name__", type(work).__name__)
    turn = where.run.occurrence((where.tool, where.strand, name))
    return where._replace(strand=f"{where.strand}{mark}{name}{turn}")


def _carried(where: Where, work: Callable[..., Any]) -> Callable[..., Any]:
    def run(*args: Any, **kwargs: Any) -> Any:
        try:
            with inside(where):
                return work(*args, **kwargs)
        except BaseException as error:
            hide_frames(error)
            raise

    return run


def _start(start: Any, thread: Any) -> None:
    if where := position():
        target = getattr(thread, "_target", None) or thread
        # A pool's worker outlives the call that happened to start it.
        if getattr(target, "__module__", "") != "concurrent.futures.thread":
            run = _carried(branch(where, target), thread.run)

            def run_once() -> None:
                del thread.run
                try:
                    run()
                except BaseException as error:
                    hide_frames(error)
                    raise

            thread.run = run_once
            call, code = where.run.calls.get(where.tool or ""), getattr(target, "__code__", None)
            if call and code and is_user_file(code.co_filename):
                call.threads.append(thread)
    start(thread)


def _create(create_task: Any, loop: Any, coro: Any, *args: Any, **kwargs: Any) -> Any:
    """Create a task, with a strand of its own if it runs the user's code.

    Libraries start other tasks in a replay, and the first task only stands for its caller.
    """
    where, code = position(), getattr(coro, "cr_code", None)
    if not (where and code and is_user_file(code.co_filename) and loop.is_running()):
        return create_task(loop, coro, *args, **kwargs)
    with inside(branch(where, coro, "+")):
        return create_task(loop, coro, *args, **kwargs)


def _install_pool(module: ModuleType) -> None:
    patch(module.ThreadPoolExecutor, "submit", submit_carried)


def submit_carried(submit: Any, pool: Any, work: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Submit work to a pool so that it runs at the caller's place, on a new strand."""
    where = position()
    return submit(pool, _carried(branch(where, work), work) if where else work, *args, **kwargs)
