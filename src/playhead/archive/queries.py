"""Finds runs by their rows, without reading their journals."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, Table, func, select

from playhead.archive import facets, search
from playhead.archive.schema import labels, runs, segments, spans, steps, texts
from playhead.archive.summary import RunFilter, RunSummary, no_runs, not_a_whole_session
from playhead.model.errors import PlayheadError

_NEWEST_FIRST = (runs.c.at.desc(), runs.c.key.desc())
_MOST_NAMED = 5
_STEP_BYTES = 50


def listed(project: str) -> ColumnElement[bool]:
    return (runs.c.project == project) & runs.c.status.is_not(None)


def resolve(connection: Connection, project: str, ref: str, where: str) -> str:
    ids = select(runs.c.id).where(listed(project))
    found: list[str]
    if ref == "last":
        found = list(connection.scalars(ids.order_by(*_NEWEST_FIRST).limit(1)))
    else:
        following = ids.where(runs.c.id >= ref).order_by(runs.c.id).limit(_MOST_NAMED + 1)
        found = [id_ for id_ in connection.scalars(following) if id_.startswith(ref)]
    if ref and (len(found) == 1 or ref in found):
        return found[0]
    if ref and found:
        names = ", ".join(found[:_MOST_NAMED]) + (" and more" if found[_MOST_NAMED:] else "")
        raise PlayheadError(f"{ref!r} is the start of several runs: {names}.", "Type more of it.")
    if connection.scalar(ids.limit(1)) is None:
        raise no_runs(where)
    raise unknown_run(ref, where)


def unknown_run(ref: str, where: str) -> PlayheadError:
    if (session := ref.removeprefix("session:")) != ref:
        return not_a_whole_session(session)
    return PlayheadError(
        f"There is no run {ref!r} in {where}.",
        "`playhead list` shows the runs. Give an id, the start of one, or `last`.",
    )


def summaries(connection: Connection, project: str, wanted: RunFilter) -> list[RunSummary]:
    # Only keys are sorted, so that a filter which most runs pass reads few of their rows.
    keys = _keys(connection, project, wanted, in_order=True).limit(wanted.limit)
    return _summaries(connection, runs.c.key.in_(keys.correlate(None)))


def _summaries(connection: Connection, among: ColumnElement[bool]) -> list[RunSummary]:
    own = (labels.c.run == runs.c.key) & (labels.c.step == "")
    query = select(runs.c.key, runs.c.summary, labels.c.name, labels.c.value)
    query = query.select_from(runs.outerjoin(labels, own))
    query = query.where(among).order_by(*_NEWEST_FIRST, labels.c.at)
    found: dict[int, dict[str, Any]] = {}
    for key, stored, name, value in connection.execute(query):
        fields = found.setdefault(key, stored)
        if name is not None:
            fields["labels"][name] = value
    return [
        RunSummary(**{**fields, **{name: tuple(fields[name]) for name in ("problems", "edits")}})
        for fields in found.values()
    ]


def summary(connection: Connection, key: int) -> RunSummary:
    return _summaries(connection, runs.c.key == key)[0]


def count(connection: Connection, project: str, wanted: RunFilter, at_most: int | None) -> int:
    matching = _keys(connection, project, wanted, in_order=False).limit(at_most).subquery()
    return connection.scalar(select(func.count()).select_from(matching)) or 0


def find(connection: Connection, project: str, run_id: str) -> tuple[int | None, str | None]:
    """A run's key and status, listed or not."""
    query = select(runs.c.key, runs.c.status).where(runs.c.project == project, runs.c.id == run_id)
    row = connection.execute(query).first()
    return (row[0], row[1]) if row else (None, None)


def weights(connection: Connection, project: str) -> dict[str, int]:
    def total(size: ColumnElement[int], table: Table) -> ColumnElement[int]:
        own = select(func.coalesce(func.sum(size), 0)).where(table.c.run == runs.c.key)
        return own.scalar_subquery()

    weight = (
        func.length(runs.c.summary)
        + total(func.length(segments.c.data), segments)
        + total(func.length(spans.c.data), spans)
        + total(func.length(texts.c.words), texts) * 2  # The index holds about as much again.
        + total(func.length(steps.c.name) + _STEP_BYTES, steps)
    )
    rows = connection.execute(select(runs.c.id, weight).where(listed(project)))
    return {run_id: int(size) for run_id, size in rows}


def _keys(
    connection: Connection, project: str, wanted: RunFilter, *, in_order: bool
) -> Select[Any]:
    query = select(runs.c.key).where(*_conditions(project, wanted))
    query = query.order_by(*_NEWEST_FIRST) if in_order else query
    if wanted.text is None:
        return query
    match = search.match(connection, project, wanted.text)
    if match.confirm is None:
        return query.where(match.likely)
    # The offset keeps the planner from confirming runs before they are sorted and counted off.
    likely = query.add_columns(runs.c.at).where(match.likely).offset(0).subquery()
    query = select(likely.c.key).where(match.confirm(likely.c.key))
    return query.order_by(likely.c.at.desc(), likely.c.key.desc()) if in_order else query


def _conditions(project: str, wanted: RunFilter) -> Iterator[ColumnElement[bool]]:
    yield listed(project)
    for name in ("session", "user", "status", "parent_run"):
        if (value := getattr(wanted, name)) is not None:
            yield runs.c[name] == value
    if wanted.since is not None:
        yield runs.c.at >= wanted.since
    if wanted.before is not None:
        yield runs.c.at < wanted.before
    if wanted.tool is not None:
        yield facets.has("tool", wanted.tool)
    if wanted.model is not None:
        yield facets.has("model", wanted.model)
    yield from (facets.has("tag", *pair) for pair in wanted.tags)
    yield from (facets.has("label", *pair) for pair in wanted.labels)
