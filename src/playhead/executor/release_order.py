"""Releases concurrent results in the order in which they came in the recording.

A program that takes results as they complete builds its next prompt in that order. The order is
given up after a bounded wait, since a changed program may never make the call that is next.
"""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Iterable

from playhead.model.steps import Step, is_proxied
from playhead.system import stat_fields

_PATIENCE = 2.0  # Seconds with no release, on top of the time that the step itself took.
_MOST_PATIENCE = 30.0
# A thread needs a moment to act on its result before the next one overtakes it.
_LEAST_GAP, _MOST_GAP = 0.004, 0.05
_POLL = 0.002


class ReleaseOrder:
    """Holds each result back until those that ended before it in the recording are released."""

    def __init__(self, steps: Iterable[Step], *, is_timed: bool = True) -> None:
        """Unless `is_timed`, as in a case, the steps' times give only their order."""
        self._is_timed = is_timed
        self.processes: set[int] = set()  # The program's, where `/proc` tells what they are doing.
        self._steps = sorted((s for s in steps if s.ended_at), key=lambda step: step.ended_at or 0)
        self._place = {step.id: place for place, step in enumerate(self._steps)}
        self._released: set[int] = set()
        self._next = 0
        self._moved_at = time.monotonic()
        self._moved = threading.Condition()

    def is_due(self, step: Step) -> bool:
        """Return whether the step's result can be released at once."""
        with self._moved:
            place = self._place.get(step.id, -1)
            if place != self._next:
                return place < self._next
            return self._pause(place) <= 0 and not self._changes_thread(place)

    def wait_turn(self, step: Step) -> None:
        """Block until it is the step's turn, or the wait for earlier ones runs out."""
        place = self._place[step.id]
        patience = _PATIENCE + min((step.duration_ms or 0) / 1000, _MOST_PATIENCE)
        with self._moved:
            while place > self._next:
                if not self._moved.wait(patience):
                    self._move_to(place)
            if place < self._next:
                return
            pause = self._pause(place)
        time.sleep(max(0, pause))
        if self._changes_thread(place):
            self._let_threads_act()

    def _let_threads_act(self) -> None:
        """Wait until each of the program's threads waits, or they have used a gap of CPU time.

        On a busy machine, the gap can pass before the thread with the last result has had a turn.
        """
        deadline, (is_running, used_before) = time.monotonic() + _PATIENCE, self._activity()
        used = used_before
        while is_running and used - used_before < _MOST_GAP and time.monotonic() < deadline:
            time.sleep(_POLL)
            is_running, used = self._activity()

    def _activity(self) -> tuple[bool, float]:
        """Return whether a thread of the program wants a CPU, and the CPU seconds used so far."""
        is_running, ticks = False, 0
        for pid in self.processes - {os.getpid()}:
            try:
                threads = os.listdir(f"/proc/{pid}/task")
            except OSError:
                self.processes.discard(pid)
                continue
            ticks += sum(map(int, _stat(f"/proc/{pid}")[11:13]))
            # Twice, since a thread may wake one that was looked at, and then wait itself.
            states = (_stat(f"/proc/{pid}/task/{thread}")[:1] for thread in threads * 2)
            is_running = is_running or [b"R"] in states
        return is_running, ticks / os.sysconf("SC_CLK_TCK")

    def is_awaited_by_none(self, step: Step) -> bool:
        """Return whether the next call is only made by the code that has this step's result.

        The program then need not say when it has that result. A proxied program always does,
        since its concurrent calls have no strands of their own.
        """
        if is_proxied(step):
            return False
        place = self._place.get(step.id, len(self._steps))
        return all(
            after.strand == step.strand and (after.started_at or 0) >= (step.ended_at or 0)
            for after in self._steps[place + 1 : place + 2]
        )

    def release(self, step: Step) -> None:
        """Mark the step as released, which lets the next one go."""
        with self._moved:
            if step.id in self._place:
                self._released.add(self._place[step.id])
                self._move_to(self._next)

    def give_up(self) -> None:
        """Stop keeping the order, and let every waiting step go."""
        with self._moved:
            self._move_to(len(self._steps))

    def _move_to(self, place: int) -> None:
        while place in self._released:
            place += 1
        self._next, self._moved_at = max(place, self._next), time.monotonic()
        self._moved.notify_all()

    def _changes_thread(self, place: int) -> bool:
        """Return whether another thread had the result before this one, and overlapped it."""
        before, step = self._steps[max(place - 1, 0)], self._steps[place]
        return _thread(before) != _thread(step) and (step.started_at or 0) < (before.ended_at or 0)

    def _pause(self, place: int) -> float:
        """Return how many more seconds a result waits after the one before it."""
        if place == 0:
            return 0
        before, step = self._steps[place - 1], self._steps[place]
        if _thread(before) == _thread(step) and (step.started_at or 0) >= (before.ended_at or 0):
            return 0
        gap = min(max((step.ended_at or 0) - (before.ended_at or 0), _LEAST_GAP), _MOST_GAP)
        if not self._is_timed and _thread(before) != _thread(step):
            gap = _MOST_GAP
        return self._moved_at + gap - time.monotonic()


def _stat(home: str) -> list[bytes]:
    """Return the fields of a process or thread that follow its name, or none if it has ended."""
    try:
        return stat_fields(home)
    except OSError:
        return []


def _thread(step: Step) -> tuple[str, str]:
    starter, _, own = step.strand.rpartition("/")
    return starter, own.partition("+")[0]
