"""`playhead fork`"""

from __future__ import annotations

import contextlib
import sys
from typing import TYPE_CHECKING, Any

import click

from playhead.cli.options import ProgramCommand, fork_options, run_io, take_fork
from playhead.cli.output import BLOCKED, DIVERGED, FAILED, USAGE, json_option, print_json, remark
from playhead.cli.render.tree import print_run
from playhead.cli.render.trials import print_checks, print_trials
from playhead.cli.trials import (
    COUNT,
    INTERRUPTED,
    check_options,
    concluded,
    confirm,
    data_kept_clean,
    watching,
    wide_spending_options,
)
from playhead.cli.values import read_value
from playhead.cli.workspace import open_service
from playhead.executor.plan import FLAGS
from playhead.experiments.spec import NAMES, JobSpec, sweep_values
from playhead.inspector.user_turns import first_after_changed_reply, is_taken_to_fit, way_around
from playhead.model.values import parse_pair

if TYPE_CHECKING:
    from playhead.service.operations import ForkResult, Service

_EXITS = {
    "done": 0,
    "misuse": USAGE,
    "diverged": DIVERGED,
    "blocked": BLOCKED,
    "cancelled": INTERRUPTED,
}


@click.command(cls=ProgramCommand)
@click.argument("run", default="last")
@click.argument("program", nargs=-1, type=click.UNPROCESSED)
@fork_options(*FLAGS)
@click.option("-n", "trials", type=COUNT, metavar="N", help="Run N trials, and give the pass rate.")
@check_options
@click.option("--baseline", is_flag=True, help="Run the unedited fork as often, and compare.")
@click.option(
    "--sweep", multiple=True, metavar="NAME=A,B", help="Try each value of an edit or field."
)
@click.option("--perturb", multiple=True, metavar="HOW", help=f"{', '.join(NAMES)} or all.")
@wide_spending_options
@json_option
def command(run: str, as_json: bool, yes: bool, **flags: Any) -> None:
    """Run the program again with one thing changed.

    The past is answered from the recording, and the model is asked only for what follows. A tool
    call that equals a recorded one gets the recorded result; a new one that may write has to be
    allowed. With no --at, the fork goes live where the changed program first differs.

    A VALUE is JSON or text; @file reads a file.

    \b
    Example:
      playhead fork last --at tool:lookup_order --result '{"status": "delivered"}'
      playhead fork last --at model#2 --system @prompt.txt --allow search
      playhead fork last --system @prompt.txt -n 20 --baseline --check "not called('refund')"
    """
    is_single = not any(flags[name] for name in ("trials", "baseline", "sweep", "perturb"))
    spec = job_of(run, flags)
    service = open_service()
    if is_single:
        sys.exit(_once(service, spec, as_json))
    with data_kept_clean():
        experiment = service.experiment(spec)
        confirm([experiment.preview], spec.max_cost, yes=yes)
        with watching(experiment.preview["runs"]) as hooks:
            result = experiment.trials(hooks)
    if as_json:
        print_json(result)
    else:
        print_trials(result, experiment.parent.run.id)
    sys.exit(concluded(result))


def job_of(run: str, flags: dict[str, Any]) -> JobSpec:
    """Return the job that this command's flags describe."""
    fork = take_fork(flags)
    pairs = (parse_pair(text, "--sweep", "NAME=VALUE,VALUE") for text in flags.pop("sweep"))
    return JobSpec(
        run=run,
        fork=fork,
        trials=flags.pop("trials") or 1,
        sweep=tuple(f"{n}={v}" for n, text in pairs for v in sweep_values(text, read_value)),
        perturb=tuple(name.strip() for text in flags.pop("perturb") for name in text.split(",")),
        **flags,
    )


def _once(service: Service, spec: JobSpec, as_json: bool) -> int:
    around = run_io(as_json=as_json)
    with data_kept_clean() if spec.checks else contextlib.nullcontext():
        result = service.fork(spec, around)
    if as_json:
        print_json(result.document())
    else:
        print_run(result.view, stderr=True, with_reason=not result.forked.report)
    report_fork(result, spec)
    trial = result.trial
    if trial and trial["verdict"] == "failed":
        return FAILED
    is_undecided = trial["verdict"] == "undecided" if trial else around.cancel.is_set()
    return _EXITS[result.forked.outcome] or FAILED * is_undecided


def report_fork(result: ForkResult, spec: JobSpec) -> None:
    """Say how one fork did in its checks, and what stopped it."""
    forked, trial = result.forked, result.trial
    if trial:
        print_checks(trial["checks"])
    if forked.report:
        remark(forked.report)
    if turn := first_after_changed_reply(result.view):
        rests = " The verdict depends on it." if trial and trial.get("rests_on_turn") else ""
        way_out = "" if is_taken_to_fit(result.view, turn) else f"\n  {way_around(turn)}"
        verb = "sends" if turn.kind == "model" else "is"
        remark(f"step {turn.n} {verb} the user's recorded answer to another reply.{rests}{way_out}")
