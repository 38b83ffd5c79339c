"""`playhead why`"""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from functools import partial
from typing import Any

import click

from playhead.cli.filters import judge_option
from playhead.cli.output import json_option, print_json
from playhead.cli.progress import Working
from playhead.cli.workspace import open_service


@click.command("why")
@click.argument("run", default="last")
@click.option("--model", metavar="NAME", help="Also send the run's text to this model to read.")
@click.option("--base-url", metavar="URL", help="Where that model is served.")
@click.option("--dialect", metavar="D", help="Its wire format, if its name does not tell.")
@click.option("--key-env", metavar="NAME", help="The variable that holds the key for --base-url.")
@click.option(
    "--part-size", type=int, metavar="TOKENS", help="How much it reads at once. Default: 8000."
)
@click.option(
    "--check",
    "checks",
    multiple=True,
    metavar="EXPR",
    help="What a good run does. With it, forks test the model's hypotheses. Repeatable.",
)
@judge_option
@click.option("--max-cost", type=float, metavar="USD", help="For reading and forks. Default: 1.")
@json_option
def command(run: str, model: str | None, as_json: bool, **options: Any) -> None:
    """List what went wrong in a run, earliest first.

    Each finding has its evidence, the layer to fix and a fork that would test it. The rules need
    no model or key. What a --model adds is a hypothesis: untested, confirmed or refuted.

    \b
    Example:
      playhead why last
      playhead why 7f3a --model gpt-6-luna --check "not called('refund')"
    """
    service = open_service()
    # A check's function may print, and stdout is for the result.
    with Working("Reading the run") as meter, redirect_stdout(sys.stderr):
        view = service.view(run)
        document = service.why(view, model, on_progress=partial(setattr, meter, "text"), **options)
    if as_json:
        print_json(document)
    else:
        from playhead.cli.render.findings import print_findings

        print_findings(view, document["findings"], model)
