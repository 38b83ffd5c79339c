"""The routes that read: runs, their steps and analyses, cases, and what the caller may do."""

import inspect
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import Depends, Query
from typing_extensions import NotRequired, TypedDict

from playhead import __version__
from playhead.archive.store import RunFilter, RunSummary
from playhead.cases import KeptDocument
from playhead.inspector.context import ContextDocument, context_windows
from playhead.inspector.diff import DiffDocument
from playhead.inspector.documents import step_document
from playhead.inspector.failures import FailuresDocument, grouped
from playhead.inspector.findings import FindingsDocument
from playhead.inspector.hits import HitsDocument, hits_in
from playhead.inspector.listing import run_document
from playhead.inspector.origin import OriginDocument
from playhead.inspector.patches import fork_patch, step_patch
from playhead.inspector.shapes import RawDocument, RunDocument, StepDocument
from playhead.inspector.step_summary import OutlineDocument, for_visitors, outline_document
from playhead.server.access import Access, Granted, Loader, NamedRun, Refused, Served, jobs_of
from playhead.server.cache import A_SCREEN, LONG, TurnDocument, digests
from playhead.server.routing import router
from playhead.service import filters

routes = router()


_MOST_RELATIVES = 500
_MOST_COUNTED = 100_000


class RunListDocument(TypedDict):
    runs: list[RunDocument]
    matching: int  # At most one more than the limit: counting them all costs another search.
    total: int  # Counting stops after 100,000.


def _parameter(each: filters.Filter) -> inspect.Parameter:
    kind: Any = Literal[each.choices] if each.choices else str
    shape = Annotated[(list[kind] if each.repeats else kind) | None, Query()]  # type: ignore[valid-type]
    return inspect.Parameter(
        each.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=shape
    )


def _query(**texts: Any) -> filters.Query:
    return filters.Query.parse(texts)


_query.__signature__ = inspect.Signature(list(map(_parameter, filters.FILTERS)))  # type: ignore[attr-defined]
Wanted = Annotated[filters.Query, Depends(_query)]  # A parameter of the URL for each filter.
Limit = Annotated[int, Query(ge=1, le=10_000)]


def find(access: Access, wanted: RunFilter) -> list[RunSummary]:
    if access.may_see is None:
        return access.archive.runs(wanted)
    return access.visible(access.archive.runs(replace(wanted, limit=None)))[: wanted.limit]


def count(access: Access) -> int:
    if access.may_see is None:
        return access.archive.count(at_most=_MOST_COUNTED + 1)
    return len(find(access, RunFilter(limit=_MOST_COUNTED + 1)))


@routes.get("/runs")
def list_runs(
    access: Granted, service: Served, query: Wanted, limit: Limit = 200
) -> RunListDocument:
    found = service.find(query, limit + 1, offline=True)
    runs = list(map(run_document, found[:limit]))
    return {"runs": runs, "matching": len(found), "total": count(access)}


@routes.get("/runs/{run}")
def outline(
    run: str, access: Granted, runs: Loader, limit: Annotated[int | None, Query(ge=0)] = None
) -> OutlineDocument:
    """`limit` gives at most that many lines, for the page to draw while it waits for the rest."""
    access.archive.ingest()
    if limit is None:
        document = outline_document(runs.load(run, fresh=True).view)
    else:
        if access.summary(run).step_count > LONG:
            limit = min(limit, A_SCREEN)
        document = outline_document(runs.first_steps(run, limit), limit)
    return document if access.own_files else for_visitors(document)


@routes.get("/runs/{run}/hits")
def hits(loaded: NamedRun, text: str) -> HitsDocument:
    return hits_in(loaded.view, text)


@routes.get("/runs/{run}/patch")
def written(access: Granted, loaded: NamedRun) -> str | None:
    """What a fork left changed in its private view. Only their owner gets the files' contents."""
    return fork_patch(access.archive.workspace, loaded.view) if access.own_files else None


@routes.get("/runs/{run}/turn")
def turn(run: str, access: Granted) -> TurnDocument:
    return next(digests(access.archive, [access.summary(run)])).turn


@routes.get("/runs/{run}/family")
def family(run: str, access: Granted) -> list[RunDocument]:
    """The run's first ancestor, and all that descends from it."""
    root = access.summary(run)
    seen = {root.id}
    while root.parent_run and root.parent_run not in seen:
        seen.add(root.parent_run)
        try:
            root = access.summary(root.parent_run)
        except Refused:
            break
    found, todo = {root.id: root}, [root.id]
    while todo and len(found) < _MOST_RELATIVES:
        forks = find(access, RunFilter(parent_run=todo.pop(), limit=_MOST_RELATIVES))
        todo += [fork.id for fork in forks if fork.id not in found]
        found |= {fork.id: fork for fork in forks}
    return [run_document(each) for each in found.values()]


# One step, loaded when it is selected.


_AROUND = 20  # Lines.


class SourceDocument(TypedDict):
    path: str
    line: int
    first_line: int
    lines: list[str]
    changed: bool  # The file was saved after the run began.


@routes.get("/runs/{run}/steps/{step}")
def step(loaded: NamedRun, step: str) -> StepDocument:
    found = loaded.view.step(step)
    view = loaded.traced() if found.kind == "model" else loaded.view
    return step_document(view, found, context=False)  # The page has it for the whole run.


@routes.get("/runs/{run}/steps/{step}/raw")
def raw(loaded: NamedRun, step: str) -> RawDocument | None:
    found = loaded.view.step(step)
    return step_document(loaded.traced(), found, raw=True, context=False).get("raw")


@routes.get("/runs/{run}/steps/{step}/patch")
def patch(access: Granted, loaded: NamedRun, step: str) -> str | None:
    """What the step did to files. Only their owner gets their contents."""
    found = loaded.view.step(step)
    return step_patch(access.archive.workspace, loaded.view, found) if access.own_files else None


@routes.get("/runs/{run}/steps/{step}/source")
def source(access: Granted, loaded: NamedRun, step: str) -> SourceDocument:
    run, place = loaded.view.run, loaded.view.step(step).source or ""
    name, _, number = place.rpartition(":")
    # A file from elsewhere never picks a path to read.
    is_ours = access.own_files and not run.imported
    if not (is_ours and run.program and name.endswith(".py") and number.isdecimal()):
        raise Refused(404, "The source is shown only where the run was recorded.")
    path, line = Path(run.program.cwd, name), int(number)
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
        changed = path.stat().st_mtime > (run.started_at or 0)
    except OSError as error:
        raise Refused(404, f"Cannot read {path}: {error.strerror}.") from None
    first = max(line - _AROUND, 1)
    shown = lines[first - 1 : line + _AROUND]
    return {"path": name, "line": line, "first_line": first, "lines": shown, "changed": changed}


# The inspector's analyses, of one run or of several.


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


# Keeps a run as a regression case, in the user's own repository.


class KeepDocument(TypedDict):
    name: str
    checks: list[str]
    judge: str | None
    rerun: NotRequired[list[str]]
    accept: NotRequired[bool]


@routes.post("/runs/{run}/case")
def keep(access: Granted, service: Served, loaded: NamedRun, body: KeepDocument) -> KeptDocument:
    jobs_of(access)  # A check may run code or ask a model.
    return service.keep(
        loaded.view,
        body["name"],
        body["checks"],
        judge=body["judge"],
        rerun=body.get("rerun", ()),
        accept=body.get("accept", False),
    )


# Tells the page what is on, so that it offers nothing that would be refused.


class CapabilitiesDocument(TypedDict):
    version: str
    execute: bool
    own_files: bool
    chat: str | None  # The program to talk to.


@routes.get("/capabilities")
def capabilities(access: Granted) -> CapabilitiesDocument:
    return {
        "version": __version__,
        "execute": access.jobs is not None,
        "own_files": access.own_files,
        "chat": access.chats.name if access.chats else None,
    }
