"""The options by which runs are chosen, for every command that looks at many."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from playhead.cli.output import remark
from playhead.cli.progress import Working
from playhead.cli.values import read_value
from playhead.service.filters import FILTERS, Query

if TYPE_CHECKING:
    from playhead.archive.summary import RunSummary
    from playhead.service.operations import Service

judge_option = click.option("--judge", metavar="MODEL", help="The model that answers judge().")
limit_option = click.option(
    "--limit",
    "-n",
    type=click.IntRange(0, 10**9),
    default=1000,
    show_default=True,
    metavar="N",
    help="The most runs to read, newest first; 0 for all.",
)


def filter_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add an option for each filter to a command. They reach it as one argument, `query`."""

    @functools.wraps(command)
    def with_query(judge: str | None, **options: Any) -> Any:
        texts = {each.name: options.pop(each.name) for each in FILTERS}
        return command(query=Query.parse(texts, judge, read_value), **options)

    decorated = judge_option(with_query)
    for each in reversed(FILTERS):
        decorated = click.option(
            f"--{each.name}",
            type=click.Choice(each.choices) if each.choices else None,
            multiple=each.repeats,
            metavar=each.metavar,
            help=each.help,
        )(decorated)
    return decorated


def find(service: Service, query: Query, limit: int) -> list[RunSummary]:
    """Return the runs that match, up to one more than the limit. A limit of 0 is none."""
    # A check's function may print.
    with (
        contextlib.redirect_stdout(sys.stderr),
        Working("Checking runs", shown=bool(query.failing)),
    ):
        return service.find(query, limit + 1 if limit else None)


def surveyed(service: Service, query: Query, limit: int) -> list[RunSummary]:
    """Return the runs for a command that reads each in full, and say if some are left out."""
    runs = find(service, query, limit)
    if limit and len(runs) > limit:
        remark(f"This covers the newest {limit:,} runs. For all that match, add --limit 0.")
    elif not runs:
        remark(f"No run matches. `playhead list` with no filter has {service.archive.count():,}.")
    return runs[: limit or None]
