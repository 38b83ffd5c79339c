"""Runs that are one piece of a process's work: a request, a call, a notebook's cell."""

from __future__ import annotations

import os
import sys
from functools import cache
from typing import TYPE_CHECKING, Any, cast

from playhead.journal.files import new_id
from playhead.model.errors import PlayheadError
from playhead.redact.credentials import credential_names
from playhead.runtime import start
from playhead.runtime.context import Where, contained, inside, position, process, unrecorded, warn
from playhead.runtime.relay import Resumed
from playhead.runtime.runs import ActiveRun, now
from playhead.runtime.spans import Scope
from playhead.runtime.values.encode import encode
from playhead.system import require_posix
from playhead.workspace.location import Workspace
from playhead.workspace.settings import load_settings

if TYPE_CHECKING:
    from playhead.protocol import RunFields


class InnerRun(Scope):
    """A run that begins and ends inside the process.

    Inside another inner run, and in a replay or fork, this is the run that is already going.
    """

    where: Where

    def __init__(self, fields: dict[str, Any], entry: dict[str, Any] | None = None) -> None:
        self._items: list[Any] = []  # Of a generator, whose result they are.
        outer = position()
        self._owned = outer is None or not (outer.run.steered or outer.run is not _root_run())
        fields = {name: value for name, value in fields.items() if value}
        if outer and not self._owned:
            self.where = outer
            if (
                outer.run.steered
                and "request" not in process.handshake
                and not outer.run.occurrence(InnerRun)
            ):
                self.where = outer._replace(strand="")  # As when it was a run of its own.
            if not outer.run.controlled:  # A fork keeps its parent's.
                outer.run.keep()  # A request, even with no model call.
                _note_named(outer.run, fields)
            return
        self.where = Where(_new_run(outer) or ActiveRun("unsaved", None))
        with inside(self.where):
            self._describe(fields, entry)

    @contained
    def _describe(self, fields: dict[str, Any], entry: dict[str, Any] | None) -> None:
        run = self.where.run
        if entry:
            entry = {name: encode(value, run.secrets) for name, value in entry.items()}
        program = {"command": [sys.executable, *sys.orig_argv[1:]], "cwd": _START, "entry": entry}
        run.report_once(f"run:{run.id}")
        describe(run, program, **fields)

    def yielded(self, item: Any) -> None:
        self._items.append(item)

    def ended(self, error: BaseException, last: Resumed) -> None:
        if isinstance(error, StopIteration | StopAsyncIteration):
            self.returned(self._items)
        super().ended(error, last)

    @contained
    def returned(self, value: Any) -> None:
        """Store the value as the run's result."""
        run = self.where.run
        if self._owned or run.steered:
            run.note(result=encode(value, run.secrets))

    @contained
    def end(self, error: BaseException | None = None) -> None:
        """Store how the run ended and close it, unless it belongs to an outer one."""
        if not self._owned:
            return
        run = self.where.run
        run.save_unfinished()
        if isinstance(error, GeneratorExit) or (isinstance(error, SystemExit) and not error.code):
            error = None
        status = (
            "ok" if error is None else "error" if isinstance(error, Exception) else "interrupted"
        )
        reason = None if error is None else f"{type(error).__name__}: {error}"
        run.note(status=status, ended_at=now(), reason=reason)
        run.close()


_START = os.getcwd()


@contained
def _new_run(outer: Where | None) -> ActiveRun:
    run = ActiveRun(new_id(), own_workspace())
    if outer and outer.run.report_once("host"):
        outer.run.note(extra={"host": True})
    return run


def describe(run: ActiveRun, program: dict[str, Any], **fields: Any) -> None:
    """Write the first records of an inner run: its start, program and environment."""
    tracked = process.handshake.get("files", {}).get("directory")
    if directory := tracked or process.settings.directory("files"):
        run.track_files(own_workspace(), {"directory": os.path.realpath(directory)})
    run.note(**process.handshake.get("describe", {}))
    run.note(started_at=now(), program=program, environment=_environment())
    _note_named(run, fields)


def _note_named(run: ActiveRun, fields: dict[str, Any]) -> None:
    run.counts.update({("named", name): 1 for name in fields})
    run.note(**fields)


def name_session(run: ActiveRun, **found: object) -> None:
    """Set the session and user that a framework knows, unless they are set already."""
    given = process.handshake.get("describe", {})
    for name, value in found.items():
        if value not in (None, "") and name not in given and not run.occurrence(("named", name)):
            run.note(**cast("RunFields", {name: str(value)}))


def _root_run() -> ActiveRun | None:
    return process.root.run if process.root else None


@cache
def can_record() -> bool:
    """Return whether this system can record. If it cannot, say so, once."""
    try:
        require_posix("Recording")
    except PlayheadError as error:
        warn(f"{error}\n  The program goes on, and nothing is recorded.")
        return False
    return True


def own_workspace() -> Workspace:
    """Return where runs are saved. Under plain Python, this installs the runtime first."""
    if process.handshake:
        return Workspace(process.handshake["workspace"])
    _set_up()
    return Workspace.find()


@cache
def _set_up() -> None:
    try:
        process.settings = load_settings()
    except PlayheadError as error:
        process.unsaved = True  # They may say what must never reach the disk.
        warn(f"nothing is recorded until the settings are mended: {error}")
    start.install()


@cache
def _environment() -> dict[str, Any]:
    from playhead.workspace.provenance import git_state

    with unrecorded():
        git = git_state(_START)
    return {**start.interpreter(), **git, "credentials": credential_names(os.environ)}
