"""The first and last snapshots of a recording's files. The runtime takes those in between."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from playhead.model.errors import PlayheadError
from playhead.redact.secrets import Secrets
from playhead.workspace.location import Workspace
from playhead.workspace.settings import load_settings
from playhead.workspace.snapshots import Snapshots, too_large


def first_snapshot(
    workspace: Workspace, typed: str, run_id: str, warn: Callable[[str], None]
) -> dict[str, Any]:
    """Snapshot the directory before the run, and return what its `extra` keeps as `files`."""
    directory = os.path.realpath(typed)
    if not os.path.isdir(directory):
        raise PlayheadError(f"There is no directory {typed} to take snapshots of.")
    snapshot = Snapshots(workspace).take(directory, run_id, _secrets())
    for path in snapshot.too_large:
        warn(too_large(path))
    aliases = {os.path.abspath(typed)} - {directory}
    return {
        "directory": directory,
        "start": snapshot.tree,
        "aliases": sorted(aliases),
        "too_large": snapshot.too_large,
    }


def last_snapshot(workspace: Workspace, files: dict[str, Any], run_id: str) -> dict[str, Any]:
    """Snapshot the directory after the run, and return what to add to its `extra`."""
    try:
        return {
            "files_at_end": Snapshots(workspace).take(files["directory"], run_id, _secrets()).tree
        }
    except (PlayheadError, OSError):  # The agent may have deleted it. The last step's stands.
        return {}


def _secrets() -> Secrets:
    return Secrets(load_settings().values)
