"""How widely trials can run: as far as the provider's rate limit and the machine allow."""

from __future__ import annotations

import contextlib
import math
import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from playhead.experiments.spec import PARALLEL
from playhead.model.http import asked_wait
from playhead.model.steps import Step, response_of

_FIRST_PAUSE, _LONGEST_PAUSE = (
    0.5,
    60.0,
)  # Seconds. A provider that asks for more is out of quota.
_MOST_PAUSES = 7  # In a row. Doubling each time, they outlast a limit by the minute.
_LEAST_MEMORY = 100 << 20  # That a trial is taken to need.
_FILES_OF_A_TRIAL = 32
_NO_LIMIT = 1 << 62  # The first version of cgroups writes a huge number for none.
_FRESH_SECONDS = 1  # For which a reading of the memory holds, unless a trial gets its first reply.


class RateLimit:
    """Holds the trials' model calls back once the provider has answered 429.

    All of them then wait for as long as it asks, and half as many may call at once. That number
    grows again with the replies.
    """

    def __init__(self) -> None:
        self.has_run_out = False  # Waiting does not help, so nothing waits.
        self._width = math.inf
        self._calling: dict[int, dict[str, float]] = {}  # By trial: when each open call began.
        self._paused_at = self._resume_at = 0.0
        self._pauses = 0  # Since the last reply.
        self._changed = threading.Condition()

    def admits(self, running: int) -> bool:
        """Return whether one more trial may start beside those that are running."""
        return self.has_run_out or running + 1 <= self._width

    def wait_turn(
        self, trial: int, step: Step, hold: Callable[[], object], halt: threading.Event
    ) -> None:
        """Return when a trial may make this call. `hold` is called if it has to wait."""
        with self._changed:
            while not (self._is_open(trial) or halt.is_set()):
                hold()
                self._changed.wait(0.05)
            self._calling.setdefault(trial, {})[step.id] = time.monotonic()

    def _is_open(self, trial: int) -> bool:
        # A call may be made while another's stream is open, so a trial keeps its place.
        has_place = trial in self._calling or len(self._calling) + 1 <= self._width
        return self.has_run_out or (has_place and time.monotonic() >= self._resume_at)

    def note_call(self, trial: int, step: Step) -> bool:
        """Note how a live model call has ended. Return whether that begins a pause."""
        response, now = response_of(step), time.monotonic()
        with self._changed:
            at_once, began = len(self._calling), self._calling.get(trial, {}).pop(step.id, now)
            if not self._calling.get(trial):
                self.note_end(trial)
            if response is None or response.status != 429:
                if response and response.status < 400:
                    self._pauses, self.has_run_out = 0, False
                    self._width += 1 / self._width
                return False
            if is_new := began >= self._paused_at:  # Calls that were under way tell nothing more.
                self._width, self._paused_at = max(1, at_once // 2), now
                self._pauses += 1
            wait = asked_wait(dict(response.headers), _FIRST_PAUSE * 2 ** min(self._pauses - 1, 6))
            self._resume_at = max(self._resume_at, now + min(wait, _LONGEST_PAUSE))
            is_spent = wait > _LONGEST_PAUSE or b"insufficient_quota" in response.body.read()
            self.has_run_out = is_spent or self._pauses > _MOST_PAUSES
            return is_new and not self.has_run_out

    def note_end(self, trial: int) -> None:
        """Give up the place of a trial that has no call open any more."""
        with self._changed:
            self._calling.pop(trial, None)
            self._changed.notify_all()


class Room:
    """Widens a job for as long as its trials get replies and the memory lasts.

    A trial's memory shows only once it is under way, so each that has had a reply lets a few more
    start. A wrong key or a broken program thus costs only the first few.
    """

    def __init__(self) -> None:
        self._answered: set[int] = set()
        self._at_first = self._free = free_memory()
        self._read_for, self._read_at = set[int](), time.monotonic()
        self._most = max(1, os.sysconf("SC_OPEN_MAX") // _FILES_OF_A_TRIAL) if self._at_first else 0

    def note_reply(self, trial: int) -> None:
        self._answered.add(trial)

    def admits(self, running: set[int]) -> bool:
        """Return whether one more trial may start beside these."""
        under_way = running & self._answered
        if under_way != self._read_for or time.monotonic() > self._read_at + _FRESH_SECONDS:
            self._free, self._read_for, self._read_at = free_memory(), under_way, time.monotonic()
        starting, free = len(running - under_way), self._free
        if not running or free is None or self._at_first is None:
            return len(running) < PARALLEL
        each = max(_LEAST_MEMORY, (self._at_first - free) / max(1, len(running) - starting))
        fits = (starting + 1) * each < free - self._at_first / 5 and len(running) < self._most
        return fits and starting < PARALLEL * max(1, len(self._answered))


def free_memory(root: Path = Path("/")) -> int | None:
    """Return the bytes that new processes can have, within this one's cgroups, if that is known."""
    with contextlib.suppress(OSError):
        available = _number(root / "proc/meminfo", "MemAvailable:") * 1024
        return min([available, *_free_in_cgroups(root)])
    with contextlib.suppress(AttributeError, ValueError):  # Only the total is known, if anything.
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 4
    return None


def _free_in_cgroups(root: Path) -> Iterator[int]:
    """Yield the room under each limit above this process. Cached files can be given up."""
    for line in (root / "proc/self/cgroup").read_text().splitlines():
        _, controller, group = line.split(":", 2)
        if controller == "memory":
            limit, used, cache = "limit_in_bytes", "usage_in_bytes", "total_inactive_file"
        elif not controller:
            limit, used, cache = "max", "current", "inactive_file"
        else:
            continue
        for each in (Path(group), *Path(group).parents):
            place = root / "sys/fs/cgroup" / controller / each.relative_to("/")
            with contextlib.suppress(OSError):  # It has no limit.
                if (most := _number(place / f"memory.{limit}")) < _NO_LIMIT:
                    room = most - _number(place / f"memory.{used}")
                    yield room + _number(place / "memory.stat", cache)


def _number(file: Path, name: str = "") -> int:
    if found := re.search(rf"(?m)^{name}\s*(\d+)", file.read_text()):
        return int(found[1])
    raise OSError(f"{file} has no number")
