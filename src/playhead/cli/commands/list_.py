"""`playhead list`"""

from __future__ import annotations

import os

import click

from playhead.archive.summary import RunSummary, no_runs
from playhead.cli.filters import filter_options, find
from playhead.cli.output import json_option, print_json, remark
from playhead.cli.workspace import open_service
from playhead.service.filters import Query
from playhead.workspace.location import Workspace

_LIMIT, _JSON_LIMIT = 50, 1000


@click.command("list")
@filter_options
@click.option(
    "--limit",
    "-n",
    type=click.IntRange(0, 10**9),
    metavar="N",
    help=f"The most runs to list; 0 for all. Default: {_LIMIT}, or {_JSON_LIMIT} with --json.",
)
@json_option
def command(query: Query, limit: int | None, as_json: bool) -> None:
    """Find runs, newest first.

    \b
    Example:
      playhead list --status error --since 2h
      playhead list --tool refund --text "order 1042"
      playhead list --failing "not called('refund')"
    """
    if limit is None:
        limit = _JSON_LIMIT if as_json else _LIMIT
    if not os.path.isdir(Workspace.find().path):
        _print([], as_json)
        remark(str(no_runs(Workspace.find().path)))
        return
    service = open_service()
    runs = find(service, query, limit)
    _print(runs[: limit or None], as_json)
    if limit and len(runs) > limit:
        remark(f"These are the newest {limit}. For all that match, add --limit 0.")
    elif not runs and (total := service.archive.count()):
        remark(f"No run matches. `playhead list` with no filter has {total:,}.")
    elif not runs:
        remark(str(no_runs(service.archive.workspace.path)))


def _print(runs: list[RunSummary], as_json: bool) -> None:
    if as_json:
        from playhead.inspector.listing import run_document

        print_json([run_document(run) for run in runs])
    elif runs:
        from playhead.cli.render.runs import print_runs

        print_runs(runs)
