"""A check holds, fails, or cannot be decided. What is not known never counts as a pass."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from typing_extensions import TypedDict

Verdict = Literal["passed", "failed", "undecided"]


class CheckDocument(TypedDict):
    check: str
    verdict: Verdict
    reason: str | None


class Unknown(BaseException):
    """The run does not tell. Not an Exception, so that a user's check cannot swallow it."""


def overall(verdicts: Iterable[Verdict]) -> Verdict:
    """Combine verdicts: any failure fails, and otherwise any undecided one is undecided."""
    found = set(verdicts)
    return "failed" if "failed" in found else "undecided" if "undecided" in found else "passed"
