"""What the counts of a few trials allow one to say, when some of the trials are undecided.

An undecided trial is not missing at random: it is often the good ones that make a new call and
are blocked. So each figure is worked out twice, as if all undecided trials had failed and as if
all had passed, and a conclusion stands only if it holds both times.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

from playhead.checks.verdicts import Verdict

_Z = 1.959964  # For 95%.
_NOISE = 0.05


@dataclass(frozen=True, slots=True)
class Counts:
    """How many trials of one kind ended with each verdict."""

    passed: int = 0
    failed: int = 0
    undecided: int = 0

    @classmethod
    def of(cls, verdicts: Iterable[Verdict]) -> Counts:
        found = list(verdicts)
        return cls(found.count("passed"), found.count("failed"), found.count("undecided"))

    @property
    def decided(self) -> int:
        return self.passed + self.failed

    @property
    def total(self) -> int:
        return self.decided + self.undecided

    @property
    def at_worst(self) -> Counts:
        """These counts if every undecided trial had failed."""
        return Counts(self.passed, self.failed + self.undecided)

    @property
    def at_best(self) -> Counts:
        """These counts if every undecided trial had passed."""
        return Counts(self.passed + self.undecided, self.failed)

    @property
    def rate(self) -> float | None:
        """Passes over decided trials, or None if there is none."""
        return self.passed / self.decided if self.decided else None

    @property
    def bounds(self) -> list[float]:
        """The share of all these trials that passed, at worst and at best."""
        if not self.total:
            return [0.0, 1.0]
        return [self.passed / self.total, self.at_best.passed / self.total]

    @property
    def interval(self) -> list[float]:
        """A 95% interval for the pass rate that holds however the undecided trials had ended."""
        return [wilson(self.passed, self.total)[0], wilson(self.at_best.passed, self.total)[1]]


@dataclass(frozen=True, slots=True)
class Comparison:
    """How the pass rate of one kind of trial differs from another's."""

    bounds: list[float]  # The least and the most that the difference is.
    p_value: float  # At the bound that is nearer to no difference.

    @property
    def is_significant(self) -> bool:
        return self.p_value < _NOISE


def compare(one: Counts, other: Counts, *, among: int = 1) -> Comparison:
    """Compare two pass rates by Fisher's exact test, at both bounds.

    `among` is how many such comparisons are made. Of many, one will stand out by luck, so each
    has to clear a higher bar.
    """
    least, most = one.bounds[0] - other.bounds[1], one.bounds[1] - other.bounds[0]
    chance = 1.0
    if least > 0 or most < 0:
        ends = ((one.at_worst, other.at_best), (one.at_best, other.at_worst))
        chance = among * max(fisher(a.passed, a.failed, b.passed, b.failed) for a, b in ends)
    return Comparison([round(least, 6), round(most, 6)], min(1.0, chance))


def wilson(count: int, total: int) -> list[float]:
    """Return Wilson's 95% interval for a rate of `count` in `total`."""
    if not total:
        return [0.0, 1.0]
    middle = (count + _Z**2 / 2) / (total + _Z**2)
    spread = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return [max(0.0, round(middle - spread, 6)), min(1.0, round(middle + spread, 6))]


def fisher(passed: int, failed: int, other_passed: int, other_failed: int) -> float:
    """Return the two-sided p-value of Fisher's exact test.

    That is the chance of two groups at least this far apart, if both have the same rate.
    """
    size, other, passes = passed + failed, other_passed + other_failed, passed + other_passed
    ways = [math.comb(size, n) * math.comb(other, passes - n) for n in range(min(size, passes) + 1)]
    return sum(each for each in ways if each <= ways[passed]) / sum(ways)
