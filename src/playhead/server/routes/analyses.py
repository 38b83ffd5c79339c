"""The inspector's analyses, of one run or of several."""

from typing import Annotated

from fastapi import Query

from playhead.inspector.context import ContextDocument, context_windows
from playhead.inspector.diff import DiffDocument
from playhead.inspector.failures import FailuresDocument, grouped
from playhead.inspector.findings import FindingsDocument
from playhead.inspector.origin import OriginDocument
from playhead.server.access import NamedRun, Served
from playhead.server.cache import digests
from playhead.server.routes.runs import Limit, Wanted
from playhead.server.routing import router

routes = router()


@routes.get("/runs/{run}/findings")
def findings(run: str, service: Served) -> FindingsDocument:
    return service.why(run)


@routes.get("/runs/{run}/context")
def context(loaded: NamedRun) -> ContextDocument:
    return loaded.analysed(context_windows)


@routes.get("/runs/{run}/origin")
def origin(run: str, service: Served, text: str) -> OriginDocument:
    return service.origin(run, text)


@routes.get("/diff")
def diff(service: Served, run: Annotated[list[str], Query(max_length=3)]) -> DiffDocument:
    return service.diff(run)


@routes.get("/failures")
def failures(service: Served, query: Wanted, limit: Limit = 200) -> FailuresDocument:
    runs = service.find(query, limit, offline=True)
    return grouped(runs, (digest.marks for digest in digests(service.archive, runs)))
