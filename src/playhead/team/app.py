"""The debugger's app, behind tokens, with the routes that a team needs."""

from __future__ import annotations

import logging

from fastapi import APIRouter, Depends, FastAPI, Request, Response

from playhead.archive.database import Database, DatabaseFailure
from playhead.server import receiving
from playhead.server.access import Refused
from playhead.server.app import create_app, explain
from playhead.team import gate
from playhead.team.limits import BodyLimit, Rate
from playhead.team.metrics import Timing
from playhead.team.routes import admin, public, runs
from playhead.team.upkeep import Upkeep

_log = logging.getLogger("playhead")


def create_team_app(database: Database, *, rate: int) -> FastAPI:
    """`rate` is how many requests a second one token may make."""
    traces = APIRouter(dependencies=[Depends(gate.needs("writer"))])
    traces.include_router(receiving.receiver(_log.warning))
    routers = [public.routes, runs.routes, admin.routes, traces]
    if database.is_postgres:
        from playhead.team import queue

        queue.prepare(database)
        routers.append(queue.routes)
    app = create_app(gate.access, routers=routers)
    app.state.database, app.state.rate = database, Rate(rate)
    app.state.upkeep = Upkeep(database)
    app.router.on_startup.append(app.state.upkeep.start)
    app.add_exception_handler(DatabaseFailure, _database_away)
    app.add_middleware(BodyLimit)
    app.add_middleware(Timing)
    return app


def _database_away(request: Request, error: Exception) -> Response:
    """The cause names the database's host, so it goes only to the log."""
    _log.warning("%s", getattr(error, "message", error))
    away = Refused(503, "The server cannot use its database.", "Try again soon.", retry_after=1)
    return explain(request, away)
