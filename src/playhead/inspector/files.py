"""The agent's files as a run left them: from its snapshots, or from a fork's private view."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping
from typing import Any

from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording
from playhead.model.steps import Step
from playhead.workspace.contents import Change, Contents
from playhead.workspace.file_states import FileState, read_state, write_state
from playhead.workspace.location import Workspace
from playhead.workspace.paths import is_under, shown
from playhead.workspace.snapshots import Snapshots

OUTSIDE = "_outside"  # Below it, files from elsewhere are written out by their whole paths.


def tracked(recording: Recording) -> dict[str, Any] | None:
    """Return the snapshots' `directory` and `start` tree, or None if the run has none here."""
    files = recording.run.extra.get("files")
    return files if isinstance(files, dict) and not recording.run.imported else None


def file_changes(step: Step) -> list[dict[str, str]]:
    """List the files that a step changed: in the snapshots' directory, or else anywhere."""
    files = step.extra.get("files") or step.extra.get("changed")
    return list(files.get("changes", ())) if isinstance(files, dict) else []


def written_files(recording: Recording) -> list[dict[str, str]]:
    """List the files that a fork left changed in its private view."""
    written = recording.run.extra.get("written")
    return list(written.get("changes", ())) if isinstance(written, dict) else []


def tree_after(recording: Recording, step: Step | None) -> str:
    """Return the snapshot that holds after a step, or at the run's end if `step` is None."""
    files = tracked(recording)
    if files is None:
        raise PlayheadError(
            f"Run {recording.run.id} has no snapshots of files here.",
            "Record it with: playhead run --files DIR agent.py. Without that, only what a fork "
            "wrote by its end can be brought out.",
        )
    if step is None and "files_at_end" in recording.run.extra:
        return str(recording.run.extra["files_at_end"])
    until = (step and (step.ended_at or step.started_at)) or float("inf")
    earlier = [s for s in recording.steps if "files" in s.extra and (s.ended_at or 0) <= until]
    latest = max(earlier, key=lambda each: each.ended_at or 0, default=None)
    return str(latest.extra["files"]["after"] if latest else files["start"])


def write_files(
    workspace: Workspace, recording: Recording, step: Step | None, directory: str
) -> list[str]:
    """Write out the snapshots' directory, and what a fork wrote. Returns remarks on the rest."""
    directory, files = os.path.abspath(directory), tracked(recording)
    written = None if step else written_by(workspace, recording)
    tree = tree_after(recording, step) if files or written is None else None
    if os.path.lexists(directory) and (not os.path.isdir(directory) or os.listdir(directory)):
        raise PlayheadError(
            f"{directory} is not empty.",
            "Name a new or empty directory: nothing is ever overwritten.",
        )
    try:
        os.makedirs(directory, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            if tree:
                Snapshots(workspace).restore(tree, directory, os.path.join(scratch, "index"))
        top = (files or recording.run.extra.get("written", {})).get("directory", "/")
        left_out = []
        for path, state in written or ():
            place = shown(path, top) if is_under(path, [top]) else f"{OUTSIDE}{path}"
            if state.kind == "unkept":
                left_out.append(f"{shown(path, top)} is left out: {state.data.decode()}.")
            elif state.kind in ("file", "link") and not (files and is_under(path, [top])):
                write_state(os.path.join(directory, place), state)
    except OSError as error:
        raise PlayheadError(f"{directory} cannot be written: {error.strerror}.") from None
    return left_out


def written_by(workspace: Workspace, recording: Recording) -> list[Change] | None:
    """Give the files that a fork left changed, or None if the run is no fork of this machine's."""
    extra = recording.run.extra
    if recording.run.imported or "sandbox" not in extra:
        return None
    return Contents(workspace).changes(extra["written"]["list"]) if "written" in extra else []


def file_at_end(workspace: Workspace, recording: Recording, path: str) -> bytes | None:
    """Give a file of a fork's private view, from its program's directory. None if it is absent."""
    known = dict(Contents(workspace).earlier(recording.run.id))
    known |= written_by(workspace, recording) or ()
    return file_after(known, recording, path)


def file_after(changed: Mapping[str, FileState], recording: Recording, path: str) -> bytes | None:
    """Give one of a run's files as it is on the disk, unless it is among the changed ones."""
    program, files = recording.run.program, tracked(recording)
    top = files["directory"] if files else program.cwd if program else "."
    path = os.path.realpath(os.path.join(top, path))
    state = changed.get(path) or read_state(path)
    if state.kind == "unkept":
        raise PlayheadError(f"{path} was not kept: {state.data.decode()}")
    return state.data if state.kind == "file" else None
