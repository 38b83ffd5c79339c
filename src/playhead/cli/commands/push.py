"""`playhead push`"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import click

from playhead.cli.output import json_option, print_json, remark
from playhead.cli.progress import Meter, redaction_note, runs_named
from playhead.cli.render.units import counted
from playhead.cli.values import read_label
from playhead.cli.workspace import open_archive
from playhead.model.errors import PlayheadError

if TYPE_CHECKING:
    from playhead.team.client.http import Server
    from playhead.team.client.push import Receipt
    from playhead.team.client.sampling import Sampling


@click.command("push")
@click.argument("runs", metavar="[RUN]...", nargs=-1)
@click.option("--forks", is_flag=True, help="With its forks, and theirs.")
@click.option("--all", "all_runs", is_flag=True, help="Every run in the workspace.")
@click.option("--no-redact", is_flag=True, help="Leave personal data and tokens in.")
@click.option("--follow", is_flag=True, help="Keep sending runs as they are recorded.")
@click.option("--sample", metavar="RATE", help="Follow: the share of good runs to send, as 0.1.")
@click.option(
    "--keep", multiple=True, metavar="EXPR", help="Sample: also runs of which this check holds."
)
@click.option(
    "--keep-label", multiple=True, metavar="K[=V]", help="Sample: also runs that get this label."
)
@click.option("--delete", is_flag=True, help="Follow: delete runs here once sent or sampled out.")
@click.option("--once", is_flag=True, help="Follow: send what is waiting, then end.")
@json_option
def command(
    runs: tuple[str, ...],
    forks: bool,
    all_runs: bool,
    no_redact: bool,
    follow: bool,
    sample: str | None,
    keep: tuple[str, ...],
    keep_label: tuple[str, ...],
    delete: bool,
    once: bool,
    as_json: bool,
) -> None:
    """Send runs to the team's server, $PLAYHEAD_SERVER, with $PLAYHEAD_TOKEN.

    They are redacted first, as for `playhead export`. Pushing again sends new labels and doubles
    nothing, and a push that was cut off goes on where it stopped. Sampling keeps every failure.

    \b
    Example:
      playhead push last --forks
      playhead push session:chat-17
      playhead push --follow --sample 0.1 --keep-label thumbs=down
    """
    if sum((bool(runs), all_runs, follow)) != 1:
        raise click.UsageError("Give one of RUN, --all and --follow.")
    if not follow and (sample is not None or keep or keep_label or delete or once):
        raise click.UsageError("--sample, --keep, --delete and --once go with --follow.")
    if sample is None and (keep or keep_label):
        raise click.UsageError("--keep and --keep-label go with --sample. Without it all are sent.")
    from playhead.team.client.http import Server

    server = Server.from_environment(warn=remark)
    if not follow:
        _push(server, runs, forks=forks, redact=not no_redact, as_json=as_json)
        return
    from playhead.cli import shipper

    sampling = _sampling("1" if sample is None else sample, keep, keep_label)
    shipper.follow(
        server, sampling, redact=not no_redact, delete=delete, once=once, as_json=as_json
    )


def _sampling(text: str, keep: tuple[str, ...], labels: tuple[str, ...]) -> Sampling:
    from playhead.team.client.sampling import Sampling

    try:
        rate = float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        rate = math.nan
    if not 0 <= rate <= 1:
        raise PlayheadError(f"--sample {text} is no share from 0 to 1.", "Write it as 0.1 or 10%.")
    checks = None
    if keep:
        from playhead.checks import Checks

        checks = Checks(keep)
    pairs = [read_label(each) if "=" in each else (each.strip(), None) for each in labels]
    return Sampling(rate=rate, labels=pairs, checks=checks)


def _push(
    server: Server, refs: tuple[str, ...], *, forks: bool, redact: bool, as_json: bool
) -> None:
    archive = open_archive()
    from playhead.redact.pushes import Redaction
    from playhead.team.client.ledger import redaction_key
    from playhead.team.client.local import Local
    from playhead.team.client.push import Courier
    from playhead.team.client.selection import Packing, chosen
    from playhead.workspace.settings import load_settings

    runs = chosen(archive, refs, forks=forks)
    redaction = Redaction(load_settings(), redaction_key(archive.workspace)) if redact else None
    packing, receipts = Packing(Local(archive.workspace), redaction), []
    with Meter("Pushed", len(runs)) as meter:
        for receipt in Courier(server, meter.piece_done).deliver(packing.parcels(runs)):
            if receipt.run not in packing.needed:
                meter.run_done()
            if receipt.run not in packing.needed or not receipt.arrived:
                receipts.append(receipt)
    receipts += packing.unreadable
    replaced = dict(redaction.replaced) if redaction else None
    for run_id in packing.unfinished:
        remark(f"Run {run_id} is still running. Push it again when it has ended.")
    _report(server.url, receipts, replaced)
    if as_json:
        rows = [{"id": r.run, "state": r.state, "message": r.message} for r in receipts]
        print_json({"server": server.url, "runs": rows, "replaced": replaced})
    if unsent := [each for each in receipts if not each.arrived]:
        reasons = "".join(f"\n  {each.run}: {each.message}" for each in unsent)
        raise PlayheadError(f"Could not push {counted(len(unsent), 'run')}:{reasons}")


def _report(url: str, receipts: list[Receipt], replaced: dict[str, int] | None) -> None:
    if stored := [each.run for each in receipts if each.state == "stored"]:
        remark(f"Pushed {runs_named(stored)} to {url}.")
        remark(redaction_note(replaced))
    if known := [each.run for each in receipts if each.state == "known"]:
        remark(f"{url} already has {runs_named(known)}. It keeps what it has, and adds new labels.")
    if deleted := [each.run for each in receipts if each.state == "deleted"]:
        remark(f"An admin deleted {runs_named(deleted)} from {url}, which takes no copy again.")
    if not receipts:
        remark("There are no runs to push.")
