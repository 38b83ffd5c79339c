"""`--allow`, `--rerun` and `--stub` as the user types them."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from typing import Any

from playhead.model.errors import PlayheadError
from playhead.model.pairs import parse_pair
from playhead.replay.policy import SANDBOX, Condition, Permit, Policy

KINDS = (
    'sandbox, a tool or program, "TOOL if CONDITION", get:HOST, http:HOST, net:HOST, db:NAME, '
    "files:PATH or all"
)


def parse_policy(
    allow: Sequence[str], rerun: Sequence[str] = (), stub: Sequence[str] = ()
) -> Policy:
    stubs = dict(parse_pair(text, "--stub", "TOOL=VALUE") for text in stub)
    return Policy(permits=tuple(map(_permit, allow)), rerun=frozenset(rerun), stubs=stubs)


def _permit(text: str) -> Permit:
    if text.startswith("files:"):  # A path may have any character in it.
        if not text.removeprefix("files:").strip():
            raise PlayheadError("--allow files: names no path.", "As in: --allow files:out")
        return Permit(text)
    target, conditional, expression = (part.strip() for part in text.partition(" if "))
    if len(target.split()) != 1 or "," in target:
        raise PlayheadError(
            f"--allow {text!r} does not name one thing.",
            f"Give it {KINDS}, once each.",
        )
    if target != f"tool:{SANDBOX}":
        target = target.removeprefix("tool:").removeprefix("process:")
    return Permit(target, parse_condition(expression) if conditional else None)


def parse_condition(expression: str) -> Condition:
    """An expression over a call's arguments. Where it cannot be evaluated, it does not hold."""
    from simpleeval import EvalWithCompoundTypes

    try:
        ast.parse(expression, mode="eval")
    except SyntaxError as error:
        raise PlayheadError(
            f"The condition {expression!r} is not valid: {error.msg}, at column {error.offset}.",
            "Write it in Python, over the tool's arguments, as in: amount < 50",
        ) from None

    def holds(arguments: Mapping[str, Any]) -> bool:
        functions = {f.__name__: f for f in (abs, all, any, float, int, len, max, min, str, sum)}
        try:
            return bool(
                EvalWithCompoundTypes(names=dict(arguments), functions=functions).eval(expression)
            )
        except Exception:
            return False

    return holds
