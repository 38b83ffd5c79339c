"""Makes the app: the page, and the API behind a gate. It works under any path prefix."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from playhead.model.errors import PlayheadError, TooLarge
from playhead.server import access, events
from playhead.server.cache import RunCache
from playhead.server.routes import debug, jobs, runs
from playhead.server.routes.debug import DebugSessions
from playhead.server.routing import json_response

STATIC = Path(__file__).with_name("static")

# Should recorded text ever reach the page as markup, it can still neither run nor fetch.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors "
)


def create_app(
    gate: access.Gate, *, routers: Iterable[APIRouter] = (), framed_by: str = "'none'"
) -> FastAPI:
    """Return the app that serves the page, and the API behind this gate.

    `routers` come from `routing.router()`. `framed_by` is the policy's `frame-ancestors`.
    """
    app = FastAPI(title="Playhead", version="1", openapi_url=None)
    app.state.cache = RunCache()
    app.state.debugging = DebugSessions()
    app.router.on_shutdown.append(app.state.debugging.close)
    app.dependency_overrides[access.gate] = gate
    for router in (runs.routes, jobs.routes, debug.routes, events.routes, *routers):
        app.include_router(router)
    app.mount("/", StaticFiles(directory=STATIC, html=True))  # The page holds no data.
    for kind in (PlayheadError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, explain)
    app.add_middleware(_Headers, policy=_POLICY + framed_by)
    return app


def explain(request: Request, error: Exception) -> Response:
    """Return the JSON response for an error: its message and hint, under a fitting status."""
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"][1:])) or "The request"
        error = access.Refused(422, f"{place}: {first['msg']}.")
    elif isinstance(error, HTTPException):
        error = access.Refused(error.status_code, error.detail)
    elif isinstance(error, ClientDisconnect):
        error = PlayheadError("The request was cut off.", "Send it again.")
    assert isinstance(error, PlayheadError)
    if not isinstance(error, access.Refused):
        status = 413 if isinstance(error, TooLarge) else 400
        error = access.Refused(status, error.message, error.hint)
    response = json_response({"message": error.message, "hint": error.hint}, error.status)
    response.headers.update(error.headers)
    return response


class _Headers:
    def __init__(self, app: ASGIApp, policy: str) -> None:
        self._app = app
        self._policy = policy

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = self._policy
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Referrer-Policy"] = "no-referrer"
                # The bundle's names never change, and runs do not belong in a browser's cache.
                headers["Cache-Control"] = "no-cache" if "etag" in headers else "no-store"
            await send(message)

        await self._app(scope, receive, with_headers)
