"""Chooses the runs for a command that reads each of them in full."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from playhead.cli.filters import Filters
from playhead.cli.output import remark

if TYPE_CHECKING:
    from playhead.archive.store import Archive, RunSummary

limit_option = click.option(
    "--limit",
    "-n",
    type=click.IntRange(0, 10**9),
    default=1000,
    show_default=True,
    metavar="N",
    help="The most runs to read, newest first; 0 for all.",
)


def surveyed(archive: Archive, filters: Filters, limit: int) -> list[RunSummary]:
    runs = filters.runs(archive, limit + 1 if limit else None)
    if limit and len(runs) > limit:
        remark(f"This covers the newest {limit:,} runs. For all that match, add --limit 0.")
    elif not runs:
        remark(f"No run matches. `playhead list` with no filter has {archive.count():,}.")
    return runs[: limit or None]
