"""The archive in PostgreSQL, where transactions that name different runs go side by side."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from typing import Any
from zlib import crc32

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, create_engine
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from playhead.archive.database import Database, DatabaseFailure
from playhead.archive.sql import Row, Transaction
from playhead.model.errors import PlayheadError, TooLarge

CONNECTIONS = 10  # For each process.
_PATIENCE_S = 10
# Names share this many locks, so that however many are held, PostgreSQL's table has room.
_LOCKS = 4096
_LOCK_SPACE = 0x706C6179  # Sets ours apart from other programs' advisory locks.
_LOCK = f"SELECT pg_advisory_xact_lock({_LOCK_SPACE}, n) FROM unnest(?::integer[]) AS n"
# The best plan for a search depends on its words. A process that froze must not hold its locks.
_SETTINGS = (
    "SET jit = off; SET plan_cache_mode = force_custom_plan;"
    " SET idle_in_transaction_session_timeout = '5min'"
)
_LIMIT_EXCEEDED = "54"  # The class of SQLSTATE.


class _PostgresTransaction(Transaction):
    is_postgres = True
    driver: psycopg.Connection[Row]

    def _execute(self, statement: str, values: Row) -> Sequence[Row]:
        cursor = self.driver.execute(_for_psycopg(statement), values)
        return () if cursor.rownumber is None else cursor.fetchall()

    def _execute_many(self, statement: str, rows: Iterable[Row]) -> None:
        with self.driver.cursor() as cursor:
            cursor.executemany(_for_psycopg(statement), rows)

    def _insert(self, table: str, columns: list[str], rows: Iterable[Row]) -> None:
        statement = f"COPY {table} ({', '.join(columns)}) FROM STDIN"  # Quicker than INSERT.
        with self.driver.cursor() as cursor, cursor.copy(statement) as copy:
            for row in rows:
                copy.write_row(row)


def _for_psycopg(statement: str) -> str:
    return statement.replace("%", "%%").replace("?", "%s")


def _lock(tx: Transaction, names: Iterable[str]) -> None:
    """Take the locks all at once and in order, so that no two transactions wait for each other."""
    if locks := {crc32(name.encode(errors="replace")) % _LOCKS for name in names}:
        tx.run(_LOCK, sorted(locks))


class PostgresDatabase(Database):
    """A PostgreSQL database, reached through a pool of connections."""

    is_postgres = True
    _transaction_type = _PostgresTransaction

    def __init__(self, url: str) -> None:
        try:
            named = conninfo_to_dict(url)
        except psycopg.Error:  # Its message may quote the password.
            raise PlayheadError(
                "The database's address cannot be read.",
                "Write it as postgresql://USER:PASSWORD@HOST:PORT/NAME, with %40 for @ and %25 "
                "for % in the password.",
            ) from None
        self.place = f"the database {named.get('dbname', '')}".strip()
        self._options: dict[str, Any] = {"connect_timeout": _PATIENCE_S, **named}
        self._engine = create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            pool_size=CONNECTIONS,
            max_overflow=0,
            pool_timeout=_PATIENCE_S,
            pool_pre_ping=True,
            pool_use_lifo=True,
        )

    def reading(self) -> AbstractContextManager[Transaction]:
        return self._transaction(psycopg.IsolationLevel.REPEATABLE_READ)

    def writing(self, *names: str) -> AbstractContextManager[Transaction]:
        return self._transaction(psycopg.IsolationLevel.READ_COMMITTED, names)

    def prepare(self) -> None:
        with self.reading() as tx:
            encoding = tx.value("SHOW server_encoding")
        if encoding != "UTF8":
            raise PlayheadError(
                f"The encoding of {self.place} is {encoding}, and Playhead needs UTF8.",
                "Make it with: createdb --encoding UTF8 --template template0 NAME",
            )
        if not self.is_current():
            self._migrate()

    def vacuum(self) -> None:
        with self._explained(), self._connect() as connection:
            connection.autocommit = True
            connection.execute("VACUUM ANALYZE")

    def size(self) -> int:
        with self.reading() as tx:
            return int(tx.value("SELECT pg_database_size(current_database())"))

    def close(self) -> None:
        """Close the pool's idle connections. It opens others if it is used again."""
        self._engine.dispose()

    @contextmanager
    def _transaction(
        self, isolation: psycopg.IsolationLevel, locks: Iterable[str] = ()
    ) -> Iterator[Transaction]:
        # The pool rolls back what was not committed.
        with self._explained(), closing(self._engine.raw_connection()) as pooled:
            tx = _PostgresTransaction(pooled.driver_connection)
            try:
                tx.driver.isolation_level = isolation
                _lock(tx, locks)
                yield tx
                tx.driver.commit()
            finally:
                if tx.driver.closed:
                    pooled.invalidate()

    @contextmanager
    def _changing_schema(self) -> Iterator[Connection]:
        # Whoever waited for the lock must see what the one before it committed.
        engine = self._engine.execution_options(isolation_level="READ COMMITTED")
        with self._explained(), engine.begin() as connection:
            _lock(_PostgresTransaction(connection.connection.driver_connection), ["schema"])
            yield connection

    def _connect(self) -> psycopg.Connection[Any]:
        connection = psycopg.connect(**{**self._options, "client_encoding": "UTF8"})
        connection.execute(_SETTINGS)
        connection.commit()
        return connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except PoolTimeout as error:
            raise DatabaseFailure(f"All connections to {self.place} are busy.") from error
        except (DBAPIError, psycopg.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            said = str(cause).partition("\n")[0].rstrip(".")
            if (getattr(cause, "sqlstate", None) or "").startswith(_LIMIT_EXCEEDED):
                raise TooLarge(f"PostgreSQL cannot store this: {said}.") from error
            if isinstance(cause, psycopg.DataError | psycopg.IntegrityError):
                raise PlayheadError(f"PostgreSQL cannot store this: {said}.") from error
            raise DatabaseFailure(
                f"Cannot use {self.place}: {said}.",
                "Check its name and owner, and that PostgreSQL is running and has room.",
            ) from error
