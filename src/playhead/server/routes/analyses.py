"""The inspector's analyses, of one run or of several."""

from typing import Annotated

from fastapi import Query

from playhead.inspector.context import ContextDocument, context_windows
from playhead.inspector.diff import DiffDocument, diff_runs
from playhead.inspector.failures import FailuresDocument, grouped
from playhead.inspector.findings import FindingsDocument, findings_of
from playhead.inspector.origin import OriginDocument, origin_of
from playhead.server.access import Granted, Loader, NamedRun
from playhead.server.cache import digests
from playhead.server.routes.runs import Wanted, find
from playhead.server.routing import router

routes = router()


@routes.get("/runs/{run}/findings")
def findings(loaded: NamedRun) -> FindingsDocument:
    return loaded.analysed(findings_of)


@routes.get("/runs/{run}/context")
def context(loaded: NamedRun) -> ContextDocument:
    return loaded.analysed(context_windows)


@routes.get("/runs/{run}/origin")
def origin(loaded: NamedRun, text: str) -> OriginDocument:
    return origin_of(loaded.traced(), text)


@routes.get("/diff")
def diff(runs: Loader, run: Annotated[list[str], Query(max_length=3)]) -> DiffDocument:
    return diff_runs([runs.load(each).traced() for each in run])


@routes.get("/failures")
def failures(access: Granted, wanted: Wanted) -> FailuresDocument:
    access.archive.ingest()
    runs = find(access, wanted)
    return grouped(runs, (digest.marks for digest in digests(access.archive, runs)))
