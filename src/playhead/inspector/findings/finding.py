"""A finding: what went wrong at a step, where to fix it, and the fork that would test it."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from typing import Literal

from typing_extensions import TypedDict

from playhead.inspector.view import SESSION, RunView
from playhead.model.steps import CALLS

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
    "injected_instruction",
    "cache_miss",
]
Layer = Literal["prompt", "tool", "control_flow", "harness", "model"]

_LONGEST = 400  # Characters of a passage in a command.
_BLANK = re.compile(r"(?:.*=)?(VALUE|TEXT|NAME|NUMBER|PROGRAM)", re.DOTALL)


class HypothesisDocument(TypedDict):
    """What forks have shown of a model's opinion."""

    status: Literal["untested", "confirmed", "refuted"]
    reason: str  # The counts of the trials, or why there were none.
    fix: str  # The instruction that the model says would have prevented the mistake.
    runs: list[str]  # The forks that were given it.


class FindingDocument(TypedDict):
    step: int
    category: Category
    layer: Layer
    evidence: str
    rule: str  # The rule's name, or `model` for a hypothesis.
    hypothesis: bool  # A model's opinion, and no rule's.
    test: HypothesisDocument | None  # For a hypothesis.
    related: list[int]  # Other steps that the evidence speaks of.
    advice: str
    fork: str  # The command that would test it.
    fill_in: list[str]  # Its words that the user has to replace. With none, it runs as it is.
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
    trials: int = 5,
) -> FindingDocument:
    """Build a finding, with the fork that would test it.

    With no `edit`, the fork asks the model again. `check` fails where the fault recurs.
    """
    rule, category, layer = kind
    at = at or step
    kind_at = view.steps[at - 1].kind
    if edit[:1] == ("--result",) and kind_at not in (*CALLS, "http"):
        edit = ()  # The step has no result to replace.
    flags = edit
    if trials > 1 and (check or not edit):
        flags += ("-n", str(trials), *(("--check", check) if check else ()))
    if not has_program(view):  # One model call is all that can be sent.
        models = [each.n for each in view.model_steps]
        flags = (*(edit if edit[:1] != ("--result",) else ()), "--only-step")
        if not models or view.run.id.startswith(SESSION):
            flags = (*edit, "PROGRAM")
        elif kind_at != "model":
            at = next((n for n in models if n >= at), models[-1])
    typed = flags[-1:] if edit[:1] in (("--drop",), ("--restore",)) else flags
    command = ["playhead", "fork", view.run.id, "--at", str(at), *flags]
    return {
        "step": step,
        "category": category,
        "layer": layer,
        "evidence": evidence,
        "rule": rule,
        "hypothesis": rule == "model",
        "test": None,
        "related": sorted(set(related) - {step}),
        "advice": advice,
        "fork": " ".join(map(_quoted, command)),
        "fill_in": [found[1] for word in typed if (found := _BLANK.fullmatch(word))],
        "fork_step": at,
    }


def passage_flags(flag: str, passages: Sequence[str]) -> tuple[str, ...]:
    """Return a flag for each recorded passage, or none if one could not be typed as it is shown."""
    if not all(each.isprintable() and 0 < len(each) <= _LONGEST for each in passages):
        return ()
    # With a single `@` in front, a value would name a file.
    return tuple(word for each in passages for word in (flag, "@" * each.startswith("@") + each))


def has_program(view: RunView) -> bool:
    """Say whether a replay or fork of this run knows what to start."""
    return bool(view.run.program and not view.run.imported)


def _quoted(word: str) -> str:
    """A check is full of single quotes, and reads better in double ones where those are safe."""
    is_plain = "'" in word and re.fullmatch(r"[\w '(),=.@#+-]+", word)
    return f'"{word}"' if is_plain else shlex.quote(word)
