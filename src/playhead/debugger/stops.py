"""Decides where the program stops, and lets only one call stop at a time."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Literal

from playhead.debugger.breakpoints import Breakpoint, evaluate, parse_breakpoint
from playhead.debugger.routes import is_stepped_to
from playhead.debugger.state import When
from playhead.executor.hooks import Hold
from playhead.model.errors import PlayheadError
from playhead.model.steps import Step
from playhead.replay.plan import Call
from playhead.replay.policy import writes

Move = Literal["step", "next", "continue", "pause"]
_ids = count(1)


class Unconfirmed(Exception):
    """Asks the user to confirm a command. The command has changed nothing."""


@dataclass(eq=False)
class Stop:
    """A call that waits for the user. Commands fill in what is to become of it."""

    call: Call
    when: When
    hold: Hold
    reason: str = ""
    caution: str | None = None
    origin: str = "live"  # Before a call: where its answer would come from.
    outcome: Step | None = None  # What the user gave in place of its own.
    arguments: dict[str, Any] | None = None  # To run it with, over those that the program gave.
    in_pdb: bool = False
    id: int = field(default_factory=lambda: next(_ids))


class Stops:
    """The current stop, the breakpoints and the step mode, which outlast a rewind.

    The condition `changed` guards all of a session's state.
    """

    def __init__(self, *, step: bool) -> None:
        self.changed = threading.Condition()
        self.version = 0
        self.current: Stop | None = None
        self.terminal: str | None = None  # The step that has it: an `input()`, or a tool in pdb.
        self.move: Move = "step" if step else "next"
        self.step_mode = step
        self.breakpoints: dict[int, Breakpoint] = {}
        self.notes: list[str] = []
        self._numbers = count(1)
        self._marks: set[str] = set()

    def publish(self) -> None:
        """Wake everything that waits for a change of state."""
        with self.changed:
            self.version += 1
            self.changed.notify_all()

    def note(self, message: str) -> None:
        """Add a message for the user, unless it is there already."""
        with self.changed:
            if message not in self.notes:
                self.notes.append(message)
                self.publish()

    def add(self, point: Breakpoint) -> int:
        """Add a breakpoint, and return its number."""
        with self.changed:
            self.breakpoints[number := next(self._numbers)] = point
            self.publish()
            return number

    def mark(self, name: str) -> None:
        """Add the breakpoint of an `@xray` tool. One that was deleted is not added again."""
        if name not in self._marks:
            self._marks.add(name)
            self.add(Breakpoint(f"tool:{name} (@xray)", "after", "tool", name, is_mark=True))

    def add_typed(self, spec: str) -> int:
        """Parse and add a breakpoint, and return its number."""
        return self.add(parse_breakpoint(spec))

    def points_at(
        self, step: Step, when: When, names: Callable[[], dict[str, Any]]
    ) -> dict[int, Breakpoint]:
        """Return the breakpoints that fit a step and whose conditions hold, by number."""
        with self.changed:
            fitting = {n: p for n, p in self.breakpoints.items() if p.is_for(step, when)}
        return {n: point for n, point in fitting.items() if self._holds(n, point, step, names)}

    def _holds(
        self, number: int, point: Breakpoint, step: Step, names: Callable[[], dict[str, Any]]
    ) -> bool:
        """Test a condition. One that cannot be evaluated still holds a write back.

        A breakpoint for every tool does so once for each, since most lack the name that it uses.
        """
        try:
            return not point.condition or bool(evaluate(point.condition, names()))
        except PlayheadError as error:
            is_due = point.name or step.name not in point.doubted
            if not (point.when == "before" and writes(step) and is_due):
                self.note(f"breakpoint {number}, {point.spec}, was passed: {error.message}.")
                return False
            point.doubted.add(step.name)
            self.note(
                f"breakpoint {number}, {point.spec}, holds {step.name} back, since it may write "
                f"and the condition cannot be evaluated: {error.message}."
            )
            return True

    def reason(self, stop: Stop, points: dict[int, Breakpoint]) -> str | None:
        """Return why to stop here, given the user's last command. Return None to go on."""
        if self.move == "continue":
            return None
        for number in points.keys() & self.breakpoints.keys():
            return f"breakpoint {number}, {points[number].spec}"
        if self.move == "pause":
            return "interrupted"
        at_a_tool = stop.when == "after" and is_stepped_to(stop.call.step)
        return "step" if at_a_tool and (self.move == "step" or self.step_mode) else None

    def is_free_for(self, lineage: Collection[str]) -> bool:
        """Return whether a step may stop or read input now.

        `lineage` is the step and those around it. A step inside the one that has the terminal must
        not wait for it.
        """
        return self.current is None and (self.terminal is None or self.terminal in lineage)

    def held(self) -> Stop:
        """Return the current stop. Raise PlayheadError if there is none."""
        if self.current is None:
            raise PlayheadError("The program is not at a stop.")
        return self.current

    def leave(self) -> None:
        """Let the stopped call go on."""
        with self.changed:
            self.current = None
            self.publish()

    def free_terminal(self, step_id: str | None) -> None:
        """Take the terminal back from a step, if that step has it."""
        with self.changed:
            if self.terminal and self.terminal == step_id:
                self.terminal = None
                if self.current:
                    self.current.in_pdb = False
                self.publish()
