"""`playhead keep`"""

from __future__ import annotations

import sys
import textwrap
from typing import TYPE_CHECKING, Any

import click

from playhead.cli import trials
from playhead.cli.options import ProgramCommand, fork_options
from playhead.cli.output import FAILED, json_option, print_json, remark
from playhead.cli.render.trials import print_checks
from playhead.cli.workspace import open_service

if TYPE_CHECKING:
    from playhead.cases import KeptDocument


@click.command(cls=ProgramCommand)
@click.argument("run", default="last")
@click.argument("program", nargs=-1, type=click.UNPROCESSED)
@click.option("--name", required=True, help="The case's name, and its file's.")
@trials.check_options
@click.option("--pass-rate", type=float, metavar="R", help="Of live trials, as in 0.9. Default: 1.")
@fork_options("allow", "stub", "rerun")
@click.option("--accept", is_flag=True, help="Replace that case's recording, if the checks pass.")
@json_option
def command(run: str, as_json: bool, **flags: Any) -> None:
    """Save a run as a regression case, in the repository.

    The case is redacted text, in tests/cases. It is replayed once before it is saved. --allow and
    --stub are kept for its live runs, and --rerun for every run.

    \b
    Example:
      playhead keep last --name no-double-refund --check "count('refund') <= 1"
    """
    service = open_service()
    view = service.view(run)
    with trials.data_kept_clean():
        kept = service.keep(view, **flags)
    if as_json:
        print_json(kept)
    report_kept(kept, view.run.id)
    sys.exit(0 if kept["saved"] else FAILED)


def report_kept(kept: KeptDocument, run_id: str) -> None:
    """Say what was kept of a run, and how the case did when it was tried."""
    from playhead.cases.file import shown
    from playhead.cases.results import unmet
    from playhead.redact.runs import describe_replaced

    print_checks(kept["checks"])
    for note in kept["notes"]:
        remark(note)
    if not kept["saved"]:
        remark(f"run {run_id} does not pass the checks, so the case is as it was.")
        return
    redacted = describe_replaced(kept["redacted"]) or "nothing"
    remark(
        f"kept run {run_id} as {shown(kept['path'])} ({kept['bytes'] / 1000:,.1f} kB). "
        f"Redacted: {redacted}.\n  Read it before you commit it. To run it: playhead test"
    )
    if kept["verdict"] != "passed":
        remark(
            "the case fails until the program is mended. "
            "Then: playhead test --live-diverged --accept"
        )
    trial = kept["trial"]
    if trial["status"] == "passed":
        remark("tried the case: it passes.")
    elif trial["report"] != unmet(kept["checks"]):
        verdict = "is undecided" if trial["status"] == "undecided" else "does not pass yet"
        remark(f"tried the case: it {verdict}.\n{textwrap.indent(trial['report'] or '', '  ')}")
