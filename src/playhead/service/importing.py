"""Stores the runs that were read from files, or fetched from another tool."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from playhead.archive.store import Archive, RunSummary
from playhead.model.runs import Recording


class Imported(NamedTuple):
    runs: list[RunSummary]  # Each run once, whether it is new or not.
    added: int


def store_runs(
    archive: Archive, recordings: Iterable[Recording], notify: Callable[[str], object]
) -> Imported:
    """Store the runs that the archive does not have. `notify` hears of copies that differ."""
    runs: dict[str, RunSummary] = {}
    added = 0
    for each in recordings:
        added += archive.add(each)
        runs[each.run.id] = kept = archive.summary(each.run.id)
        if len(each.steps) != kept.step_count:
            notify(
                f"Run {kept.id} is already here with {kept.step_count} steps. A copy with "
                f"{len(each.steps)} was left out. If a trace is split over files, join them first."
            )
    return Imported(list(runs.values()), added)
