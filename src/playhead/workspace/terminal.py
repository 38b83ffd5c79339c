"""Describes the terminal and the time zone, on which a program's output may depend."""

from __future__ import annotations

import os
from typing import Any

STREAMS = ("stdin", "stdout", "stderr")
# They tell rich, click and the like how wide to draw, and whether to use colours.
VARIABLES = (
    *("TERM", "COLORTERM", "COLUMNS", "LINES", "NO_COLOR", "FORCE_COLOR"),
    *("CLICOLOR", "CLICOLOR_FORCE", "TTY_COMPATIBLE", "TTY_INTERACTIVE"),
)


def terminal() -> dict[str, Any]:
    """Return the size of each stream that is a terminal, and the `VARIABLES` that are set."""
    found: dict[str, Any] = {name: os.environ[name] for name in VARIABLES if name in os.environ}
    for fd, name in enumerate(STREAMS):
        try:
            found[name] = list(os.get_terminal_size(fd))
        except OSError:
            continue
    return found


def time_zone() -> str | None:
    """Return the zone as `TZ` would name it, or None if this system does not say."""
    named = os.environ.get("TZ", ":/etc/localtime").removeprefix(":")
    if not named.startswith("/"):
        return named or "UTC"
    return os.path.realpath(named).partition("zoneinfo/")[2] or None
