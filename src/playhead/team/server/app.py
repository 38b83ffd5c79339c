"""The debugger's app, behind tokens, with the routes that a team needs."""

from __future__ import annotations

import logging
import os
from importlib.util import find_spec

from fastapi import APIRouter, Depends, FastAPI, Request, Response

from playhead.archive.database import Database, DatabaseFailure
from playhead.archive.sqlite import SqliteDatabase
from playhead.model.errors import PlayheadError, installing
from playhead.server import otlp
from playhead.server.access import Access, Refused
from playhead.server.app import create_app, explain
from playhead.team.server import auth
from playhead.team.server.limits import BodyLimit, Rate
from playhead.team.server.maintenance import Upkeep
from playhead.team.server.metrics import Timing
from playhead.team.server.routes import admin, public, runs
from playhead.workspace.location import Workspace

_log = logging.getLogger("playhead")


def create_team_app(database: Database, *, rate: int) -> FastAPI:
    """Build the team server. `rate` is how many requests a second one token may make."""
    traces = APIRouter(dependencies=[Depends(auth.needs("writer"))])
    traces.include_router(otlp.receiver(_log.warning))
    routers = [public.routes, runs.routes, admin.routes, traces]
    if database.is_postgres:
        from playhead.team.server import queue

        queue.prepare(database)
        routers.append(queue.routes)
    app = create_app(_access, routers=routers)
    app.state.database, app.state.rate = database, Rate(rate)
    app.state.upkeep = Upkeep(database)
    app.router.on_startup.append(app.state.upkeep.start)
    app.add_exception_handler(DatabaseFailure, _database_away)
    app.add_middleware(BodyLimit)
    app.add_middleware(Timing)
    return app


async def _access(caller: auth.Reader) -> Access:
    """The gate for the routes that the team server shares with `playhead ui`."""
    if not (caller.has("writer") and caller.database.is_postgres):
        return Access(archive=caller.archive)
    from playhead.team.server.queue import TeamJobs

    return Access(archive=caller.archive, jobs=TeamJobs(caller))


def _database_away(request: Request, error: Exception) -> Response:
    """The cause names the database's host, so it goes only to the log."""
    _log.warning("%s", getattr(error, "message", error))
    away = Refused(503, "The server cannot use its database.", "Try again soon.", retry_after=1)
    return explain(request, away)


# Opens the database that `--db` names.

FILE_NAME = "team.db"  # Apart from the workspace's own runs, which `gc` looks after.


def open_database(url: str | None, *, create: bool = True) -> Database:
    """Open a team's database and update its schema. With no `url`, use the workspace's file."""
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
