"""Tokens. Each gives one role in one project, and only its hash is stored."""

from __future__ import annotations

import hashlib
import secrets
import time
from typing import Any, Literal

from sqlalchemy import Row, bindparam, select
from typing_extensions import TypedDict

from playhead.archive.database import Database
from playhead.archive.schema import projects, tokens
from playhead.model.errors import PlayheadError
from playhead.team.server import audit

Role = Literal["reader", "writer", "admin"]
ROLES: tuple[Role, ...] = ("reader", "writer", "admin")  # Each may do what those before it may.

_LONGEST_NAME = 64
_VALID = select(tokens).where(tokens.c.digest == bindparam("digest"), tokens.c.revoked_at.is_(None))


class TokenDocument(TypedDict):
    id: str
    project: str
    role: Role
    name: str
    created_at: float
    revoked_at: float | None


class NewTokenDocument(TokenDocument):
    token: str  # Shown this once.


def create(database: Database, project: str, role: Role, name: str, who: str) -> NewTokenDocument:
    """A project begins with its first token."""
    project, name = _name(project, "A project's name"), name and _name(name, "A token's name")
    id_ = secrets.token_hex(4)
    token = f"ph_{id_}_{secrets.token_hex(24)}"
    row = {"id": id_, "project": project, "role": role, "name": name, "created_at": time.time()}
    with database.writing(project) as connection:
        if not connection.scalar(select(projects.c.name).where(projects.c.name == project)):
            connection.execute(projects.insert(), {"name": project})
        made = connection.execute(
            tokens.insert().returning(tokens), row | {"digest": digest(token)}
        )
        document = _document(made.one())
        audit.note(connection, project, who, "token.create", token=id_, role=role, name=name)
    return {**document, "token": token}


def find(database: Database, token: str) -> TokenDocument | None:
    """Asked on every request, so that revoking takes effect at once, in every process."""
    with database.reading() as connection:
        row = connection.execute(_VALID, {"digest": digest(token)}).first()
    return _document(row) if row else None


def listed(database: Database, project: str | None) -> list[TokenDocument]:
    query = select(tokens).order_by(tokens.c.project, tokens.c.created_at)
    with database.reading() as connection:
        own = query if project is None else query.where(tokens.c.project == project)
        return list(map(_document, connection.execute(own)))


def revoke(database: Database, project: str | None, id_: str, who: str) -> TokenDocument | None:
    """None if the project has no such token. With no project, it may be any one's."""
    named = [tokens.c.id == id_, *([] if project is None else [tokens.c.project == project])]
    change = tokens.update().where(*named, tokens.c.revoked_at.is_(None))
    with database.writing() as connection:
        revoked = connection.execute(change, {"revoked_at": time.time()}).rowcount
        row = connection.execute(select(tokens).where(*named)).first()
        if row and revoked:
            audit.note(connection, row.project, who, "token.revoke", token=id_)
    return _document(row) if row else None


def id_of(given: str) -> str:
    """From an id or from a whole token, which is what a person has when one has leaked."""
    return given.strip().removeprefix("ph_").partition("_")[0]


def digest(token: str) -> bytes:
    """A token is 192 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(token.encode(errors="replace")).digest()


def _name(given: str, what: str) -> str:
    name = given.strip()
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
        raise PlayheadError(f"{what} is one line of 1 to {_LONGEST_NAME} characters.")
    return name


def _document(row: Row[Any]) -> TokenDocument:
    return {
        "id": row.id,
        "project": row.project,
        "role": row.role,
        "name": row.name,
        "created_at": row.created_at,
        "revoked_at": row.revoked_at,
    }
