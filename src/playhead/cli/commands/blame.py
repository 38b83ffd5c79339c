"""`playhead blame`"""

from __future__ import annotations

import sys
from typing import Any

import click

from playhead.cli import trials
from playhead.cli.options import ProgramCommand, fork_options, take_fork
from playhead.cli.output import DIVERGED, json_option, print_json, remark
from playhead.cli.render.blame import print_blame
from playhead.cli.workspace import open_service
from playhead.executor.plan import TURN_FLAGS
from playhead.experiments.rehearsal import NotReproduced
from playhead.experiments.spec import BUDGET, CALLS_A_RUN, JobSpec


@click.command(cls=ProgramCommand)
@click.argument("run", default="last")
@click.argument("program", nargs=-1, type=click.UNPROCESSED)
@trials.check_options
@click.option(
    "--budget",
    type=trials.COUNT,
    default=BUDGET,
    metavar="RUNS",
    help=f"The most runs to use, with {CALLS_A_RUN} single calls for each. Default: {BUDGET}.",
)
@click.option("--against", metavar="RUN", help="A passing run, whose inputs are tried first.")
@fork_options("allow", "stub", "rerun", *TURN_FLAGS[2:])
@trials.spending_options
@json_option
def command(as_json: bool, yes: bool, **flags: Any) -> None:
    """Find by experiment the cause of a failure.

    It narrows the failure down to a sentence, a field, a dropped message, a setting or one reply,
    and confirms that with forks. It stops as soon as it is sure.

    \b
    Example:
      playhead blame last --check "not called('refund')"
      playhead blame 7f3a --check "'42' in output" --against 91c2 --max-cost 0.50
    """
    spec = job_of(flags)
    with trials.data_kept_clean():
        experiment = open_service().experiment(spec)
        trials.confirm([experiment.preview], spec.max_cost, yes=yes)
        with trials.watching(spec.budget) as hooks:
            try:
                result = experiment.blame(hooks)
            except NotReproduced as error:
                remark(str(error))
                sys.exit(DIVERGED)
    if as_json:
        print_json(result)
    else:
        print_blame(result, experiment.parent)
    sys.exit(trials.concluded(result))


def job_of(flags: dict[str, Any]) -> JobSpec:
    """Return the job that this command's flags describe."""
    fork = take_fork(flags)
    return JobSpec(kind="blame", fork=fork, **flags)
