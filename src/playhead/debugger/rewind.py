"""Where one start of the program is to go: along which recording, and up to which step."""

from __future__ import annotations

import hashlib
import json
import re
import threading
from collections import Counter
from dataclasses import dataclass, replace

from playhead.archive.summary import Figures
from playhead.debugger.state import When
from playhead.executor.transcript import Transcript
from playhead.inspector.view import RunView
from playhead.journal.frames import Record
from playhead.journal.reader import Entry
from playhead.journal.recordings import assemble
from playhead.journal.steps import applied
from playhead.model.body import Body
from playhead.model.edits import Rewrite
from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording
from playhead.model.steps import CALLS, TOOLS, Invocation, Step
from playhead.replay.policy import writes
from playhead.replay.tape import Tape


@dataclass(frozen=True, kw_only=True)
class Route:
    recording: Recording
    target: Step | None = None
    when: When = "after"
    reason: str = ""
    again: bool = False  # The target is really called again, and the stop is after that.
    is_changed: bool = False  # The recording holds a change that no stored run has.
    rewrites: tuple[Rewrite, ...] = ()  # The user's, which hold for every live call.
    edits: tuple[str, ...] = ()  # The changes that the new run starts with, as flags.


def can_stop_at(step: Step) -> bool:
    return step.kind == "model" or (step.kind in CALLS and not step.extra.get("on_import"))


def is_stepped_to(step: Step) -> bool:
    """Say whether `step` and `back` stop there. A coding agent's calls of git are too many."""
    return step.kind in TOOLS or (
        can_stop_at(step) and step.kind == "process" and step.name != "git"
    )


def route_to(recording: Recording, step: Step, when: When, reason: str) -> Route:
    """To the step, or as near to it as one can come with no tool run twice."""
    if outer := _whole_tool_around(Tape(recording), step):
        reason += f"; step {step.n} is inside this tool, which is not run again to reach it"
        step, when = outer, "after"
    if not step.controlled:
        when = "after"
    elif step.status not in ("ok", "error"):
        when = "before"
    return Route(recording=recording, target=step, when=when, reason=reason)


def route_by_name(view: RunView, text: str, reason: str) -> Route:
    """After a tool, and before a model call, unless the text begins with the other word."""
    found = re.match(r"\s*(before|after)[\s:]+", text)
    word, named = found and found[1], view.step(text[found.end() :] if found else text)
    step = next(filter(can_stop_at, view.steps[named.n - 1 :]), None)
    if step is None:
        raise PlayheadError(f"There is no model call or tool at or after step {named.n}.")
    before = word == "before" or (not word and (step.kind == "model" or step is not named))
    return route_to(view.recording, step, "before" if before else "after", reason)


def route_back(recording: Recording, here: Step | None, when: When) -> Route:
    """To the tool that ended last before this stop, or else to the start. None is the end."""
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
    steps = tuple(step if each.id == step.id else each for each in recording.steps)
    return replace(recording, steps=steps)


def _whole_tool_around(tape: Tape, step: Step) -> Step | None:
    outer = [s for s in tape.tree.ancestors(step) if s.kind in TOOLS and s.id not in tape.entered]
    return outer[-1] if outer else None


# What a session remembers: the run so far, and every call that it has really made.

_MOST_OUTPUT = 20_000
Place = tuple[str, int]  # What a call asks, and how often its run had asked that before.


class RunSoFar:
    """Follows a transcript, so that a stop need not read the journal back."""

    def __init__(self, transcript: Transcript) -> None:
        self.steps: dict[str, Step] = {}
        self.output = b""
        self._run_id = transcript.run_id
        self._others: list[Entry] = [(dict(transcript.fields), Body())]
        self._figures: dict[str, Figures] = {}
        self._view: RunView | None = None
        self._lock = threading.Lock()
        transcript.listener = self._hear

    def _hear(self, record: Record, payload: bytes) -> None:
        with self._lock:
            self._view = None
            if record["t"] not in ("begin", "sent", "end"):
                self._others.append((record, Body(payload)))
            elif record["t"] == "begin" or record["id"] in self.steps:
                step_id = record["id"]
                self.steps[step_id] = applied(self.steps.get(step_id), record, Body(payload))
                self._figures.pop(step_id, None)
            if record["t"] == "out":
                self.output = (self.output + payload)[-_MOST_OUTPUT:]

    def view(self) -> RunView:
        with self._lock:
            if self._view is None:
                ordered = sorted(self.steps.values(), key=lambda step: step.started_at or 0)
                steps = tuple(replace(step, n=n) for n, step in enumerate(ordered, 1))
                recording = replace(assemble(self._run_id, self._others), steps=steps)
                self._view = view = RunView(recording, self._figures)
                self._figures = {step.id: view.figures(step) for step in view.model_steps}
            return self._view


class CallsMade:
    """Outlives each start of the program, so that a call of an abandoned future is known too."""

    def __init__(self, source: Recording | None) -> None:
        self._made: dict[Place, Step] = {}
        self._counts: Counter[str] = Counter()
        for step in source.steps if source else ():
            place = self.place_of(step)
            if place and step.status != "blocked" and step.origin not in ("edited", "stubbed"):
                self.keep(place, step)

    def start_again(self) -> None:
        self._counts.clear()

    def place_of(self, step: Step) -> Place | None:
        """Counts the call. None for one that may be made any number of times."""
        if not step.controlled or not (step.kind in TOOLS or writes(step)):
            return None
        key = _key(step)
        self._counts[key] += 1
        return key, self._counts[key] - 1

    def get(self, place: Place | None) -> Step | None:
        return self._made.get(place) if place else None

    def keep(self, place: Place, step: Step) -> None:
        key = _key(step)
        if key != place[0]:  # It was called with other arguments, which a model may ask for later.
            other = (key, self._counts[key])
            if self._made.setdefault(other, step).id == step.id:
                self._made[other] = step
        if key == place[0] or step.status != "incomplete":
            self._made[place] = step


def _key(step: Step) -> str:
    detail = step.detail
    if isinstance(detail, Invocation):
        return json.dumps([step.name, detail.arguments], sort_keys=True)
    digest = hashlib.sha256(detail.asked.body.read()).hexdigest()
    return f"{detail.asked.method} {detail.asked.url} {digest}"
