"""Says on a terminal that work is going on, once it has taken long enough to wonder."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

_T = TypeVar("_T")
_QUIET_SECONDS, _TICK_SECONDS = 1.0, 0.25


class Working:
    """One line on stderr, gone at the end. The cursor stays at its start, so a remark covers it."""

    def __init__(self, doing: str, *, shown: bool = True) -> None:
        self._doing, self._count = doing, ""
        self._done = threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)
        self._shown = shown and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"

    def __enter__(self) -> Working:
        if self._shown:
            self._ticker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        if self._shown:
            self._ticker.join()

    def each(self, items: Sequence[_T]) -> Iterator[_T]:
        for number, item in enumerate(items, 1):
            self._count = f" {number:,} of {len(items):,}" if len(items) > 1 else ""
            yield item

    def _tick(self) -> None:
        start, line = time.monotonic(), ""
        while not self._done.wait(_TICK_SECONDS if line else _QUIET_SECONDS):
            line = f"{self._doing}{self._count}… {time.monotonic() - start:.0f}s"
            print(line, end="\r", file=sys.stderr, flush=True)
        if line:
            print(" " * len(line), end="\r", file=sys.stderr, flush=True)
