"""What the commands for a team server share."""

from __future__ import annotations

from typing import Any

import click

from playhead.cli.output import remark

database_option = click.option(
    "--db",
    metavar="URL",
    envvar="PLAYHEAD_DB",
    help="postgresql://… or sqlite:///FILE. Default: $PLAYHEAD_DB, else a file in the workspace.",
)


def ask_server(method: str, path: str, **options: Any) -> Any:
    """Make a request of $PLAYHEAD_SERVER, and return the JSON that it answers."""
    from playhead.team.client.http import Server

    server = Server.from_environment(warn=remark)
    try:
        return server.request(method, path, **options).json()
    except ValueError:
        raise server.stranger("something other than JSON") from None
