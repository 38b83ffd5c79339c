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
    "--from",
    "service",
    type=click.Choice(["langfuse", "langsmith", "phoenix"], case_sensitive=False),
    help="Fetch traces from this service, with the address and keys in its usual variables. Each "
    "FILE is then a trace's id.",
)
@click.option("--project", metavar="NAME", help="The traces' project in LangSmith or Phoenix.")
@click.option(
    "--identity",
    "-i",
    multiple=True,
    metavar="FILE",
    help="The age or SSH private key for an encrypted file. A passphrase is asked for, or read "
    "from $PLAYHEAD_PASSPHRASE.",
)
@json_option
def command(
    files: tuple[str, ...],
    service: str | None,
    project: str | None,
    identity: tuple[str, ...],
    as_json: bool,
) -> None:
    """Read exported runs or other tools' traces, and keep them as runs.

    The format is recognised from the content: OTLP, Jaeger, Tempo, span lists, Langfuse,
    LangSmith, MLflow, HAR, Inspect, ATIF, SWE-agent, mini-swe-agent, Claude Code, Codex, Gemini
    CLI, or chat messages. If a file cannot be read, none is imported. Importing twice adds nothing.

    \b
    Example:
      playhead import bug.playhead
      playhead import logs/*.jsonl
      playhead import --from langfuse 0af7651916cd43dd8448eb211c80319c
    """
    from playhead.archive.store import Archive
    from playhead.cli.render.runs import print_runs
    from playhead.importers import read_traces
    from playhead.importers.encrypted import Keys
    from playhead.inspector.listing import run_document
    from playhead.service.importing import store_runs

    keys = Keys(identity, cache(read_passphrase))
    recordings = read_traces(files, service, project, keys)
    archive = Archive.open(Workspace.find(), warn=remark)
    differing: list[str] = []
    with Working("Storing run") as working:
        runs, added = store_runs(archive, working.each(recordings), differing.append)
    if as_json:
        print_json([run_document(run) for run in runs])
    else:
        print_runs(runs)
    for message in differing:
        remark(message)
    if len(runs) <= _MOST_WITH_PROBLEMS:
        for run in runs:
            for problem in run.problems:
                remark(f"{run.id[:8]}: {problem}" if len(runs) > 1 else problem)
    elif lacking := sum(bool(run.problems) for run in runs):
        remark(f"{lacking:,} of these traces lack something. `playhead show RUN` says what.")
    known = f"; {len(runs) - added:,} already here" if added < len(runs) else ""
    remark(
        f"Imported {added:,} {'run' if added == 1 else 'runs'}{known}. "
        f"To look: playhead show {recordings[0].run.id}"
    )
