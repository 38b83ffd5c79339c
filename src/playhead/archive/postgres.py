"""The archive in PostgreSQL, where transactions that name different runs go side by side."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from zlib import crc32

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, create_engine, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from playhead.archive.database import Database, DatabaseFailure
from playhead.model.errors import PlayheadError, TooLarge

CONNECTIONS = 10  # For each process.
_PATIENCE_S = 10
# Names share this many locks, so that however many are held, PostgreSQL's table has room.
_LOCKS = 4096
_LOCK_SPACE = 0x706C6179  # Sets ours apart from other programs' advisory locks.
_LOCK = text(
    f"SELECT pg_advisory_xact_lock({_LOCK_SPACE}, n) FROM unnest(CAST(:locks AS integer[])) AS n"
)
# The best plan for a search depends on its words. A process that froze must not hold its locks.
_SETTINGS = (
    "SET jit = off; SET plan_cache_mode = force_custom_plan;"
    " SET idle_in_transaction_session_timeout = '5min'"
)
_LIMIT_EXCEEDED = "54"  # The class of SQLSTATE.


class PostgresDatabase(Database):
    is_postgres = True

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
        self._snapshots = self._engine.execution_options(isolation_level="REPEATABLE READ")

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._explained(), self._snapshots.begin() as connection:
            yield connection

    @contextmanager
    def writing(self, *names: str) -> Iterator[Connection]:
        with self._explained(), self._engine.begin() as connection:
            if names:  # All at once and in order, so that no two wait for each other.
                locks = {crc32(name.encode(errors="replace")) % _LOCKS for name in names}
                connection.execute(_LOCK, {"locks": sorted(locks)})
            yield connection

    def prepare(self) -> None:
        with self.reading() as connection:
            encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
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
        with self.reading() as connection:
            query = "SELECT pg_database_size(current_database())"
            return int(connection.exec_driver_sql(query).scalar_one())

    def close(self) -> None:
        self._engine.dispose()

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
