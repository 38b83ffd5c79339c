"""What the archive needs of a database: transactions, and a schema that is up to date."""

from __future__ import annotations

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from playhead.archive.sql import Transaction
from playhead.model.errors import PlayheadError

if TYPE_CHECKING:
    from sqlalchemy import Connection

# Oldest first. Listed so that a current archive needs no Alembic.
REVISIONS = ("0004", "0005")
# The version of what is derived from a run. Raise it in a release that changes summaries, prices,
# search words or the reading of spans, and every archive derives its runs again.
DERIVED = 2


class DatabaseFailure(PlayheadError):
    """The database itself failed, whatever was asked of it."""


class Database(ABC):
    """An SQLite or PostgreSQL database. Threads can share it: a transaction has its connection."""

    place: str  # For messages. It holds no password.
    is_postgres = False
    writable = True
    _transaction_type: type[Transaction]

    @abstractmethod
    def reading(self) -> AbstractContextManager[Transaction]:
        """Open a transaction that reads one snapshot. It never waits for a writer."""

    @abstractmethod
    def writing(self, *names: str) -> AbstractContextManager[Transaction]:
        """Open a transaction that may write, and that is on the disk when it ends.

        The names are locks: no other transaction that gives one of them runs at the same time.
        """

    @abstractmethod
    def prepare(self) -> None:
        """Create the schema, or bring it up to date."""

    @abstractmethod
    def vacuum(self) -> None:
        """Give back the room of deleted rows."""

    @abstractmethod
    def size(self) -> int:
        """Return the database's size in bytes."""

    def held_open(self) -> AbstractContextManager[object]:
        """Keep the database open, so that many transactions in a row are quick."""
        return nullcontext()

    def is_current(self) -> bool:
        """Return whether the schema is the latest. Raise if this Playhead cannot read it."""
        with self.reading() as tx:
            return self._revision(tx) == REVISIONS[-1]

    @abstractmethod
    def _changing_schema(self) -> AbstractContextManager[Connection]:
        """Open a transaction for SQLAlchemy and Alembic. Only one is open at a time."""

    def _migrate(self) -> None:
        with self._changing_schema() as connection:
            tx = self._transaction_type(connection.connection.driver_connection)
            revision = self._revision(tx)
            if revision is None:
                from playhead.archive.schema import create

                create(connection, tx, REVISIONS[-1])
            elif revision != REVISIONS[-1]:
                from playhead.archive.migrations import upgrade

                upgrade(connection)

    def _revision(self, tx: Transaction) -> str | None:
        if self.is_postgres:
            # Reading `pg_class` renews the session's cache of names, which may be from before
            # another process made the table.
            versioned = "SELECT 1 FROM pg_class WHERE oid = to_regclass('alembic_version')"
        else:
            versioned = "SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'"
        if not tx.run(versioned):
            return None
        revision: str | None = tx.value("SELECT version_num FROM alembic_version")
        if revision is None or revision in REVISIONS:
            return revision
        if revision < REVISIONS[0]:
            raise PlayheadError(
                f"{self.place} has schema {revision}, from before Playhead's first release.",
                "Export its runs with the Playhead that wrote it. Then move it away, and import "
                "them with this one.",
            )
        raise PlayheadError(
            f"{self.place} has schema {revision}; this Playhead reads up to {REVISIONS[-1]}.",
            "A newer Playhead wrote it. Upgrade Playhead to read it.",
        )
