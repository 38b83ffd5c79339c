"""`playhead origin`"""

from __future__ import annotations

import click

from playhead.cli.output import json_option, print_json
from playhead.cli.progress import Working
from playhead.cli.workspace import open_service


@click.command("origin", context_settings={"ignore_unknown_options": True})
@click.argument("run")
@click.argument("text")
@json_option
def command(run: str, text: str, as_json: bool) -> None:
    """Find where a value first entered a run, and the steps that carried it on.

    It came from the user, the system prompt, a tool or a retrieval, or else the model made it up.
    TEXT matches whole words, whatever their case and punctuation.

    \b
    Example:
      playhead origin last A-1042
      playhead origin 7f3a "within 30 days"
    """
    service = open_service()
    with Working("Searching"):
        view = service.view(run)
        document = service.origin(view, text)
    if as_json:
        print_json(document)
    else:
        from playhead.cli.render.origin import print_origin

        print_origin(view, text, document)
