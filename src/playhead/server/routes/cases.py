"""Keeps a run as a regression case, in the user's own repository."""

from typing_extensions import TypedDict

from playhead.cases import KeptDocument, keep_case
from playhead.server.access import Granted, NamedRun, Refused, jobs_of
from playhead.server.routing import router

routes = router()


class KeepDocument(TypedDict):
    name: str
    checks: list[str]
    judge: str | None


@routes.post("/runs/{run}/case")
def keep(access: Granted, loaded: NamedRun, body: KeepDocument) -> KeptDocument:
    jobs_of(access)  # A check may run code or ask a model.
    if not access.own_files:
        raise Refused(403, "A case is a file in your repository.", "Use `playhead keep` there.")
    workspace = access.archive.workspace
    return keep_case(workspace, loaded.view, body["name"], body["checks"], judge=body["judge"])
