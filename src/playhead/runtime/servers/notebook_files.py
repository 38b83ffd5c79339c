"""Finds a cell in its saved notebook, so that a replay or fork sees an edit of it.

A cell that had unsaved changes runs as recorded until another version is saved.
"""

from __future__ import annotations

import glob
import hashlib
import json
import os
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from playhead.runtime.context import unrecorded

Cells = dict[str, str]  # The source of each code cell, by its id.


def digest(source: str) -> str:
    return hashlib.sha256(source.strip().encode(errors="replace")).hexdigest()[:16]


def cells_of(path: str) -> Cells | None:
    """Return a notebook's code cells, or None if it cannot be read."""
    try:
        with unrecorded():
            status = os.stat(path)
            return _read(path, status.st_mtime_ns, status.st_size)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None


@lru_cache(maxsize=32)
def _read(path: str, *version: int) -> Cells:
    with open(path, "rb") as file:
        cells = [cell for cell in json.load(file)["cells"] if cell["cell_type"] == "code"]
    # An older format has no ids. A cell's place is one for as long as none is added or removed.
    return {
        cell.get("id") or f"{number} of {len(cells)}": "".join(cell["source"])
        for number, cell in enumerate(cells, 1)
    }


def locate(
    source: str, cell_id: str | None, named: Sequence[str], directory: str, done: Sequence[str]
) -> dict[str, Any]:
    """Return where a cell that is being run is saved, and a digest of what is saved there.

    `named` are the notebooks that it may be from. Without one, it has to be in just one of the
    directory's. `done` are the ids of the cells that have been run.
    """
    paths = [path for path in named if cells_of(path)]
    candidates = paths or glob.glob(os.path.join(glob.escape(directory), "*.ipynb"))
    found = []
    for path in candidates:
        cells = cells_of(path) or {}
        same = [each for each, saved in cells.items() if saved.strip() == source.strip()]
        same = [cell_id] if cell_id in cells else sorted(same, key=done.__contains__)
        found += [(path, each, digest(cells[each])) for each in same[:1]]
    if not (found and (paths or len(found) == 1)):
        found = [(paths[0], cell_id, "")] if paths and cell_id else []  # It is not saved yet.
    return next(
        ({"notebook": os.path.relpath(p, directory), "cell": c, "saved": s} for p, c, s in found),
        {},
    )


def todays_source(request: dict[str, Any], cells: Cells) -> str | None:
    """Return the cell as it is saved now, or None if the saved one is not to be run.

    It is not if it is gone, or still is what the user had changed, unsaved, before running it.
    """
    saved = cells.get(request.get("cell", ""))
    if saved is None or request["digest"] != digest(saved) == request["saved"]:
        return None
    return saved
