"""`playhead diff`"""

from __future__ import annotations

import click

from playhead.cli.output import json_option, print_json, remark
from playhead.cli.progress import Working
from playhead.cli.workspace import open_archive
from playhead.model.errors import PlayheadError


@click.command("diff")
@click.argument("runs", nargs=-1, metavar="[RUN] [RUN] [RUN]")
@click.option(
    "--group",
    "groups",
    multiple=True,
    metavar="RUNS",
    help="Give it twice to compare two groups: ids with commas between them, or one of "
    "model:NAME, tag:K=V, label:K=V, session:ID, user:ID and parent:RUN.",
)
@click.option("--full", is_flag=True, help="Unfold equal steps and long changes.")
@json_option
def command(runs: tuple[str, ...], groups: tuple[str, ...], full: bool, as_json: bool) -> None:
    """Compare two or three runs, or two groups of runs, step by step.

    Steps are lined up by what they are for, so a retry or parallel calls in another order do not
    shift the rest. A fork on its own is compared with its parent.

    \b
    Example:
      playhead diff 7f3a last
      playhead diff --group model:gpt-4o --group model:gpt-4.1
    """
    if groups and (runs or len(groups) != 2):
        raise PlayheadError(
            "Groups are compared two at a time, with no other runs.",
            "Write it like: playhead diff --group 7f3a,91c2 --group tag:version=2",
        )
    archive = open_archive()
    from playhead.cli.render.diff import MOST_SHOWN, print_diff, print_groups
    from playhead.inspector.diff import diff_groups, diff_runs
    from playhead.inspector.diff.runs import MOST_IN_GROUP, compared_runs, group_of

    if groups:
        with Working("Reading the runs"):
            chosen = [group_of(archive, text) for text in groups]
        for text, (_, total) in zip(groups, chosen, strict=True):
            if total > MOST_IN_GROUP:
                remark(f"{text} has {total:,} runs. The newest {MOST_IN_GROUP} are compared.")
        with Working("Comparing"):
            grouped = diff_groups(chosen[0][0], chosen[1][0])
        if as_json:
            print_json(grouped)
        else:
            print_groups(grouped, groups, full=full)
        return
    with Working("Comparing"):
        most = None if full or as_json else MOST_SHOWN + 1
        document = diff_runs(compared_runs(archive, runs), most=most)
    if as_json:
        print_json(document)
    else:
        print_diff(document, full=full)
