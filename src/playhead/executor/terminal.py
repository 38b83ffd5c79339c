"""Gives a program the time zone that its recording had, and a terminal like it that nobody sees."""

from __future__ import annotations

import contextlib
import os
import re
import selectors
import threading
from collections.abc import Iterator, Mapping
from typing import Any

from playhead.model.runs import Run
from playhead.workspace.terminal import VARIABLES, time_zone

# A run may come from elsewhere, and must not name a file with them.
_ZONE = re.compile(r"[\w<][\w+,/:<>-]*(?:\.\d[\w+,/:-]*)*", re.ASCII)
_VALUE = re.compile(r"(?:\w[\w.+-]{0,60})?", re.ASCII)


def with_time_zone(environ: Mapping[str, str], run: Run) -> dict[str, str]:
    """Return the environment with the run's time zone, if this machine has another."""
    zone = run.environment.get("time_zone")
    if isinstance(zone, str) and zone != time_zone() and _ZONE.fullmatch(zone):
        return {**environ, "TZ": zone}
    return dict(environ)


def with_terminal(environ: Mapping[str, str], terminal: Mapping[str, Any]) -> dict[str, str]:
    """Return the environment with a recorded terminal's variables in place of ours."""
    recorded = {name: str(terminal[name]) for name in VARIABLES if name in terminal}
    return {
        **{name: value for name, value in environ.items() if name not in VARIABLES},
        **{name: value for name, value in recorded.items() if _VALUE.fullmatch(value)},
    }


@contextlib.contextmanager
def unseen_terminal(size: Any, file: int) -> Iterator[int]:
    """Yield a terminal of that size, which writes to `file` and has nothing to read.

    If `size` is no size, as for a stream that was no terminal, yield `file` itself.
    """
    import termios  # Windows has neither.
    from fcntl import ioctl
    from struct import pack

    match size:
        case [int(columns), int(lines)] if 0 <= min(size) <= max(size) < 2**16:
            ours, theirs = os.openpty()
        case _:
            yield file
            return
    ioctl(theirs, termios.TIOCSWINSZ, pack("4H", lines, columns, 0, 0))
    modes = termios.tcgetattr(theirs)
    modes[3] &= ~termios.ICANON
    modes[6][termios.VMIN] = modes[6][termios.VTIME] = 0  # A read ends at once.
    termios.tcsetattr(theirs, termios.TCSANOW, modes)
    has_ended, waiting = threading.Event(), selectors.DefaultSelector()
    waiting.register(ours, selectors.EVENT_READ)

    def copy() -> None:
        last_reads = 64  # A process that outlives the program may go on writing.
        while last_reads:
            is_last = has_ended.is_set()
            if waiting.select(0 if is_last else 0.02):
                os.write(file, os.read(ours, 2**16))
            elif is_last:
                return
            last_reads -= is_last

    copier = threading.Thread(target=copy, daemon=True)
    copier.start()
    try:
        yield theirs
    finally:
        has_ended.set()
        copier.join()
        waiting.close()
        os.close(theirs)
        os.close(ours)
