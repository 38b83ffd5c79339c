"""`playhead push --follow` in a terminal or a log."""

from __future__ import annotations

import signal
import sys
from contextlib import redirect_stdout, suppress

from playhead.cli.output import print_json, remark
from playhead.cli.progress import redaction_note
from playhead.cli.render.units import counted
from playhead.model.errors import PlayheadError
from playhead.redact.pushes import Redaction
from playhead.team.client.follow import Follower
from playhead.team.client.http import Server
from playhead.team.client.ledger import redaction_key
from playhead.team.client.local import Local
from playhead.team.client.sampling import Sampling
from playhead.team.client.shipper import ShipperOptions, Tally
from playhead.workspace.location import Workspace
from playhead.workspace.settings import load_settings

_WORDS = {"known": "known to the server", "left_out": "sampled out", "deleted": "deleted here"}


def follow(
    server: Server, sampling: Sampling, *, redact: bool, delete: bool, once: bool, as_json: bool
) -> None:
    """Send the workspace's runs to the server as they come, and report the totals.

    With `once`, it ends after one pass, and raises PlayheadError if a run was not sent.
    """
    workspace = Workspace.find()
    try:
        workspace.create()  # It may start before the agent has.
    except OSError as error:
        raise PlayheadError(
            f"Cannot make {workspace.path}: {error.strerror}.", "Set PLAYHEAD_DIR to the agent's."
        ) from None
    redaction = _redaction(workspace) if redact else None
    options = ShipperOptions(sampling=sampling, redaction=redaction, delete=delete, once=once)
    follower = Follower(server, Local(workspace), options, remark)
    said = _so_far(follower.tally)

    def report() -> None:
        nonlocal said
        if said != (said := _so_far(follower.tally)):
            remark(f"So far: {said}")

    if not once:  # It ends as on Ctrl-C, wherever it is.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A check's function may print.
    with suppress(*() if once else (KeyboardInterrupt,)), redirect_stdout(sys.stderr):
        follower.follow(report)
    remark(f"In all: {_so_far(follower.tally)}")
    replaced = dict(redaction.replaced) if redaction else None
    remark(redaction_note(replaced))
    if as_json:
        counts = {name: follower.tally.runs[name] for name in ("sent", *_WORDS)}
        place = {"server": server.url, "project": follower.project}
        print_json({**place, **counts, "unsent": follower.tally.unsent, "replaced": replaced})
    if once and follower.tally.unsent:
        raise PlayheadError(f"Could not send {counted(len(follower.tally.unsent), 'run')}.")


def _redaction(workspace: Workspace) -> Redaction:
    settings = load_settings()
    # Started in the wrong directory, it would miss the project's rules.
    own = f"those in {settings.path}" if "redact" in settings.values else "none of your own"
    remark(f"Redacting with the built-in rules, and {own}.")
    return Redaction(settings, redaction_key(workspace))


def _so_far(tally: Tally) -> str:
    parts = [f"{counted(tally.runs['sent'], 'run')} sent"]
    parts += (f"{tally.runs[name]:,} {words}" for name, words in _WORDS.items() if tally.runs[name])
    parts += [f"{len(tally.unsent):,} not sent"] if tally.unsent else []
    return f"{', '.join(parts)}."
