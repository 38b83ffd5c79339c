"""`playhead fork`"""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

import click

from playhead.cli.options import ProgramCommand, allow_option, read_pairs, read_value, surroundings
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
    rerun_option,
    spending_options,
    stub_option,
    watching,
)
from playhead.cli.workspace import open_archive
from playhead.executor.dispatch import run_fork
from playhead.executor.plan import ForkSpec
from playhead.experiments.experiment import Experiment
from playhead.experiments.spec import NAMES, JobSpec, sweep_values
from playhead.inspector.documents import full_run_document
from playhead.inspector.view import RunView
from playhead.model.pairs import parse_pair

if TYPE_CHECKING:
    from playhead.archive.store import Archive

_F = TypeVar("_F", bound=Callable[..., Any])
_EXITS = {
    "done": 0,
    "misuse": USAGE,
    "diverged": DIVERGED,
    "blocked": BLOCKED,
    "cancelled": INTERRUPTED,
}


def _value(name: str, metavar: str, help: str) -> Callable[[_F], _F]:
    def read(ctx: click.Context, option: click.Parameter, text: str | None) -> str | None:
        return text and read_value(text)

    return click.option(name, metavar=metavar, help=help, callback=read)


def _pairs(name: str, metavar: str, help: str) -> Callable[[_F], _F]:
    return click.option(name, metavar=metavar, help=help, multiple=True, callback=read_pairs)


@click.command(cls=ProgramCommand)
@click.argument("run", default="last")
@click.argument("program", nargs=-1, type=click.UNPROCESSED)
@click.option("--at", metavar="STEP", help="A step's number, model#3, tool:NAME or tool:NAME#2.")
@_value("--result", "VALUE", "The tool returns this.")
@_value("--error", "TEXT", "The tool raises this.")
@_value("--args", "JSON", "The tool really runs, with these arguments.")
@_pairs("--state", "PATH=VALUE", "At a state step: the program goes on with this value.")
@_value("--reply", "VALUE", 'The model says this: text, or {"tool_calls": [...]}.')
@_value("--input", "TEXT", "Replace the latest user message, from here on.")
@_value("--system", "TEXT", "The system prompt, from here on.")
@_pairs("--describe", "TOOL=TEXT", "A tool's description, from here on.")
@_pairs("--set", "PATH=VALUE", "A field of the request, from here on.")
@click.option("--model", metavar="NAME", help="Another model, from here on.")
@click.option("--base-url", metavar="URL", help="Where that model is served.")
@click.option("--dialect", metavar="D", help="Its wire format, if its name does not tell.")
@click.option("--key-env", metavar="NAME", help="The variable that holds the key for --base-url.")
@allow_option
@rerun_option
@stub_option
@click.option("--only-step", is_flag=True, help="Send just this model call again, with no program.")
@click.option("-n", "trials", type=COUNT, metavar="N", help="Run N trials, and give the pass rate.")
@check_options
@click.option("--baseline", is_flag=True, help="Run the unedited fork as often, and compare.")
@click.option(
    "--sweep", multiple=True, metavar="NAME=A,B", help="Try each value of an edit or field."
)
@click.option("--perturb", multiple=True, metavar="HOW", help=f"{', '.join(NAMES)} or all.")
@spending_options
@json_option
def command(run: str, as_json: bool, yes: bool, **flags: Any) -> None:
    """Run the program again with one thing changed.

    The past is answered from the recording, and the model is asked only for what follows. A tool
    call that equals a recorded one gets the recorded result; a new one that may write has to be
    allowed. With no --at, the fork goes live where the changed program first differs.

    A VALUE is JSON if it parses, else text; @file reads a file.

    \b
    Example:
      playhead fork last --at tool:lookup_order --result '{"status": "delivered"}'
      playhead fork last --at model#2 --system @prompt.txt --allow search
      playhead fork last --system @prompt.txt -n 20 --baseline --check "not called('refund')"
    """
    is_single = not any(flags[name] for name in ("trials", "baseline", "sweep", "perturb"))
    spec = job_of(run, flags)
    archive = open_archive()
    if is_single:
        sys.exit(_once(archive, spec, as_json))
    with data_kept_clean():
        experiment = Experiment(archive, spec)
        confirm([experiment.preview], spec.max_cost, yes=yes)
        with watching(experiment.preview["runs"]) as hooks:
            result = experiment.trials(hooks)
    if as_json:
        print_json(result)
    else:
        print_trials(result, experiment.parent.run.id)
    sys.exit(concluded(result))


def job_of(run: str, flags: dict[str, Any]) -> JobSpec:
    edits = {field.name: flags.pop(field.name) for field in fields(ForkSpec) if field.name in flags}
    pairs = (parse_pair(text, "--sweep", "NAME=VALUE,VALUE") for text in flags.pop("sweep"))
    return JobSpec(
        run=run,
        fork=ForkSpec(**edits),
        trials=flags.pop("trials") or 1,
        sweep=tuple(f"{n}={v}" for n, text in pairs for v in sweep_values(text, read_value)),
        perturb=tuple(name.strip() for text in flags.pop("perturb") for name in text.split(",")),
        **flags,
    )


def _once(archive: Archive, spec: JobSpec, as_json: bool) -> int:
    around, trial = surroundings(as_json=as_json), None
    if spec.checks or spec.max_cost:
        with data_kept_clean():
            tried = Experiment(archive, spec).once(around)
        forked, trial = tried.forked, tried.document if spec.checks else None
    else:
        forked = run_fork(archive.workspace, RunView.load(archive, spec.run), spec.fork, around)
        archive.ingest()
    view = RunView.load(archive, forked.run_id)
    if as_json:
        checked = {"verdict": trial["verdict"], "checks": trial["checks"]} if trial else {}
        print_json({**full_run_document(view), **checked})
    else:
        print_run(view, stderr=True)
    if trial:
        print_checks(trial["checks"])
    if forked.report:
        remark(forked.report)
    if trial and trial["verdict"] == "failed":
        return FAILED
    is_undecided = trial["verdict"] == "undecided" if trial else around.cancel.is_set()
    return _EXITS[forked.outcome] or FAILED * is_undecided
