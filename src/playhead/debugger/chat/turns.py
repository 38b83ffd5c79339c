"""Reads the turns of a chat from its runs. Nothing else is stored of a chat.

A script's reply is what it prints until it asks for input again, less a short prompt such as `You:
`. A function that needs no argument, or is given some, is taken to have a loop of its own.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from playhead.debugger.chat.documents import ChatTurnDocument
from playhead.executor.plan import ForkSpec
from playhead.inspector.user_turns import turn_mark
from playhead.inspector.view import RunView
from playhead.model.edits import SetModel, SetSystem
from playhead.model.steps import EXCHANGES, TOOLS, Step
from playhead.model.values import as_text, plain

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


@dataclass(frozen=True, slots=True)
class Turn:
    """A message and its reply, with the run and the steps that they come from."""

    view: RunView
    index: int  # How many messages its run has read by then.
    steps: tuple[Step, ...]
    document: ChatTurnDocument


def turns_of(views: Iterable[RunView]) -> dict[str, Turn]:
    """Return the turns of a chat's runs, by id. `views` are oldest first.

    A fork adds only its turns from the fork point on. A debug session on a run of the chat adds
    none, and nor do its forks.
    """
    turns: dict[str, Turn] = {}
    lines: dict[str, list[Turn]] = {}
    debugged: set[str | None] = set()
    for view in views:
        if view.run.extra.get("debugged") or view.run.parent_run in debugged:
            debugged.add(view.run.id)
            continue
        parent = lines.get(view.run.parent_run or "", [])
        line = lines[view.run.id] = parent[: _shared(view, parent)]
        shared = len(line)
        for index in range(shared, len(_messages(view)) + 1):
            turn = _turn(view, index, line[-1].document["id"] if line else None)
            if index == shared and parent and not _is_talked_to(view):
                turn.document["edits"] = list(view.run.edits)
            turns[turn.document["id"]] = turn
            line.append(turn)
    return turns


def own_turns(view: RunView) -> list[Turn]:
    """Return the turns of one run of a chat, without those that it took over from its parent."""
    turns = [_turn(view, index, None) for index in range(len(_messages(view)) + 1)]
    return turns[_shared(view, turns) :] if view.run.parent_run else turns


def _shared(view: RunView, parent: list[Turn]) -> int:
    """Return how many turns the run has in common with its parent."""
    if (after := view.run.extra.get("goes_on_from")) is not None:
        return int(after) + 1
    left_at = view.run.parent_step
    if left_at is None:
        return len(parent)
    return max(sum(not turn.steps or turn.steps[0].n <= left_at for turn in parent) - 1, 0)


def _is_talked_to(view: RunView) -> bool:
    """Return whether a run is a chat's own process, and not a fork of one of its steps."""
    return view.run.parent_run is None or "goes_on_from" in view.run.extra


def _was_reused(view: RunView, tool: Step) -> bool:
    """Return whether a call of a new turn did not run, whatever was then done to its result."""
    origins = [each["origin"] for each in tool.extra.get("replaced", ())] + [tool.origin]
    if "live" in origins:
        return False
    return "made_in" in tool.extra or (origins[0] == "recorded" and _is_talked_to(view))


def _edits_at_stops(view: RunView, steps: tuple[Step, ...]) -> list[str]:
    """Return what was changed at a turn's breakpoints, as the flags of a fork."""
    places = tuple(f"--at {step.n} " for step in steps)
    flags = [each for each in view.run.edits if each.startswith(places)]
    ids = {step.id for step in steps}
    for edit in (each.edit for each in view.run.rewrites if each.since in ids):
        if isinstance(edit, SetSystem):
            flags += ForkSpec(system=edit.text).flags()
        elif isinstance(edit, SetModel):
            flags += ForkSpec(model=edit.name).flags()
    return flags


def _messages(view: RunView) -> list[Step]:
    return [step for step in view.steps if step.kind == "input"]


def _turn(view: RunView, index: int, follows: str | None) -> Turn:
    run, messages = view.run, _messages(view)
    asked, following = list(pairwise([None, *messages, None]))[index]
    steps = view.steps[asked.n - 1 if asked else 0 : following.n - 1 if following else None]
    pause = following.extra.get("pause") if following else run.extra.get("pause")
    work = steps[1:] if asked else steps
    tools = [step for step in work if step.kind in TOOLS]
    reused = [step for step in tools if _was_reused(view, step)]
    is_over = following is not None or pause is not None
    document: ChatTurnDocument = {
        "id": f"{run.id}.{index}",
        "follows": follows,
        "run": run.id,
        "asked": _text_of(asked) if asked else None,
        "reply": _printed(view, asked, pause),
        "status": "ok" if is_over else run.status,
        "reason": None if is_over else run.reason,
        "step": _to_open(work or steps),
        "step_count": len(work),
        "tools": [step.name for step in tools],
        "reused": [step.name for step in reused],
        "duration_ms": _duration(work),
        "edits": [f"user's turn: {word}"] if (word := asked and turn_mark(asked.extra)) else [],
        "changed": _edits_at_stops(view, steps) if _is_talked_to(view) else [],
        "can_go_on": is_over,
    }
    return Turn(view, index, steps, document)


def _text_of(message: Step) -> str:
    assert message.kind not in EXCHANGES
    return as_text(plain(message.detail.value) or "").rstrip("\n")


def _printed(view: RunView, asked: Step | None, pause: dict[str, Any] | None) -> str:
    if pause:
        text = pause["said"]
    else:  # It is still answering, or has ended.
        start = asked.extra.get("pause", {}).get("printed", 0) if asked else 0
        data = b"".join(each.data for each in view.recording.printed)
        text = data[start:].decode(errors="replace")
    return _ESCAPES.sub("", text).strip()


def _to_open(steps: tuple[Step, ...]) -> int | None:
    """Return the step to show: one that failed or was edited, or else the last model call."""
    notable = [s for s in steps if s.status in ("error", "blocked") or s.origin == "edited"]
    found = notable or [step for step in steps if step.kind == "model"] or steps
    return found[-1].n if found else None


def _duration(steps: tuple[Step, ...]) -> float | None:
    times = [at for step in steps for at in (step.started_at, step.ended_at) if at]
    return (max(times) - min(times)) * 1000 if times else None
