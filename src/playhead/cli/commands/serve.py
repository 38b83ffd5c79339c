"""`playhead serve`"""

from __future__ import annotations

import logging
from contextlib import suppress
from importlib.util import find_spec

import click

from playhead.cli.options import database_option
from playhead.cli.output import remark
from playhead.model.errors import PlayheadError, installing

_NEEDED = ("fastapi", "uvicorn", "limits", "prometheus_client")


@click.command("serve")
@database_option
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=7530,
    metavar="P",
    help="The port; 0 for a free one. Default: 7530.",
)
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="ADDRESS",
    help="The address to listen on. Default: loopback, for a reverse proxy on this machine.",
)
@click.option(
    "--rate",
    type=click.IntRange(1),
    default=200,
    metavar="N",
    help="The requests a second that one token may make to this process. Default: 200.",
)
def command(db: str | None, port: int, host: str, rate: int) -> None:
    """Run the team server: a shared archive and web debugger. It prints its address.

    It starts no program, and keeps nothing outside the database, so any number can run behind a
    load balancer.

    \b
    Example:
      playhead token create --project shop --role admin
      playhead serve
      playhead serve --db postgresql:///playhead --port 7531
    """
    if not all(map(find_spec, _NEEDED)):
        raise PlayheadError("The team server needs the extra `team`.", installing("team"))
    from playhead.server import local
    from playhead.team.server import tokens
    from playhead.team.server.app import create_team_app, open_database

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("playhead").setLevel(logging.INFO)
    database = open_database(db)
    app, listener = create_team_app(database, rate=rate), local.listen(port, host)
    click.echo(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
    remark(f"the team server for {database.place} is at that address. Ctrl-C stops it.")
    if not database.is_postgres:
        remark("on SQLite it has no queue for workers. For those, give --db postgresql://…")
    if not tokens.listed(database, None):
        remark("nobody can sign in yet. To change that: playhead token create --help")
    with suppress(KeyboardInterrupt), database.held_open():
        local.serve(app, listener)
