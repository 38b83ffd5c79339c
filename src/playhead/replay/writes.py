"""What a recorded call is known to have changed, and what it may have."""

from __future__ import annotations

from typing import Literal

from playhead.model.steps import EXCHANGES, Step
from playhead.replay.policy import writes
from playhead.replay.tape import Tape

# `outside`: beyond the sandbox, as on a server.
Place = Literal["memory", "files", "outside"]


def places_written(tape: Tape, call: Step) -> set[Place]:
    """Return where a recorded call may have changed something."""
    if not writes(call):
        return set()
    reach = None if call.kind in EXCHANGES else tape.reach_of(call)
    known = reach or frozenset()
    inside: tuple[Place, ...] = ("memory", "files")
    places = {place for place in inside if place in known}
    is_unwatched = reach is None or call.kind == "process"
    if is_unwatched or known & {"net", "process", "unseen"} or _sends_a_write(tape, call):
        places.add("outside")
    return places


def surely_writes(tape: Tape, call: Step) -> bool:
    """Return whether a recorded call is classed as a write, or was seen to make one."""
    if not writes(call):
        return False
    if call.kind in EXCHANGES or call.detail.tool_class == "write":
        return True
    return "files" in (tape.reach_of(call) or ()) or _sends_a_write(tape, call)


def only_adds_files(call: Step) -> bool:
    """Return whether a recorded call left every file that was there as it was."""
    noted = (call.extra.get("changed") or {}, call.extra.get("files") or {})
    return all(each["change"] == "added" for kept in noted for each in kept.get("changes", ()))


def _sends_a_write(tape: Tape, tool: Step) -> bool:
    return any(step.kind == "http" and writes(step) for step in tape.nested.get(tool.id, ()))
