"""Who is asking: the token decides the project and the role of every request."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated
from urllib.parse import unquote

from fastapi import Depends, Request

from playhead.archive.database import Database
from playhead.archive.store import Archive
from playhead.server.access import Refused
from playhead.team.server import tokens
from playhead.team.server.limits import Rate
from playhead.team.server.tokens import ROLES, Role

COOKIE = "playhead_token"


@dataclass(frozen=True, slots=True, kw_only=True)
class Caller:
    """The holder of a request's token, with its project and role."""

    project: str
    role: Role
    token: str  # Its id.
    name: str
    database: Database

    @property
    def who(self) -> str:
        """The caller's name in the audit log."""
        return f"{self.name} ({self.token})" if self.name else self.token

    @property
    def archive(self) -> Archive:
        """The archive of the caller's project."""
        return archive_of(self.database, self.project)

    def has(self, role: Role) -> bool:
        """Return whether the caller has this role or a higher one."""
        return ROLES.index(self.role) >= ROLES.index(role)


@lru_cache(maxsize=1024)
def archive_of(database: Database, project: str) -> Archive:
    """Return a project's archive. It is the same object each time, since it keys a cache."""
    return Archive(database, None, project=project)


def check_origin(request: Request) -> None:
    """Refuse a request from another site's page.

    A browser would send our cookie even with a request from another port of this host.
    """
    origin = request.headers.get("origin")
    if origin is not None and origin.partition("://")[2] != request.headers.get("host"):
        raise Refused(
            403,
            "Pages of other sites may not use this server.",
            "If this is its own page, have the reverse proxy pass the Host header on.",
        )


def identify(request: Request, token: str) -> Caller:
    """Return the token's caller. Refuse a token that is unknown, revoked or over its rate."""
    database: Database = request.app.state.database
    rate: Rate = request.app.state.rate
    rate.count(tokens.digest(token).hex())  # First, so that a flood costs the database nothing.
    if found := tokens.find(database, token):
        return Caller(
            project=found["project"],
            role=found["role"],
            token=found["id"],
            name=found["name"],
            database=database,
        )
    rate.count_failure(request.client.host if request.client else "")
    raise Refused(
        401,
        "The token is not this server's, or it was revoked." if token else "A token is needed.",
        "An admin makes one with `playhead token create --remote`.",
    )


def token_of(request: Request) -> str:
    """Return the token in a request's header or cookie, or an empty text."""
    given = re.sub(r"(?i)^bearer\b", "", request.headers.get("authorization", "")).strip()
    return given or request.cookies.get(COOKIE, "")


def _caller(request: Request) -> Caller:
    check_origin(request)
    caller = identify(request, token_of(request))
    # A browser's tabs share the cookie, so a page says whose name it shows.
    shown = request.headers.get("playhead-member")
    if shown is not None and unquote(shown) != f"{caller.role} {caller.project}":
        raise Refused(412, "Another tab has signed in with another token.", "Reload the page.")
    return caller


Reader = Annotated[Caller, Depends(_caller)]


def needs(role: Role) -> Callable[[Caller], object]:
    """Return a FastAPI dependency that refuses callers without this role."""

    async def allowed(caller: Reader) -> Caller:
        if not caller.has(role):
            raise Refused(
                403,
                f"This takes the role {role}, and the token has the role {caller.role}.",
                "An admin makes another with `playhead token create --remote`.",
            )
        return caller

    return allowed


Writer = Annotated[Caller, Depends(needs("writer"))]
Admin = Annotated[Caller, Depends(needs("admin"))]
