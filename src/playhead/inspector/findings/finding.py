"""A finding: what went wrong at a step, where to fix it, and the fork that would test it."""

from __future__ import annotations

import re
import shlex
from typing import Literal

from typing_extensions import TypedDict

from playhead.inspector.view import RunView

Category = Literal[
    "wrong_tool",
    "malformed_arguments",
    "unsupported_value",
    "ignored_context",
    "ignored_error",
    "empty_retrieval",
    "loop",
    "dropped_constraint",
    "context_overflow",
    "premature_completion",
    "harness",
]
Layer = Literal["prompt", "tool", "control_flow", "harness", "model"]


class FindingDocument(TypedDict):
    step: int
    category: Category
    layer: Layer
    evidence: str
    rule: str  # The rule's name, or `model` for a hypothesis.
    hypothesis: bool  # A model's opinion, and no rule's.
    related: list[int]  # Other steps that the evidence speaks of.
    advice: str
    fork: str  # The command that would test it. A word in capitals is for the user to fill in.
    fork_step: int  # The step at which that command forks.


class FindingsDocument(TypedDict):
    findings: list[FindingDocument]  # Earliest first.


def finding(
    view: RunView,
    step: int,
    kind: tuple[str, Category, Layer],
    evidence: str,
    advice: str,
    *,
    edit: tuple[str, ...] = (),
    check: str = "",
    at: int | None = None,
    related: tuple[int, ...] = (),
) -> FindingDocument:
    """Build a finding, with the fork that would test it.

    With no `edit`, the fork asks the model again, and `check` fails where the fault recurs.
    """
    rule, category, layer = kind
    at = at or step
    if view.run.imported:  # There is no program to run, so one model call is all that can be sent.
        models = [each.n for each in view.model_steps]
        at = next((n for n in models if n >= at), at)
        edit = (*(edit if edit[:1] != ("--result",) else ()), "--only-step")
    trials = ("-n", "5", *(("--check", check) if check else ()))
    command = ["playhead", "fork", view.run.id, "--at", str(at), *(edit or trials)]
    return {
        "step": step,
        "category": category,
        "layer": layer,
        "evidence": evidence,
        "rule": rule,
        "hypothesis": rule == "model",
        "related": sorted(set(related) - {step}),
        "advice": advice,
        "fork": " ".join(map(_quoted, command)),
        "fork_step": at,
    }


def _quoted(word: str) -> str:
    """A check is full of single quotes, and reads better in double ones where those are safe."""
    is_plain = "'" in word and re.fullmatch(r"[\w '(),=.@#+-]+", word)
    return f'"{word}"' if is_plain else shlex.quote(word)
