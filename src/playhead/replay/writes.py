"""What a recorded call is known to have changed, and what it may have."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Literal

from playhead.model.steps import EXCHANGES, Step
from playhead.model.values import plain
from playhead.replay.policy import writes
from playhead.replay.tape import Tape, kind_and_name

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


def was_made_outside(tape: Tape, call: Step) -> bool:
    """Return whether a recorded call really ran, and may have left a change on a server."""
    if call.origin == "edited" and call.detail.sent is None:
        return "outside" in call.extra.get("lingers", ())
    never_got_out = call.origin == "stubbed" or call.extra.get("sandboxed")
    return not (never_got_out or call.status == "blocked") and "outside" in places_written(
        tape, call
    )


def only_reads(tape: Tape, call: Step) -> bool:
    """Return whether a new call is classed as a read, or its recorded calls changed nothing."""
    if not writes(call):
        return True
    like = namesakes(tape, call)
    return bool(like) and not any(places_written(tape, each) for each in like)


def namesakes(tape: Tape, call: Step) -> list[Step]:
    """Return the recorded calls of the same tool."""
    return [step for step in tape.steps if kind_and_name(step) == kind_and_name(call)]


def may_concern(read: Step, write: Step) -> bool:
    """Return whether a tool's call names nothing, or names a value that a write names too."""
    if read.kind in EXCHANGES or write.kind in EXCHANGES:
        return False
    named = set(_values(plain(read.detail.arguments)))
    return not named or not named.isdisjoint(_values(plain(write.detail.arguments)))


def _values(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _values(each)
    elif value not in (None, "") and not isinstance(value, bool):
        yield str(value)


def _sends_a_write(tape: Tape, tool: Step) -> bool:
    return any(step.kind == "http" and writes(step) for step in tape.nested.get(tool.id, ()))
