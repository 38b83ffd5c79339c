"""Notes what each tool's call reaches, from which a replay infers whether it can run again.

A call's `extra` gets `reach`, a list of these, and while recording the files that it `changed`.

| word | the call |
|---|---|
| `net` | connected, or used a database or an MCP server |
| `files` | opened a file to write |
| `process` | started or signalled a process |
| `unseen` | may have used a connection or a process that was opened earlier |
| `memory` | changed one of the program's own objects, or left a thread running |
"""

from __future__ import annotations

import os
import sys
from _thread import RLock
from collections.abc import Container, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any, cast

from playhead.redact import variables
from playhead.runtime import audit
from playhead.runtime.context import Where, contained, current, process, unrecorded
from playhead.runtime.files import events
from playhead.runtime.imports import when_imported
from playhead.runtime.stack import called_from

if TYPE_CHECKING:
    from threading import Thread

    from playhead.protocol import RunExtra, StepExtra
    from playhead.runtime.files.keeper import Keeper
    from playhead.runtime.processes.step import ProcessStep
    from playhead.runtime.runs import ActiveRun
    from playhead.runtime.tools.memory import Fingerprint

# Native code that writes files with no word to Python.
_NATIVE_WRITERS = ("pyarrow.parquet", "duckdb", "polars", "h5py", "lmdb", "lancedb", "chromadb")
_making_keeper = RLock()
_has_channels = False  # Whether a connection or a process has been left open.
open_processes: set[ProcessStep] = set()  # Those of `subprocess` that have not ended.


class OpenCall:
    """A tool or process that is running."""

    __slots__ = ("memory", "outer", "reach", "threads", "was_beside", "watches")

    def __init__(self, outer: str | None) -> None:
        self.outer, self.reach, self.watches = outer, set[str](), 0
        self.memory: Fingerprint | None = None
        self.was_beside = _has_threads()  # Whether other threads were running when it began.
        self.threads: list[Thread] = []  # Those that it has started on the user's code.


@contained
def _has_threads() -> bool:
    return "threading" in sys.modules and sys.modules["threading"].active_count() > 1


def install() -> None:
    """Listen for connections and processes, and outside the sandbox for changes to files."""
    audit.on(("socket.connect", "socket.sendto"), _connects)
    audit.on(("open",), lambda _, args: variables.note_opened(args[0]))
    audit.on(("os.kill", "os.killpg"), lambda *_: note("process"))
    audit.on(("os.fork", "os.forkpty", "os.posix_spawn"), _starts)
    if "sandbox" not in process.handshake:
        audit.on(events.EVENTS, _changes)
        for module in _NATIVE_WRITERS:
            when_imported(module, _watch_for_good)


def note(reached: str, target: str | None = None) -> None:
    """Note what the present tool reaches. Of ordinary code, the run notes the `target`."""
    if where := current():
        if call := where.run.calls.get(where.tool or ""):
            call.reach.add(reached)
        elif target and not where.run.controlled and where.run.occurrence(target) == 0:
            where.run.note(extra=cast("RunExtra", {f"reached {target}": True}))


def left_open() -> None:
    """Note that the program has a connection or a process, which any later call may use."""
    global _has_channels
    _has_channels = True


def begun(where: Where, step_id: str, *, is_late: bool = False) -> None:
    """Start following a call. If it `is_late`, its process has been running for a moment."""
    where.run.calls[step_id] = OpenCall(where.tool)
    if where.run.keeper:
        where.run.keeper.begun(step_id, where.tool, is_late=is_late)


@contained
def ended(run: ActiveRun, step_id: str, without: Container[str] = ()) -> StepExtra:
    """Stop following a call, and return what to add to the step's `extra`.

    The files in `without` are not its changes.
    """
    call = run.calls.pop(step_id, None)
    if call is None:
        return {}
    if _has_channels or open_processes:
        call.reach.add("unseen")
    leaves_a_thread = any(thread.is_alive() for thread in call.threads)
    if call.memory and (call.memory.has_changed() or leaves_a_thread):
        call.reach.add("memory")
    changed: StepExtra = run.keeper.ended(step_id, without=without) if run.keeper else {}
    for _ in range(call.watches):
        unwatch()
    # Only a call that may run again can show that it depends on the program's objects.
    is_inside = call.memory and call.reach <= {"memory", "unseen"}
    if call.memory and is_inside:
        changed["memory"] = call.memory.digest
    if call.memory and "sandbox" in process.handshake and (call.was_beside or _has_threads()):
        changed["own_files"] = call.memory.files
    return {"reach": sorted(call.reach), **changed}


@contained
def watch(
    where: Where,
    directory: str,
    command: str = "",
    owner: str | None = None,
    agents: Sequence[str] = (),
) -> bool:
    """Watch for the changes of a process that is about to start.

    Return whether it is watched. If so, `unwatch` ends that. The sessions and memory of the
    `agents` that it starts are watched too.
    """
    if (keeper := _keeper(where.run)) is None:
        return False
    from playhead.runtime.files import watcher
    from playhead.workspace.agent_state import directories_of

    with unrecorded():
        named, state = watcher.named_in(command, directory), directories_of(agents, os.environ)
        watcher.start(directory, *named, state=state)
        if unmade := [path for path in state if not os.path.lexists(path)]:
            keeper.will_change(unmade, None, is_sure=False)
        keeper.will_change(
            [path for path in named if not os.path.isdir(path)], owner, is_sure=False
        )
    return True


def unwatch() -> None:
    """End one `watch`."""
    from playhead.runtime.files import watcher

    watcher.stop()


def _keeper(run: ActiveRun) -> Keeper | None:
    """Return the run's keeper of files.

    In the sandbox there is none: the executor sees the layer.
    """
    if run.keeper is None and run.workspace and not (run.controlled or run.ended):
        with unrecorded():
            from playhead.runtime.files.keeper import Keeper

        with _making_keeper:
            if run.keeper is None:
                run.keeper = Keeper(run, run.workspace)
                for step_id, call in list(run.calls.items()):
                    run.keeper.begun(step_id, call.outer, is_late=True)
    with _making_keeper:
        return run.keeper


def _connects(event: str, args: tuple[Any, ...]) -> None:
    address = args[1]
    if current() and address != process.handshake.get("channel"):
        left_open()
        note("net", f"port {address[1]}" if isinstance(address, tuple) else f"net:{address!s}")


def _starts(event: str, args: tuple[Any, ...]) -> None:
    """Note a process that `subprocess` does not start.

    Outside a tool, a fork keeps its own files.
    """
    if where := current():
        note("process")
        left_open()
        if call := where.run.calls.get(where.tool or ""):
            call.watches += bool(watch(where, os.getcwd()))
        elif event != "os.fork":
            watch(where, os.getcwd())


def _watch_for_good(_: ModuleType) -> None:
    if where := current():
        watch(where, os.getcwd())


def _changes(event: str, args: tuple[Any, ...]) -> None:
    if event != "open" or args[2] & events.WRITING:
        _will_change(event, args)


@contained
def _will_change(event: str, args: tuple[Any, ...]) -> None:
    where = current()
    if where is None or "__pycache__" in str(args[0]) or called_from("logging"):
        return
    with unrecorded():
        try:
            paths = [events.real_path(*each) for each in events.changed_by(event, args)]
        except (OSError, TypeError, ValueError):
            return  # Python says so in its own words.
        if event == "os.rename" and len(paths) == 2 and not os.path.islink(source := paths[0]):
            inside = (
                os.path.join(d, n) for d, dirs, names in os.walk(source) for n in dirs + names
            )
            paths += [each for path in inside for each in (path, paths[1] + path[len(source) :])]
        paths = [path for path in paths if not path.startswith("/dev/")]
        if paths and (keeper := _keeper(where.run)):
            appends = event == "open" and bool(args[2] & os.O_APPEND)
            keeper.will_change(paths, where.tool, appends, is_sure=event != "sqlite3.connect")
    if paths and event == "open":
        note("files")
