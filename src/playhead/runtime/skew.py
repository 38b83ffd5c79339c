"""In a control replay: makes the clocks that are not answered from the recording read otherwise.

Whatever the program prints of them then differs from the first replay, which shows that it is not
the run's to repeat. The date is far off, and each reading is later than the one before by a step.
"""

from __future__ import annotations

import itertools
import sys
import time
from functools import update_wrapper
from types import FrameType
from typing import Any

from playhead.runtime.context import process

_FAR = ((400 * 24 + 12) * 60 + 30) * 60 + 30  # Seconds that change each field of a date and time.
# They read a clock in order to wait, and must not time out.
_WAITERS = frozenset(
    ("asyncio", "anyio", "trio", "threading", "queue", "selectors", "socket", "subprocess")
) | {"concurrent", "multiprocessing", "gevent", "aiohttp", "urllib3", "httpcore", "playhead"}
_readings = itertools.count(1)


def install() -> None:
    """Skew the clocks of `time`. Call it before `entropy` hooks them."""
    for name in ("time", "monotonic", "perf_counter"):
        _Skewed(name, 1)
        _Skewed(f"{name}_ns", 10**9)


def seconds_ahead(reader: FrameType | None, *, of_date: bool) -> float:
    """Return how far ahead a clock is for this reading. It is 0 outside a control replay."""
    step = process.handshake.get("skew")
    if step is None or reader is None:
        return 0
    if reader.f_code.co_name == "time" and reader.f_back:  # As in `loop.time()`.
        reader = reader.f_back
    if str(reader.f_globals.get("__name__")).partition(".")[0] in _WAITERS:
        return 0
    return _FAR * of_date + step * next(_readings)


class _Skewed:
    def __init__(self, name: str, per_second: int) -> None:
        self._clock, self._per_second = getattr(time, name), per_second
        self._of_date = name.startswith("time")
        update_wrapper(self, self._clock)
        setattr(time, name, self)

    def __call__(self) -> Any:
        reader = sys._getframe(1).f_back  # Past the hook of `entropy`.
        real = self._clock()
        return real + type(real)(seconds_ahead(reader, of_date=self._of_date) * self._per_second)
