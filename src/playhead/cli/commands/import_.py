"""`playhead import`"""

from __future__ import annotations

from functools import cache

import click

from playhead.cli.options import read_passphrase
from playhead.cli.output import json_option, print_json, remark
from playhead.cli.progress import Working
from playhead.workspace.location import Workspace

_MOST_WITH_PROBLEMS = 3


@click.command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--identity",
    "-i",
    multiple=True,
    metavar="FILE",
    help="The age or SSH private key for an encrypted file. A passphrase is asked for, or read "
    "from $PLAYHEAD_PASSPHRASE.",
)
@json_option
def command(files: tuple[str, ...], identity: tuple[str, ...], as_json: bool) -> None:
    """Read exported runs or other tools' traces, and keep them as runs.

    The format is recognised from the content: OTLP, Jaeger, Tempo, span lists, Langfuse,
    LangSmith, HAR, ATIF, SWE-agent, Codex, or chat messages. If a file cannot be read, none is
    imported. Importing twice adds nothing.

    \b
    Example:
      playhead import bug.playhead
      playhead import trace.json
      playhead import logs/*.jsonl
    """
    from playhead.archive.store import Archive
    from playhead.cli.render.runs import print_runs
    from playhead.importers import read_file
    from playhead.importers.encrypted import Keys
    from playhead.inspector.listing import run_document

    keys = Keys(identity, cache(read_passphrase))
    recordings = [recording for path in files for recording in read_file(path, keys)]
    archive = Archive.open(Workspace.find(), warn=remark)
    with Working("Storing run") as working:
        added = sum(map(archive.add, working.each(recordings)))
    runs = {id: archive.summary(id) for id in dict.fromkeys(each.run.id for each in recordings)}
    if as_json:
        print_json([run_document(run) for run in runs.values()])
    else:
        print_runs(list(runs.values()))
    for each in recordings:
        if len(each.steps) != (kept := runs[each.run.id].step_count):
            remark(
                f"Run {each.run.id} is already here with {kept} steps. A copy with "
                f"{len(each.steps)} was left out. If a trace is split over files, join them first."
            )
    if len(runs) <= _MOST_WITH_PROBLEMS:
        for run in runs.values():
            for problem in run.problems:
                remark(f"{run.id[:8]}: {problem}" if len(runs) > 1 else problem)
    elif lacking := sum(bool(run.problems) for run in runs.values()):
        remark(f"{lacking:,} of these traces lack something. `playhead show RUN` says what.")
    known = f"; {len(runs) - added:,} already here" if added < len(runs) else ""
    remark(
        f"Imported {added:,} {'run' if added == 1 else 'runs'}{known}. "
        f"To look: playhead show {recordings[0].run.id}"
    )
