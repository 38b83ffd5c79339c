"""The one place where a trial is run, then checked, then given its verdict."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

from playhead.checks import Checked, Checks
from playhead.executor.dispatch import run_fork
from playhead.executor.execute import last_line
from playhead.executor.fork import Forked
from playhead.executor.launch import RunIO
from playhead.executor.plan import ForkSpec
from playhead.experiments.documents import TrialDocument
from playhead.experiments.results import store_trial
from playhead.experiments.spec import JobSpec
from playhead.inspector.plumbing import is_small_process
from playhead.inspector.view import RunView
from playhead.model.steps import CALLS, asker_of

if TYPE_CHECKING:
    from playhead.archive.store import Archive


@dataclass(frozen=True, slots=True)
class TrialRequest:
    """One trial to run: its fork, the name of its arm, and its place in the job."""

    fork: ForkSpec
    arm: str = ""
    index: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class TrialContext:
    """What all the trials of one job share."""

    archive: Archive
    parent: RunView
    job: str
    spec: JobSpec
    checks: Checks


@dataclass(frozen=True, slots=True)
class TrialResult:
    """A trial's fork, and what its checks said."""

    forked: Forked
    document: TrialDocument | None = None  # None if it was cancelled, and so has no verdict.
    checked: Checked | None = None


def run_trial(context: TrialContext, order: TrialRequest, run_io: RunIO) -> TrialResult:
    """Run one fork, check it, and store its verdict in its run."""
    archive = context.archive
    parent = RunView(context.parent.recording)  # A view's caches are not for several threads.
    forked = run_fork(archive.workspace, parent, order.fork, run_io)
    archive.ingest()
    # Ctrl-C reaches the program too, which may then end in any way before we stop it.
    if run_io.cancel.is_set():
        return TrialResult(forked)
    view = RunView.load(archive, forked.run_id)
    unsound = forked.outcome in ("misuse", "diverged")
    why = (view.run.reason or forked.outcome).partition("\n")[0]
    stopped = f"{forked.outcome}: {why}" if unsound else None
    checked = context.checks.of_trial(view, archive.workspace, stopped=stopped)
    paid = live_cost(view)
    document: TrialDocument = {
        "run": forked.run_id,
        "index": order.index,
        "arm": order.arm,
        "step": view.run.parent_step,
        "outcome": forked.outcome,
        "verdict": checked.verdict,
        "reason": checked.reason,
        "report": forked.report or _crash(view, forked),
        "checks": checked.results,
        "path": _path(view),
        "cost_usd": None if paid is None else paid + checked.cost_usd,
    }
    store_trial(archive, context.job, context.spec, document)
    return TrialResult(forked, document, checked)


def live_cost(view: RunView) -> float | None:
    """Return what was paid for this run itself.

    Its `cost_usd` counts the steps that it reused too.
    """
    live = [s for s in view.model_steps if s.origin == "live" and s.status == "ok"]
    costs = [view.figures(step).cost_usd for step in live if not view.reply(step).error]
    return None if None in costs else sum(cost or 0 for cost in costs)


def _crash(view: RunView, forked: Forked) -> str | None:
    last = last_line(forked.stderr)
    if view.run.status != "error" or not last:
        return None
    return f"fork {view.run.id} ended with status {view.run.exit_code}: {last}"


def _path(view: RunView) -> list[str]:
    """Return the tools that a trial called from the fork point on.

    Calls of one reply have no order between them, so two trials cannot differ in it.
    """
    if view.run.program is None and view.model_steps:  # `--only-step`: the calls that it asks for.
        return sorted(call.name for call in view.reply(view.model_steps[-1]).tool_calls)
    later = view.steps[(view.run.parent_step or 1) - 1 :]
    tools = [step for step in later if step.kind in CALLS and not is_small_process(view, step)]
    replies = groupby(tools, lambda step: asker_of(step) or step.id)
    return [name for _, steps in replies for name in sorted(step.name for step in steps)]
