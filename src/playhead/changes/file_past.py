"""The past of a recording's files: what was there before it, and what each of its steps changed.

There are three sources. Every run keeps the files that it changes. With `--files` it also has
snapshots of a whole directory, which have whole contents and so the last word. A kept case carries
text files in its own `extra` fields.
"""

from __future__ import annotations

import os
from typing import Any

from playhead.inspector.files import tracked
from playhead.model.errors import PlayheadError
from playhead.model.runs import Program, Recording
from playhead.model.steps import Step
from playhead.redact.credentials import REDACTED
from playhead.redact.files import with_secrets_of
from playhead.redact.secrets import Secrets
from playhead.workspace.contents import Change, Contents, overlaid
from playhead.workspace.file_states import FileState, read_state, signature, size_in
from playhead.workspace.location import Workspace
from playhead.workspace.paths import is_under
from playhead.workspace.settings import load_settings
from playhead.workspace.snapshots import Snapshots

_GONE = FileState("unkept", b"its content is not in this workspace")
_MOST_BORROWED = 300_000_000


class FilePast:
    """Reads the changes that bring back a recording's files.

    A run from elsewhere has none: it may name any path, and its contents do not travel.
    """

    def __init__(self, workspace: Workspace, recording: Recording, program: Program) -> None:
        self._run, self._program = recording.run, program
        self._contents, self._snapshots = Contents(workspace), Snapshots(workspace)
        self.snapshots = tracked(recording)

    def earlier(self) -> list[Change]:
        """Return the changes that turn today's files into those at the run's start."""
        if self._run.imported:
            return []
        kept = self._carried(self._run.extra.get("earlier_files", ()))
        kept += self._contents.earlier(self._run.id)
        return overlaid(kept, self._snapshot_at_start()) if self.snapshots else kept

    def before_all(self, earlier: list[Recording]) -> list[Change]:
        """Return the changes that turn today's files into those before the run's earlier work."""
        own = (each.run for each in reversed(earlier) if each.run.id and not each.run.imported)
        return [*self.earlier(), *(c for run in own for c in self._contents.earlier(run.id))]

    def changes(self, step: Step) -> list[Change]:
        """Return what a step did to files, in order."""
        changed, trees = step.extra.get("changed", {}), step.extra.get("files")
        if self._run.imported:
            return []
        found = self._carried(changed.get("carried", ()))
        if "list" in changed:
            gone = [(each["path"], _GONE) for each in changed["changes"]]
            found += self._contents.changes(changed["list"]) or gone
        if self.snapshots and trees:
            return overlaid(found, self._between(trees["before"], trees["after"]))
        return found

    def _snapshot_at_start(self) -> list[Change]:
        assert self.snapshots
        directory, start = self.snapshots["directory"], self.snapshots["start"]
        if not self._snapshots.has(start):
            raise PlayheadError(
                f"The snapshots of run {self._run.id} are gone, and today's files would mislead.",
                "Record it again.",
            )
        cwd = self._program.cwd
        secrets = Secrets(load_settings(cwd).values, self._program.command, cwd)
        today = (
            self._snapshots.take(directory, None, secrets).tree
            if os.path.isdir(directory)
            else None
        )
        changes = self._between(today or self._snapshots.empty(), start)
        if not any(is_under(path, [directory]) for path in _own_code(self._program)):
            return changes
        return [change for change in changes if not change[0].endswith(".py")]

    def _between(self, before: str, after: str) -> list[Change]:
        assert self.snapshots
        directory = self.snapshots["directory"]
        states = self._snapshots.states(before, after)
        return [(os.path.join(directory, path), state) for path, state in states]

    def _carried(self, entries: Any) -> list[Change]:
        cwd = os.path.realpath(self._program.cwd) if entries else ""
        return [
            (
                os.path.normpath(os.path.join(cwd, os.path.expanduser(entry["path"]))),
                FileState(entry["kind"], entry.get("text", "").encode(), entry.get("mode", 0)),
            )
            for entry in entries
        ]


def _own_code(program: Program) -> list[str]:
    """Return where the agent's own code is, which stays today's so that a change to it is tried."""
    modules = [word.partition(":")[0].partition(".")[0] for word in program.command[1:]]
    modules += [(program.target or "").partition(":")[0].partition(".")[0]]
    scripts = [word for word in program.command if word.endswith(".py")][:1]
    named = (*scripts, *(f"{m}{end}" for m in modules if m for end in (".py", "/__init__.py")))
    if program.target:
        named = (*named, (program.entry or {}).get("path") or ".")
    found = (os.path.realpath(os.path.join(program.cwd, each)) for each in named)
    return list(filter(os.path.exists, found))[:1]


def todays(path: str) -> list[Change] | None:
    """Return today's file or tree, to stand in for one that was not kept. None if it cannot."""
    inside = (os.path.join(d, n) for d, dirs, names in os.walk(path) for n in (*dirs, *names))
    room, found = _MOST_BORROWED, []
    for each in (path, *(() if os.path.islink(path) else inside)):
        now = signature(each)
        if now is None or (room := room - size_in(now) - 10_000) < 0:
            return None
        found.append((each, read_state(each, is_kept=False, most=_MOST_BORROWED)))
    return None if any(state.kind == "unkept" for _, state in found) else found


def refilled(path: str, state: FileState, secrets: Secrets) -> FileState:
    """Put back each credential that today's file has after the same words."""
    if REDACTED.encode() not in state.data:
        return state
    today = read_state(path, is_kept=False).data
    return state._replace(data=with_secrets_of(today, state.data, secrets.learn))
