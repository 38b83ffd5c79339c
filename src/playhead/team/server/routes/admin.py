"""What only an admin may do, within the token's own project."""

from typing import Annotated

from fastapi import Depends, Query, Request
from pydantic import Field
from typing_extensions import NotRequired, TypedDict

from playhead.archive.store import RunFilter
from playhead.server.access import Refused
from playhead.server.routing import router
from playhead.team.server import audit, maintenance, tokens
from playhead.team.server.auth import Admin, needs
from playhead.team.server.routes.runs import ids_of

routes = router("/v1")
routes.dependencies.append(Depends(needs("admin")))


class WantedTokenDocument(TypedDict):
    role: tokens.Role
    name: str


class RetentionDocument(TypedDict):
    days: Annotated[int, Field(ge=1, le=36_500)] | None  # None keeps runs for ever.


class DeletionDocument(TypedDict):
    runs: list[str]  # As `RUN` is written.
    user: str | None  # And all of this user's.
    dry_run: bool
    allow_again: NotRequired[bool]  # They may be pushed again.


class DeletedDocument(TypedDict):
    runs: list[str]


@routes.get("/tokens")
def list_tokens(caller: Admin) -> list[tokens.TokenDocument]:
    return tokens.listed(caller.database, caller.project)


@routes.post("/tokens")
def create_token(caller: Admin, body: WantedTokenDocument) -> tokens.NewTokenDocument:
    return tokens.create(caller.database, caller.project, body["role"], body["name"], caller.who)


@routes.delete("/tokens/{id}")
def revoke_token(caller: Admin, id: str) -> tokens.TokenDocument:
    if revoked := tokens.revoke(caller.database, caller.project, id, caller.who):
        return revoked
    raise Refused(404, f"There is no token with the id {id!r}.", "`playhead token list` has them.")


@routes.get("/retention")
def read_retention(caller: Admin) -> RetentionDocument:
    return {"days": maintenance.keep_days(caller.database)[caller.project]}


@routes.put("/retention")
def set_retention(caller: Admin, body: RetentionDocument, request: Request) -> RetentionDocument:
    maintenance.set_keep_days(caller.database, caller.project, body["days"], caller.who)
    request.app.state.upkeep.hurry()
    return body


@routes.post("/deletions")
def delete_runs(caller: Admin, body: DeletionDocument) -> DeletedDocument:
    """Forks go too, since each holds its parent's past."""
    refs = body["runs"]
    if body["user"] is not None:
        if not (theirs := caller.archive.runs(RunFilter(user=body["user"], limit=None))):
            hint = "Nothing was deleted. A user that is an e-mail address was redacted when pushed."
            raise Refused(404, f"No run has the user {body['user']!r}.", hint)
        refs += [run.id for run in theirs]
    named = ids_of(caller, refs, forks=True)
    if body["dry_run"]:
        return {"runs": named}
    bar = not body.get("allow_again")
    return {"runs": maintenance.delete(caller.database, caller.project, named, caller.who, bar=bar)}


@routes.get("/audit")
def read_audit(
    caller: Admin,
    before: Annotated[int | None, Query(ge=0, lt=2**53)] = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
) -> list[audit.EntryDocument]:
    """Newest first. For older entries, give the last one's id as `before`."""
    with caller.database.reading() as tx:
        return audit.entries(tx, caller.project, before=before, limit=limit)
