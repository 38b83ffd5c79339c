"""The log of who took runs away, deleted them, ran jobs or changed access. It is never pruned."""

from __future__ import annotations

import json
import time
from typing import Any

from typing_extensions import TypedDict

from playhead.archive.sql import Transaction
from playhead.inspector.listing import iso_time
from playhead.journal.frames import dump_json

_PAST_ALL_KEYS = 2**63 - 1


class EntryDocument(TypedDict):
    id: int
    at: str | None
    who: str
    action: str
    detail: dict[str, Any]


def note(tx: Transaction, project: str, who: str, action: str, **detail: Any) -> None:
    """Add an entry to the log. Call it in the act's own transaction, so both or neither stand."""
    row = {"project": project, "at": time.time(), "who": who, "action": action}
    tx.insert("audit", {**row, "detail": dump_json(detail)})


def entries(
    tx: Transaction, project: str, *, before: int | None, limit: int
) -> list[EntryDocument]:
    """Return a project's entries, newest first. `before` is an entry's id."""
    query = (
        "SELECT key, at, who, action, detail FROM audit WHERE project = ? AND key < ?"
        " ORDER BY key DESC LIMIT ?"
    )
    rows = tx.run(query, project, _PAST_ALL_KEYS if before is None else before, limit)
    return [
        {"id": key, "at": iso_time(at), "who": who, "action": action, "detail": json.loads(detail)}
        for key, at, who, action, detail in rows
    ]
