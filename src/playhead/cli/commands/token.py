"""`playhead token`"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import quote

import click

from playhead.cli.options import ask_server, database_option
from playhead.cli.output import json_option, print_json, remark
from playhead.model.errors import PlayheadError

if TYPE_CHECKING:
    from playhead.archive.database import Database

_WHO = "the command line"
_remote_option = click.option(
    "--remote",
    is_flag=True,
    help="Ask $PLAYHEAD_SERVER, with an admin's $PLAYHEAD_TOKEN, in place of the database.",
)


@click.group("token")
def command() -> None:
    """Make, list and revoke the tokens of a team server.

    \b
    Example:
      playhead token create --project shop --role writer --name production
      playhead token list
    """


@command.command()
@click.option("--project", metavar="P", help="The project. It begins with its first token.")
@click.option(
    "--role",
    type=click.Choice(["reader", "writer", "admin"]),
    required=True,
    help="A reader looks and pulls. A writer also pushes and runs jobs. An admin also deletes.",
)
@click.option("--name", default="", help="Whose it is, for the audit log.")
@database_option
@_remote_option
@json_option
def create(
    project: str | None,
    role: Literal["reader", "writer", "admin"],
    name: str,
    db: str | None,
    remote: bool,
    as_json: bool,
) -> None:
    """Print a new token. Only its hash is stored, so it cannot be shown again.

    \b
    Example:
      playhead token create --project shop --role admin --db postgresql:///playhead
      playhead token create --remote --role reader --name support
    """
    from playhead.team.server import tokens

    made: Any
    if remote:
        _check_project(project)
        place = "the server"
        made = ask_server("POST", "/v1/tokens", json={"role": role, "name": name})
    elif project is None:
        raise click.UsageError("Missing option '--project'.")
    else:
        database = _open(db, create=True)
        made, place = tokens.create(database, project, role, name, _WHO), database.place
    if as_json:
        print_json(made)
    else:
        click.echo(made["token"])
    whose = f"the {role} token {made['id']} of {made['project']}"
    remark(f"that is {whose}, in {place}. It is not shown again.")


@command.command("list")
@click.option("--project", metavar="P", help="Only this project's.")
@database_option
@_remote_option
@json_option
def list_(project: str | None, db: str | None, remote: bool, as_json: bool) -> None:
    """List tokens by their ids, with those that were revoked.

    \b
    Example:
      playhead token list --project shop
    """
    from playhead.cli.render.team import print_tokens
    from playhead.team.server import tokens

    if remote:
        _check_project(project)
    found: Any = ask_server("GET", "/v1/tokens") if remote else tokens.listed(_open(db), project)
    if as_json:
        print_json(found)
    elif found:
        print_tokens(found)
    else:
        remark("There are no tokens yet. `playhead token create` makes one.")


@command.command()
@click.argument("token")
@database_option
@_remote_option
def revoke(token: str, db: str | None, remote: bool) -> None:
    """End a token at once, on every server. TOKEN is its id, or the token itself.

    \b
    Example:
      playhead token revoke 5c1f09e2
    """
    from playhead.team.server import tokens

    id_ = tokens.id_of(token)
    if remote:
        ask_server("DELETE", f"/v1/tokens/{quote(id_, safe='')}")
    elif not tokens.revoke(_open(db), None, id_, _WHO):
        raise PlayheadError(
            f"There is no token with the id {id_[:8]!r}.", "`playhead token list` has them."
        )
    remark(f"The token {id_} is revoked.")


def _open(url: str | None, *, create: bool = False) -> Database:
    from playhead.team.server.app import open_database

    if not url and os.environ.get("PLAYHEAD_SERVER"):
        remark("this acts on the workspace's own file. For $PLAYHEAD_SERVER, add --remote.")
    return open_database(url, create=create)


def _check_project(project: str | None) -> None:
    if project and project != (own := ask_server("GET", "/v1/project")["project"]):
        raise PlayheadError(
            f"$PLAYHEAD_TOKEN is for the project {own}, and not for {project}.",
            "For another project, run this where the database is, without --remote.",
        )
