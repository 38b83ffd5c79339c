"""A run as the JSON that `list` prints, and times as they are printed and typed.

This is apart from `documents` so that `list` starts without the code that reads steps.
"""

from __future__ import annotations

import re
from datetime import datetime, timedelta, timezone
from typing import TYPE_CHECKING

from playhead.archive.summary import RunSummary
from playhead.model.errors import PlayheadError

if TYPE_CHECKING:
    from playhead.inspector import shapes


def run_document(summary: RunSummary) -> shapes.RunDocument:
    """Return a run as `list` prints it, from its summary alone."""
    parent = summary.parent_run
    return {
        "id": summary.id,
        "name": summary.name,
        "status": summary.status,
        "started_at": iso_time(summary.started_at),
        "duration_ms": rounded_ms(summary.duration_ms),
        "exit_code": summary.exit_code,
        "parent": {"run": parent, "step": summary.parent_step} if parent else None,
        "session": summary.session,
        "user": summary.user,
        "tags": summary.tags,
        "labels": summary.labels,
        "input_tokens": summary.input_tokens,
        "output_tokens": summary.output_tokens,
        "cache_read_tokens": summary.cache_read_tokens,
        "cache_write_tokens": summary.cache_write_tokens,
        "cost_usd": summary.cost_usd,
        "step_count": summary.step_count,
        "prompt_version": summary.prompt_version,
        "reason": summary.reason,
        "problems": list(summary.problems),
        "edits": list(summary.edits),
        "imported": summary.imported,
    }


def iso_time(seconds: float | None) -> str | None:
    """Format seconds since the epoch as ISO 8601, in UTC."""
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, timezone.utc).isoformat(timespec="milliseconds")


def rounded_ms(milliseconds: float | None) -> float | None:
    """Round a duration to whole microseconds."""
    return None if milliseconds is None else round(milliseconds, 3)


# Points in time, as users type them.

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_AGE = re.compile(r"([0-9]+(?:\.[0-9]+)?) *(s|m|h|d|w|(?:sec|second|min|minute|hour|day|week)s?)")


def parse_time(text: str, now: float, *, is_end: bool = False) -> float:
    """Parse an age such as `2h`, or an ISO 8601 time, which is local unless it names a zone.

    At the end of a range, a date with no time stands for the end of that day.
    """
    if age := _AGE.fullmatch(text.strip().lower()):
        return now - float(age[1]) * _SECONDS[age[2][0]]
    try:
        moment = datetime.fromisoformat(re.sub("Z$", "+00:00", text.strip()))
        is_whole_day = is_end and re.fullmatch(r"\d{4}-?\d\d-?\d\d", text.strip())
        return (moment + timedelta(days=1) if is_whole_day else moment).timestamp()
    except (ValueError, OverflowError):
        raise PlayheadError(
            f"{text!r} is not a time.",
            "Give an age such as 30m, 2h or 7d, or a date such as 2026-03-01 or 2026-03-01T14:30.",
        ) from None
