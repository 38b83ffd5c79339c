"""What a step or a fork did to files, as a patch. The contents stay on this machine."""

from __future__ import annotations

import difflib
import os
from collections.abc import Iterator

from playhead.inspector.files import file_changes, written_by, written_files
from playhead.inspector.view import RunView
from playhead.model.steps import Step
from playhead.redact.secrets import Secrets
from playhead.workspace.contents import Change, Contents
from playhead.workspace.file_states import ABSENT, FileState
from playhead.workspace.location import Workspace
from playhead.workspace.snapshots import Snapshots

_MOST_LINES = 20_000  # Of one file. Comparing more takes too long.
_UNKNOWN = FileState("unkept", b"its earlier content was not kept")

Known = dict[str, tuple[FileState, str]]  # By path: what is there, and as of when.


def step_patch(workspace: Workspace, view: RunView, step: Step) -> str | None:
    """Give the patch, or None where the contents are not here, as for an imported run."""
    if view.run.imported:
        return None
    files, snapshots = step.extra.get("files"), Snapshots(workspace)
    if isinstance(files, dict) and snapshots.has(str(files.get("after"))):
        return snapshots.patch(files["before"], files["after"], Secrets())
    contents = Contents(workspace)
    if not (changes := _changes(contents, step)):
        return None
    before = _known_before(contents, view, step)
    after = dict(before)
    _apply(after, changes, "")
    directory = os.path.realpath(view.run.program.cwd if view.run.program else ".")
    lines: list[str] = []
    for listed in file_changes(step):
        name, verb = listed["path"], listed["change"]
        path = os.path.normpath(os.path.join(directory, name))
        old, when = before.get(path, (_UNKNOWN, ""))
        new, _ = after.get(path, (_UNKNOWN, ""))
        added = [state for each, state in changes if each == path]
        if verb == "added":
            old, when = ABSENT, ""
        elif added and all(state.kind == "appended" for state in added):
            lines += _appended(name, b"".join(state.data for state in added))
            continue
        elif old.kind == "absent":  # The program's ordinary code made it.
            old = _UNKNOWN
        lines += _file_patch(name, verb, old, new, when)
    return "\n".join(lines)


def fork_patch(workspace: Workspace, view: RunView) -> str | None:
    """Give the patch of all that a fork left changed, or None where the contents are not here."""
    if not (changes := written_by(workspace, view.recording)):
        return None
    contents, written = Contents(workspace), dict(changes)
    before = dict(contents.earlier(view.run.parent_run or "")) | dict(contents.earlier(view.run.id))
    directory = view.run.extra["written"].get("directory", "/")
    lines: list[str] = []
    for listed in written_files(view.recording):
        name, verb = listed["path"], listed["change"]
        path = os.path.normpath(os.path.join(directory, name))
        old, when = before.get(path, _UNKNOWN), "at the run's start"
        if verb == "added" or old.kind == "absent":
            old, when = ABSENT, ""
        lines += _file_patch(name, verb, old, written.get(path, _UNKNOWN), when)
    return "\n".join(lines)


def _changes(contents: Contents, step: Step) -> list[Change]:
    list_id = step.extra.get("changed", {}).get("list")
    return (list_id and contents.changes(list_id)) or []


def _known_before(contents: Contents, view: RunView, step: Step) -> Known:
    """Give the last known content of each file. What ordinary code writes is not kept."""
    known = {path: (state, "at the run's start") for path, state in contents.earlier(view.run.id)}
    around = {outer.id for outer in view.ancestors(step)}
    earlier = {each.id: each for each in view.steps[: step.n - 1] if each.id not in around}
    for each in earlier.values():
        if each.parent not in earlier or "changed" not in earlier[each.parent].extra:
            _apply(known, _changes(contents, each), f"after step {each.n}")
    return known


def _apply(known: Known, changes: list[Change], when: str) -> None:
    for path, state in changes:
        if state.kind == "appended":
            old, _ = known.get(path, (ABSENT, ""))
            state = old if old.kind == "unkept" else FileState("file", old.data + state.data)
        known[path] = state, when


def _appended(name: str, data: bytes) -> list[str]:
    lines = _text(FileState("file", data))
    if lines is None:
        return [f"{name}: {len(data):,} bytes appended"]
    return [f"+++ {name} (appended)", *(f"+{line}" for line in lines)]


def _file_patch(name: str, verb: str, old: FileState, new: FileState, when: str) -> Iterator[str]:
    before, after = _text(old), _text(new)
    if before is not None and after is not None:
        source = f"{name} ({when})" if when else "/dev/null"
        target = "/dev/null" if new.kind == "absent" else name
        patch = list(difflib.unified_diff(before, after, source, target, lineterm=""))
        yield from patch or [f"{name}: {verb}"]
        return
    reasons = [state.data.decode() for state in (new, old) if state.kind == "unkept"]
    yield f"{name}: {verb}; {reasons[0] if reasons else 'it is no text, or too long to compare'}"
    if old.kind == "unkept" and after:
        yield from (f" {line}" for line in after)


def _text(state: FileState) -> list[str] | None:
    if state.kind == "unkept" or b"\0" in state.data or state.data.count(b"\n") > _MOST_LINES:
        return None
    return state.data.decode(errors="replace").splitlines()
