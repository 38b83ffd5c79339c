"""`playhead blame`"""

from __future__ import annotations

import sys
from typing import Any

import click

from playhead.cli import trials
from playhead.cli.options import ProgramCommand, fork_options
from playhead.cli.output import DIVERGED, json_option, print_json, remark
from playhead.cli.render.trials import print_blame
from playhead.cli.workspace import open_service
from playhead.executor.plan import DEFAULTS, TURN_FLAGS, ForkSpec
from playhead.experiments.rehearsal import NotReproduced
from playhead.experiments.spec import BUDGET, JobSpec


@click.command(cls=ProgramCommand)
@click.argument("run", default="last")
@click.argument("program", nargs=-1, type=click.UNPROCESSED)
@trials.check_options
@click.option(
    "--budget",
    type=trials.COUNT,
    default=BUDGET,
    metavar="RUNS",
    help=f"The most runs to use. Default: {BUDGET}.",
)
@fork_options("allow", "stub", "rerun", *TURN_FLAGS[2:])
@trials.spending_options
@json_option
def command(as_json: bool, yes: bool, **flags: Any) -> None:
    """Find by experiment the step that decided a failure.

    It asks the model again from chosen steps, and looks for the last one from which the run can
    still pass the check. It stops as soon as it is sure.

    \b
    Example:
      playhead blame last --check "not called('refund')"
      playhead blame 7f3a --check "'42' in output" --stub send_email=sent --budget 60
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
    fork = ForkSpec(**{name: flags.pop(name) for name in DEFAULTS if name in flags})
    return JobSpec(kind="blame", fork=fork, **flags)
