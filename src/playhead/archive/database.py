"""What the archive needs of a database: transactions, and a schema that is up to date."""

from __future__ import annotations

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from playhead.archive import sql
from playhead.archive.sql import Link
from playhead.model.errors import PlayheadError

if TYPE_CHECKING:
    from sqlalchemy import Connection

# Oldest first. Listed so that a current archive needs no Alembic.
REVISIONS = ("0004",)


class DatabaseFailure(PlayheadError):
    """The database itself failed, whatever was asked of it."""


class Database(ABC):
    """Each transaction has a connection to itself, so threads can share this."""

    place: str  # For messages. It holds no password.
    is_postgres = False
    writable = True

    @abstractmethod
    def reading(self) -> AbstractContextManager[Connection]:
        """One snapshot. It never waits for a writer."""

    @abstractmethod
    def writing(self, *names: str) -> AbstractContextManager[Connection]:
        """One transaction, which is on the disk when it ends.

        No other that gives one of these names runs beside it.
        """

    @abstractmethod
    def prepare(self) -> None:
        """Create the schema, or bring it up to date."""

    @abstractmethod
    def vacuum(self) -> None:
        """Give back the room of deleted rows."""

    @abstractmethod
    def size(self) -> int:
        """In bytes."""

    def plain_reading(self) -> AbstractContextManager[Link]:
        """As `reading`, for the statements of `sql` alone."""
        return self.reading()

    def plain_writing(self, *names: str) -> AbstractContextManager[Link]:
        """As `writing`, for the statements of `sql` alone."""
        return self.writing(*names)

    def held_open(self) -> AbstractContextManager[object]:
        """For many transactions in a row."""
        return nullcontext()

    def is_current(self) -> bool:
        with self.plain_reading() as link:
            return self._revision(link) == REVISIONS[-1]

    def _migrate(self) -> None:
        with self.writing("schema") as connection:
            revision = self._revision(connection)
            if revision is None:
                from playhead.archive.creation import create

                create(connection, REVISIONS[-1])
            elif revision != REVISIONS[-1]:
                from playhead.archive.migrations import upgrade

                upgrade(connection)

    def _revision(self, link: Link) -> str | None:
        if self.is_postgres:
            versioned = "SELECT 1 WHERE to_regclass('alembic_version') IS NOT NULL"
        else:
            versioned = "SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'"
        query = "SELECT version_num FROM alembic_version"
        found = sql.column(link, query) if sql.run(link, versioned) else []
        revision: str | None = next(iter(found), None)
        if revision is not None and revision < REVISIONS[0]:
            raise PlayheadError(
                f"{self.place} has schema {revision}, from before Playhead's first release.",
                "Export its runs with the Playhead that wrote it. Then move it away, and import "
                "them with this one.",
            )
        if revision is not None and revision not in REVISIONS:
            raise PlayheadError(
                f"{self.place} has schema {revision}; this Playhead reads up to {REVISIONS[-1]}.",
                "A newer Playhead wrote it. Upgrade Playhead to read it.",
            )
        return revision
