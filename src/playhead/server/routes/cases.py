"""Keeps a run as a regression case, in the user's own repository."""

from typing_extensions import TypedDict

from playhead.cases import KeptDocument
from playhead.server.access import Granted, NamedRun, Served, jobs_of
from playhead.server.routing import router

routes = router()


class KeepDocument(TypedDict):
    name: str
    checks: list[str]
    judge: str | None


@routes.post("/runs/{run}/case")
def keep(access: Granted, service: Served, loaded: NamedRun, body: KeepDocument) -> KeptDocument:
    jobs_of(access)  # A check may run code or ask a model.
    return service.keep(loaded.view, body["name"], body["checks"], judge=body["judge"])
