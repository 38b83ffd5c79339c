"""Snapshots the agent's directory after each step that may have written to it."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any

from playhead.runtime.context import contained, unrecorded, warn
from playhead.workspace.location import Workspace
from playhead.workspace.snapshots import Snapshots, too_large

if TYPE_CHECKING:
    from playhead.protocol import Begin, StepExtra
    from playhead.runtime.runs import ActiveRun
    from playhead.runtime.step import Effect


class Tracker:
    """Takes the snapshots of one run while it is recorded.

    `files` comes from `recorder/tracked.py`.
    """

    def __init__(self, run: ActiveRun, workspace: Workspace, files: dict[str, Any]) -> None:
        self._run, self._files = run, files
        self._snapshots = Snapshots(workspace)
        self._directory: str = files["directory"]
        self._tree: str | None = files.get("start")
        # By the id of a step that may write: the tree before it, once it has ended.
        self._writing: dict[str, str | None] = {}
        self._lock = threading.Lock()

    @contained
    def begun(self, record: Begin) -> None:
        """Note a step that may write, and take the first snapshot if there is none."""
        if record["kind"] in ("tool", "process") and record.get("tool_class") in (
            "write",
            "unknown",
        ):
            self._writing[record["id"]] = None
        with self._lock:
            if self._tree is None:  # A run inside a process starts with its first step.
                self._tree = self._take()
                self._run.note(extra={"files": {"directory": self._directory, "start": self._tree}})

    @contained
    def ending(self, effect: Effect) -> StepExtra:
        """Take a snapshot after a step that may write, and return what to add to its `extra`."""
        if effect.id not in self._writing:
            return {}
        with self._lock, unrecorded():
            # A debugger's retry ends the step again, and that end stands for both tries.
            before = self._writing[effect.id] = self._writing.get(effect.id) or self._tree
            after = self._tree = self._take()
            if before is None or before == after:
                return {}
            changes = self._snapshots.changes(before, after)
        return {"files": {"before": before, "after": after, "changes": changes}}

    def _take(self) -> str:
        self._run.learn_secrets()
        with unrecorded():
            snapshot = self._snapshots.take(self._directory, self._run.id, self._run.secrets)
        for path in set(snapshot.too_large) - set(self._files.get("too_large", ())):
            warn(too_large(path))
        return snapshot.tree
