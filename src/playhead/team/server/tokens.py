"""Tokens. Each gives one role in one project, and only its hash is stored."""

from __future__ import annotations

import hashlib
import secrets
import time
from typing import Literal, cast

from typing_extensions import TypedDict

from playhead.archive.database import Database
from playhead.archive.sql import Transaction
from playhead.model.errors import PlayheadError
from playhead.team.server import audit

Role = Literal["reader", "writer", "admin"]
ROLES: tuple[Role, ...] = ("reader", "writer", "admin")  # Each may do what those before it may.

_LONGEST_NAME = 64
_IN_PROJECT = "project = coalesce(?, project)"  # With None, any project.
_FIELDS = ("id", "project", "role", "name", "created_at", "revoked_at")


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
    """Make a token, and its project if this is the project's first."""
    project, name = _name(project, "A project's name"), name and _name(name, "A token's name")
    id_ = secrets.token_hex(4)
    token = f"ph_{id_}_{secrets.token_hex(24)}"
    row = {"id": id_, "project": project, "role": role, "name": name, "created_at": time.time()}
    with database.writing(project) as tx:
        tx.run("INSERT INTO projects (name) VALUES (?) ON CONFLICT DO NOTHING", project)
        tx.insert("tokens", row | {"digest": digest(token)})
        (document,) = _select(tx, "id = ?", id_)
        audit.note(tx, project, who, "token.create", token=id_, role=role, name=name)
    return {**document, "token": token}


def find(database: Database, token: str) -> TokenDocument | None:
    """Return a token's record, or None if it is unknown or revoked.

    Nothing is cached, so that revoking takes effect at once, in every process.
    """
    with database.reading() as tx:
        found = _select(tx, "digest = ? AND revoked_at IS NULL", digest(token))
    return found[0] if found else None


def listed(database: Database, project: str | None) -> list[TokenDocument]:
    """Return a project's tokens, also revoked ones. With no project, return all tokens."""
    with database.reading() as tx:
        return _select(tx, _IN_PROJECT, project)


def revoke(database: Database, project: str | None, id_: str, who: str) -> TokenDocument | None:
    """Revoke a token and return it, or None if it is unknown. With no project, look in all."""
    named = f"id = ? AND {_IN_PROJECT}"
    with database.writing(f"token {id_}") as tx:
        valid = f"SELECT project FROM tokens WHERE {named} AND revoked_at IS NULL"
        if owner := tx.value(valid, id_, project):
            tx.run("UPDATE tokens SET revoked_at = ? WHERE id = ?", time.time(), id_)
            audit.note(tx, owner, who, "token.revoke", token=id_)
        found = _select(tx, named, id_, project)
    return found[0] if found else None


def id_of(given: str) -> str:
    """Return a token's id, given that id or the whole token."""
    return given.strip().removeprefix("ph_").partition("_")[0]


def digest(token: str) -> bytes:
    """Return a token's hash. A token is 192 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(token.encode(errors="replace")).digest()


def _name(given: str, what: str) -> str:
    name = given.strip()
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
        raise PlayheadError(f"{what} is one line of 1 to {_LONGEST_NAME} characters.")
    return name


def _select(tx: Transaction, condition: str, *values: object) -> list[TokenDocument]:
    query = f"SELECT {', '.join(_FIELDS)} FROM tokens WHERE {condition}"
    rows = tx.run(f"{query} ORDER BY project, created_at", *values)
    return [cast(TokenDocument, dict(zip(_FIELDS, row, strict=True))) for row in rows]
