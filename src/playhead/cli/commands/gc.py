"""`playhead gc`"""

from __future__ import annotations

import time

import click

from playhead.archive.summary import format_size, parse_size
from playhead.cli.output import json_option, print_json, remark
from playhead.cli.progress import Working
from playhead.cli.render.units import counted
from playhead.cli.workspace import open_archive
from playhead.inspector.listing import parse_time

_MOST_SHOWN = 50


@click.command("gc")
@click.option("--older-than", metavar="WHEN", help="Runs started before an age (30d) or a date.")
@click.option("--max-size", metavar="SIZE", help="The oldest, until the archive fits, as in 2GB.")
@click.option("--session", help="Runs of this session.")
@click.option("--user", help="Runs of this user.")
@click.option("--dry-run", is_flag=True, help="Show what would be deleted, and delete nothing.")
@json_option
def command(
    older_than: str | None,
    max_size: str | None,
    session: str | None,
    user: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Delete runs for good, by age, size, session or user.

    A run must meet every condition that is given. Its text leaves the archive's file and the
    search index. A run that is still being recorded stays.

    \b
    Example:
      playhead gc --older-than 30d --dry-run
      playhead gc --user u-1042
    """
    if (older_than, max_size, session, user) == (None,) * 4:
        raise click.UsageError("Say what to delete: --older-than, --max-size, --session or --user.")
    before = None if older_than is None else parse_time(older_than, time.time())
    limit = None if max_size is None else parse_size(max_size)
    archive = open_archive()
    from playhead.archive.retention import Retention, collect
    from playhead.cli.render.runs import print_runs

    retention = Retention(before=before, session=session, user=user, max_bytes=limit)
    with Working("Deleting"):
        done = collect(archive, retention, dry_run=dry_run)
    if as_json:
        sizes = {"bytes_before": done.bytes_before, "bytes_after": done.bytes_after}
        print_json({"runs": [run.id for run in done.runs], "dry_run": dry_run, **sizes})
    elif done.runs:
        print_runs(done.runs[:_MOST_SHOWN])
    runs, after = counted(len(done.runs), "run"), format_size(done.bytes_after)
    change = f"from {format_size(done.bytes_before)} to"
    if not done.runs:
        remark(f"There is nothing to delete. The archive is {after}.")
    elif dry_run:
        remark(f"Would delete {runs}, taking the archive {change} about {after}.")
    else:
        remark(f"Deleted {runs}, taking the archive {change} {after}.")
    if done.running:
        remark(f"Still being recorded, and so kept: {counted(done.running, 'run')}.")
    if limit is not None and done.bytes_after > limit:
        remark(f"That is still over {max_size}, and no more runs match.")
