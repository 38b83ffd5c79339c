"""Finds what a replay's own code has written to the files of its project."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from playhead.changes.checkout import Checkout
from playhead.changes.file_past import FilePast
from playhead.model.runs import Program
from playhead.replay.surroundings import Surroundings
from playhead.replay.tape import Tape
from playhead.sandbox.layer import Layer
from playhead.workspace.file_states import ABSENT, FileState, is_same, main_file, read_state
from playhead.workspace.location import Workspace, project_root
from playhead.workspace.paths import is_under

# Logs, caches and the like, from the project's root. They are not what a program is run for.
_INCIDENTAL = re.compile(r"/\.|/(?:logs?|node_modules|site-packages)/|\.(?:log|lock|pid)(?:\.|$)")
_MOST_BYTES = 1_000_000


@dataclass(slots=True)
class Reruns:
    """The work of a proxied program's tools, which run again although their results are given."""

    steps: set[str] = field(default_factory=set)  # Their ids in the recording.
    # By the path: each state that a tool left, and the recorded one that was put in its place.
    replaced: dict[str, list[tuple[FileState, FileState]]] = field(
        default_factory=lambda: defaultdict(list)
    )

    def own_states(
        self, path: str, first: FileState, last: FileState, surroundings: Surroundings
    ) -> list[FileState]:
        """Return what the program itself has left at a path, which went from `first` to `last`."""
        pairs = [p for p in self.replaced.get(path, ()) if not _is_alike(*p, surroundings)]
        is_own = not is_same(pairs[-1][1] if pairs else first, last)
        return [own for own, _ in pairs] + [last] * is_own


def _is_alike(own: FileState, recorded: FileState, surroundings: Surroundings) -> bool:
    """Return whether two states differ only in such things as today's date."""
    old, new = (each.data.decode(errors="replace").split("\n") for each in (recorded, own))
    if own.kind != recorded.kind or len(old) != len(new):
        return False
    return all(a == b or surroundings.says_the_same(a, b) for a, b in zip(old, new, strict=True))


def files_written(
    layer: Layer,
    workspace: Workspace,
    tape: Tape,
    program: Program,
    checkout: Checkout | None,
    reruns: Reruns,
) -> Iterator[dict[str, str]]:
    """Yield the `path` of each changed file, and the `text` that it got, or else its `state`.

    A file that a skipped step changed is left out, and so is one whose past is not known.
    """
    cwd, past = os.path.realpath(program.cwd), FilePast(workspace, tape.recording, program)
    root, earlier = (
        project_root(cwd),
        dict(checkout.over(past.earlier()) if checkout else past.earlier()),
    )
    ran = tape.entered | reruns.steps
    skipped = (step for step in tape.steps if step.id not in ran)
    of_steps = {path for step in skipped for path, _ in past.changes(step)}
    for path, entry in sorted(layer.listing().items()):
        place = layer.upper + path
        if not is_under(path, [root]) or _INCIDENTAL.search(path[len(root) :]):
            continue
        if path in of_steps or main_file(place) != place:
            continue
        before = earlier.get(path) or read_state(path)
        last = read_state(place) if entry else ABSENT
        for after in reruns.own_states(path, before, last, tape.forms.surroundings):
            if before.kind != "unkept" and "directory" not in (before.kind, after.kind):
                yield {"path": os.path.relpath(path, cwd), **_change(before, after)}


def _change(before: FileState, after: FileState) -> dict[str, str]:
    if is_same(before, after):
        return {"state": "unchanged"}
    if after.kind == "absent":
        return {"state": "deleted"}
    added = after.data.removeprefix(before.data)
    text = added.decode(errors="replace")
    is_text = "\0" not in text and text.encode() == added and len(added) <= _MOST_BYTES
    return {"text": text} if is_text and after.kind != "unkept" else {"state": "changed"}
