"""What the archive needs of a database: transactions, and a schema that is up to date."""

from __future__ import annotations

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext

from sqlalchemy import Column, Connection, MetaData, String, Table, select

from playhead.archive import search
from playhead.archive.schema import REVISIONS, metadata
from playhead.model.errors import PlayheadError

_version = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


class DatabaseFailure(PlayheadError):
    """The database itself failed, whatever was asked of it."""


class Database(ABC):
    """Each transaction has a connection to itself, so threads can share this."""

    place: str  # For messages. It holds no password.
    url: str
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

    def held_open(self) -> AbstractContextManager[object]:
        """For many transactions in a row."""
        return nullcontext()

    def is_current(self) -> bool:
        with self.reading() as connection:
            return self._revision(connection) == REVISIONS[-1]

    def _migrate(self) -> None:
        with self.writing("schema") as connection:
            revision = self._revision(connection)
            if revision is None:
                _create(connection)
            elif revision != REVISIONS[-1]:
                from playhead.archive.migrations import upgrade

                upgrade(connection)

    def _revision(self, connection: Connection) -> str | None:
        if not connection.dialect.has_table(connection, _version.name):
            return None
        revision: str | None = connection.scalar(select(_version))
        if revision is not None and revision not in REVISIONS:
            raise PlayheadError(
                f"{self.place} has schema {revision}; this Playhead reads up to {REVISIONS[-1]}.",
                "A newer Playhead wrote it. Upgrade Playhead to read it.",
            )
        return revision


def _create(connection: Connection) -> None:
    """What the migrations would build, as a test holds, without the cost of importing Alembic."""
    metadata.create_all(connection, checkfirst=False)
    search.create(connection)
    if connection.dialect.name == "postgresql":  # Or a filter that most runs pass looks rare.
        connection.exec_driver_sql("CREATE STATISTICS facets_together ON kind, digest FROM facets")
    _version.create(connection, checkfirst=True)
    connection.execute(_version.insert().values(version_num=REVISIONS[-1]))
