"""`playhead test`"""

from __future__ import annotations

import sys
from functools import partial
from typing import Any

import click

from playhead.cli import trials
from playhead.cli.filters import judge_option
from playhead.cli.options import fork_options
from playhead.cli.output import FAILED, USAGE, json_option, remark
from playhead.executor.plan import TURN_FLAGS, ForkSpec
from playhead.experiments.pool import JobIO


@click.command()
@click.argument("cases", nargs=-1)
@click.option("--live", is_flag=True, help="Ask the real model again, with recorded tool results.")
@click.option("--live-diverged", is_flag=True, help="Do that only for the cases that diverge.")
@click.option(
    "-n", "trials", type=trials.COUNT, default=1, metavar="N", help="Live runs of each case."
)
@click.option("--pass-rate", type=float, metavar="R", help="The share that must pass, as in 0.9.")
@click.option("--accept", is_flag=True, help="Keep new output, or a live run, that passes checks.")
@fork_options("rerun", "allow", "stub", *TURN_FLAGS)
@judge_option
@trials.wide_spending_options
@trials.junit_option
@json_option
def command(
    cases: tuple[str, ...], junit: str | None, as_json: bool, yes: bool, **flags: Any
) -> None:
    """Run the regression cases.

    Each is replayed and checked, with no key, no network and no cost. One whose program no longer
    makes the recorded calls has diverged, and fails. So does one that prints something else.
    CASES are names, files or directories.

    \b
    Example:
      playhead test --junit report.xml
      playhead test --live-diverged -n 10 --pass-rate 0.9 --accept
    """
    from playhead.cases.file import find_cases
    from playhead.cases.options import CaseOptions
    from playhead.cases.run import run_cases
    from playhead.cli.render.cases import CasesReport

    live, partly = flags.pop("live"), flags.pop("live_diverged")
    if live and partly:
        raise click.UsageError("Use --live or --live-diverged, not both.")
    flags["user"] = ForkSpec(**{name: flags.pop(name) for name in TURN_FLAGS})
    options = CaseOptions(
        mode="live" if live else "live-diverged" if partly else "offline", **flags
    )
    confirm = partial(trials.confirm, max_cost=options.max_cost, yes=yes)
    with trials.data_kept_clean():
        found = find_cases(cases)
    report = CasesReport(as_json=as_json, junit=junit)
    ended = report.follow(run_cases(found, options, JobIO(notify=remark), confirm))
    statuses = {result["status"] for result in report.results}
    if "diverged" in statuses:
        remark("if the change is meant, try it and keep it: playhead test --live-diverged --accept")
    if not ended:
        sys.exit(trials.INTERRUPTED)
    sys.exit(USAGE if "error" in statuses else 0 if statuses == {"passed"} else FAILED)
