"""While recording: keeps each file's earlier content, and what each tool and process changes.

Python's own changes are announced by the audit hook, just before they happen. Those of child
processes and native code are found afterwards, by `watcher.py`.
"""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable, Container, Iterable
from functools import partial
from typing import TYPE_CHECKING

from playhead.runtime.context import contained, unrecorded
from playhead.runtime.files import watcher
from playhead.runtime.runs import now
from playhead.runtime.stack import START
from playhead.workspace import file_states
from playhead.workspace.contents import Contents
from playhead.workspace.file_changes import OpenCalls, StepChanges
from playhead.workspace.file_states import FileState, Signature, read_state, signature
from playhead.workspace.location import Workspace
from playhead.workspace.paths import is_system, is_under

if TYPE_CHECKING:
    from playhead.protocol import StepExtra
    from playhead.runtime.runs import ActiveRun

_MOST_BYTES = 500_000_000  # Of earlier contents, for one run.
_TOO_MUCH = FileState("unkept", b"the run changed over %d MB of files" % (_MOST_BYTES // 10**6))
_LEFT_OUT = FileState("unkept", b"it is a cache or holds installed packages")
# They are only ever added, so they need a past only in a repository that the run has made.
_GIT_OBJECTS = re.compile(r"(.*\.git)/(?:.*/)?(?:objects|lfs)/")


class Keeper:
    """Keeps the files of one run, in one process."""

    def __init__(self, run: ActiveRun, workspace: Workspace) -> None:
        self._run, self._contents = run, Contents(workspace, run.secrets, held=not run.is_saved)
        self._workspace = os.path.realpath(workspace.path)
        self._open, self._lock = OpenCalls(), threading.RLock()
        self._first: dict[str, tuple[Signature, float]] = {}  # When its earlier content was kept.
        self._latest: dict[str, Signature] = {}
        self._suspects: set[str] = set()  # Files that may change with no further word.
        self._waiting: dict[str, FileState] = {}
        self._tried: dict[str, StepChanges] = {}  # Calls that a debugger may run again.
        self._bytes = 0

    def will_change(
        self, named: Iterable[str], call: str | None, appends: bool = False, *, is_sure: bool
    ) -> None:
        """Keep what is at these real paths, which `call` or else ordinary code is to change.

        Unless that `is_sure`, the content waits in memory, and is stored only once it has changed.
        """
        with self._lock, unrecorded():
            for path in filter(self._has_a_past, map(file_states.main_file, named)):
                if path in self._suspects:
                    self._look_at(path, None)
                else:
                    self._latest[path] = signature(path)
                if path not in self._first:
                    self._keep_earlier(path, self._latest[path], partial(read_state, path), is_sure)
                elif is_sure:
                    self._store_waiting(path)
                self._suspects.add(path)
                self._open.openers[path] = call
                self._open.opened(path, appends, path, self._latest[path])

    @contained
    def begun(
        self, step_id: str, outer: str | None, *, is_late: bool = False, naming: bytes = b""
    ) -> None:
        """Start collecting a call's changes.

        If it `is_late`, its process has been running for a moment.
        """
        with self._lock:
            if not is_late:
                self._look(None)
            self._open.begin(step_id, outer, naming)
            if step_id in self._tried:
                self._open.calls[step_id] = self._tried[step_id]

    @contained
    def look(self) -> None:
        """Credit the changes so far to the calls that are running, or else to ordinary code."""
        with self._lock:
            self._look(None)

    def ended(self, step_id: str, *, without: Container[str] = ()) -> StepExtra:
        """Store a call's changes, and return what to add to the step's `extra`."""
        with self._lock:
            self._look(step_id)
            call = self._open.calls.pop(step_id, None)
            if call and without:
                call.changes = [change for change in call.changes if change[0] not in without]
            if not (call and call.changes):
                return {}
            if self._run.steered:
                self._tried[step_id] = call
            with unrecorded():
                return call.extra(START, self._contents.keep_changes(self._run.id, call.changes))

    @contained
    def finish(self) -> None:
        """Store the last changes, and take back what was kept of files that never changed."""
        with self._lock, unrecorded():
            self._look(None)
            self.store_changed()
            for path, (first, at) in self._first.items():
                if signature(path) == first and path not in self._waiting:
                    self._contents.note_unchanged(self._run.id, path, at)
            self._contents.clean_again()

    def save(self) -> None:
        """Write what was held in memory: a request has turned out to be a run."""
        with self._lock, unrecorded():
            self._contents.save()

    def _has_a_past(self, path: str) -> bool:
        if found := _GIT_OBJECTS.match(path):
            return found[1] in self._first and self._first[found[1]][0] is None
        return not (is_system(path) or is_under(path, [self._workspace]) or "/__pycache__" in path)

    def _keep_earlier(
        self, path: str, found: Signature, read: Callable[[], FileState], is_sure: bool = True
    ) -> None:
        state = read() if self._bytes < _MOST_BYTES or not found else _TOO_MUCH
        if found is None and os.path.lexists(path) and signature(path) is None:
            return  # A pipe or a socket.
        self._bytes += len(state.data)
        self._first[path], self._waiting[path] = (found, now()), state
        if is_sure or found is None:
            self._store_waiting(path)

    def _store_waiting(self, path: str) -> None:
        if path in self._waiting:
            state = self._waiting.pop(path)
            self._contents.keep_earlier(self._run.id, path, state, self._first[path][1])

    @contained
    def store_changed(self) -> None:
        """Store the earlier content of each file that was only likely to change, and now has."""
        if self._waiting:
            with self._lock, unrecorded():
                for path in [p for p in self._waiting if signature(p) != self._first[p][0]]:
                    self._store_waiting(path)

    def _look(self, ending: str | None) -> None:
        """Credit the changes since the last look."""
        if not (self._suspects or watcher.is_on()):
            return
        with unrecorded():
            unmade = [path for path in self._suspects if self._latest[path] is None]
            for path, before, read in watcher.changes(unmade):
                if self._has_a_past(path):
                    self._latest.setdefault(path, before)
                    if path not in self._first:
                        self._keep_earlier(path, before, read)
                    self._suspects.add(path)
            still_open = file_states.open_files() if self._suspects else ()
            for path in sorted(self._suspects):
                self._look_at(path, ending)
                if _inode(path) not in still_open and path not in self._open.openers:
                    self._suspects.discard(path)
                    self._open.opened(path, appends=False)
            self._open.looked()

    def _look_at(self, path: str, ending: str | None) -> None:
        before, found = self._latest[path], signature(path)
        if found == before:
            return
        self._latest[path] = found
        size = self._open.appended_after(path, path, before, found)
        if not watcher.is_state(path) and (owner := self._open.owner(path, ending)):
            state = read_state(path, appended_after=size)
            is_followed = path in self._open.openers or state.kind != "directory"
            if not is_followed and watcher.is_left_out(path):
                state = _LEFT_OUT
            self._open.credit(owner, path, state, existed=before is not None)


def _inode(path: str) -> tuple[int, int] | None:
    try:
        entry = os.stat(path)
    except OSError:
        return None
    return entry.st_dev, entry.st_ino
