"""`playhead diff`"""

from __future__ import annotations

import click

from playhead.cli.output import json_option, print_json
from playhead.cli.progress import Working
from playhead.cli.workspace import open_service
from playhead.model.errors import PlayheadError


@click.command("diff")
@click.argument("runs", nargs=-1, metavar="[RUN] [RUN] [RUN]")
@click.option(
    "--group",
    "groups",
    multiple=True,
    metavar="RUNS",
    help="Give it twice to compare two groups: ids with commas between them, or a filter of "
    "`list`, as in model:NAME, tag:K=V or parent:RUN.",
)
@click.option("--full", is_flag=True, help="Unfold equal steps, long changes, ids and times.")
@json_option
def command(runs: tuple[str, ...], groups: tuple[str, ...], full: bool, as_json: bool) -> None:
    """Compare two or three runs, or two groups of runs, step by step.

    Steps are lined up by what they are for, so a retry or parallel calls in another order do not
    shift the rest. Ids and times are set aside, and the other differences are ranked by whether
    they reach a later decision. A fork on its own is compared with its parent.

    \b
    Example:
      playhead diff 7f3a last
      playhead diff --group model:gpt-5.5 --group model:gpt-6-luna
    """
    if groups and (runs or len(groups) != 2):
        raise PlayheadError(
            "Groups are compared two at a time, with no other runs.",
            "Write it like: playhead diff --group 7f3a,91c2 --group tag:version=2",
        )
    service = open_service()
    from playhead.cli.render.diff import MOST_SHOWN, print_diff, print_groups

    if groups:
        with Working("Comparing"):
            grouped = service.diff_groups(groups)
        if as_json:
            print_json(grouped)
        else:
            print_groups(grouped, groups, full=full)
        return
    with Working("Comparing"):
        most = None if full or as_json else MOST_SHOWN + 1
        document = service.diff(runs, most=most)
    if as_json:
        print_json(document)
    else:
        print_diff(document, full=full)
