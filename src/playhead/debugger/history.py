"""What a session remembers: the run so far, and every call that was really made."""

from __future__ import annotations

import hashlib
import json
import threading
from collections import Counter
from dataclasses import replace

from playhead.archive.summary import StepUsage
from playhead.executor.transcript import Transcript
from playhead.inspector.view import RunView
from playhead.journal.frames import Fields
from playhead.journal.reader import Entry
from playhead.journal.recordings import assemble
from playhead.journal.steps import apply_record
from playhead.model.http import Body
from playhead.model.runs import Recording
from playhead.model.steps import EXCHANGES, TOOLS, Step
from playhead.replay.policy import writes

_MOST_OUTPUT = 20_000
Place = tuple[str, int]  # What a call asks, and how often its run had asked that before.


class RunSoFar:
    """Keeps a run's steps in memory as they are written, so that a stop need not read them back."""

    def __init__(self, transcript: Transcript) -> None:
        self.steps: dict[str, Step] = {}
        self.output = b""
        self._run_id = transcript.run_id
        self._others: list[Entry] = [(dict(transcript.fields), Body())]
        self._figures: dict[str, StepUsage] = {}
        self._view: RunView | None = None
        self._lock = threading.Lock()
        transcript.listener = self._hear

    def _hear(self, record: Fields, payload: bytes) -> None:
        with self._lock:
            self._view = None
            if record["t"] not in ("begin", "sent", "end"):
                self._others.append((dict(record), Body(payload)))
            elif record["t"] == "begin" or record["id"] in self.steps:
                step_id = record["id"]
                self.steps[step_id] = apply_record(self.steps.get(step_id), record, Body(payload))
                self._figures.pop(step_id, None)
            if record["t"] == "out":
                self.output = (self.output + payload)[-_MOST_OUTPUT:]

    def view(self) -> RunView:
        """Return a view of the run as it is now."""
        with self._lock:
            if self._view is None:
                ordered = sorted(self.steps.values(), key=lambda step: step.started_at or 0)
                steps = tuple(replace(step, n=n) for n, step in enumerate(ordered, 1))
                recording = replace(assemble(self._run_id, self._others), steps=steps)
                self._view = view = RunView(recording, self._figures)
                self._figures = {step.id: view.figures(step) for step in view.model_steps}
            return self._view


class CallsMade:
    """The tool calls and writes that were really made, so that a rewind does not repeat them.

    It outlives each start of the program.
    """

    def __init__(self, source: Recording | None) -> None:
        self._made: dict[Place, Step] = {}
        self._counts: Counter[str] = Counter()
        for step in source.steps if source else ():
            place = self.place_of(step)
            if place and step.status != "blocked" and step.origin not in ("edited", "stubbed"):
                self.keep(place, step)

    def start_again(self) -> None:
        """Reset the count of calls, for a new start of the program."""
        self._counts.clear()

    def place_of(self, step: Step) -> Place | None:
        """Count a call, and return its place. Return None if it is safe to repeat."""
        if not step.controlled or not (step.kind in TOOLS or writes(step)):
            return None
        key = _key(step)
        self._counts[key] += 1
        return key, self._counts[key] - 1

    def get(self, place: Place | None) -> Step | None:
        """Return the call that was made at a place, if there is one."""
        return self._made.get(place) if place else None

    def keep(self, place: Place, step: Step) -> None:
        """Remember that a call was made at a place."""
        key = _key(step)
        if key != place[0]:  # It was called with other arguments, which a model may ask for later.
            other = (key, self._counts[key])
            if self._made.setdefault(other, step).id == step.id:
                self._made[other] = step
        if key == place[0] or step.status != "incomplete":
            self._made[place] = step


def _key(step: Step) -> str:
    if step.kind not in EXCHANGES:
        return json.dumps([step.name, step.detail.arguments], sort_keys=True)
    digest = hashlib.sha256(step.detail.asked.body.read()).hexdigest()
    return f"{step.detail.asked.method} {step.detail.asked.url} {digest}"
