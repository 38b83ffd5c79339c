"""Chooses the runs to delete, and deletes them so that nothing of them stays in the file.

The unlisted run of a server's own process goes by age or size, once it has ended and none of its
requests is left. A session's unlisted earlier work goes with its runs.
"""

from __future__ import annotations

import math
import shutil
from dataclasses import dataclass

from playhead.archive.schema import metadata
from playhead.archive.store import Archive, RunFilter, RunSummary

# About what the file takes with no run in it: a page for each table, its key and its indexes.
_EMPTY_BYTES = 4096 * sum(2 + len(table.indexes) for table in metadata.tables.values())


@dataclass(frozen=True, slots=True, kw_only=True)
class Retention:
    """Which runs to delete. A run must meet every condition that is given."""

    before: float | None = None  # Seconds since the epoch.
    session: str | None = None
    user: str | None = None
    max_bytes: int | None = None  # The oldest go, until the archive is this small.


@dataclass(frozen=True, slots=True, kw_only=True)
class Collected:
    """What `collect` deleted, or would delete in a dry run."""

    runs: list[RunSummary]  # Newest first.
    running: int  # How many that match were left, since they are still being recorded.
    bytes_before: int
    bytes_after: int  # In a dry run, an estimate.


def collect(archive: Archive, retention: Retention, *, dry_run: bool = False) -> Collected:
    """Delete the runs that `retention` names, and compact the archive."""
    before = archive.size()
    chosen, after = _choose(archive, retention)
    deleted = chosen
    while not dry_run:
        # Even with nothing chosen: it finishes the work of a `gc` that was interrupted.
        archive.delete(*(run.id for run in chosen))
        until = math.inf if retention.before is None else retention.before
        archive.delete_unneeded(until, retention.session, retention.user)
        archive.compact()
        chosen, after = _choose(archive, retention)[0], archive.size()
        if not chosen:
            break
        deleted = chosen + deleted
    if not dry_run:  # They may be of the runs that were just deleted.
        shutil.rmtree(archive.workspace.downloads, ignore_errors=True)
    running = archive.count(_matching(retention, running=True))
    return Collected(runs=deleted, running=running, bytes_before=before, bytes_after=after)


def _matching(retention: Retention, *, running: bool = False) -> RunFilter:
    return RunFilter(
        session=retention.session,
        user=retention.user,
        before=retention.before,
        status="running" if running else None,
        limit=None,
    )


def _choose(archive: Archive, retention: Retention) -> tuple[list[RunSummary], int]:
    """The runs, and about how large the archive will be without them."""
    weights, size = archive.weights(), float(archive.size())
    # Indexes take room too, roughly in proportion.
    scale = max(size - _EMPTY_BYTES, 0) / (sum(weights.values()) or 1)
    chosen = []
    for run in reversed(archive.runs(_matching(retention))):
        if retention.max_bytes is not None and size <= retention.max_bytes:
            break
        if run.status != "running":
            chosen.append(run)
            size -= weights.get(run.id, 0) * scale
    return chosen[::-1], round(size)
