"""`playhead stats`"""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from playhead.cli.filters import filter_options, limit_option, surveyed
from playhead.cli.output import json_option, print_json
from playhead.cli.progress import Working
from playhead.cli.workspace import open_service
from playhead.service.filters import Query

if TYPE_CHECKING:
    from playhead.inspector.stats import By


@click.command("stats")
@click.option(
    "--by",
    type=click.Choice(["tool", "model", "agent"]),
    default="model",
    show_default=True,
    help="What to add up by.",
)
@filter_options
@limit_option
@json_option
def command(by: By, query: Query, limit: int, as_json: bool) -> None:
    """Rank where tokens, money and time go.

    \b
    Example:
      playhead stats --by model --since 7d
      playhead stats --by tool --tag env=prod
    """
    service = open_service()
    from playhead.cli.render.stats import print_stats
    from playhead.inspector.stats import stats_by

    runs = surveyed(service, query, limit)
    with Working("Reading run") as working:
        document = stats_by(service.archive, working.each(runs), by)
    if as_json:
        print_json(document)
    elif document["runs"]:
        print_stats(document)
