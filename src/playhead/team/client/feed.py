"""Tells which runs of the local archive have gained a piece of journal or a label.

SQLite numbers a new row one above the highest, so what is new lies past the last row that was seen,
and no clock is needed. That holds while the row stands: once it is deleted, its number is given
again. So a *place* names the last few rows by their content, and reading goes on from the newest
that is still there, or else from the start.
"""

from __future__ import annotations

import hashlib
from typing import Any

from sqlalchemy import Connection, Integer, Row, Select, literal_column, select

from playhead.archive.database import Database
from playhead.archive.schema import labels, runs, segments

Place = dict[str, list[tuple[int, str]]]  # For each table, row numbers and digests. Oldest first.

PAGE = 1000
_ANCHORS = 8
_IDENTITIES = {segments: ("writer", "start", "size"), labels: ("step", "name", "at")}


def changed_since(database: Database, place: Place) -> tuple[list[str], Place]:
    """Return the ids of the next page of changed runs, and the place to go on from.

    The page is empty when there are no more changes.
    """
    ids: list[str] = []
    after: Place = {}
    with database.reading() as connection:
        for table, names in _IDENTITIES.items():
            number = literal_column(f"{table.name}.rowid", Integer)
            rows = select(number, runs.c.id, *(table.c[name] for name in names))
            rows = rows.select_from(table.join(runs))
            anchors = list(place.get(table.name, ()))
            while anchors and not _stands(
                connection, rows.where(number == anchors[-1][0]), anchors
            ):
                anchors.pop()
            rows = rows.where(number > (anchors[-1][0] if anchors else 0))
            new = connection.execute(rows.order_by(number).limit(PAGE)).all()
            ids += (row[1] for row in new)
            after[table.name] = [*anchors, *map(_anchor, new[-_ANCHORS:])][-_ANCHORS:]
    return list(dict.fromkeys(ids)), after


def _stands(connection: Connection, query: Select[Any], anchors: list[tuple[int, str]]) -> bool:
    row = connection.execute(query).first()
    return row is not None and _anchor(row) == anchors[-1]


def _anchor(row: Row[Any]) -> tuple[int, str]:
    return row[0], hashlib.sha256(ascii(tuple(row)).encode()).hexdigest()[:16]
