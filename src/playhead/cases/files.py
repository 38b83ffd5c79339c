"""The files that a case carries: the text files inside its project that the run changed.

Each is a JSON object in a run's or a step's `extra`, which is redacted with the rest of the case.
A file that cannot be carried is named in the same way, with the reason as its text.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from playhead.changes.file_past import FilePast
from playhead.model.runs import Program, Recording
from playhead.model.steps import Step
from playhead.workspace.contents import Change
from playhead.workspace.file_states import FileState
from playhead.workspace.location import Workspace, project_root
from playhead.workspace.paths import is_under, some

_MOST_BYTES = 1_000_000


def with_files(workspace: Workspace, recording: Recording, program: Program) -> Recording:
    """Give the recording with its files in it, so that it needs no workspace."""
    cwd = os.path.realpath(program.cwd)
    without_snapshots = recording.run.extra.copy()
    without_snapshots.pop("files", None)
    bare = replace(recording, run=replace(recording.run, extra=without_snapshots))
    past = FilePast(workspace, bare, program)

    def carrying(step: Step) -> Step:
        if "changed" not in step.extra:
            return step
        carried = list(_entries(past.changes(step), cwd))
        listed = [each for each in step.extra["changed"]["changes"] if each["path"][0] != "/"]
        return replace(
            step, extra={**step.extra, "changed": {"changes": listed, "carried": carried}}
        )

    earlier = list(_entries(past.earlier(), cwd))
    run = replace(recording.run, extra={"earlier_files": earlier} if earlier else {})
    return replace(recording, run=run, steps=tuple(map(carrying, recording.steps)))


def notes_on(recording: Recording) -> Iterator[str]:
    """Say which files a case carries, and which it lacks."""
    entries = list(recording.run.extra.get("earlier_files", ()))
    entries += [
        e for step in recording.steps for e in step.extra.get("changed", {}).get("carried", ())
    ]
    entries = [each for each in entries if ".git/" not in each["path"]]
    if carried := some(e["path"] for e in entries if e["kind"] in ("file", "appended", "link")):
        yield f"the case carries the redacted text of: {carried}."
    if written := some(each["path"] for each in recording.run.extra.get("files_written", ())):
        yield f"the case holds what the program's own code writes, redacted, to: {written}."
    if lacking := some(f"{e['path']} ({e['text']})" for e in entries if e["kind"] == "unkept"):
        yield f"the case lacks these files, so a test finds them as they then are: {lacking}."


def _entries(changes: Iterable[Change], cwd: str) -> Iterator[dict[str, Any]]:
    root, home = project_root(cwd), os.path.realpath(os.path.expanduser("~"))
    for path, state in changes:
        if "/.git/logs/" in path or "/.git/hooks/" in path:
            continue
        name = os.path.relpath(path, cwd)
        if not is_under(path, [root]):
            name = f"~{path[len(home) :]}" if is_under(path, [home]) else path
            # That it was not there yet discloses nothing, and matters only if it is there now.
            if state.kind == "directory" or not (state.data or os.path.lexists(path)):
                continue
            if state.kind not in ("absent", "unkept"):
                state = FileState("unkept", b"it is outside the project")
        yield _entry(name, state)


def _entry(name: str, state: FileState) -> dict[str, Any]:
    if len(state.data) > _MOST_BYTES:
        state = FileState("unkept", b"it is over 1 MB")
    text = state.data.decode(errors="replace")
    if "\0" in text or text.encode() != state.data:
        return {"path": name, "kind": "unkept", "text": "it is not text"}
    entry: dict[str, Any] = {"path": name, "kind": state.kind, "text": text}
    entry["mode"] = 0o755 if state.mode & 0o100 else 0
    return {key: value for key, value in entry.items() if value}
