"""What the archive says of a run without loading it, and how runs are asked for."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass, field
from typing import Any

from playhead.model.errors import NoSuchRun, PlayheadError
from playhead.model.runs import RunStatus


@dataclass(frozen=True, slots=True, kw_only=True)
class RunSummary:
    """What is known of a run without reading its journals: one line of `playhead list`."""

    id: str
    name: str = ""
    status: RunStatus
    started_at: float | None = None
    duration_ms: float | None = None
    exit_code: int | None = None
    parent_run: str | None = None
    parent_step: int | None = None
    session: str | None = None
    user: str | None = None
    tags: dict[str, str] = field(default_factory=dict)
    labels: dict[str, Any] = field(default_factory=dict)  # The program's, then those added since.
    step_count: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None  # Both are among the input tokens.
    cache_write_tokens: int | None = None
    cost_usd: float | None = None
    prompt_version: str | None = None
    reason: str | None = None
    problems: tuple[str, ...] = ()
    edits: tuple[str, ...] = ()
    imported: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class StepUsage:
    """A model step's name, tokens and cost, which are slow to work out. None means unknown."""

    name: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    context_limit: int | None = None
    context_tokens: int | None = None  # The input tokens of the pass that wrote the reply.


@dataclass(frozen=True, slots=True, kw_only=True)
class RunFilter:
    """A run must meet every condition that is given."""

    session: str | None = None
    user: str | None = None
    tool: str | None = None  # The name of a tool, retrieval or process step.
    model: str | None = None  # The name that was asked for, or the version that answered.
    status: RunStatus | None = None
    # `(key, value)`, where None stands for any value. A label on a step counts for its run.
    labels: tuple[tuple[str, Any], ...] = ()
    tags: tuple[tuple[str, str | None], ...] = ()
    since: float | None = None  # Seconds since the epoch.
    before: float | None = None
    text: str | None = None
    parent_run: str | None = None
    limit: int | None = 50


def no_runs(where: str) -> PlayheadError:
    """Return the error for an archive that is empty."""
    return NoSuchRun(
        f"There are no runs in {where} yet.",
        "Record one with `playhead run agent.py`, or try `playhead demo`.",
    )


def not_a_whole_session(session: str) -> PlayheadError:
    """Return the error for a session that was given where one run is needed."""
    return NoSuchRun(
        "This takes one run, and not a whole session.",
        f"Name one of its turns. To see them: playhead list --session {shlex.quote(session)}",
    )


# Sizes in bytes, as people type and read them.

_UNITS = ("", "k", "m", "g", "t")


def parse_size(text: str) -> int:
    """Return the bytes in a size such as `500MB` or `2GiB`."""
    found = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?) *(?:([kmgt])(i?)b?|b)", text.strip().lower())
    if not found:
        raise PlayheadError(f"{text!r} is not a size.", "Give it with a unit, as in 500MB or 2GiB.")
    return int(float(found[1]) * (1024 if found[3] else 1000) ** _UNITS.index(found[2] or ""))


def format_size(size: float) -> str:
    """Return a number of bytes as people read it, such as `1.5 MB`."""
    if size < 1000:
        return f"{size:.0f} bytes"
    for unit in ("kB", "MB", "GB"):
        if (size := size / 1000) < 999.5 or unit == "GB":
            break
    return f"{size:.{size < 9.95:d}f} {unit}"
