"""What the ways into the archive share: a run's first row, its lock, and when to stop waiting."""

from __future__ import annotations

import time

from sqlalchemy import Connection, select

from playhead.archive.schema import drafts, runs, spans

# For this long after the last news of it, a run that is being sent here counts as running.
SPAN_PATIENCE_S, DRAFT_PATIENCE_S = 60, 3600


def lock_name(project: str, run_id: str) -> str:
    return f"{project}/{run_id}"


def new_run(connection: Connection, project: str, run_id: str, at: float) -> int:
    return new_runs(connection, project, [run_id], at)[run_id]


def new_runs(connection: Connection, project: str, run_ids: list[str], at: float) -> dict[str, int]:
    rows = [{"project": project, "id": run_id, "at": at} for run_id in run_ids]
    made = connection.execute(runs.insert().returning(runs.c.id, runs.c.key), rows) if rows else ()
    return {row.id: row.key for row in made}


def abandoned(connection: Connection, project: str, run_id: str | None = None) -> list[str]:
    """The running runs of which no more is expected from another machine."""
    query = select(runs.c.id).where(runs.c.project == project, runs.c.status == "running")
    for table, patience in ((spans, SPAN_PATIENCE_S), (drafts, DRAFT_PATIENCE_S)):
        recent = (table.c.run == runs.c.key, table.c.at > time.time() - patience)
        query = query.where(~select(table.c.run).where(*recent).exists())
    return list(connection.scalars(query if run_id is None else query.where(runs.c.id == run_id)))
