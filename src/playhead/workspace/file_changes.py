"""Which step made which change to a file. The runtime and the executor keep the same books."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from playhead.workspace.contents import Change
from playhead.workspace.file_states import FileState, Signature, ends_of, signature, size_in
from playhead.workspace.paths import shown

if TYPE_CHECKING:
    from playhead.protocol import StepExtra

_MOST_LISTED = 200


class StepChanges:
    """What one call has changed, and the calls inside it."""

    def __init__(self, outer: str | None, naming: bytes = b"") -> None:
        self.outer, self.naming = outer, naming
        self.changes: list[Change] = []
        self.existed: dict[str, bool] = {}  # Whether each path was there when the call began.

    def add(self, path: str, state: FileState, existed: bool) -> None:
        """Add a change, which replaces the path's earlier ones unless it appends."""
        if state.kind != "appended" and path in self.existed:
            self.changes = [change for change in self.changes if change[0] != path]
        if self.existed.setdefault(path, existed) or state.kind != "absent":
            self.changes.append((path, state))

    def listed(self, directory: str) -> list[dict[str, str]]:
        """List the files for people, without directories and the inside of `.git`."""
        kinds = {path: state.kind for path, state in self.changes if "/.git/" not in path}
        verbs = {path: "modified" if self.existed[path] else "added" for path in kinds}
        verbs |= {path: "deleted" for path, kind in kinds.items() if kind == "absent"}
        files = sorted(path for path, kind in kinds.items() if kind != "directory")[:_MOST_LISTED]
        return [{"path": shown(path, directory), "change": verbs[path]} for path in files]

    def extra(self, directory: str, list_id: str) -> StepExtra:
        """Return what the step's `extra` says of the changes."""
        return {"changed": {"changes": self.listed(directory), "list": list_id}}


class OpenCalls:
    """The tools and processes that are running, and who has last opened each file."""

    def __init__(self) -> None:
        self.calls: dict[str, StepChanges] = {}
        self.openers: dict[str, str | None] = {}  # None for the program's ordinary code.
        self._appending: dict[str, bytes | None] = {}  # For a file open to append, its `ends_of`.

    def begin(self, step_id: str, outer: str | None, naming: bytes = b"") -> None:
        """Start collecting a call's changes, inside the call `outer`.

        `naming` has the arguments of a call of which nothing else is known.
        """
        self.calls[step_id] = StepChanges(outer, naming)

    def opened(self, path: str, appends: bool, place: str = "", latest: Signature = None) -> None:
        """Note that a file is opened to append, or to write anywhere.

        The file is at `place` on disk, and had the `latest` signature at the last look.
        """
        if not appends:
            self._appending.pop(path, None)
        elif path not in self._appending and signature(place) == latest:
            self._appending[path] = ends_of(place, size_in(latest))

    def appended_after(
        self, path: str, place: str, before: Signature, now: Signature
    ) -> int | None:
        """Return a changed file's earlier size, if it has only been appended to."""
        if path not in self._appending:
            return None
        size, ends = size_in(before), self._appending[path]
        self._appending[path] = ends_of(place, size_in(now))
        is_intact = now and ends is not None and size_in(now) >= size
        return size if is_intact and ends_of(place, size) == ends else None

    def owner(self, path: str, ending: str | None) -> str | None:
        """Name the call that has changed a file, or None for ordinary code.

        That is whoever has just opened it. A change by a child process, or through a file that
        was opened earlier, is put down to the call that is ending, or else to the latest one.
        Of a proxied program's calls, it is the latest whose arguments name the file.
        """
        if path in self.openers and self.openers[path] in (None, *self.calls):
            return self.openers[path]
        name = os.fsencode(os.path.basename(path))
        naming = (each for each in reversed(self.calls) if name in self.calls[each].naming)
        return next(naming, None) or ending or next(reversed(self.calls), None)

    def credit(self, owner: str | None, path: str, state: FileState, existed: bool) -> None:
        """Add a change to its owner, and to each call around that."""
        while owner and (call := self.calls.get(owner)):
            call.add(path, state, existed)
            owner = call.outer

    def looked(self) -> None:
        """Note that all changes so far are credited.

        What ordinary code has open, a call may write next.
        """
        self.openers = {path: who for path, who in self.openers.items() if who in self.calls}
