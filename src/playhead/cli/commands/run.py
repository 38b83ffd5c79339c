"""`playhead run`"""

from __future__ import annotations

import click

from playhead.cli.recording import record_and_exit
from playhead.model.errors import PlayheadError


@click.command(context_settings={"allow_interspersed_args": False})
@click.option("--name", help="A name for the run. The script's by default.")
@click.option("--session", help="The conversation that it belongs to.")
@click.option("--user", help="The user that it serves.")
@click.option("--tag", "tags", multiple=True, metavar="K=V", help="A tag to find it by.")
@click.option("--files", metavar="DIR", help="Snapshot this directory, so that forks get a copy.")
@click.argument("program", nargs=-1, required=True, type=click.UNPROCESSED)
def command(
    name: str | None,
    session: str | None,
    user: str | None,
    tags: tuple[str, ...],
    files: str | None,
    program: tuple[str, ...],
) -> None:
    """Record a program, unchanged.

    PROGRAM is a script with its arguments, module:function, or -- and any command. Its
    streams, signals and exit status are its own.

    \b
    Example:
      playhead run agent.py "Where is my order?"
      playhead run agent.mjs
      playhead run --tag env=dev -- uv run python -m agent
    """
    for tag in tags:
        if "=" not in tag:
            raise PlayheadError(f"--tag {tag!r} is not of the form K=V.")
    pairs = dict(tag.split("=", 1) for tag in tags)
    record_and_exit(program, files, name=name, session=session, user=user, tags=pairs)
