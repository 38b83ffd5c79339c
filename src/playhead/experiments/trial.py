"""The one place where a trial is run, then checked, then given its verdict."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import TYPE_CHECKING

from playhead.changes.ledger import writes_of
from playhead.checks import Checked, Checks
from playhead.conversation.forks import run_fork
from playhead.executor.choices import Choice
from playhead.executor.execute import last_line
from playhead.executor.fork import Forked
from playhead.executor.launch import RunIO
from playhead.executor.plan import ForkSpec
from playhead.experiments.documents import EditDocument, SingleCallsDocument, TrialDocument
from playhead.experiments.focus import Focus
from playhead.experiments.results import store_trial
from playhead.experiments.spec import JobSpec
from playhead.inspector.plumbing import is_small_process
from playhead.inspector.user_turns import simulated_user
from playhead.inspector.view import SESSION, RunView, SessionView
from playhead.model.steps import CALLS, EXCHANGES, Step, asker_of
from playhead.replay.plan import Refuse

if TYPE_CHECKING:
    from playhead.archive.store import Archive


@dataclass(frozen=True, slots=True)
class TrialRequest:
    """One trial to run: its fork, the name of its arm, and its place in the job."""

    fork: ForkSpec
    arm: str = ""
    index: int = 0
    most_calls: int | None = None  # Of the model, after which it is stopped and checked as it is.
    # Blame's notes, which the trial keeps.
    edit: EditDocument | None = None
    single_calls: SingleCallsDocument | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class TrialContext:
    """What all the trials of one job share."""

    archive: Archive
    parent: RunView
    job: str
    spec: JobSpec
    checks: Checks
    focus: Focus
    interrupted: threading.Event = field(default_factory=threading.Event)  # By Ctrl-C.


@dataclass(frozen=True, slots=True)
class TrialResult:
    """A trial's fork, and what its checks said."""

    forked: Forked
    document: TrialDocument | None = None  # None if it was cancelled, and so has no verdict.
    checked: Checked | None = None


class _CallLimit(threading.Event):
    """Cancels one trial when its job is cancelled, or when it has made too many model calls."""

    def __init__(self, run_io: RunIO, most: int) -> None:
        super().__init__()
        self._run_io, self._left, self.is_reached = run_io, most, False

    def is_set(self) -> bool:
        return self.is_reached or super().is_set() or self._run_io.cancel.is_set()

    def note(self, step: Step) -> None:
        self._left -= step.kind == "model"
        self.is_reached = self._left < 0
        if self._run_io.on_live:
            self._run_io.on_live(step)


def run_trial(
    context: TrialContext,
    order: TrialRequest,
    run_io: RunIO,
    *,
    gives_receipts: bool = False,
    may_repeat: Callable[[], bool] = lambda: False,
    paid_before: float | None = 0,
) -> TrialResult:
    """Run one fork, check it, and store its verdict in its run.

    With `gives_receipts`, a new write that only comes after the step that the checks are about
    gets its recorded result, unless there is a person to ask. A trial that is lost to a rate
    limit and has written nothing is run again if `may_repeat`, and costs all its attempts.
    """
    archive, answered, given = context.archive, set[str](), run_io
    stubs = [stub for stub in order.fork.stub if stub not in context.spec.fork.stub]

    def give_receipt(call: Step, refusal: Refuse) -> Choice:
        if (receipt := context.focus.receipt_for(call)) is None:
            return Choice("stop")
        answered.add(call.id)
        if call.kind in CALLS:
            stubs.append(f"{call.name}={receipt}")
        run_io.notify(
            f"{call.name} only comes after the step that the check is about, "
            "so its new calls are not made and get the recorded result."
        )
        return Choice("stub", receipt)

    if gives_receipts and context.focus.receipts and not run_io.ask:
        run_io = replace(run_io, ask=give_receipt)
    parent = RunView(context.parent.recording)  # A view's caches are not for several threads.
    limit, limited = _CallLimit(run_io, order.most_calls or 0), run_io
    if order.most_calls:
        limited = replace(run_io, cancel=limit, on_live=limit.note)
    forked = run_fork(archive.workspace, parent, order.fork, limited)
    # Ctrl-C reaches the program too, which may then end in any way before we stop it.
    if (forked.outcome == "cancelled" and not limit.is_reached) or context.interrupted.is_set():
        _ingest(archive, forked.run_id)
        return TrialResult(forked)
    view = _view_of(archive, forked.run_id)
    if run_io.cancel.is_set() and view.run.status not in ("ok", "error"):
        _ingest(archive, forked.run_id)
        return TrialResult(forked)
    unsound = forked.outcome in ("misuse", "diverged")
    why = (view.run.reason or forked.outcome).partition("\n")[0]
    stopped = f"{forked.outcome}: {why}" if unsound else None
    late = [
        step
        for step in view.steps
        if step.id.rpartition("/")[2] in answered  # A session puts the turn before the id.
        or (step.stale and context.focus.receipt_for(step) is not None)
    ]
    checked = context.checks.of_trial(view, archive.workspace, stopped=stopped, late_writes=late)
    paid, cut = live_cost(view), checked.cut
    if user := simulated_user(view):
        paid = None if paid is None or user["cost_usd"] is None else paid + user["cost_usd"]
    paid = None if paid is None or paid_before is None else paid + paid_before + checked.cost_usd
    is_limited = bool(cut and (cut.provider_error or "").startswith("HTTP 429"))
    if (
        is_limited
        and checked.verdict == "undecided"
        and not writes_of(view.recording)
        and may_repeat()
    ):
        _ingest(archive, forked.run_id)
        return run_trial(
            context,
            order,
            given,
            gives_receipts=gives_receipts,
            may_repeat=may_repeat,
            paid_before=paid,
        )
    is_lost = bool(cut and cut.provider_error)
    hint = cut.hint if cut and checked.verdict == "undecided" else None
    document: TrialDocument = {
        "run": forked.run_id,
        "index": order.index,
        "arm": order.arm,
        "step": view.run.parent_step,
        "outcome": forked.outcome,
        "verdict": checked.verdict,
        "reason": checked.reason,
        # A program that a provider's error has ended says less than the provider did.
        "report": forked.report or hint or (None if is_lost else _crash(view, forked)),
        "checks": checked.results,
        "path": _path(view),
        "cost_usd": paid,
        "sampled": bool(_replies(view)) or (not is_lost and _ran_again(view, order.fork)),
        "provider_error": cut.provider_error if cut else None,
        "settled_at": context.focus.step,
        "rests_on_turn": checked.rests_on_turn,
        "simulated_user": user and user["model"],
    }
    if stubs:
        document["stubs"] = list(dict.fromkeys(stubs))
    if order.edit:
        document["edit"] = order.edit
    if order.single_calls:
        document["single_calls"] = order.single_calls
    store_trial(archive, context.job, context.spec, document)
    return TrialResult(forked, document, checked)


def _view_of(archive: Archive, run_id: str) -> RunView:
    """Read a trial, from its journals if it can be: it is then stored once, with its verdict."""
    if recording := archive.before_ingest(run_id):
        return RunView(recording)
    _ingest(archive, run_id)
    return RunView.load(archive, run_id)


def _ingest(archive: Archive, run_id: str) -> None:
    archive.ingest(None if run_id.startswith(SESSION) else [run_id])  # Others are still running.


def live_cost(view: RunView) -> float | None:
    """Return what was paid for this run itself.

    Its `cost_usd` counts the steps that it reused too.
    """
    costs = [view.figures(step).cost_usd for step in _replies(view)]
    return None if None in costs else sum(cost or 0 for cost in costs)


def _own_steps(view: RunView) -> tuple[Step, ...]:
    """Return a fork's steps. A forked session also shows the turns that it shares."""
    first = view.run.parent_step if isinstance(view, SessionView) else None
    return view.steps[(first or 1) - 1 :]


def _replies(view: RunView) -> list[Step]:
    """Return the model calls that a provider answered for this run."""
    live = (s for s in _own_steps(view) if s.kind == "model" and s.origin == "live")
    return [step for step in live if step.status == "ok" and not view.reply(step).error]


def _ran_again(view: RunView, fork: ForkSpec) -> bool:
    calls = (step for step in _own_steps(view) if step.kind in CALLS)
    return fork.args is not None or any(s.name in fork.rerun and s.origin == "live" for s in calls)


def _crash(view: RunView, forked: Forked) -> str | None:
    last = last_line(forked.stderr)
    if view.run.status != "error" or not last:
        return None
    return f"fork {view.run.id} ended with status {view.run.exit_code}: {last}"


def _path(view: RunView) -> list[str]:
    """Return the tools that a trial called from the fork point on.

    Calls of one reply may start in any order, so they are put in the order of the reply.
    """
    if view.run.program is None and view.model_steps:  # `--only-step`: the calls that it asks for.
        return [call.name for call in view.reply(view.model_steps[-1]).tool_calls]
    later = view.steps[(view.run.parent_step or 1) - 1 :]
    tools = [step for step in later if step.kind in CALLS and not is_small_process(view, step)]
    replies = groupby(tools, lambda step: asker_of(step) or step.id)
    ordered = (sorted(steps, key=lambda step: _place_in_reply(view, step)) for _, steps in replies)
    return [step.name for steps in ordered for step in steps]


def _place_in_reply(view: RunView, step: Step) -> int:
    assert step.kind not in EXCHANGES
    asker = view.by_id.get(step.detail.asked_by or "")
    calls = view.reply(asker).tool_calls if asker else ()
    asked = [(call.id, call.name) for call in calls]
    own = (step.detail.call_id, step.name)
    return asked.index(own) if own in asked else len(asked)
