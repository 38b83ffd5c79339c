"""Finds runs by their rows, without reading their journals."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any

from playhead.archive import facets, search, sql
from playhead.archive.sql import Transaction
from playhead.archive.summary import RunFilter, RunSummary, no_runs, not_a_whole_session
from playhead.model.errors import NoSuchRun, PlayheadError

_LISTED = "runs.project = ? AND runs.status IS NOT NULL"
_NEWEST_FIRST = "ORDER BY runs.at DESC, runs.key DESC"
_MOST_NAMED = 5
_STEP_BYTES = 50
_NO_LIMIT = 2**62  # Databases refuse a far larger one.

_Part = tuple[str, Sequence[object]]  # Of a statement, with its values.


def resolve(tx: Transaction, project: str, ref: str, where: str) -> str:
    """Return the id that `ref` names: an id, the start of one, or `last`."""
    ids = f"SELECT id FROM runs WHERE {_LISTED}"
    found: list[str]
    if ref == "last":
        found = tx.column(f"{ids} {_NEWEST_FIRST} LIMIT 1", project)
    else:
        following = f"{ids} AND id >= ? ORDER BY id LIMIT {_MOST_NAMED + 1}"
        found = [id_ for id_ in tx.column(following, project, ref) if id_.startswith(ref)]
    if ref and (len(found) == 1 or ref in found):
        return found[0]
    if ref and found:
        names = ", ".join(found[:_MOST_NAMED]) + (" and more" if found[_MOST_NAMED:] else "")
        raise NoSuchRun(f"{ref!r} is the start of several runs: {names}.", "Type more of it.")
    if not tx.run(f"{ids} LIMIT 1", project):
        raise no_runs(where)
    raise unknown_run(ref, where)


def unknown_run(ref: str, where: str) -> PlayheadError:
    """Return the error for a reference that names no run."""
    if (session := ref.removeprefix("session:")) != ref:
        return not_a_whole_session(session)
    return NoSuchRun(
        f"There is no run {ref!r} in {where}.",
        "`playhead list` shows the runs. Give an id, the start of one, or `last`.",
    )


def summaries(tx: Transaction, project: str, wanted: RunFilter) -> list[RunSummary]:
    """Return the summaries of the runs that match, newest first."""
    # Only keys are sorted, so that a filter which most runs pass reads few of their rows.
    return _summaries(tx, *_keys(tx, project, wanted, _NEWEST_FIRST, wanted.limit))


def summary(tx: Transaction, key: int) -> RunSummary:
    """Return the summary of the run with this key."""
    return _summaries(tx, "?", [key])[0]


def _summaries(tx: Transaction, keys: str, values: Sequence[object]) -> list[RunSummary]:
    query = (
        "SELECT runs.key, runs.summary, labels.name, labels.value"
        " FROM runs LEFT JOIN labels ON labels.run = runs.key AND labels.step = ''"
        f" WHERE runs.key IN ({keys}) {_NEWEST_FIRST}, labels.at"
    )
    found: dict[int, dict[str, Any]] = {}
    for key, stored, name, value in tx.run(query, *values):
        if key not in found:
            found[key] = json.loads(stored)
        if name is not None:
            found[key]["labels"][name] = json.loads(value)
    return [
        RunSummary(**{**fields, **{name: tuple(fields[name]) for name in ("problems", "edits")}})
        for fields in found.values()
    ]


def count(tx: Transaction, project: str, wanted: RunFilter, at_most: int | None) -> int:
    """Count the runs that match, up to `at_most`."""
    keys, values = _keys(tx, project, wanted, "", at_most)
    return int(tx.value(f"SELECT count(*) FROM ({keys}) AS matching", *values))


def find(tx: Transaction, project: str, run_id: str) -> tuple[int | None, str | None]:
    """Return a run's key and status, whether it is listed or not. Both are None if it is absent."""
    query = "SELECT key, status FROM runs WHERE project = ? AND id = ?"
    return tx.first(query, project, run_id) or (None, None)


def extent(tx: Transaction, project: str, run_id: str) -> int | None:
    """Return how far the stored copy of an unfinished run goes, or None if it is no such copy."""
    query = "SELECT extent FROM drafts JOIN runs ON run = key WHERE project = ? AND id = ?"
    return next(iter(tx.column(query, project, run_id)), None)


def labelled_at(tx: Transaction, project: str, run_ids: Sequence[str]) -> dict[str, float]:
    """Return when a step of each run was last labelled. Runs with no such label are left out."""
    query = (
        "SELECT runs.id, max(labels.at) FROM runs JOIN labels ON labels.run = runs.key"
        f" WHERE {_LISTED} AND runs.id IN {sql.marks(run_ids)} AND labels.step != ''"
        " GROUP BY runs.id"
    )
    return dict(tx.run(query, project, *run_ids))


def unneeded(
    tx: Transaction, project: str, before: float, session: str | None, user: str | None
) -> list[str]:
    """Return the ids of the matching unlisted runs that have ended, and that no run needs."""
    query = (
        "SELECT id, summary FROM runs"
        " WHERE project = ? AND status IS NULL AND summary IS NOT NULL AND at < ?"
    )
    found = []
    for run_id, stored in tx.run(query, project, before):
        needs_it, values = facets.has("start_up", run_id)
        known = json.loads(stored)
        if session not in (None, known.get("session")) or user not in (None, known.get("user")):
            continue
        is_running = known["status"] == "running"
        if not is_running and not tx.run(f"SELECT 1 FROM runs WHERE {needs_it} LIMIT 1", *values):
            found.append(run_id)
    return found


def weights(tx: Transaction, project: str) -> dict[str, int]:
    """Return roughly how many bytes each listed run takes, by id."""
    sizes = {
        "segments": "length(data)",
        "spans": "length(data)",
        "texts": "length(words) * 2",  # The index holds about as much again.
        "steps": f"length(name) + {_STEP_BYTES}",
    }
    totals = " + ".join(
        f"(SELECT coalesce(sum({size}), 0) FROM {table} WHERE run = runs.key)"
        for table, size in sizes.items()
    )
    query = f"SELECT id, length(summary) + {totals} FROM runs WHERE {_LISTED}"
    return {run_id: int(size) for run_id, size in tx.run(query, project)}


def _keys(tx: Transaction, project: str, wanted: RunFilter, order: str, limit: int | None) -> _Part:
    conditions = list(_conditions(tx, project, wanted))
    match = None if wanted.text is None else search.match(tx, project, wanted.text)
    if match:
        conditions.append((match.likely, match.likely_values))
    values = [value for _, own in conditions for value in own]
    rest = f"FROM runs WHERE {' AND '.join(condition for condition, _ in conditions)} {order}"
    if match and match.confirm:
        # The offset keeps the planner from confirming runs before they are sorted and counted off.
        likely = f"SELECT runs.key, runs.at {rest} OFFSET 0"
        rest = f"FROM ({likely}) AS runs WHERE {match.confirm} {order}"
        values += match.confirm_values
    return f"SELECT runs.key {rest}" + (
        "" if limit is None else f" LIMIT {min(limit, _NO_LIMIT):d}"
    ), values


def _conditions(tx: Transaction, project: str, wanted: RunFilter) -> Iterator[_Part]:
    yield _LISTED, [project]
    for name in ("session", "user", "status", "parent_run"):
        if (value := getattr(wanted, name)) is not None:
            yield f'runs."{name}" = ?', [tx.sought(value)]
    if wanted.since is not None:
        yield "runs.at >= ?", [wanted.since]
    if wanted.before is not None:
        yield "runs.at < ?", [wanted.before]
    if wanted.tool is not None:
        yield facets.has("tool", wanted.tool)
    if wanted.model is not None:
        yield facets.has("model", wanted.model)
    yield from (facets.has("tag", *pair) for pair in wanted.tags)
    yield from (facets.has("label", *pair) for pair in wanted.labels)
