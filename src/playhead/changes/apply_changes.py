"""Makes an allowed call's changes to the real files, without ever destroying anything.

A real file is replaced or deleted only if it still is what the call started from. What was
appended is appended. Any other change stays in the private view.

A change that another call or thread may have made is not applied, and neither is a redacted value.
If one of a call's changes stays private, so do its deletions.
"""

from __future__ import annotations

import hashlib
import os
import shutil
from collections.abc import Callable, Sequence

from playhead.model.errors import PlayheadError
from playhead.model.runs import Run
from playhead.workspace.contents import Change, Contents
from playhead.workspace.file_states import (
    FileState,
    compared_part,
    is_same,
    read_state,
    write_state,
)
from playhead.workspace.location import Workspace


def digest(place: str) -> str:
    """Return a hash of what is at a path, or a random value if it cannot be read."""
    state = read_state(place, is_kept=False)
    if state.kind != "unkept":
        return f"{state.kind} {hashlib.sha256(compared_part(state)).hexdigest()}"
    hashed = hashlib.sha256()
    try:
        with open(place, "rb") as file:
            while chunk := file.read(1 << 20):
                hashed.update(chunk)
    except OSError:
        return os.urandom(8).hex()
    return f"file {hashed.hexdigest()}"


def apply(
    changes: Sequence[Change],
    is_as_started: Callable[[str], bool],
    copy_of: Callable[[str], str],
    *,
    has_placeholders: bool = False,
) -> list[str]:
    """Apply changes to the real files, and return the paths that stay private.

    `copy_of` gives a path's place in the layer.

    If the view `has_placeholders` for redacted values, no file with one is made real.
    """
    whole = {path for path, state in changes if state.kind != "appended"}
    kept = {
        path
        for path, state in changes
        if path in whole
        and not is_as_started(path)
        and not is_same(read_state(path, is_kept=False), state)
    }
    kept |= {path for path, state in changes if has_placeholders and is_redacted(state)}
    # A repository's refs and index only make sense together. A deletion may be half of a move.
    repositories = tuple(p.partition("/.git/")[0] + "/.git/" for p in kept if "/.git/" in p)
    kept |= {path for path, _ in changes if path.startswith(repositories)}
    if kept:
        kept |= {
            path for path, state in changes if state.kind == "absent" and os.path.lexists(path)
        }
    deleted = sorted((change for change in changes if change[1].kind == "absent"), reverse=True)
    for path, state in (*deleted, *(change for change in changes if change[1].kind != "absent")):
        if path not in kept:
            try:
                _write(path, state, copy_of(path))
            except OSError:
                kept.add(path)
    return sorted(kept)


def apply_offer(workspace: Workspace, run: Run) -> tuple[list[str], list[str]]:
    """Apply what a debug session or chat left private. Returns what was applied, and the rest."""
    offered = None if run.imported else Contents(workspace).changes(run.extra.get("offered", "-"))
    if offered is None:
        raise PlayheadError(
            f"Run {run.id} has no changes on offer.",
            f"To bring out what a fork wrote: playhead files {run.id} -o DIR",
        )
    changes = [each for each in offered if each[1].kind != "unkept" and not is_redacted(each[1])]
    kept = apply(changes, lambda path: changed_at(path) <= (run.ended_at or 0), lambda path: "")
    applied = [path for path, _ in changes if path not in kept]
    return applied, [path for path, _ in offered if path not in applied]


def is_redacted(state: FileState) -> bool:
    """Return whether the content holds a placeholder for a redacted value."""
    return b"[REDACTED" in state.data


def changed_at(path: str) -> float:
    """Return when a real file was last changed, or 0 if there is none."""
    return os.lstat(path).st_ctime if os.path.lexists(path) else 0


def _write(path: str, state: FileState, copy: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path) and state.kind != "directory":
        os.rmdir(path)  # Only if nobody has put anything else there.
    if state.kind == "unkept":  # Too large to hold, and still to be written.
        os.makedirs(os.path.dirname(path), exist_ok=True)
        shutil.copy(copy, path)
    elif state.kind == "appended" and os.path.exists(path):
        write_state(path, state._replace(mode=0, modified=0))
    else:
        write_state(path, state._replace(modified=0))
