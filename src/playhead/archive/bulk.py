"""Inserts many rows at once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, TableClause, TypeDecorator


def insert(connection: Connection, table: TableClause, rows: Sequence[Mapping[str, Any]]) -> None:
    """The rows all have the same keys. PostgreSQL takes them by COPY, which is its quickest way."""
    if not rows:
        return
    if connection.dialect.name != "postgresql":
        connection.execute(table.insert(), rows)
        return
    columns: dict[str, list[Any]] = {name: [row[name] for row in rows] for name in rows[0]}
    for name, values in columns.items():
        if isinstance(kind := table.c[name].type, TypeDecorator):
            columns[name] = [kind.process_bind_param(each, connection.dialect) for each in values]
    cursor: Any = connection.connection.cursor()
    with cursor, cursor.copy(f"COPY {table.name} ({', '.join(columns)}) FROM STDIN") as copy:
        for row in zip(*columns.values(), strict=True):
            copy.write_row(row)
