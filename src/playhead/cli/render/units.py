"""Format numbers and values in few characters, and choose styles for kinds and marks.

What is unknown is never shown as zero.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from playhead.inspector.excerpts import arguments as arguments
from playhead.inspector.excerpts import counted as counted
from playhead.inspector.excerpts import literal as literal
from playhead.model.values import as_text

UNKNOWN = "?"

STATUS_STYLES = {
    "ok": "green",
    "running": "cyan",
    "error": "red",
    "interrupted": "yellow",
    "incomplete": "yellow",
    "diverged": "magenta",
    "blocked": "magenta",
}
KIND_STYLES = {
    "model": "blue",
    "tool": "cyan",
    "retrieval": "cyan",
    "process": "cyan",
    "agent": "bold",
}
_ORIGIN_STYLES = {"edited": "bold yellow", "stubbed": "yellow"}


def mark_style(text: str, kind: str) -> str:
    """Return the Rich style for one of a step's marks."""
    if kind == "status":
        return STATUS_STYLES[text]
    if kind == "origin":
        return _ORIGIN_STYLES.get(text, "dim")
    return {"error": "red", "files": "cyan"}.get(kind, "yellow")


def duration(milliseconds: float | None) -> str:
    """Format a duration, as in `40ms`, `1.2s` or `3m05s`."""
    if milliseconds is None:
        return ""
    if milliseconds < 999.5:
        return f"{milliseconds:.0f}ms" if milliseconds >= 1 else "<1ms"
    if milliseconds < 59_950:
        return f"{milliseconds / 1000:.1f}s"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    return f"{minutes}m{seconds:02}s" if minutes < 60 else f"{minutes // 60}h{minutes % 60:02}m"


def tokens(count: int | None) -> str:
    """Format a count of tokens, as in `950` or `12.5k`."""
    if count is None:
        return UNKNOWN
    if count < 10_000:
        return str(count)
    scaled, unit = (count / 1e3, "k") if count < 999_500 else (count / 1e6, "M")
    return f"{scaled:.1f}{unit}" if scaled < 99.95 else f"{scaled:.0f}{unit}"


def cache_note(read: int | None, written: int | None) -> str:
    """Format a cache's share of the input, as in ` (900 cached, 80 to cache)`, if it has any."""
    named = ((read, "cached"), (written, "to cache"))
    said = ", ".join(f"{tokens(count)} {name}" for count, name in named if count)
    return said and f" ({said})"


def money(usd: float | None) -> str:
    """Format a cost in dollars. A tiny one reads `<$.0001`."""
    if usd is None:
        return UNKNOWN
    if usd < 0.00005:
        return "<$.0001"
    return f"${usd:.4f}" if usd < 1 else f"${usd:.2f}"


def dollars(usd: float) -> str:
    """Format a sum of money that may really be zero."""
    return money(usd) if usd else "$0"


def fill(used: int | None, limit: int | None) -> str:
    """Format how full a context window is, as a percentage."""
    if used is None or not limit:
        return UNKNOWN
    return "<1%" if used < limit / 100 else f"{used / limit:.0%}"


def moment(seconds: float, pattern: str = "%Y-%m-%d %H:%M:%S") -> str:
    """Format a time in the local time zone."""
    return datetime.fromtimestamp(seconds).strftime(pattern)


def pairs(values: Mapping[str, Any]) -> str:
    """Format a mapping as `key=value, key=value`."""
    return ", ".join(f"{key}={as_text(value)}" for key, value in values.items())


def pretty(value: Any) -> str:
    """Return text as it is, and other values as JSON, indented if it is long."""
    text = as_text(value)
    if isinstance(value, str) or len(text) <= 72:
        return text
    return json.dumps(value, ensure_ascii=False, indent=2)
