"""`playhead files`"""

from __future__ import annotations

import sys

import click

from playhead.cli.output import FAILED, remark
from playhead.cli.workspace import open_archive


@click.command()
@click.argument("run", default="last")
@click.option("--at", metavar="STEP", help="As they were after this step, and not at the end.")
@click.option("--output", "-o", metavar="DIR", help="A new or empty directory.")
@click.option("--apply", is_flag=True, help="Make real the changes that a debug session offered.")
def command(run: str, at: str | None, output: str | None, apply: bool) -> None:
    """Write out what a fork wrote, or all the files of a run that was recorded with --files.

    \b
    Example:
      playhead files last -o /tmp/what-if
      playhead files last --at tool:write_file#2 -o /tmp/before-the-bug
    """
    if apply == bool(output) or (apply and at):
        raise click.UsageError("Give either --output DIR, or --apply alone.")
    archive = open_archive()
    from playhead.inspector.files import write_files
    from playhead.inspector.view import RunView

    view = RunView.load(archive, run)
    if output is None:
        from playhead.changes.apply_changes import apply_offer

        applied, kept = apply_offer(archive.workspace, view.run)
        for path in kept:
            remark(f"{path} stays as it is: it has changed since, or its new text is redacted.")
        remark(f"changed {', '.join(applied) or 'nothing'}.")
        sys.exit(FAILED * bool(kept))
    step = None if at is None else view.step(at)
    for left_out in write_files(archive.workspace, view.recording, step, output):
        remark(left_out)
    moment = f"after step {step.n}" if step else "at the end"
    remark(f"wrote the files of {view.run.id}, as they were {moment}, to {output}.")
