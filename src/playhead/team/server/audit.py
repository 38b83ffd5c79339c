"""The log of who took runs away, deleted them, ran jobs or changed access. It is never pruned."""

from __future__ import annotations

import time
from typing import Any

from sqlalchemy import Connection, select
from typing_extensions import TypedDict

from playhead.archive.schema import audit
from playhead.inspector.documents import iso_time


class EntryDocument(TypedDict):
    id: int
    at: str | None
    who: str
    action: str
    detail: dict[str, Any]


def note(connection: Connection, project: str, who: str, action: str, **detail: Any) -> None:
    """Inside the transaction of the act itself, so that neither stands without the other."""
    row = {"project": project, "at": time.time(), "who": who, "action": action, "detail": detail}
    connection.execute(audit.insert(), row)


def entries(
    connection: Connection, project: str, *, before: int | None, limit: int
) -> list[EntryDocument]:
    """Newest first."""
    query = select(audit).where(audit.c.project == project)
    if before is not None:
        query = query.where(audit.c.key < before)
    return [
        {
            "id": row.key,
            "at": iso_time(row.at),
            "who": row.who,
            "action": row.action,
            "detail": row.detail,
        }
        for row in connection.execute(query.order_by(audit.c.key.desc()).limit(limit))
    ]
