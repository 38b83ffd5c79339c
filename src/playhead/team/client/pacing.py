"""Decides when a shipper looks at a run.

Each copy is the whole run, so a long run is sent more rarely.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

FIRST_S = 3.0  # Most runs have ended by then, and go once.
GROWTH = 1.5
CHANGED_S = 60.0
HEARTBEAT_S = 1200.0  # The server takes a run for dead after an hour.
_REST = 100  # Slow growth is sent no more often than this many times what a copy costs.


@dataclass(slots=True)
class _Watch:
    at: float  # When it was first seen, and from then on, last read.
    size: int | None = None  # Of its journals then.
    cost: float = 0.0
    changed: bool = False
    not_before: float | None = None
    tries: int = 0


class Pace:
    """Schedules the next look at each run. Times are seconds on a monotonic clock."""

    def __init__(self) -> None:
        self._watches: dict[str, _Watch] = {}

    def knows(self, run_id: str) -> bool:
        return run_id in self._watches

    def is_due(self, run_id: str, size: int, now: float, *, alive: bool) -> bool:
        """Return whether to read a run now, given its journals' size and
        whether it is being written.
        """
        watch = self._watches.setdefault(run_id, _Watch(now))
        changed, waited = watch.changed or size != watch.size, now - watch.at
        if watch.not_before is not None:
            return now >= watch.not_before or (changed and not alive)
        if not alive:
            return True
        if watch.size is None or size >= GROWTH * watch.size:
            return waited >= FIRST_S
        return waited >= HEARTBEAT_S or (changed and waited >= max(CHANGED_S, _REST * watch.cost))

    def read(self, run_id: str, size: int, now: float, cost: float = 0.0) -> None:
        """Note that a run was handled at this size. `cost` is the CPU time that took."""
        self._watches[run_id] = _Watch(now, size, cost)

    def postpone(self, run_id: str, size: int, now: float, first: float, most: float) -> int:
        """Put a run off for twice as long as last time, and return how often it has been put off.

        The wait starts at `first` and stops growing at `most`. It ends early if the run changes and
        has no writer.
        """
        tries = self._watches.get(run_id, _Watch(now)).tries
        until = now + min(first * 2 ** min(tries, 20), most)
        self._watches[run_id] = _Watch(now, size, not_before=until, tries=tries + 1)
        return tries + 1

    def touch(self, run_id: str) -> None:
        """Note that a run has changed in a way that its journals' size does not show."""
        if watch := self._watches.get(run_id):
            watch.changed = True

    def keep_only(self, run_ids: Collection[str]) -> None:
        self._watches = {each: w for each, w in self._watches.items() if each in run_ids}
