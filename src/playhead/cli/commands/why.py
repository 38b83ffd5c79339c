"""`playhead why`"""

from __future__ import annotations

import click

from playhead.cli.output import json_option, print_json
from playhead.cli.progress import Working
from playhead.cli.workspace import open_service


@click.command("why")
@click.argument("run", default="last")
@click.option("--model", metavar="NAME", help="Also send the run's text to this model to read.")
@click.option("--base-url", metavar="URL", help="Where that model is served.")
@click.option("--dialect", metavar="D", help="Its wire format, if its name does not tell.")
@click.option("--key-env", metavar="NAME", help="The variable that holds the key for --base-url.")
@json_option
def command(run: str, model: str | None, as_json: bool, **address: str | None) -> None:
    """List what went wrong in a run, earliest first.

    Each finding has its evidence, the layer to fix and a fork that would test it. The rules need
    no model or key. What a --model adds is marked as a hypothesis.

    \b
    Example:
      playhead why last
      playhead why 7f3a --model gpt-6-luna
    """
    service = open_service()
    with Working("Asking the model" if model else "Reading the run"):
        view = service.view(run)
        document = service.why(view, model, **address)
    if as_json:
        print_json(document)
    else:
        from playhead.cli.render.findings import print_findings

        print_findings(view, document["findings"], model)
