"""Quote recorded text, values and counts in few characters."""

from __future__ import annotations

import json
import re
from typing import Any

from playhead.model.values import as_text

_SENTENCE_END = re.compile(r"[.!?。！？](?:(?=\s)|(?<![.!?]))")  # noqa: RUF001


def excerpt(text: str, start: int = 0, end: int = 0, room: int = 120) -> str:
    """Return one line of about `room` characters that shows `text[start:end]`."""
    low = max(min(start - max(room - (end - start), 0) // 2, len(text) - room), 0)
    high = low + room
    flat = " ".join(text[low:high].split())
    return ("…" if low else "") + flat + ("…" if high < len(text) else "")


def sentences(text: str) -> list[str]:
    """Split a text into its sentences and lines."""
    return list(filter(None, map(str.strip, _SENTENCE_END.sub("\\g<0>\n", text).split("\n"))))


def counted(count: int, noun: str, plural: str = "") -> str:
    """Return a count with its noun, as in `1 run` or `1,200 runs`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def literal(value: Any) -> str:
    """Return a value as JSON on one line."""
    return json.dumps(value, ensure_ascii=False)


def arguments(values: Any) -> str:
    """Return arguments as they are written in a call: `order_id=7, note="late"`."""
    if not isinstance(values, dict):
        return as_text(values)
    return ", ".join(f"{key}={literal(value)}" for key, value in values.items())
