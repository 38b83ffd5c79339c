"""What a stored fork keeps of its private view: its past, its snapshots, and what it wrote."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from playhead.changes import apply_changes
from playhead.changes.file_past import FilePast
from playhead.model.runs import Run
from playhead.workspace import file_states
from playhead.workspace.contents import Change, Contents
from playhead.workspace.file_changes import StepChanges
from playhead.workspace.file_states import FileState, read_state
from playhead.workspace.paths import is_under, shown, some
from playhead.workspace.snapshots import Snapshots

if TYPE_CHECKING:
    from playhead.protocol import RunExtra, StepExtra

_MOST_EARLIER = 5000


class ForkFiles:
    """Stores the files of one fork in the workspace.

    `state_of` reads a path of the view, and `index` is a file that git may use.
    """

    def __init__(
        self,
        run_id: str,
        stores: tuple[Contents, Snapshots],
        past: FilePast,
        cwd: str,
        state_of: Callable[[str], FileState],
        index: str,
    ) -> None:
        self._run_id, (self._contents, self._snapshots) = run_id, stores
        self._cwd, self._state_of, self._index = cwd, state_of, index
        self._directory = past.snapshots["directory"] if past.snapshots else None
        self._tree = past.snapshots["start"] if past.snapshots else None
        self._since_tree: set[str] = set()
        self._trees_before: dict[str, str | None] = {}  # A debugger may run a call again.
        self._began, self._count = time.time(), 0
        self.offer: str | None = None  # At the end: what to tell the user of private changes.

    def keep_start(self, earlier: Iterable[Change]) -> None:
        """Store the files that the fork starts from.

        A fork starts from its parent's files, and so will a replay of the fork.
        """
        for path, state in earlier:
            self._contents.keep_earlier(self._run_id, path, state, 0)
        if self._tree:
            self._snapshots.hold(self._run_id, self._tree)

    def keep_earlier(self, path: str, *, is_restored: bool) -> None:
        """Keep the real file, which the view is the first to differ from."""
        self._count += 1
        too_many = FileState("unkept", b"the run changed too many")
        earlier = read_state(path) if self._count <= _MOST_EARLIER else too_many
        if not (earlier.kind == "unkept" and is_restored):
            self._contents.keep_earlier(self._run_id, path, earlier, time.time())

    def changed(self, path: str) -> None:
        """Note that a path has changed since the last snapshot."""
        self._since_tree.add(path)

    def at_start(self) -> None:
        """Forget the changes that only restored the past."""
        self._since_tree.clear()

    def of_step(self, step_id: str, call: StepChanges) -> StepExtra:
        """Keep a call's changes. Returns what to add to its `extra`."""
        extra = call.extra(self._cwd, self._contents.keep_changes(self._run_id, call.changes))
        before, after = self._trees_before.setdefault(step_id, self._tree), self._next_tree()
        if before and after and before != after:
            changes = self._snapshots.changes(before, after)
            extra["files"] = {"before": before, "after": after, "changes": changes}
        return extra

    def of_run(self, written: StepChanges) -> RunExtra:
        """Keep all that the fork wrote. Returns what to add to the run's `extra`."""
        extra: RunExtra = {"files_at_end": self._next_tree()} if self._tree else {}
        if listed := written.listed(self._cwd):
            list_id = self._contents.keep_changes(self._run_id, written.changes)
            extra["written"] = {"changes": listed, "list": list_id, "directory": self._cwd}
        self._contents.clean_again()
        return extra

    def make_offer(self, written: list[Change], parent: Run, past: set[str]) -> RunExtra:
        """Offer the private changes for `playhead files --apply`, and return the run's `extra`.

        After a rewind, the files that the program changed outside any call are still private.

        One is offered only if the real file is the work of the session's first start, or has not
        changed since this start began.
        """
        until = parent.extra.get("real_until") or parent.ended_at or self._began
        offered = [
            (path, state)
            for path, state in written
            if state.kind in ("file", "absent")
            and not (os.path.isdir(path) or (self._directory and is_under(path, [self._directory])))
            and not file_states.is_same(read_state(path), state)
            and apply_changes.changed_at(path) <= (until if path in past else self._began)
        ]
        if not offered:
            return {"real_until": until}
        names = some(shown(path, self._cwd) for path, _ in offered)
        self.offer = (
            f"the program changed these files only in its private view: {names}.\n"
            f"  To make the changes real: playhead files {self._run_id} --apply"
        )
        return {"real_until": until, "offered": self._contents.keep_changes(self._run_id, offered)}

    def _next_tree(self) -> str | None:
        """Return a snapshot of the directory as it is in the view, or None without `--files`."""
        if self._directory and self._tree:
            inside = sorted(path for path in self._since_tree if is_under(path, [self._directory]))
            states = (self._contents.cleaned(path, self._state_of(path)) for path in inside)
            changes = zip((shown(path, self._directory) for path in inside), states, strict=True)
            self._tree = self._snapshots.changed_tree(
                self._tree, changes, self._run_id, self._index
            )
            self._since_tree.clear()
        return self._tree
