"""The archive in an SQLite file. It has one writer at a time, whatever that one names."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from typing import TYPE_CHECKING
from urllib.parse import quote

from playhead.archive.database import REVISIONS, Database, DatabaseFailure
from playhead.archive.sql import Row, Transaction
from playhead.workspace.location import locked

if TYPE_CHECKING:
    from sqlalchemy import Connection

FILE_NAME = "archive.db"
_PATIENCE_S = 60  # A writer may be busy with a very long run.


class _SqliteTransaction(Transaction):
    driver: sqlite3.Connection

    def _execute(self, statement: str, values: Row) -> Sequence[Row]:
        return self.driver.execute(statement, values).fetchall()

    def _execute_many(self, statement: str, rows: Iterable[Row]) -> None:
        self.driver.executemany(statement, rows)


class SqliteDatabase(Database):
    """An SQLite file. It keeps no connection open, so forked processes can share it too."""

    _transaction_type = _SqliteTransaction

    def __init__(self, path: str, *, writable: bool = True) -> None:
        self.path = self.place = path
        self.writable = writable
        self._scratch: object = None

    def reading(self) -> AbstractContextManager[Transaction]:
        return self._transaction("BEGIN")

    def writing(self, *names: str) -> AbstractContextManager[Transaction]:
        return self._transaction("BEGIN IMMEDIATE")

    @contextmanager
    def held_open(self) -> Iterator[None]:
        """Keep a connection open, since SQLite checkpoints whenever its last one closes."""
        with self._explained():
            connection = self._connect()
            connection.execute("PRAGMA schema_version").fetchall()
        with closing(connection):
            yield

    def is_current(self) -> bool:
        return os.path.exists(self.path) and super().is_current()

    def prepare(self) -> None:
        # SQLite does not wait its turn to switch to WAL, so those who set up take turns here.
        with self._explained(), locked(os.path.dirname(self.path)):
            if not os.path.exists(self.path):
                os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
            if self.is_current():
                return
            with closing(self._connect()) as plain:
                plain.execute("PRAGMA journal_mode = WAL")
                if not plain.execute("SELECT 1 FROM sqlite_master").fetchall():
                    plain.executescript(_creation_script())
                    return
            self._migrate()

    def scratch_copy(self) -> SqliteDatabase:
        """Return a private, writable copy, which is removed with its last reference."""
        import tempfile

        with self._explained():
            scratch = tempfile.TemporaryDirectory(prefix="playhead-")
            copy = SqliteDatabase(os.path.join(scratch.name, FILE_NAME))
            copy._scratch = scratch
            if os.path.exists(self.path):
                with closing(self._connect()) as old, closing(sqlite3.connect(copy.path)) as new:
                    old.backup(new)
        copy.prepare()
        return copy

    def vacuum(self) -> None:
        with self._explained(), closing(self._connect()) as connection:
            connection.execute("VACUUM")
            if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise DatabaseFailure(
                    f"Another program is reading {self.path}, so deleted text is still in it.",
                    "Run the same command again when that program has ended.",
                )

    def size(self) -> int:
        """Return the bytes that are in use, with those that are still in the log."""
        with self.reading() as tx:
            pages = (
                "SELECT (page_count - freelist_count) * page_size"
                " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
            )
            return int(tx.value(pages))

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Transaction]:
        with self._explained(), closing(self._connect()) as connection, connection:
            connection.execute(begin)
            yield _SqliteTransaction(connection)

    @contextmanager
    def _changing_schema(self) -> Iterator[Connection]:
        from sqlalchemy import NullPool, create_engine
        from sqlalchemy.exc import DBAPIError

        engine = create_engine("sqlite://", creator=self._connect, poolclass=NullPool)
        try:
            with engine.begin() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
        except DBAPIError as error:
            raise self._failure(error.orig) from error

    def _connect(self) -> sqlite3.Connection:
        mode = "mode=rw"
        if not self.writable:  # With no log beside it, SQLite would try to make one.
            log = self.path + "-wal"
            mode = "mode=ro" if os.path.exists(log) and os.path.getsize(log) else "immutable=1"
        address = f"file:{quote(os.fsencode(self.path))}?{mode}"
        connection = sqlite3.connect(address, timeout=_PATIENCE_S, isolation_level=None, uri=True)
        # A journal is deleted on the strength of a commit. On macOS only `fullfsync` takes one past
        # the drive's own cache.
        connection.executescript(
            "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON"
        )
        return connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise self._failure(error) from error

    def _failure(self, cause: BaseException | None) -> DatabaseFailure:
        hint = "Check that the disk has room, and that no other program has locked the file."
        if type(cause) is sqlite3.DatabaseError:
            hint = "It is damaged. Restore it from a backup, or move it away to start anew."
        return DatabaseFailure(f"Cannot use {self.path}: {cause}.", hint)


def _creation_script() -> str:
    """Return the SQL that makes a new archive. It is remembered, to spare importing SQLAlchemy."""
    from playhead.archive.remembered import Remembered

    def ask() -> str:
        import tempfile

        with tempfile.TemporaryDirectory(prefix="playhead-") as scratch:
            model = SqliteDatabase(os.path.join(scratch, FILE_NAME))
            open(model.path, "xb").close()
            model._migrate()
            with model.reading() as tx:  # The search index makes its own `search_` tables.
                own = "sql IS NOT NULL AND name NOT GLOB 'search_*' AND name NOT GLOB 'sqlite_*'"
                statements = tx.column(f"SELECT sql FROM sqlite_master WHERE {own} ORDER BY rowid")
        version = f"INSERT INTO alembic_version VALUES ('{REVISIONS[-1]}')"
        return ";".join(("BEGIN IMMEDIATE", *statements, version, "COMMIT"))

    here = os.path.dirname(__file__)
    sources = [os.path.join(here, name) for name in ("sqlite.py", "schema.py", "search/fts5.py")]
    return Remembered("schema", lambda: sources).answer(REVISIONS[-1], ask)
