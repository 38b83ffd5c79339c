"""`playhead bisect`"""

from __future__ import annotations

import contextlib
import signal
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from playhead.bisection.spec import BUDGET, BisectSpec
from playhead.cli import trials
from playhead.cli.options import ProgramCommand, fork_options, take_fork
from playhead.cli.output import FAILED, json_option, print_json, remark
from playhead.cli.progress import Meter
from playhead.cli.render import units
from playhead.cli.render.screen import Line, Screen, aligned, clip
from playhead.cli.workspace import open_service
from playhead.executor.plan import TURN_FLAGS
from playhead.experiments.pool import JobIO

if TYPE_CHECKING:
    from playhead.bisection.spec import BisectDocument, CommitDocument

_MOST_UNTRIED = 10  # Suspects that are listed although no trial ran at them.


@click.command(cls=ProgramCommand)
@click.argument("subject", metavar="CASE|RUN", default="last")
@click.argument("program", nargs=-1, type=click.UNPROCESSED)
@click.option("--good", metavar="REV", help="Where it worked. Default: where it was recorded.")
@click.option("--bad", metavar="REV", help="Where it fails. Default: HEAD, or a failing run's.")
@trials.check_options
@click.option("--live", is_flag=True, help="Ask the model, even where a replay would tell.")
@click.option("--offline", is_flag=True, help="Only replay the case. A divergence is a failure.")
@click.option(
    "--budget",
    type=trials.COUNT,
    default=BUDGET,
    metavar="RUNS",
    help=f"The most runs to use. Default: {BUDGET}.",
)
@fork_options("allow", "stub", "rerun", *TURN_FLAGS)
@trials.spending_options
@json_option
def command(as_json: bool, yes: bool, live: bool, offline: bool, **flags: Any) -> None:
    """Find the git commit that brought a regression.

    Each trial sees one commit's files in its sandbox, so your checkout is not touched. It runs as
    many trials as a flaky agent needs. It exits 0 only if it names one commit.

    \b
    Example:
      playhead bisect no-refund
      playhead bisect 7f3a --check "not called('refund')" --good v1.2 --max-cost 2
    """
    if live and offline:
        raise click.UsageError("Use --live or --offline, not both.")
    fork = take_fork(flags)
    spec = BisectSpec(fork=fork, mode="live" if live else "offline" if offline else None, **flags)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    result: BisectDocument | None = None
    with trials.data_kept_clean(), contextlib.suppress(KeyboardInterrupt):
        bisection = open_service().bisection(spec)
        count = units.counted(len(bisection.line) - 1, "commit")
        remark(f"searching {count}, after {bisection.good.short} and up to {bisection.bad.short}.")
        bisection.prepare(lambda preview: trials.confirm([preview], spec.max_cost, yes=yes))
        with Meter("used", spec.budget) as meter:
            result = bisection.run(JobIO(notify=remark), meter.runs_used)
    if result is None:
        sys.exit(trials.INTERRUPTED)
    if as_json:
        print_json(result)
    else:
        screen = Screen()
        screen.print(_lines(screen, result))
    if result["stopped"] == "cancelled":
        sys.exit(trials.INTERRUPTED)
    sys.exit(0 if result["conclusion"] == "found" else FAILED)


def _lines(screen: Screen, result: BisectDocument) -> Iterator[Line]:
    yield from screen.block(result["summary"], "bold", 0)
    commits = result["commits"]
    if len(result["suspects"]) > _MOST_UNTRIED:
        commits = [each for each in commits if _total(each) or each["skipped"]]
    titles: Line = [(title, "dim") for title in ("", "commit", "passed", "")]
    yield []
    yield from aligned(
        [titles, *(_row(each, result, screen.width - 30) for each in commits)], range(4)
    )
    yield []
    for each in commits:
        if each["skipped"] or (each["commit"] == result["commit"] and each["reason"]):
            said = f"skipped: {each['skipped']}" if each["skipped"] else f"failed: {each['reason']}"
            yield [(clip(f"{each['commit'][:10]} {said}", 2 * screen.width), "")]
    for note in result["notes"]:
        yield from screen.block(note, "yellow", 0)
    cost, runs = result["cost_usd"], units.counted(result["runs_used"], "run")
    if result["mode"] == "offline":
        yield [(f"{runs}, all replays; free.", "dim")]
    else:
        spent = "cost unknown" if cost is None else f"cost {units.dollars(cost)}"
        yield [(f"{runs}, {spent}. To list them: playhead list --label job={result['job']}", "dim")]
    if result["commit"]:
        yield [(f"To read the change: git show {result['commit'][:10]}", "dim")]


def _total(commit: CommitDocument) -> int:
    return commit["passed"] + commit["failed"] + commit["undecided"]


def _row(commit: CommitDocument, result: BisectDocument, room: int) -> Line:
    is_suspect, total = commit["commit"] in result["suspects"], _total(commit)
    tally = (f"{commit['passed']} of {total}", "green" if 2 * commit["passed"] > total else "red")
    if commit["skipped"] or not total:
        tally = ("skipped" if commit["skipped"] else "", "yellow")
    style = "bold" if is_suspect else ""
    return [
        ("▶" * is_suspect, "bold"),
        (commit["commit"][:10], style),
        tally,
        (clip(commit["subject"], max(room, 16)), style),
    ]
