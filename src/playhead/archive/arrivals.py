"""What the ways into the archive share: a run's first row, its lock, and when to stop waiting."""

from __future__ import annotations

import time

from playhead.archive import sql
from playhead.archive.sql import Link

# For this long after the last news of it, a run that is being sent here counts as running.
SPAN_PATIENCE_S, DRAFT_PATIENCE_S = 60, 3600


def lock_name(project: str, run_id: str) -> str:
    return f"{project}/{run_id}"


def new_run(link: Link, project: str, run_id: str, at: float) -> int:
    return new_runs(link, project, [run_id], at)[run_id]


def new_runs(link: Link, project: str, run_ids: list[str], at: float) -> dict[str, int]:
    if not run_ids:
        return {}
    rows = ", ".join(["(?, ?, ?)"] * len(run_ids))
    values = (value for run_id in run_ids for value in (project, run_id, at))
    return dict(
        sql.run(
            link, f"INSERT INTO runs (project, id, at) VALUES {rows} RETURNING id, key", *values
        )
    )


def abandoned(link: Link, project: str, run_id: str | None = None) -> list[str]:
    """The running runs of which no more is expected from another machine."""
    query = (
        "SELECT id FROM runs WHERE project = ? AND status = 'running'"
        " AND NOT EXISTS (SELECT 1 FROM spans WHERE run = runs.key AND at > ?)"
        " AND NOT EXISTS (SELECT 1 FROM drafts WHERE run = runs.key AND at > ?)"
    )
    values = (project, time.time() - SPAN_PATIENCE_S, time.time() - DRAFT_PATIENCE_S)
    if run_id is None:
        return sql.column(link, query, *values)
    return sql.column(link, f"{query} AND id = ?", *values, run_id)
