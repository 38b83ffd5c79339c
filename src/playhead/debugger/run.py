"""One run of the program under the debugger. Each rewind ends it, and starts another."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cache
from typing import Any

from playhead.changes.ledger import Ledger, RunTree
from playhead.debugger import step_facts
from playhead.debugger.history import RunSoFar
from playhead.debugger.options import DebugOptions
from playhead.debugger.routes import Route
from playhead.debugger.state import EndingDocument
from playhead.debugger.stops import Stop, Stops
from playhead.executor import reports
from playhead.executor.controller import Controller
from playhead.executor.execute import Ending
from playhead.executor.hooks import Hold
from playhead.executor.transcript import Transcript
from playhead.model.edits import Rewrite
from playhead.model.runs import Recording
from playhead.model.steps import EXCHANGES, Step
from playhead.replay.plan import Plan


class DebugRun:
    """Holds a run's calls for the user, one at a time, and keeps what the user has changed.

    `DebugHooks` calls it from the program's side, and the commands call it from the user's.
    """

    def __init__(
        self,
        plan: Plan,
        transcript: Transcript,
        route: Route,
        stops: Stops,
        tree: RunTree,
        options: DebugOptions,
    ) -> None:
        self.controller = Controller(plan, transcript, stops.note, None)
        self.id = transcript.run_id
        self.route, self.stops, self.options = route, stops, options
        self.so_far = RunSoFar(transcript)
        self.controller.ledger = self.ledger = Ledger(tree, transcript)
        self.is_rewinding = route.target is not None  # Until the route's target is reached.
        self.is_changed = route.is_changed
        self.is_left = False  # See `leave`.
        self.edits = list(route.edits)  # As the flags of a fork.
        self.cancel = threading.Event()  # Set to end the program.
        self.is_over = threading.Event()  # Set when it has ended.
        self.ran: set[str] = set()  # The calls that were really made.
        self.running: set[str] = set()  # The tools and writes among them that have not ended.
        self.resumed_at: dict[str, float] = {}  # When each call that was stopped went on.
        self.arrival: Stop | None = None  # The stop at the route's target, until it is left.
        self.withheld = bytearray()  # What the program printed while the prompt was up.
        self.counterparts: dict[str, Step] = {}  # The recorded step that each step stands for.
        self._parked: dict[str, set[str]] = {}  # For each parked call, the steps around it.

    @property
    def is_following(self) -> bool:
        """Whether the recording still answers the model's calls."""
        return bool(self.controller.plan.tape.steps) and self.controller.progress.forked_at is None

    def names_at(self, step_id: str) -> dict[str, Any]:
        """Return the names that a condition or a watch can use at a step."""
        view = self.so_far.view()
        return step_facts.names_at(view, view.by_id[step_id])

    def wait_at(self, stop: Stop) -> None:
        """Stop at a call until the user goes on. Return at once if there is no reason to stop."""
        stops, step = self.stops, self.so_far.steps[stop.call.step.id]
        points = stops.points_at(step, stop.when, cache(lambda: self.names_at(step.id)))
        forced = stop.reason
        if stop.caution and not forced:
            forced = "needs confirmation"
        if not (forced or stops.reason(stop, points)):
            return
        stop.hold()
        if stop.when == "after":
            self.controller.released(step.id)
        lineage = self._lineage(step)
        with stops.changed:
            stops.changed.wait_for(lambda: self.is_left or stops.is_free_for(lineage))
            reason = forced or stops.reason(stop, points)  # The user may have said `continue`.
            if self.is_left or not reason:
                return
            for point in points.values():
                point.hits += 1
            stop.reason, stops.current, self.is_rewinding = reason, stop, False
            if stops.move == "pause":
                stops.move = "step"
            stops.publish()
            stops.changed.wait_for(lambda: stops.current is not stop or self.is_left)
        self.resumed_at[step.id] = time.time()
        if not self.is_left and self._goes_live_at(stop):
            self.controller.go_live(step)
        if stop is self.arrival:
            self.arrival = None
            stops.publish()

    def take_terminal(self, step: Step, hold: Hold) -> None:
        """Wait until the terminal is free, and give it to a step that reads input."""
        stops, lineage = self.stops, self._lineage(step)
        hold()
        with stops.changed:
            stops.changed.wait_for(lambda: self.is_left or stops.is_free_for(lineage))
            stops.changed.wait_for(lambda: not self.withheld, 1)
            stops.terminal = stops.terminal or step.id

    def replace_outcome(self, step_id: str, edited: Step | None) -> None:
        """Store an edited outcome for a tool that has ended, or None if it is to run again.

        What the tool really did stays on record, although the program never sees it.
        """
        with self.controller.lock:
            before = self.so_far.steps[step_id]
            self.controller.transcript.end(
                step_id,
                edited or before,
                at=before.ended_at,
                origin="edited" if edited else before.origin,
                extra=_replaced(before, runs_again=edited is None),
            )

    def leave(self) -> None:
        """Stop answering the program's calls. The caller then ends the program."""
        self.is_left = True
        self.controller.give_up_order()
        self.stops.leave()

    def park(self, step_id: str, hold: Hold) -> None:
        """Block a call of a run that was left until the program has ended."""
        if step := self.controller.progress.tree.by_id.get(step_id):
            with self.stops.changed:
                self._parked[step.id] = self._lineage(step)
                self.stops.changed.notify_all()
        hold()
        self.is_over.wait()

    def let_tools_end(self, hurry: Callable[[], bool], seconds: float) -> None:
        """Wait for the running tools to end, but only for `seconds` or until `hurry()` is true.

        A tool that is cut off is left half done, and its result is unknown.
        """
        with self.stops.changed:
            self.stops.changed.wait_for(
                lambda: hurry() or not self.running.difference(*self._parked.values()), seconds
            )

    def as_recording(self) -> Recording:
        """Return the run so far, to be replayed. It leaves out `own_rewrites`."""
        recording, source = self.so_far.view().recording, self.route.recording.run
        inherited = tuple(r for r in self._rebased(self.controller.plan.inherited) if r.since)
        return replace(
            recording, run=replace(recording.run, imported=source.imported, rewrites=inherited)
        )

    def own_rewrites(self) -> tuple[Rewrite, ...]:
        """Return the user's edits to model requests.

        Each starts at a step of this run: where it was made, or else where the run went live.
        """
        live = self.controller.progress.forked_at
        live_id = live.id if live else ""
        rewrites = self._rebased(self.controller.plan.rewrites)
        return tuple(replace(r, since=r.since or live_id) for r in rewrites)

    def save_changes(self) -> None:
        """Store the edits and rewrites in the run. The caller holds the controller's lock."""
        rewrites = (*self._rebased(self.controller.plan.inherited), *self.own_rewrites())
        stored = [r.to_json() for r in rewrites if r.since]
        self.controller.note(edits=list(self.edits), rewrites=stored)

    def finish(self, ended: Ending, *, exit_is_known: bool) -> EndingDocument:
        """Store how the run ended, close its transcript, and return the ending to show."""
        ending: EndingDocument = {
            "outcome": "done",
            "exit_code": None,
            "report": None,
            "stderr": "",
        }
        fields = ended.run_fields()
        if self.is_left or ended.outcome == "cancelled":
            ending["outcome"] = "quit"
            fields |= {"status": "interrupted", "reason": None, "exit_code": None}
        elif ended.verdict:
            ending["outcome"] = ended.outcome
            ending["report"] = reports.report(f"run {self.id}", ended.verdict, None, None)
        else:
            ending["exit_code"], ending["stderr"] = ended.exit_code, ended.stderr
            if self.is_rewinding and (target := self.route.target):
                ending["report"] = f"the program ended before it came to step {target.n}."
        if not exit_is_known:
            fields["exit_code"] = None
        with self.controller.lock:
            self.save_changes()
            self.controller.note(**fields)
            self.controller.transcript.close()
        return ending

    def _goes_live_at(self, stop: Stop) -> bool:
        if stop.caution:
            return True
        has_changes = self.is_changed or bool(self.controller.plan.rewrites)
        return stop is self.arrival and (self.options.is_live or has_changes)

    def _lineage(self, step: Step) -> set[str]:
        return {step.id, *(outer.id for outer in self.controller.progress.tree.ancestors(step))}

    def _rebased(self, rewrites: tuple[Rewrite, ...]) -> list[Rewrite]:
        """Return the rewrites with `since` as a step of this run, or empty if it has none."""
        alike = self.counterparts | self.controller.progress.matched
        ours = {recorded.id: step_id for step_id, recorded in alike.items()}
        ours |= {step_id: step_id for step_id in list(self.so_far.steps)}
        return [replace(r, since=ours.get(r.since, "")) for r in rewrites]


def _replaced(step: Step, *, runs_again: bool) -> dict[str, Any]:
    """Return the `extra` that adds the step's present outcome to those that were replaced."""
    assert step.kind not in EXCHANGES
    error = step.error and asdict(replace(step.error, value=None))
    was = {"arguments": step.detail.arguments, "value": step.detail.value, "error": error}
    was |= {"origin": step.origin, "at": time.time()}
    extra: dict[str, Any] = {}
    if step.extra.get("sandboxed"):
        was["sandboxed"], extra["sandboxed"] = True, not runs_again
    return {"replaced": [*step.extra.get("replaced", ()), was], **extra}
