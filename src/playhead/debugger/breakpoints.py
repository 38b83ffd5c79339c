"""Parses breakpoints and watched expressions, and evaluates them."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from playhead.debugger.state import When
from playhead.model.errors import PlayheadError
from playhead.model.steps import EXCHANGES, TOOLS, Step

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
    """A kind of call to stop before or after, with an optional name and condition."""

    spec: str
    when: When
    kind: str
    name: str | None = None
    condition: str | None = None
    hits: int = 0
    is_mark: bool = False  # Set by `@xray`.
    doubted: set[str] = field(default_factory=set)  # Calls at which its condition was an error.

    def is_for(self, step: Step, when: When) -> bool:
        """Return whether the breakpoint fits a step. The condition is not tested."""
        if when != self.when:
            return False
        if self.kind == "model":
            return step.kind == "model"
        if "process" in (self.kind, step.kind):
            return self.kind == step.kind and self.name in (None, step.name)
        function = "" if step.kind in EXCHANGES else step.detail.function or ""
        named = self.name in (None, step.name, re.split("[:.]", function)[-1])
        return named and (step.status == "error" if self.kind == "error" else step.kind in TOOLS)


def parse_breakpoint(text: str) -> Breakpoint:
    """Parse a breakpoint such as `before tool:refund if amount > 100`."""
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
    """Check the syntax of an expression, and return it stripped."""
    try:
        ast.parse(text.strip(), mode="eval")
    except (SyntaxError, ValueError) as error:
        raise PlayheadError(
            f"{text.strip()!r} is not a valid expression: {getattr(error, 'msg', error)}.",
            "Write it in Python, over the arguments and `result`, as in: amount > 100",
        ) from None
    return text.strip()


def evaluate(expression: str, names: Mapping[str, Any]) -> Any:
    """Evaluate an expression over `names`. Raise PlayheadError if that fails."""
    from simpleeval import EvalWithCompoundTypes, NameNotDefined

    try:
        return EvalWithCompoundTypes(names=dict(names), functions=_FUNCTIONS).eval(expression)
    except NameNotDefined as error:
        raise PlayheadError(f"there is no {error.name} here") from None
    except Exception as error:
        raise PlayheadError(f"{type(error).__name__}: {error}") from None
