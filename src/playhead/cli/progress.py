"""Says on a terminal that work is going on, once it has taken long enough to wonder."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from playhead.archive.summary import format_size
from playhead.cli.output import remark
from playhead.cli.render.units import counted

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


# What `push`, `pull` and `export` say while they work, and afterwards.

_REDRAW_S, _LOG_S = 0.1, 10.0


class Meter:
    """One line that is redrawn in a terminal. A log gets a line now and then."""

    def __init__(self, verb: str, total: int) -> None:
        self._verb, self._total, self._done, self._width = verb, total, 0, 0
        self._is_terminal = sys.stderr.isatty()
        self._shown_at = time.monotonic()

    def __enter__(self) -> Meter:
        return self

    def __exit__(self, *_: object) -> None:
        self._draw("")

    def run_done(self) -> None:
        self._done += 1
        self._show("")

    def piece_done(self, run_id: str, have: int, size: int) -> None:
        self._show(f"; {format_size(have)} of {format_size(size)} of {run_id[:12]}")

    def _show(self, detail: str) -> None:
        if time.monotonic() - self._shown_at < (_REDRAW_S if self._is_terminal else _LOG_S):
            return
        self._shown_at = time.monotonic()
        line = f"{self._verb} {self._done:,} of {counted(self._total, 'run')}{detail}"
        if self._is_terminal:
            self._draw(line)
        else:
            remark(line)

    def _draw(self, line: str) -> None:
        if self._is_terminal:
            print(line.ljust(self._width), end="\r", file=sys.stderr, flush=True)
            self._width = len(line)


def runs_named(ids: Sequence[str]) -> str:
    return f"run {ids[0]}" if len(ids) == 1 else counted(len(ids), "run")


def redaction_note(replaced: Mapping[str, int] | None) -> str:
    from playhead.redact.runs import describe_replaced

    if replaced is None:
        return "Nothing was redacted."
    found = describe_replaced(dict(replaced))
    return (
        f"{f'Replaced {found}' if found else 'Found nothing to redact'}.\n"
        "  Names and the like stay, unless [redact] in playhead.toml has a rule for them."
    )
