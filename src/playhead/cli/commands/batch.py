"""`playhead batch`"""

from __future__ import annotations

import sys

import click

from playhead.cli import trials
from playhead.cli.options import ProgramCommand
from playhead.cli.output import FAILED, json_option, remark
from playhead.cli.render import units
from playhead.workspace.location import Workspace


@click.command(cls=ProgramCommand)
@click.argument("file", metavar="CASES.jsonl")
@click.argument("program", nargs=-1, required=True, type=click.UNPROCESSED)
@trials.check_options
@trials.parallel_option()
@trials.junit_option
@json_option
def command(
    file: str,
    program: tuple[str, ...],
    checks: tuple[str, ...],
    judge: str | None,
    parallel: int,
    junit: str | None,
    as_json: bool,
) -> None:
    """Record one run for each input in a file, and check it.

    A line's `input` is the program's last argument, and is on its stdin too. These are ordinary
    runs: the model is paid and tools really run.

    \b
    A line reads like {"input": "Where is A-17?", "check": "called('lookup')"}

    \b
    Example:
      playhead batch cases.jsonl agent.py
    """
    from playhead.archive.store import Archive
    from playhead.cases.batch import Batch, read_batch
    from playhead.cli.render.cases import CasesReport

    with trials.data_kept_clean():
        lines = read_batch(file, checks, judge)
    batch = Batch(Archive.open(Workspace.find(), warn=remark), program)
    report = CasesReport(as_json=as_json, junit=junit)
    remark(f"recording {units.counted(len(lines), 'run')}, with live models and tools.")
    ended = report.follow(batch.run(lines, parallel))
    remark(f"to list them: playhead list --label job={batch.job}")
    if not ended:
        sys.exit(trials.INTERRUPTED)
    sys.exit(FAILED if any(result["status"] != "passed" for result in report.results) else 0)
