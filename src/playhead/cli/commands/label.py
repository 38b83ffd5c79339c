"""`playhead label`"""

from __future__ import annotations

import click

from playhead.cli.output import json_option, print_json, remark
from playhead.cli.values import read_label
from playhead.cli.workspace import open_archive
from playhead.model.errors import PlayheadError


@click.command("label")
@click.argument("run")
@click.argument("words", nargs=-1, metavar="[STEP] K=V...")
@json_option
def command(run: str, words: tuple[str, ...], as_json: bool) -> None:
    """Attach an evaluation, feedback or diagnosis to a run or step.

    A value is JSON or text; @file reads a file. A label replaces an earlier one
    with the same key. `playhead list --label` finds the run again.

    \b
    Example:
      playhead label last verdict=wrong score=0.2
      playhead label last tool:refund note="should have asked first"
    """
    step_ref = words[0] if words and "=" not in words[0] else None
    values = dict(map(read_label, words if step_ref is None else words[1:]))
    if not values:
        raise PlayheadError(
            "No KEY=VALUE was given.", f"For example: playhead label {run} verdict=wrong"
        )
    archive = open_archive()
    from playhead.inspector.documents import step_row
    from playhead.inspector.listing import run_document
    from playhead.inspector.view import RunView

    run_id = archive.resolve(run)
    step = None if step_ref is None else RunView.load(archive, run_id).step(step_ref)
    archive.label(run_id, step.id if step else None, values)
    if not as_json:
        place = f"step {step.n} of {run_id}" if step else run_id
        remark(f"Labelled {place}: {', '.join(values)}")
    elif step:
        print_json(step_row(RunView.load(archive, run_id), step))
    else:
        print_json(run_document(archive.summary(run_id)))
