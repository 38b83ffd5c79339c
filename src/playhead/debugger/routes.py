"""Plans a rewind: which recording the program replays, and at which step it stops."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from playhead.debugger.state import When
from playhead.inspector.view import RunView
from playhead.model.edits import Rewrite
from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording
from playhead.model.steps import CALLS, TOOLS, Step
from playhead.replay.tape import Tape


@dataclass(frozen=True, kw_only=True)
class Route:
    """A recording to replay, the step to stop at, and the edits to carry over."""

    recording: Recording
    target: Step | None = None
    when: When = "after"
    reason: str = ""
    again: bool = False  # The target is really called again, and the stop is after that.
    is_changed: bool = False  # The recording holds a change that no stored run has.
    rewrites: tuple[Rewrite, ...] = ()  # The user's, which hold for every live call.
    edits: tuple[str, ...] = ()  # The changes that the new run starts with, as flags.


def can_stop_at(step: Step) -> bool:
    """Return whether the debugger can stop at this step."""
    return step.kind == "model" or (step.kind in CALLS and not step.extra.get("on_import"))


def is_stepped_to(step: Step) -> bool:
    """Return whether `step` and `back` stop here. They pass git, which agents call too often."""
    return step.kind in TOOLS or (
        can_stop_at(step) and step.kind == "process" and step.name != "git"
    )


def route_to(recording: Recording, step: Step, when: When, reason: str) -> Route:
    """Return a route to the step, or as near to it as is possible without running a tool twice."""
    if outer := _whole_tool_around(Tape(recording), step):
        reason += f"; step {step.n} is inside this tool, which is not run again to reach it"
        step, when = outer, "after"
    if not step.controlled:
        when = "after"
    elif step.status not in ("ok", "error"):
        when = "before"
    return Route(recording=recording, target=step, when=when, reason=reason)


def route_by_name(view: RunView, text: str, reason: str) -> Route:
    """Return a route to the step that the text names.

    It stops after a tool and before a model call, unless the text starts with `before` or `after`.
    """
    found = re.match(r"\s*(before|after)[\s:]+", text)
    word, named = found and found[1], view.step(text[found.end() :] if found else text)
    step = next(filter(can_stop_at, view.steps[named.n - 1 :]), None)
    if step is None:
        raise PlayheadError(f"There is no model call or tool at or after step {named.n}.")
    before = word == "before" or (not word and (step.kind == "model" or step is not named))
    return route_to(view.recording, step, "before" if before else "after", reason)


def route_back(recording: Recording, here: Step | None, when: When) -> Route:
    """Return a route to the last tool that ended before `here`, or else to the start.

    `here` is None at the end of the run.
    """
    tape = Tape(recording)
    places = [s for s in recording.steps if can_stop_at(s) and not _whole_tool_around(tape, s)]
    now = here and (here.ended_at if when == "after" else here.started_at)
    tools = [s for s in places if is_stepped_to(s) and s.ended_at and (not now or s.ended_at < now)]
    if tools:
        return route_to(recording, max(tools, key=lambda s: s.ended_at or 0), "after", "went back")
    if not places or (here and here.id == places[0].id and when == "before"):
        raise PlayheadError("This is the start of the run.")
    return route_to(recording, places[0], "before", "went back")


def with_step(recording: Recording, step: Step) -> Recording:
    """Return the recording with `step` in place of the step that has its id."""
    steps = tuple(step if each.id == step.id else each for each in recording.steps)
    return replace(recording, steps=steps)


def _whole_tool_around(tape: Tape, step: Step) -> Step | None:
    outer = [s for s in tape.tree.ancestors(step) if s.kind in TOOLS and s.id not in tape.entered]
    return outer[-1] if outer else None
