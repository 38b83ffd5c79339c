"""The routes that need no token: signing in, health and metrics. They tell of no project."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from typing_extensions import TypedDict

from playhead.archive.database import Database
from playhead.server.access import Refused
from playhead.server.routing import json_response
from playhead.team.server.auth import COOKIE, Caller, check_origin, identify, token_of

routes = APIRouter()

_SIGNED_IN_S = 30 * 86_400


class SignInDocument(TypedDict):
    token: str


@routes.get("/api/sign-in")
def signed_in(request: Request) -> Response:
    check_origin(request)
    try:
        return _as(identify(request, token) if (token := token_of(request)) else None)
    except Refused as error:
        if error.status != 401:
            raise
        return _as(None)


@routes.post("/api/sign-in")
def sign_in(request: Request, body: SignInDocument) -> Response:
    """The cookie is the token itself, so no server keeps a session, and revoking ends it."""
    check_origin(request)
    token = body["token"].strip()
    response = _as(identify(request, token))
    secure = "https" in (request.url.scheme, request.headers.get("origin", "").partition(":")[0])
    response.set_cookie(
        COOKIE, token, _SIGNED_IN_S, secure=secure, httponly=True, samesite="strict"
    )
    return response


@routes.delete("/api/sign-in")
def sign_out(request: Request) -> Response:
    check_origin(request)
    response = _as(None)
    response.delete_cookie(COOKIE)
    return response


def _as(caller: Caller | None) -> Response:
    return json_response({"project": caller and caller.project, "role": caller and caller.role})


@routes.get("/healthz")
def health(request: Request) -> Response:
    """200 if this process can use the database, and else 503."""
    database: Database = request.app.state.database
    with database.reading() as tx:
        tx.run("SELECT 1 FROM projects LIMIT 1")
    return json_response({"status": "ok"})


@routes.get("/metrics")
def metrics() -> Response:
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)


@routes.get("/openapi.json")
def schema(request: Request) -> Response:
    return json_response(request.app.openapi())
