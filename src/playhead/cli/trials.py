"""The options, confirmation, progress and exit status of the commands that run trials."""

from __future__ import annotations

import contextlib
import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import click

from playhead.cli.filters import judge_option
from playhead.cli.output import BLOCKED, DIVERGED, FAILED, remark
from playhead.cli.progress import Working
from playhead.cli.render import units
from playhead.experiments import documents
from playhead.experiments.pool import JobIO
from playhead.experiments.preview import ONE_AT_A_TIME
from playhead.experiments.results import failed_after_turn
from playhead.experiments.spec import MOST_PARALLEL, MOST_RUNS, PARALLEL
from playhead.model.errors import PlayheadError

_F = TypeVar("_F", bound=Callable[..., Any])
COUNT = click.IntRange(1, MOST_RUNS)
INTERRUPTED = 130

_AS_FIT = "as many as the rate limit and the memory allow"
junit_option = click.option(
    "--junit", type=click.Path(dir_okay=False), metavar="FILE", help="Also write JUnit XML."
)


def check_options(command: _F) -> _F:
    """Add `--check` and `--judge` to a command."""
    help = "What a good run does: an expression, or file.py:function. Repeatable."
    check = click.option("--check", "checks", multiple=True, metavar="EXPR", help=help)
    return check(judge_option(command))


def parallel_option(default: int = PARALLEL) -> Callable[[_F], _F]:
    """Return the option `--parallel`."""
    help = f"The most runs at once. Default: {_AS_FIT if default == MOST_PARALLEL else default}."
    kind = click.IntRange(1, MOST_PARALLEL)
    return click.option("--parallel", "-j", type=kind, default=default, metavar="N", help=help)


def wide_spending_options(command: _F) -> _F:
    """Add the same as `spending_options` to a command whose runs do not depend on each other."""
    return spending_options(command, MOST_PARALLEL)


def spending_options(command: _F, parallel: int = PARALLEL) -> _F:
    """Add `--max-cost`, `--parallel` and `--yes` to a command."""
    limit = click.option("--max-cost", type=float, metavar="USD", help="Stop at this cost.")
    yes = click.option("--yes", "-y", is_flag=True, help="Do not ask before allowed writes.")
    return limit(parallel_option(parallel)(yes(command)))


def data_kept_clean() -> contextlib.AbstractContextManager[object]:
    """Send what a check's function prints to stderr, since stdout is for the result."""
    return contextlib.redirect_stdout(sys.stderr)


def confirm(
    previews: Sequence[documents.PreviewDocument], max_cost: float | None, *, yes: bool
) -> None:
    """Say what is about to be spent, and ask once before anything is written for real."""
    context = click.get_current_context()
    typed = context.get_parameter_source("parallel") is click.core.ParameterSource.COMMANDLINE
    if (
        typed
        and context.params["parallel"] > 1
        and any(ONE_AT_A_TIME in p["cautions"] for p in previews)
    ):
        raise PlayheadError(
            "Trials that may write cannot run in parallel, since they would share one directory.",
            "Leave out --parallel, or record with --files DIR so that each gets its own copy.",
        )
    runs = units.counted(sum(preview["runs"] for preview in previews), "run")
    costs = [preview["cost_usd"] for preview in previews]
    total = sum(cost or 0 for cost in costs)
    estimate = "cost unknown" if None in costs else f"estimated cost {units.dollars(total)}"
    limit = f" It stops at {units.dollars(max_cost)}." if max_cost else ""
    single = sum(preview.get("single_calls", 0) for preview in previews)
    more = f", and {units.counted(single, 'single call')}" if single else ""
    remark(f"up to {runs} with live model calls{more}; {estimate}.{limit}")
    calls: Counter[str] = Counter()
    for preview in previews:
        for write in preview["writes"]:
            calls[write["target"]] += max(1, write["recorded_calls"]) * preview["runs"]
    if not calls:
        return
    counts = (
        f"{'any tool' if target == 'all' else target} about {units.counted(count, 'time')}"
        for target, count in calls.items()
    )
    remark(
        f"warning: allowed writes can really run in each run, up to {runs}: {', '.join(counts)}."
        " Equal calls of a write are made once, unless --rerun names it."
    )
    attended = sys.stdin.isatty() and sys.stderr.isatty()
    if attended and not yes and not click.confirm("  Go on?", err=True):
        raise PlayheadError("Nothing was run.", "To answer a tool yourself: --stub TOOL=VALUE")


@contextlib.contextmanager
def watching(total: int) -> Iterator[JobIO]:
    """Yield hooks that show the trials' progress. SIGTERM stops the trials as Ctrl-C does."""
    verdicts: Counter[str] = Counter()
    stage: list[str] = []  # What blame is doing.
    meter = Working(f"0 of {total:,}", total=total)

    def on_trial(trial: documents.TrialDocument) -> None:
        verdicts[trial["verdict"]] += 1
        so_far = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.items())
        meter.done += 1
        meter.text = (
            "".join(f"{doing}, " for doing in stage) + f"{meter.done:,} of {total:,}: {so_far}"
        )

    def on_stage(doing: str, single_calls: int) -> None:
        is_new, stage[:] = doing not in stage, [doing]
        if is_new and not sys.stderr.isatty():
            remark(doing)
        so_far = f"{units.counted(meter.done, 'run')}, {units.counted(single_calls, 'single call')}"
        meter.text = f"{doing} ({so_far})"

    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with meter:
            yield JobIO(on_trial=on_trial, on_stage=on_stage, notify=remark)
    finally:
        signal.signal(signal.SIGTERM, before)


def concluded(result: documents.TrialsDocument | documents.BlameDocument) -> int:
    """Say what stopped any trials early, and return the exit status."""
    trials, stopped = result["trials"], result["stopped"]
    stubbed = {stub.partition("=")[0] for trial in trials for stub in trial.get("stubs", ())}
    # Once blame has named a cause, how the trials of its other guesses ended is of no interest.
    told = [] if result["kind"] == "blame" and result["causes"] else trials
    told = [t for t in told if t["outcome"] != "blocked" or stubbed.isdisjoint(t["path"][-1:])]
    if result["kind"] == "blame":  # It cannot choose other turns, and has a lead of its own.
        told = [t for t in told if not failed_after_turn(t)]
    for report in {t["outcome"]: t["report"] for t in told if t["report"]}.values():
        remark(report)
    if problem := result["problem"]:
        remark("\n  ".join(filter(None, (problem["message"], problem["hint"]))))
        return FAILED
    if stopped in ("cancelled", "max_cost"):
        why = "interrupted" if stopped == "cancelled" else "stopped by --max-cost"
        remark(f"{why} after {units.counted(len(trials), 'finished trial')}, which are kept.")
    if stopped in ("cancelled", "diverged"):
        return INTERRUPTED if stopped == "cancelled" else DIVERGED
    if result["kind"] == "blame":
        is_blocked = any(t["outcome"] == "blocked" and t["verdict"] == "undecided" for t in trials)
        return BLOCKED if is_blocked and result["conclusion"] == "not_found" else 0
    if result["failed"]:
        return FAILED
    if any(t["outcome"] == "blocked" and t["run"] in result["runs"] for t in trials):
        return BLOCKED
    return FAILED if result["undecided"] or not result["passed"] else 0
