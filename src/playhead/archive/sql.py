"""The wrapper through which all SQL is run, on SQLite and on PostgreSQL.

Statements are plain SQL, with `?` for each value. SQLAlchemy does not build them, because importing
it takes twice as long as all the rest of `playhead list`.
"""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

Row = tuple[Any, ...]
_LONGEST_SOUGHT = 500


class Verbatim(str):
    """Text that reaches the database as it is. Any other text is escaped."""


def marks(values: Collection[object]) -> str:
    """Return the list that follows `IN` or `VALUES`, with a `?` for each value."""
    return f"({', '.join('?' * len(values)) or 'NULL'})"


class Transaction(ABC):
    """An open transaction, from `Database.reading` or `Database.writing`.

    Databases refuse NUL and lone surrogates. So this class adds backslash escapes to text on its
    way in, and removes them on its way out. No other code escapes.
    """

    is_postgres = False

    def __init__(self, driver: Any) -> None:
        self.driver = driver  # The connection of `sqlite3` or `psycopg`.

    def run(self, statement: str, *values: object) -> list[Row]:
        """Run a statement, and return its rows, if it has any."""
        return [tuple(map(_loaded, row)) for row in self._execute(statement, _stored(values))]

    def first(self, statement: str, *values: object) -> Row | None:
        """Run a statement, and return its first row or None."""
        return next(iter(self.run(statement, *values)), None)

    def column(self, statement: str, *values: object) -> list[Any]:
        """Run a statement, and return the first value of each row."""
        return [row[0] for row in self.run(statement, *values)]

    def value(self, statement: str, *values: object) -> Any:
        """Run a statement, and return the first value of its first row, or None."""
        return next(iter(self.column(statement, *values)), None)

    def run_for_each(self, statement: str, rows: Iterable[Collection[object]]) -> None:
        """Run a statement once for each set of values."""
        self._execute_many(statement, map(_stored, rows))

    def insert(self, table: str, *rows: Mapping[str, object]) -> None:
        """Add rows to a table. They must all have the same keys, in the same order."""
        if rows:
            self._insert(table, list(rows[0]), (_stored(row.values()) for row in rows))

    def sought(self, text: str | None) -> Verbatim | None:
        """Return the value for an indexed column that is compared and never read.

        On PostgreSQL a long text is hashed, since an entry in an index must be short.
        """
        if text is None:
            return None
        exact = _escaped(str(text))
        if self.is_postgres and len(exact) > _LONGEST_SOUGHT:
            exact = hashlib.sha256(exact.encode()).hexdigest()
        return Verbatim(exact)

    @abstractmethod
    def _execute(self, statement: str, values: Row) -> Sequence[Row]: ...

    @abstractmethod
    def _execute_many(self, statement: str, rows: Iterable[Row]) -> None: ...

    def _insert(self, table: str, columns: list[str], rows: Iterable[Row]) -> None:
        into = f"{table} ({', '.join(columns)})"
        self._execute_many(f"INSERT INTO {into} VALUES {marks(columns)}", rows)


def _stored(values: Collection[object]) -> Row:
    return tuple(_escaped(each) if isinstance(each, str) else each for each in values)


def _escaped(text: str) -> str:
    if isinstance(text, Verbatim):
        return str(text)
    return text.encode("unicode_escape").decode("ascii")


def _loaded(value: object) -> object:
    return value.encode("ascii").decode("unicode_escape") if isinstance(value, str) else value
