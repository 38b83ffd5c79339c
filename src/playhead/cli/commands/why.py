"""`playhead why`"""

from __future__ import annotations

import click

from playhead.cli.output import json_option, print_json, remark
from playhead.cli.progress import Working
from playhead.cli.workspace import open_archive
from playhead.model.errors import PlayheadError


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
      playhead why 7f3a --model gpt-4o
    """
    if not model and any(address.values()):
        raise PlayheadError("No model is named to send the run to.", "Add --model NAME.")
    archive = open_archive()
    from playhead.inspector.findings import findings_of
    from playhead.inspector.view import RunView

    with Working("Reading the run"):
        view = RunView.load(archive, run)
        document = findings_of(view)
    if model:
        from playhead.executor.model_client import review

        with Working("Asking the model"):
            document = reviewed = review(view, model, **address)
        for reason in reviewed["discarded"]:
            remark(f"A claim of {model}'s was left out: {reason}.")
    if as_json:
        print_json(document)
    else:
        from playhead.cli.render.findings import print_findings

        print_findings(view, document["findings"], model)
