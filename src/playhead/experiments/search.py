"""Picks the step that blame tries next, and says what the trials so far show. It runs nothing.

The culprit is the last decision from which a fresh run passes. Bisection would be misled by one
unlucky trial, so the search keeps a probability for every culprit, and for there being none. It
tries the decision whose result it expects to learn most from.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from playhead.checks.verdicts import Verdict
from playhead.experiments.documents import Conclusion
from playhead.experiments.statistics import Counts

# Pass rates, with their chances before any trial.
_Rates = Mapping[float, float]
_UP_TO_IT: _Rates = dict.fromkeys((0.12, 0.25, 0.45, 0.7, 0.93), 0.2)
_APART: _Rates = {0.0: 0.5, **dict.fromkeys(_UP_TO_IT, 0.1)}  # Where the culprit is not asked anew.
_NEVER: _Rates = {0.0: 1.0}
_RARELY: _Rates = {0.0: 0.95, 0.04: 0.05}  # After the culprit.
_LOSSES: _Rates = {0.0: 0.4, 0.05: 0.3, 0.15: 0.3}  # Of lost trials, where they count as passes.
_SAME = 0.6  # The chance that the culprit's own rate is that of the decisions before it.
_HOPELESS = 0.25  # The chance that no step can save the run.
_SURE, _ENOUGH = 0.99, 0.97  # To stop early, and to give an answer when the runs are used up.
_MOST_UNDECIDED = 6  # At one decision that has no pass, before it is given up.
_UNLIKELY = -1e9  # The logarithm of no chance.


@dataclass(frozen=True, slots=True)
class Finding:
    """What the search concludes, and how sure it is at the bound where it is less so."""

    conclusion: Conclusion
    step: int | None
    confidence: float
    suspects: list[int]
    hinges_on_undecided: bool = False  # How the undecided trials had ended would change it.


class Search:
    """Keeps a probability for each step being the culprit, and picks the next to try.

    A trial usually asks the model anew at every later decision too. For a decision of which that
    is not so, `asked_from` has the earliest step whose trials do ask it.
    """

    def __init__(self, steps: Sequence[int], asked_from: Mapping[int, int] | None = None) -> None:
        self._steps = list(steps)
        places = {step: place for place, step in enumerate(steps)}
        self._firsts = [places[(asked_from or {}).get(step, steps[0])] for step in steps]
        self._verdicts: dict[int, list[Verdict]] = {step: [] for step in steps}
        self._lost: Counter[int] = Counter()

    def add(self, step: int, verdict: Verdict, *, is_lost: bool = False) -> None:
        """Count one trial from this step. It `is_lost` if a provider's error left it undecided."""
        self._verdicts[step].append(verdict)
        self._lost[step] += is_lost

    def choose(self, running: Sequence[int] = ()) -> int | None:
        """Return the step to try next, or None if no more trials should be started.

        Trials that are `running` are expected to fail.
        """
        counts = self._counts(running)
        ended = self._counts(())
        if not any(c.decided for c in ended) and sum(c.total for c in ended) >= _MOST_UNDECIDED:
            return None
        worst, best = self._at_both_bounds(counts)
        is_open = [
            bool(c.passed) or self._unlost(i, c) < _MOST_UNDECIDED for i, c in enumerate(counts)
        ]
        # A later culprit outranks an earlier one, so the bound with more passes is settled first.
        if best.confidence < _SURE and (place := best.most_telling(is_open)) is not None:
            return self._steps[place]
        latest = max(best.culprit, self._last_hope(counts))
        if latest >= 0 and not counts[latest].passed:  # Only a real pass would settle it.
            return self._steps[latest] if is_open[latest] else None
        if worst.confidence < _SURE and (place := worst.most_telling(is_open)) is not None:
            return self._steps[place]
        return self._untried(counts, latest)

    def finding(self) -> Finding:
        """Return the answer that holds at both bounds, or else the steps that are left."""
        counts = self._counts(())
        worst, best = self._at_both_bounds(counts)
        culprit = worst.culprit
        confidence = min(worst.confidence, best.chances[culprit + 1])
        is_tried = all(counts[place].decided for place in self._apart(culprit))
        if confidence >= _ENOUGH and is_tried and self._last_hope(counts) == culprit:
            if culprit < 0:
                return Finding("fails_everywhere", None, confidence, [])
            if counts[culprit].passed:
                return Finding("found", self._steps[culprit], confidence, [self._steps[culprit]])
        hope = self._last_hope(counts)
        suspects = []
        if hope >= 0:  # With no pass in sight, no step is more suspect than the prompt is.
            passed = max((place for place, c in enumerate(counts) if c.passed), default=0)
            likely = {hope, *worst.likely(), *best.likely()}
            suspects = [self._steps[place] for place in sorted(likely) if place >= passed]
        hinges = best.culprit != culprit or (hope >= 0 and not counts[hope].passed)
        return Finding("not_found", None, confidence, suspects, hinges)

    def _counts(self, running: Sequence[int]) -> list[Counts]:
        expected: list[Verdict] = ["failed"]
        return [Counts.of(v + expected * running.count(s)) for s, v in self._verdicts.items()]

    def _unlost(self, place: int, counts: Counts) -> int:
        """Return how many trials from a decision are undecided because of the way they took."""
        return counts.undecided - self._lost[self._steps[place]]

    def _last_hope(self, counts: Sequence[Counts]) -> int:
        """Return the last place from which a trial passed or may have, or -1 if there is none."""
        return max((i for i, c in enumerate(counts) if c.passed or self._unlost(i, c)), default=-1)

    def _apart(self, culprit: int) -> list[int]:
        """Return the later places that no trial from an earlier one tells anything of."""
        return [i for i, first in enumerate(self._firsts) if i > culprit and first == i]

    def _at_both_bounds(self, counts: Sequence[Counts]) -> tuple[_Beliefs, _Beliefs]:
        worst = _Beliefs([c.at_worst for c in counts], self._firsts, _RARELY, _NEVER)
        if not any(c.undecided for c in counts):
            return worst, worst
        after, ever = (_LOSSES, _LOSSES) if self._lost.total() else (_RARELY, _NEVER)
        return worst, _Beliefs([c.at_best for c in counts], self._firsts, after, ever)

    def _untried(self, counts: Sequence[Counts], culprit: int) -> int | None:
        """Return a step that should be tried before the answer is given, or None.

        With no culprit that is any: "every step" is only said of steps that were tried.
        """
        for place in self._apart(culprit):
            if not counts[place].decided and counts[place].total < _MOST_UNDECIDED:
                return self._steps[place]
        tried = [place for place, c in enumerate(counts) if c.total]
        gaps = [min(abs(place - other) for other in tried) for place in range(len(counts))]
        return self._steps[gaps.index(max(gaps))] if culprit < 0 and max(gaps) else None


@dataclass(frozen=True, slots=True)
class _Stretch:
    """The places from `start` up to `end`, and the pass rate that is expected of them."""

    start: int
    end: int
    rate: float


class _Beliefs:
    """The chance of each culprit, given counts in which no trial is undecided.

    A culprit is named by its place among the decisions, and -1 stands for none. `after` has the
    pass rates of the decisions after it, and `ever` those of a run that has none.
    """

    def __init__(
        self, counts: Sequence[Counts], firsts: Sequence[int], after: _Rates, ever: _Rates
    ) -> None:
        self._passes = [0, *accumulate(c.passed for c in counts)]
        self._fails = [0, *accumulate(c.failed for c in counts)]
        size = len(counts)
        log, whole = self._fit(0, size, ever)
        logs, self._stretches = [math.log(_HOPELESS) + log], [[whole]]
        for place, first in enumerate(firsts):
            # The rate may fall on the way, so earlier passes must not vouch for the culprit's own.
            apart_log, apart = self._fit(0, first, _APART)
            late_log, late = self._fit(place + 1, size, after)
            same_log, same = self._fit(first, place + 1, _UP_TO_IT)
            early_log, early = self._fit(first, place, _UP_TO_IT)
            own_log, own = self._fit(place, place + 1, _UP_TO_IT)
            ways = [math.log(_SAME) + same_log, math.log(1 - _SAME) + early_log + own_log]
            log, (share, _) = _shares(ways)
            logs.append(math.log((1 - _HOPELESS) / size) + apart_log + log + late_log)
            blended = (
                _Stretch(each.start, each.end, share * same.rate + (1 - share) * each.rate)
                for each in (early, own)
            )
            self._stretches.append([apart, *blended, late])
        self.chances = _shares(logs)[1]
        self.confidence = max(self.chances)
        self.culprit = self.chances.index(self.confidence) - 1

    def likely(self) -> list[int]:
        """Return the places that may well be the culprit."""
        return [i for i, chance in enumerate(self.chances[1:]) if chance > self.confidence / 40]

    def most_telling(self, is_open: Sequence[bool]) -> int | None:
        """Return the open place from which one more trial would tell most, if any would."""
        passing, noise = [0.0] * len(self._passes), [0.0] * len(self._passes)  # As differences.
        for chance, stretches in zip(self.chances, self._stretches, strict=True):
            for each in stretches:
                for sums, amount in ((passing, each.rate), (noise, _entropy(each.rate))):
                    sums[each.start] += chance * amount
                    sums[each.end] -= chance * amount
        sums_at = zip(accumulate(passing), accumulate(noise), is_open, strict=False)
        gains = [(_entropy(rate) - known) * may for rate, known, may in sums_at]
        return gains.index(max(gains)) if max(gains) > 1e-4 else None

    def _fit(self, start: int, end: int, rates: _Rates) -> tuple[float, _Stretch]:
        """Return the log of the chance of these places' counts, if they share one of the rates."""
        passed = self._passes[end] - self._passes[start]
        failed = self._fails[end] - self._fails[start]
        logs = [math.log(w) + _log_chance(rate, passed, failed) for rate, w in rates.items()]
        log, shares = _shares(logs)
        return log, _Stretch(start, end, sum(s * r for s, r in zip(shares, rates, strict=True)))


def _shares(logs: Sequence[float]) -> tuple[float, list[float]]:
    """Return the log of the sum of some chances, and the share of each, given their logs."""
    top = max(logs)
    weights = [math.exp(each - top) for each in logs]
    total = sum(weights)
    return top + math.log(total), [weight / total for weight in weights]


def _log_chance(rate: float, passed: int, failed: int) -> float:
    if not rate:
        return _UNLIKELY if passed else 0.0
    return passed * math.log(rate) + failed * math.log(1 - rate)


def _entropy(chance: float) -> float:
    return -sum(p * math.log(p) for p in (chance, 1 - chance) if p > 0)
