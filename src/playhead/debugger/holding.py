"""Holds a program's calls for the user, one at a time, and shares the terminal with it."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from functools import cache
from typing import Any

from playhead.debugger import state
from playhead.debugger.options import Options
from playhead.debugger.rewind import CallsMade, Place, Route, RunSoFar
from playhead.debugger.stops import Stop, Stops
from playhead.executor.answers import GO, HALT, Answer, Hold
from playhead.executor.controller import Controller
from playhead.executor.transcript import Transcript
from playhead.journal.frames import Record
from playhead.model.steps import Step
from playhead.replay.plan import Plan


class Holding(Controller):
    def __init__(
        self,
        plan: Plan,
        transcript: Transcript,
        route: Route,
        stops: Stops,
        made: CallsMade,
        options: Options,
    ) -> None:
        super().__init__(plan, transcript, stops.note, None)
        self.route, self.so_far = route, RunSoFar(transcript)
        self.is_on_the_way = route.target is not None
        self.is_changed = route.is_changed
        self.is_left = False
        self.edits = list(route.edits)
        self.cancel, self.is_over = threading.Event(), threading.Event()
        self.ran: set[str] = set()  # The tools that were really called.
        self._held: dict[str, set[str]] = {}  # For each call that waits, the steps around it.
        self.withheld = bytearray()  # What the program printed while the prompt was up.
        self.counterparts: dict[str, Step] = {}
        self._stops, self._made, self._options = stops, made, options
        self._places: dict[str, Place] = {}
        self._stop_after: dict[str, str] = {}  # The reason, by step.
        self._running: set[str] = set()
        self._let_go: dict[str, float] = {}  # When each call that was stopped went on.
        self._arrival: Stop | None = None
        made.start_again()

    @property
    def is_following(self) -> bool:
        """Whether the recording still answers the model's calls."""
        return bool(self.plan.tape.steps) and self.progress.forked_at is None

    def go_live(self, step: Step) -> None:
        with self._lock:
            self.progress.forked_at = self.progress.forked_at or step
        self._order.give_up()

    def leave(self) -> None:
        """No call is answered from now on."""
        self.is_left = True
        self._order.give_up()
        self._stops.leave()

    def let_tools_end(self, hurry: Callable[[], bool], seconds: float) -> None:
        """A tool that is cut off is left half done, and nobody knows what it would have given."""
        with self._stops.changed:
            self._stops.changed.wait_for(
                lambda: hurry() or not self._running.difference(*self._held.values()), seconds
            )

    def names_at(self, step_id: str) -> dict[str, Any]:
        view = self.so_far.view()
        return state.names_at(view, view.by_id[step_id])

    def answer(self, record: Record, payload: bytes, hold: Hold) -> Answer:
        """Once the run is left, a call waits until the program is ended: no more of it runs."""
        if record["t"] == "debug":  # Also from a server's start-up, where its tools are marked.
            self._hear(record)
            return GO
        answer = super().answer(record, payload, hold)
        if self.is_left and record["t"] in ("begin", "end"):
            if step := self.progress.tree.by_id.get(record["id"]):
                with self._stops.changed:
                    self._held[step.id] = self._lineage(step)
                    self._stops.changed.notify_all()
            hold()
            self.is_over.wait()
            return HALT
        return answer

    def _note(self, record: Record, payload: bytes) -> Answer:
        answer = super()._note(record, payload)
        if record["t"] == "out" and self._options.shares_terminal and self._options.attended:
            if self.is_on_the_way:  # The user has seen it.
                return {"do": "live", "withheld": True}, b""
            with self._stops.changed:
                if self._stops.current or self.withheld:
                    self.withheld += payload
                    self._stops.publish()
                    return {"do": "live", "withheld": True}, b""
        elif record["t"] == "out":
            self._stops.publish()
        return answer

    def _hear(self, record: Record) -> None:
        stops = self._stops
        if "mark" in record:
            stops.mark(record["mark"])
        elif "looked" in record:
            if not record["looked"]:
                stops.note("pdb found no frame of your own code in this tool.")
            stops.free_terminal(stops.terminal)
        elif record["step"] and not self.route.target:
            stops.step_mode, stops.move = True, "step"

    def _hold(self, stop: Stop) -> None:
        """Returns when the user has gone on, or at once if there is no reason to stop."""
        stops, step = self._stops, self.so_far.steps[stop.call.step.id]
        points = stops.points_at(step, stop.when, cache(lambda: self.names_at(step.id)))
        insists = stop.reason or ("needs your word" if stop.caution else None)
        if not (insists or stops.reason(stop, points)):
            return
        stop.hold()
        if stop.when == "after":
            self.released(step.id)
        lineage = self._lineage(step)
        with stops.changed:
            stops.changed.wait_for(lambda: self.is_left or stops.is_free_for(lineage))
            reason = insists or stops.reason(stop, points)  # The user may have said `continue`.
            if self.is_left or not reason:
                return
            for point in points.values():
                point.hits += 1
            stop.reason, stops.current, self.is_on_the_way = reason, stop, False
            stops.move = "step" if stops.move == "pause" else stops.move
            stops.publish()
            stops.changed.wait_for(lambda: stops.current is not stop or self.is_left)
        self._let_go[step.id] = time.time()
        if not self.is_left and (stop.caution or (stop is self._arrival and self._goes_live())):
            self.go_live(step)
        if stop is self._arrival:
            self._arrival = None
            stops.publish()

    def _goes_live(self) -> bool:
        return self._options.is_live or self.is_changed or bool(self.plan.rewrites)

    def _take_terminal(self, step: Step, hold: Hold) -> None:
        stops, lineage = self._stops, self._lineage(step)
        hold()
        with stops.changed:
            stops.changed.wait_for(lambda: self.is_left or stops.is_free_for(lineage))
            stops.changed.wait_for(lambda: not self.withheld, 1)
            stops.terminal = stops.terminal or step.id

    def _lineage(self, step: Step) -> set[str]:
        return {step.id, *(outer.id for outer in self.progress.tree.ancestors(step))}
