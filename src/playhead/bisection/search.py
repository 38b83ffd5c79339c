"""Works out, from the trials so far, where along a line of commits the pass rate drops.

The model: commits before the culprit pass at one rate, and the others at a lower one. Neither rate
is known. Against that stands the chance that nothing has changed at all. The probabilities are
Bayesian, so they may be looked at after every trial.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import accumulate

from playhead.experiments.statistics import Counts

SURE = 0.9995  # What an answer needs.
_ENDS_DIFFER = 0.97  # Before any commit between the ends is tried.
_GIVES_UP = 0.01  # A drop is this unlikely.
_RATES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_LOGS = [(math.log(rate), math.log(1 - rate)) for rate in _RATES]
_LEAST_DROP = 0.15
_PAIRS = [
    (before, after)
    for before, high in enumerate(_RATES)
    for after, low in enumerate(_RATES)
    if high - low >= _LEAST_DROP
]


class Search:
    """The belief about one line of commits, oldest first. None stands for one that cannot run.

    The culprit is one of `candidates`, by index. Those are all but the first unless they are given.
    """

    def __init__(self, counts: Sequence[Counts | None], candidates: range | None = None) -> None:
        self._counts = counts
        self._candidates = candidates or range(1, len(counts))
        tallies = [(each.passed, each.failed) if each else (0, 0) for each in counts]
        sums = list(accumulate(tallies, lambda a, b: (a[0] + b[0], a[1] + b[1]), initial=(0, 0)))
        logs = {before: _of_a_drop(before, sums[-1]) for before in set(sums)}
        weights = [logs[sums[index]] for index in self._candidates]
        of_drop = _log_mean(weights)
        self._chances = [math.exp(each - of_drop) / len(weights) for each in weights]
        of_none = _log_mean(_at_each_rate(*sums[-1]))
        self.has_dropped = 1 / (1 + math.exp(min(of_none - of_drop, 700)))

    @property
    def ends_differ(self) -> bool:
        """Whether it is worth looking between the ends."""
        return self.has_dropped >= _ENDS_DIFFER

    @property
    def is_hopeless(self) -> bool:
        """Whether the last commit is clearly no worse than the first."""
        return self.has_dropped < _GIVES_UP

    def suspects(self) -> list[int]:
        """Return the shortest row of commits that is sure to hold the culprit, if there is one."""
        chances, (first, last) = self._chances, (0, len(self._chances) - 1)
        room = self.has_dropped - SURE
        if room < 0:
            return []
        while first < last and (least := min(chances[first], chances[last])) <= room:
            room -= least
            first, last = (first + 1, last) if chances[first] == least else (first, last - 1)
        # Where nothing can run between two commits, no trial tells them apart.
        start, end = self._candidates[first], self._candidates[last]
        while start > self._candidates[0] and self._counts[start - 1] is None:
            start -= 1
        while end < self._candidates[-1] and self._counts[end] is None:
            end += 1
        return list(range(start, end + 1))

    def confidence(self, suspects: Sequence[int]) -> float:
        """Return the probability that the culprit is one of these."""
        return self.has_dropped * sum(self._chances[n - self._candidates[0]] for n in suspects)

    @property
    def is_settled(self) -> bool:
        """Whether no trial could narrow the suspects."""
        suspects = self.suspects()
        return bool(suspects) and all(self._counts[index] is None for index in suspects[:-1])

    def choose(self, count: int) -> list[int]:
        """Return the commits to try next, side by side: those that split the chances evenly."""
        below = dict(zip(self._candidates[:-1], accumulate(self._chances), strict=False))
        testable = [index for index in below if self._counts[index] is not None]
        doubt = max((min(below[index], 1 - below[index]) for index in testable), default=0)
        if not self.ends_differ or doubt < 1 - self.has_dropped or not testable:
            runnable = [index for index, each in enumerate(self._counts) if each is not None]
            ends = [runnable[0], runnable[-1]]
            ends.sort(key=lambda index: (self._counts[index] or Counts()).total)
            return [ends[turn % 2] for turn in range(count)]
        shares = ((turn + 1) / (count + 1) for turn in range(count))
        telling = [i for i in testable if min(below[i], 1 - below[i]) >= doubt / 10]
        return [min(telling, key=lambda index: abs(below[index] - share)) for share in shares]


def _of_a_drop(before: tuple[int, int], total: tuple[int, int]) -> float:
    """Return the log-likelihood of the trials, if the rate drops after those in `before`."""
    early, late = _at_each_rate(*before), _at_each_rate(total[0] - before[0], total[1] - before[1])
    return _log_mean([early[high] + late[low] for high, low in _PAIRS])


def _at_each_rate(passed: int, failed: int) -> list[float]:
    return [passed * of_pass + failed * of_failure for of_pass, of_failure in _LOGS]


def _log_mean(logs: Sequence[float]) -> float:
    most = max(logs)
    return most + math.log(sum(math.exp(each - most) for each in logs) / len(logs))
