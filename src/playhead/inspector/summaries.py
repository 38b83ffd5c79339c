"""A run as the JSON that `list` prints. It needs nothing that reads steps."""

from __future__ import annotations

from datetime import datetime, timezone
from typing import TYPE_CHECKING

from playhead.archive.summary import RunSummary

if TYPE_CHECKING:
    from playhead.inspector import shapes


def run_document(summary: RunSummary) -> shapes.RunDocument:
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
        "cost_usd": summary.cost_usd,
        "step_count": summary.step_count,
        "prompt_version": summary.prompt_version,
        "reason": summary.reason,
        "problems": list(summary.problems),
        "edits": list(summary.edits),
        "imported": summary.imported,
    }


def iso_time(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, timezone.utc).isoformat(timespec="milliseconds")


def rounded_ms(milliseconds: float | None) -> float | None:
    return None if milliseconds is None else round(milliseconds, 3)
