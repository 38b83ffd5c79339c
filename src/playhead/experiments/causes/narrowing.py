"""Finds, among many changes, the few that move a flaky model off its reply. It calls no model.

It tries a group of changes at once, and halves each group that moves the reply. A group is tried
until the odds are clear, given how often the reply moves with no change at all.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Generic, Protocol, TypeVar

T = TypeVar("T")
_Given = TypeVar("_Given", contravariant=True)
Group = tuple[T, ...]

_POWER = 0.86  # How often the reply moves once its cause is gone.
# Logarithms of odds: to look inside a group, to believe it, and to pass it over.
_LIKELY, _SURE, _CLEAR = 1.5, 3.5, -3.0
_GONE = -4.5  # To pass over what is left beside a finding, since no second look may follow.
_PROVED = 5.0  # To spend whole forks on it. Of many groups, some reach `_SURE` by luck.
_MOST_TRIES = 12


class Subject(Protocol[_Given]):
    """A model call at which changes can be tried."""

    @property
    def noise(self) -> float:
        """The chance that the reply moves with no change."""

    def try_once(self, changes: Sequence[_Given]) -> None: ...

    def moves(self, changes: Sequence[_Given]) -> list[bool]:
        """Return, for each try of these changes so far, whether the reply was another."""


class Narrowing(Generic[T]):
    """The search at one model call."""

    def __init__(self, subject: Subject[T]) -> None:
        self._subject = subject

    def smallest(self, changes: Sequence[T], patience: int = 1) -> Iterator[Group[T]]:
        """Yield each smallest group that moves the reply. It is one change, unless several must.

        With more `patience`, it takes more tries to give up on changes that seem to do nothing.
        """
        rest, low = tuple(changes), _CLEAR
        while rest and self._does(rest, _LIKELY, patience * low):
            if not (found := self._first(rest, ())):
                return
            yield found
            rest, low = tuple(change for change in rest if change not in found), _GONE

    def holds(self, group: Group[T]) -> bool:
        """Return whether a group that was found still moves the reply, at a higher bar."""
        self._does(group, _PROVED, 0)
        return self._evidence(group) >= _SURE

    def _first(self, group: Group[T], beside: Group[T]) -> Group[T] | None:
        """Search a group that seems to move the reply when the changes `beside` it are made too."""
        if len(group) == 1:
            return group if self._does((*beside, *group), _SURE, -1) else None
        left, right = group[: len(group) // 2], group[len(group) // 2 :]
        halves = [left, right]
        # Each round is slower to pass a half over, as long as the whole still moves the reply.
        for rounds, clear in enumerate((-0.1, _CLEAR, 2 * _CLEAR)):
            if rounds and not self._does((*beside, *group), rounds * _SURE, -0.1):
                return None
            for half in tuple(halves):
                if self._does((*beside, *half), _LIKELY, clear):
                    if found := self._first(half, beside):
                        return found
                    halves.remove(half)
        # Each half holds something that is enough to bring the recorded reply about.
        first = self._first(left, (*beside, *right))
        second = first and self._first(right, (*beside, *first))
        if not (first and second):
            return None
        # Bad luck may have cleared a half that was enough, and the other would be named with it.
        alone = (
            each for each in (first, second) if self._does((*beside, *each), _SURE, 3 * _CLEAR)
        )
        return next(alone, (*first, *second))

    def _does(self, group: Group[T], high: float, low: float) -> bool:
        """Try a group until its evidence passes a bound, and return whether it moves the reply."""
        while low < self._evidence(group) < high and len(self._subject.moves(group)) < _MOST_TRIES:
            self._subject.try_once(group)
        return self._evidence(group) >= high / 2

    def _evidence(self, group: Group[T]) -> float:
        noise = self._subject.noise
        moved, stayed = math.log(_POWER / noise), math.log((1 - _POWER) / (1 - noise))
        return sum(moved if each else stayed for each in self._subject.moves(group))
