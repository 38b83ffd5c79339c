"""When trials prove a cause. It runs nothing.

A search tries hundreds of changes, so some look good by luck. Nothing that led to a change being
put up as a cause counts as proof: only the trials that were started after that do.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from playhead.experiments.results import Trials, counts_of
from playhead.experiments.statistics import Counts, compare

SIZES = (4, 7, 9, 12, 16, 20, 25)  # Trials on each side, at which they are compared.
# With these bars for the p-value, a search confirms an edit that makes no difference less than one
# time in 100. That is for all its claims and sizes together, at any pass rate.
_FIRST_BAR, _BAR = 0.03, 0.006
# The pass rates that are weighed for a reply, and the odds at which it is called unlucky.
_MOSTLY, _SELDOM, _ODDS = 0.8, 0.4, 100


def is_proof(before: Counts, after: Counts, among: int) -> bool:
    """Return whether an edit, as the last of so many that were put up, mends a failure.

    What a run mostly passes with is no cause, even if the run passes more often without it.
    """
    bar = _FIRST_BAR if after.total == SIZES[0] else _BAR
    return (
        before.total == after.total in SIZES
        and before.bounds[1] < 0.5 <= after.bounds[0]
        and compare(after, before, among=among**2).p_value < bar
    )


def is_bad_luck(counts: Counts) -> bool:
    """Return whether the trials from a step prove that a run mostly passes from there.

    If at most 40% pass, this is true less than one time in 100, however often it is asked.
    """
    return odds_of_bad_luck(counts) >= _ODDS


def odds_of_bad_luck(counts: Counts) -> float:
    """Return how much likelier these trials are if most runs pass than if few do."""
    passed, failed = counts.passed, counts.at_worst.failed
    return (_MOSTLY / _SELDOM) ** passed * ((1 - _MOSTLY) / (1 - _SELDOM)) ** failed


def arm_without(arm: str, part: int) -> str:
    """Return the arm that makes an edit of several parts, except for one of them."""
    return f"{arm} without part {part + 1}"


@dataclass(frozen=True, slots=True)
class Claim:
    """The trials that test whether one edit is a cause."""

    among: int  # How many edits had been put up, this one included.
    edited: Trials
    unedited: Trials
    partial: Sequence[Trials]  # For an edit of several parts: those that leave out each in turn.

    @classmethod
    def of(cls, arm: str, trials: Trials) -> Claim | None:
        """Read an arm's claim from a job's trials. Return None if it was never put up."""
        trials = sorted(trials, key=lambda trial: trial["index"])
        edited = [t for t in trials if t["arm"] == arm and t["edit"]["among"]]
        if not edited:
            return None
        first, edit = edited[0], edited[0]["edit"]
        later = [t for t in trials if t["index"] > first["index"] and t["step"] == first["step"]]
        parts = range(len(edit["places"]) if len(edit["places"]) > 1 else 0)
        unedited, *partial = (
            [trial for trial in later if trial["arm"] == name][: len(edited)]
            for name in ("", *(arm_without(arm, part) for part in parts))
        )
        return cls(edit["among"] or 1, edited, unedited, partial)

    def beats(self, others: Trials) -> bool:
        """Return whether, at one of the sizes, the edit proved better than these trials."""
        return any(
            is_proof(counts_of(others[:size]), counts_of(self.edited[:size]), self.among)
            for size in SIZES
        )

    @property
    def is_proved(self) -> bool:
        """Whether the edit mends the failure, and needs each of its parts for that."""
        return all(map(self.beats, (self.unedited, *self.partial)))
