"""Where the program stops, and the rule that only one call has the user's attention at a time."""

from __future__ import annotations

import ast
import re
import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Literal

from playhead.debugger.rewind import is_stepped_to
from playhead.debugger.state import When
from playhead.executor.answers import Hold
from playhead.model.errors import PlayheadError
from playhead.model.steps import TOOLS, Step
from playhead.replay.decisions import Call

Move = Literal["step", "next", "continue", "pause"]
_ids = count(1)


class Unconfirmed(Exception):
    """A question for the user. The command that raised it has changed nothing."""


@dataclass(eq=False)
class Stop:
    """A call that is held. Commands fill in what is to become of it."""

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
    """Shared by every start of the program. `changed` guards all of the session's own state."""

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
        with self.changed:
            self.version += 1
            self.changed.notify_all()

    def note(self, message: str) -> None:
        with self.changed:
            if message not in self.notes:
                self.notes.append(message)
                self.publish()

    def add(self, point: Breakpoint) -> int:
        with self.changed:
            self.breakpoints[number := next(self._numbers)] = point
            self.publish()
            return number

    def mark(self, name: str) -> None:
        """Once, so that a mark that was deleted stays so when the program starts again."""
        if name not in self._marks:
            self._marks.add(name)
            self.add(Breakpoint(f"tool:{name} (@xray)", "after", "tool", name, is_mark=True))

    def add_typed(self, spec: str) -> int:
        return self.add(parse_breakpoint(spec))

    def points_at(
        self, step: Step, when: When, names: Callable[[], dict[str, Any]]
    ) -> dict[int, Breakpoint]:
        with self.changed:
            fitting = {n: p for n, p in self.breakpoints.items() if p.is_for(step, when)}
        return {n: point for n, point in fitting.items() if self._holds(n, point, names)}

    def _holds(self, number: int, point: Breakpoint, names: Callable[[], dict[str, Any]]) -> bool:
        try:
            return not point.condition or bool(evaluate(point.condition, names()))
        except PlayheadError as error:
            self.note(f"breakpoint {number}, {point.spec}, was passed: {error.message}.")
            return False

    def reason(self, stop: Stop, points: dict[int, Breakpoint]) -> str | None:
        """Why to stop, by what the user last asked for."""
        if self.move == "continue":
            return None
        for number in points.keys() & self.breakpoints.keys():
            return f"breakpoint {number}, {points[number].spec}"
        if self.move == "pause":
            return "interrupted"
        at_a_tool = stop.when == "after" and is_stepped_to(stop.call.step)
        return "step" if at_a_tool and (self.move == "step" or self.step_mode) else None

    def is_free_for(self, lineage: Collection[str]) -> bool:
        """A step inside the one that has the terminal must not wait for it."""
        return self.current is None and (self.terminal is None or self.terminal in lineage)

    def held(self) -> Stop:
        if self.current is None:
            raise PlayheadError("The program is not at a stop.")
        return self.current

    def leave(self) -> None:
        with self.changed:
            self.current = None
            self.publish()

    def free_terminal(self, step_id: str | None) -> None:
        with self.changed:
            if self.terminal and self.terminal == step_id:
                self.terminal = None
                if self.current:
                    self.current.in_pdb = False
                self.publish()


# Breakpoints and watched expressions, as the user types them.

_SPEC = re.compile(
    r"(?:(?P<when>before|after)[\s:]+)?"
    r"(?P<kind>tool|process|model|error)(?::\s*(?P<name>\S+))?"
    r"(?:\s+(?P<last>before|after))?"
    r"(?:\s+if\s+(?P<condition>.+))?",
    re.DOTALL,
)
_FORMS = (
    "Write tool:NAME, process:NAME, tool, process, model or error. Put `before` in front to stop "
    'before the call, and a condition behind, as in: "before tool:refund if amount > 100".'
)
_FUNCTIONS = {f.__name__: f for f in (abs, all, any, float, int, len, max, min, round, str, sum)}


@dataclass
class Breakpoint:
    spec: str
    when: When
    kind: str
    name: str | None = None
    condition: str | None = None
    hits: int = 0
    is_mark: bool = False  # Set by `@xray`.

    def is_for(self, step: Step, when: When) -> bool:
        """Its condition apart."""
        if when != self.when:
            return False
        if self.kind == "model":
            return step.kind == "model"
        if "process" in (self.kind, step.kind):
            return self.kind == step.kind and self.name in (None, step.name)
        function = getattr(step.detail, "function", None) or ""
        named = self.name in (None, step.name, re.split("[:.]", function)[-1])
        return named and (step.status == "error" if self.kind == "error" else step.kind in TOOLS)


def parse_breakpoint(text: str) -> Breakpoint:
    spec = text.strip()
    found = _SPEC.fullmatch(spec)
    if not found or (found["kind"] == "model" and found["name"]):
        raise PlayheadError(f"{spec!r} is not a breakpoint.", _FORMS)
    when: When = "before" if "before" in (found["when"], found["last"]) else "after"
    if when == "before" and found["kind"] == "error":
        raise PlayheadError("An error is only known after the call.", "Write it as: error")
    condition = found["condition"] and parse_expression(found["condition"])
    return Breakpoint(spec, when, found["kind"], found["name"], condition)


def parse_expression(text: str) -> str:
    try:
        ast.parse(text.strip(), mode="eval")
    except (SyntaxError, ValueError) as error:
        raise PlayheadError(
            f"{text.strip()!r} is not a valid expression: {getattr(error, 'msg', error)}.",
            "Write it in Python, over the arguments and `result`, as in: amount > 100",
        ) from None
    return text.strip()


def evaluate(expression: str, names: Mapping[str, Any]) -> Any:
    from simpleeval import EvalWithCompoundTypes, NameNotDefined

    try:
        return EvalWithCompoundTypes(names=dict(names), functions=_FUNCTIONS).eval(expression)
    except NameNotDefined as error:
        raise PlayheadError(f"there is no {error.name} here") from None
    except Exception as error:
        raise PlayheadError(f"{type(error).__name__}: {error}") from None
