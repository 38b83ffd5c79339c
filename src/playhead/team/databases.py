"""Opens the database that `--db` names."""

from __future__ import annotations

import os
from importlib.util import find_spec

from playhead.archive.database import Database
from playhead.archive.sqlite import SqliteDatabase
from playhead.model.errors import PlayheadError, installing
from playhead.workspace.location import Workspace

FILE_NAME = "team.db"  # Apart from the workspace's own runs, which `gc` looks after.


def open_database(url: str | None, *, create: bool = True) -> Database:
    """With its schema brought up to date. With no address, it is a file in the workspace."""
    database = _named((url or "").strip())
    if isinstance(database, SqliteDatabase) and not (create or os.path.exists(database.path)):
        raise PlayheadError(
            f"There is no team's database at {database.path}.",
            "Name it with --db, or ask a server with --remote.",
        )
    database.prepare()
    return database


def _named(url: str) -> Database:
    if not url:
        workspace = Workspace.find()
        try:
            workspace.create()
        except OSError as error:
            raise PlayheadError(
                f"Cannot make {workspace.path}: {error.strerror}.", "Name a database with --db."
            ) from None
        return SqliteDatabase(os.path.join(workspace.path, FILE_NAME))
    scheme, _, rest = url.partition("://")
    if scheme == "sqlite" and rest.startswith("/") and rest[1:]:
        return SqliteDatabase(os.path.abspath(rest[1:]))
    if scheme not in ("postgresql", "postgres", "postgresql+psycopg"):
        raise PlayheadError(
            "--db is not the address of a PostgreSQL or SQLite database.",
            "Write it as postgresql://USER@HOST/NAME, or as sqlite:///FILE.",
        )
    if not find_spec("psycopg"):
        raise PlayheadError("PostgreSQL needs the extra `team`.", installing("team"))
    from playhead.archive.postgres import PostgresDatabase

    return PostgresDatabase(f"postgresql://{rest}")
