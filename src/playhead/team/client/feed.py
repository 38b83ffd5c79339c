"""Tells which runs of the local archive have gained a piece of journal or a label.

SQLite numbers a new row one above the highest, so what is new lies past the last row that was seen,
and no clock is needed. That holds while the row stands: once it is deleted, its number is given
again. So a *place* names the last few rows by their content, and reading goes on from the newest
that is still there, or else from the start.
"""

from __future__ import annotations

import hashlib

from playhead.archive.database import Database
from playhead.archive.sql import Row, Transaction

Place = dict[str, list[tuple[int, str]]]  # For each table, row numbers and digests. Oldest first.

PAGE = 1000
_ANCHORS = 8
_IDENTITIES = {"segments": "writer, start, size", "labels": "step, name, labels.at"}


def changed_since(database: Database, place: Place) -> tuple[list[str], Place]:
    """Return the ids of the next page of changed runs, and the place to go on from.

    The page is empty when there are no more changes.
    """
    ids: list[str] = []
    after: Place = {}
    with database.reading() as tx:
        for table, names in _IDENTITIES.items():
            rows = f"SELECT {table}.rowid, id, {names} FROM {table} JOIN runs ON key = run"
            anchors = list(place.get(table, ()))
            while anchors and not _stands(tx, f"{rows} WHERE {table}.rowid = ?", anchors[-1]):
                anchors.pop()
            page = f"{rows} WHERE {table}.rowid > ? ORDER BY {table}.rowid LIMIT ?"
            new = tx.run(page, anchors[-1][0] if anchors else 0, PAGE)
            ids += (row[1] for row in new)
            after[table] = [*anchors, *map(_anchor, new[-_ANCHORS:])][-_ANCHORS:]
    return list(dict.fromkeys(ids)), after


def _stands(tx: Transaction, query: str, anchor: tuple[int, str]) -> bool:
    row = tx.first(query, anchor[0])
    return row is not None and _anchor(row) == anchor


def _anchor(row: Row) -> tuple[int, str]:
    return row[0], hashlib.sha256(ascii(row).encode()).hexdigest()[:16]
