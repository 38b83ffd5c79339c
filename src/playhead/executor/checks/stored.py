"""Applies checks to the runs in an archive."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from playhead.archive.summary import RunFilter, RunSummary
from playhead.executor.checks.checking import Checks
from playhead.inspector.view import RunView

if TYPE_CHECKING:
    from playhead.archive.store import Archive


def failing_runs(
    archive: Archive, wanted: RunFilter, checks: Checks, notify: Callable[[str], object]
) -> list[RunSummary]:
    """Newest first. The filter's limit counts the runs that fail, and not those looked at."""
    found: list[RunSummary] = []
    undecided: Counter[str | None] = Counter()
    for summary in archive.runs(replace(wanted, limit=None)):
        if len(found) == wanted.limit:
            break
        if summary.status == "running":
            continue
        checked = checks.of_run(RunView.load(archive, summary.id), archive.workspace)
        if checked.verdict == "failed":
            found.append(summary)
        elif checked.verdict == "undecided":
            undecided[checked.reason] += 1
    for reason, count in undecided.most_common(3):
        notify(f"the check is undecided for {count:,} of the runs, which are left out: {reason}")
    return found
