"""Plain statements that SQLite and PostgreSQL both take, for the work that every command does.

Importing SQLAlchemy takes twice as long as all the rest of `playhead list`. So ingest and queries
are written out, and on SQLite they go straight to the driver.
"""

from __future__ import annotations

import hashlib
import sqlite3
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from sqlalchemy import Connection

Link: TypeAlias = "sqlite3.Connection | Connection"  # Either, in a transaction.
_LONGEST_SOUGHT = 500


class Verbatim(str):
    """Text that reaches the database as it is. Any other is escaped."""


def escaped(text: str) -> str:
    """With backslash escapes, since databases refuse NUL or lone surrogates."""
    return text.encode("unicode_escape").decode("ascii")


def unescaped(text: str) -> str:
    return text.encode("ascii").decode("unicode_escape")


def sought(text: str | None, *, on_postgres: bool) -> Verbatim | None:
    """Text that is only ever searched for. An entry in PostgreSQL's index must be short."""
    if text is None:
        return None
    exact = escaped(str(text))
    if on_postgres and len(exact) > _LONGEST_SOUGHT:
        exact = hashlib.sha256(exact.encode()).hexdigest()
    return Verbatim(exact)


def is_postgres(link: Link) -> bool:
    return not isinstance(link, sqlite3.Connection) and link.dialect.name == "postgresql"


def marks(values: Collection[object]) -> str:
    """The list after `IN`, with a `?` for each value."""
    return f"({', '.join('?' * len(values)) or 'NULL'})"


def run(link: Link, statement: str, *values: object) -> list[tuple[Any, ...]]:
    """The rows that it gives, if any. Each `?` takes a value."""
    if isinstance(link, sqlite3.Connection):
        rows: Sequence[Any] = link.execute(statement, _stored(values)).fetchall()
    else:
        result = link.exec_driver_sql(_spelled(link, statement), _stored(values))
        rows = result.all() if result.returns_rows else ()
    return [tuple(unescaped(v) if isinstance(v, str) else v for v in row) for row in rows]


def column(link: Link, statement: str, *values: object) -> list[Any]:
    return [row[0] for row in run(link, statement, *values)]


def run_for_each(link: Link, statement: str, rows: Sequence[Collection[object]]) -> None:
    if isinstance(link, sqlite3.Connection):
        link.executemany(statement, map(_stored, rows))
    elif rows:
        link.exec_driver_sql(_spelled(link, statement), list(map(_stored, rows)))


def insert(link: Link, table: str, rows: Sequence[Mapping[str, object]]) -> None:
    """The rows all have the same keys, in one order. PostgreSQL's quickest way is COPY."""
    if not rows:
        return
    into, values = f"{table} ({', '.join(rows[0])})", [row.values() for row in rows]
    if isinstance(link, sqlite3.Connection) or not is_postgres(link):
        run_for_each(link, f"INSERT INTO {into} VALUES {marks(rows[0])}", values)
        return
    cursor: Any = link.connection.cursor()
    with cursor, cursor.copy(f"COPY {into} FROM STDIN") as copy:
        for row in values:
            copy.write_row(_stored(row))


def _stored(values: Collection[object]) -> tuple[object, ...]:
    return tuple(
        (str(each) if isinstance(each, Verbatim) else escaped(each))
        if isinstance(each, str)
        else each
        for each in values
    )


def _spelled(link: Link, statement: str) -> str:
    return statement.replace("%", "%%").replace("?", "%s") if is_postgres(link) else statement
