"""The run so far, as a debugger keeps it in memory."""

from __future__ import annotations

import threading
from dataclasses import replace

from playhead.archive.summary import StepUsage
from playhead.executor.transcript import Transcript
from playhead.inspector.view import RunView
from playhead.journal.frames import Fields
from playhead.journal.reader import Entry
from playhead.journal.recordings import assemble
from playhead.journal.steps import apply_record
from playhead.model.http import Body
from playhead.model.steps import Step

_MOST_OUTPUT = 20_000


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
