"""`playhead admin`"""

from __future__ import annotations

import re

import click

from playhead.cli.options import ask_server
from playhead.cli.output import harmless, json_option, print_json, remark
from playhead.cli.render.units import counted


@click.group("admin")
def command() -> None:
    """Look after a project on $PLAYHEAD_SERVER, with an admin's $PLAYHEAD_TOKEN.

    \b
    Example:
      playhead admin retention 30d
      playhead admin audit
    """


@command.command()
@click.option("--limit", type=click.IntRange(1, 10_000), default=100, help="Default: 100.")
@click.option("--before", type=int, metavar="ID", help="Entries older than this one.")
@json_option
def audit(limit: int, before: int | None, as_json: bool) -> None:
    """Show exports, deletions, jobs and changes of access, newest first.

    \b
    Example:
      playhead admin audit --limit 20
    """
    from playhead.cli.render.team import print_audit

    page = {"limit": limit} if before is None else {"limit": limit, "before": before}
    entries = ask_server("GET", "/v1/audit", params=page)
    if as_json:
        print_json(entries)
        return
    print_audit(entries)
    if len(entries) == limit:
        remark(f"For older ones: playhead admin audit --before {entries[-1]['id']}")


@command.command()
@click.argument("days", required=False)
@json_option
def retention(days: str | None, as_json: bool) -> None:
    """Show or set how many days the project keeps a run, or `forever`.

    Runs that began longer ago are deleted for good, starting at once.

    \b
    Example:
      playhead admin retention
      playhead admin retention 30d
    """
    if days is None:
        kept = ask_server("GET", "/v1/retention")
    elif given := re.fullmatch(r"([1-9][0-9]{0,4}) *(?:d|days?)?|forever", days.strip().lower()):
        kept = ask_server("PUT", "/v1/retention", json={"days": given[1] and int(given[1])})
    else:
        raise click.UsageError(f"{days!r} is neither a number of days, as in 30d, nor `forever`.")
    if as_json:
        print_json(kept)
    else:
        span = counted(kept["days"], "day") if kept["days"] else "ever"
        click.echo(f"Runs are kept for {span}.")


@command.command()
@click.argument("runs", nargs=-1, metavar="[RUN]...")
@click.option("--user", help="All the runs of this user.")
@click.option(
    "--allow-again",
    is_flag=True,
    help="Let them be pushed again, as after changing the rules of redaction.",
)
@click.option("--dry-run", is_flag=True, help="Show what would be deleted, and delete nothing.")
@json_option
def delete(
    runs: tuple[str, ...], user: str | None, allow_again: bool, dry_run: bool, as_json: bool
) -> None:
    """Delete runs from the server for good, with their forks.

    \b
    Example:
      playhead admin delete session:chat-7 --dry-run
      playhead admin delete --user u-1042
    """
    if not runs and user is None:
        raise click.UsageError("Say what to delete: a RUN, or --user.")
    wanted = {"runs": runs, "user": user, "allow_again": allow_again, "dry_run": dry_run}
    deleted = ask_server("POST", "/v1/deletions", json=wanted)["runs"]
    if as_json:
        print_json({"runs": deleted, "dry_run": dry_run})
    elif deleted:
        click.echo(harmless("\n".join(deleted)))
    remark(f"{'Would delete' if dry_run else 'Deleted'} {counted(len(deleted), 'run')}.")
