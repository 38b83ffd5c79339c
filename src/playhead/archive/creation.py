"""Creates the current schema without importing Alembic.

`test_schema.py` checks that the result matches a released archive after its migrations.
"""

from __future__ import annotations

from sqlalchemy import Column, Connection, MetaData, String, Table

from playhead.archive import search
from playhead.archive.schema import metadata

_version = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def create(connection: Connection, revision: str) -> None:
    metadata.create_all(connection, checkfirst=False)
    search.create(connection)
    if connection.dialect.name == "postgresql":  # Or a filter that most runs pass looks rare.
        connection.exec_driver_sql("CREATE STATISTICS facets_together ON kind, digest FROM facets")
    _version.create(connection, checkfirst=True)
    connection.execute(_version.insert().values(version_num=revision))
