"""Finds what a replay's own code has written to the files of its project."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from playhead.changes.checkout import Checkout
from playhead.changes.file_past import FilePast
from playhead.model.runs import Program
from playhead.replay.tape import Tape
from playhead.sandbox.layer import Layer
from playhead.workspace.file_states import ABSENT, FileState, is_same, main_file, read_state
from playhead.workspace.location import Workspace, project_root
from playhead.workspace.paths import is_under

# Logs, caches and the like, from the project's root. They are not what a program is run for.
_INCIDENTAL = re.compile(r"/\.|/(?:logs?|node_modules|site-packages)/|\.(?:log|lock|pid)(?:\.|$)")
_MOST_BYTES = 1_000_000


def files_written(
    layer: Layer, workspace: Workspace, tape: Tape, program: Program, checkout: Checkout | None
) -> Iterator[dict[str, str]]:
    """Yield the `path` of each changed file, and the `text` that it got, or else its `state`.

    A file that a skipped step changed is left out, and so is one whose past is not known.
    """
    cwd, past = os.path.realpath(program.cwd), FilePast(workspace, tape.recording, program)
    root, earlier = (
        project_root(cwd),
        dict(checkout.over(past.earlier()) if checkout else past.earlier()),
    )
    skipped = (step for step in tape.steps if step.id not in tape.entered)
    of_steps = {path for step in skipped for path, _ in past.changes(step)}
    for path, entry in sorted(layer.listing().items()):
        place = layer.upper + path
        if not is_under(path, [root]) or _INCIDENTAL.search(path[len(root) :]):
            continue
        if path in of_steps or main_file(place) != place:
            continue
        before = earlier.get(path) or read_state(path)
        after = read_state(place) if entry else ABSENT
        is_file = before.kind != "unkept" and "directory" not in (before.kind, after.kind)
        if is_file and not is_same(before, after):
            yield {"path": os.path.relpath(path, cwd), **_change(before, after)}


def _change(before: FileState, after: FileState) -> dict[str, str]:
    if after.kind == "absent":
        return {"state": "deleted"}
    added = after.data.removeprefix(before.data)
    text = added.decode(errors="replace")
    is_text = "\0" not in text and text.encode() == added and len(added) <= _MOST_BYTES
    return {"text": text} if is_text and after.kind != "unkept" else {"state": "changed"}
