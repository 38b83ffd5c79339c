"""Finding runs, and opening one."""

import inspect
from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import Depends, Query
from typing_extensions import TypedDict

from playhead.archive.store import RunFilter, RunSummary
from playhead.inspector.listing import run_document
from playhead.inspector.shapes import RunDocument
from playhead.inspector.step_summary import OutlineDocument, outline_document
from playhead.server.access import Access, Granted, Loader, Refused, Served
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
        return outline_document(runs.load(run, fresh=True).view)
    if access.summary(run).step_count > LONG:
        limit = min(limit, A_SCREEN)
    return outline_document(runs.first_steps(run, limit), limit)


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
