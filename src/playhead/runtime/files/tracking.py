"""Snapshots the agent's directory after each step that may have written to it."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any

from playhead.journal.frames import Record
from playhead.runtime.context import contained, process, unrecorded, warn
from playhead.runtime.files import redirect
from playhead.workspace.location import Workspace
from playhead.workspace.snapshots import Snapshots, too_large

if TYPE_CHECKING:
    from playhead.runtime.effects import Effect
    from playhead.runtime.runs import ActiveRun


class Tracker:
    """One run's. `files` is the launcher's word: see `executor/scratch.py`."""

    def __init__(self, run: ActiveRun, workspace: Workspace, files: dict[str, Any]) -> None:
        self._run, self._files = run, files
        self._snapshots = Snapshots(workspace)
        self._directory: str = files.get("copy") or files["directory"]
        self._tree: str | None = files.get("start")
        # By the id of a step that may write: the tree before it, once it has ended.
        self._writing: dict[str, str | None] = {}
        self._lock = threading.Lock()

    @contained
    def begun(self, record: Record) -> None:
        redirect.enter_copy()
        if record["kind"] == "tool" and record.get("tool_class") in ("write", "unknown"):
            self._writing[record["id"]] = None
        with self._lock:
            if self._tree is None:  # A run inside a process starts with its first step.
                self._tree = self._take()
                self._run.note(extra={"files": {"directory": self._directory, "start": self._tree}})

    @contained
    def ending(self, effect: Effect) -> Record:
        """The fields to add to the step's `end`."""
        recorded = effect.decision.record.get("files")
        if effect.id not in self._writing and not recorded:
            return {}
        with self._lock, unrecorded():
            # Its body was skipped, and its work is done here.
            if recorded and "copy" in self._files:
                self._snapshots.apply(
                    recorded["before"], recorded["after"], self._directory, self._files["index"]
                )
            # A debugger's retry ends the step again, and that end stands for both tries.
            before = self._writing[effect.id] = self._writing.get(effect.id) or self._tree
            after = self._tree = self._take()
            if before is None or before == after:
                return {}
            changes = self._snapshots.changes(before, after)
        return {"files": {"before": before, "after": after, "changes": changes}}

    def _take(self) -> str:
        kept = self._run.id if process.handover.get("is_fork", True) else None  # Not for a replay.
        with unrecorded():
            snapshot = self._snapshots.take(self._directory, kept, index=self._files.get("index"))
        for path in set(snapshot.too_large) - set(self._files.get("too_large", ())):
            warn(too_large(path))
        return snapshot.tree
