"""`playhead show`"""

from __future__ import annotations

import click

from playhead.cli.output import json_option, print_json
from playhead.cli.progress import Working
from playhead.cli.workspace import open_service
from playhead.model.errors import PlayheadError


@click.command("show")
@click.argument("run", default="last")
@click.argument("step", required=False)
@click.option("--full", is_flag=True, help="Unfold a step's earlier messages, or a trace's spans.")
@click.option("--raw", is_flag=True, help="Show a step's HTTP request and response.")
@json_option
def command(run: str, step: str | None, full: bool, raw: bool, as_json: bool) -> None:
    """Show a run as a tree, or one of its steps in full.

    RUN is an id, the start of one, or `last`, which is the default. STEP is a number from the
    tree, or a name such as model#3, tool:NAME or tool:NAME#2.

    \b
    Example:
      playhead show
      playhead show last tool:lookup_order
      playhead show 7f3a model#2 --raw
    """
    if step is None and raw:
        raise PlayheadError("--raw is for one step.", f"Name it: playhead show {run} 1 --raw")
    service = open_service()
    with Working("Reading the run"):
        view = service.view(run)
    if as_json:
        print_json(service.show(view) if step is None else service.step(view, step, raw=raw))
    elif step is not None:
        from playhead.cli.render.step import print_step

        print_step(view, view.step(step), full=full, raw=raw)
    else:
        from playhead.cli.render.tree import print_run

        print_run(view, full=full)
