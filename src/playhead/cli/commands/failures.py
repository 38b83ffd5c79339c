"""`playhead failures`"""

from __future__ import annotations

import click

from playhead.cli.filters import filter_options, limit_option, surveyed
from playhead.cli.output import json_option, print_json
from playhead.cli.progress import Working
from playhead.cli.workspace import open_service
from playhead.service.filters import Query


@click.command("failures")
@filter_options
@limit_option
@click.option("--full", is_flag=True, help="List every run of each group.")
@json_option
def command(query: Query, limit: int, full: bool, as_json: bool) -> None:
    """Group runs by what went wrong, and count them.

    The groups are the categories of `why`, and the labels that you put on steps.

    \b
    Example:
      playhead failures --since 7d
      playhead failures --failing "called('refund')"
    """
    service = open_service()
    from playhead.cli.render.findings import print_failures
    from playhead.inspector.failures import grouped, marks_of

    runs = surveyed(service, query, limit)
    with Working("Reading run") as working:
        document = grouped(runs, (marks_of(service.view(r.id)) for r in working.each(runs)))
    if as_json:
        print_json(document)
    elif document["runs"]:
        print_failures(document, full=full)
