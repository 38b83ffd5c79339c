"""Runs trials side by side, within `--max-cost`, until none is left or something says stop."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from typing import TypeVar

from playhead.changes.ledger import writes_of
from playhead.executor.choices import Asker, Choice
from playhead.executor.hooks import Hold
from playhead.executor.launch import RunIO
from playhead.experiments.documents import Stopped, TrialDocument
from playhead.experiments.limits import RateLimit, Room
from playhead.experiments.preview import ONE_AT_A_TIME
from playhead.experiments.results import is_unanswered, never_forked
from playhead.experiments.spec import arm_count
from playhead.experiments.trial import TrialContext, TrialRequest, TrialResult, run_trial
from playhead.inspector.view import RunView
from playhead.model.errors import NoSuchRun, PlayheadError
from playhead.model.runs import Recording, Run
from playhead.model.steps import CALLS, Step, response_of
from playhead.replay.plan import Refuse
from playhead.replay.refusals import describe

_T = TypeVar("_T")
_SINGLE_CALLS = -1  # In place of a trial's index.
_MOST_UNANSWERED = 3  # Trials, before the provider is given up.
_MOST_ATTEMPTS = 10  # Of a trial that the rate limit keeps ending.

# Given the trials that are running and those that have ended: the next one, or None for now.
Chooser = Callable[[Sequence[TrialRequest], Sequence[TrialDocument]], TrialRequest | None]


@dataclass(frozen=True, slots=True, kw_only=True)
class JobIO:
    """How an experiment meets whoever started it. `notify` and `ask` come from any thread."""

    on_trial: Callable[[TrialDocument], object] = lambda trial: None
    notify: Callable[[str], None] = lambda message: None
    on_stage: Callable[[str, int], object] = lambda doing, single_calls: None  # Of blame.
    ask: Asker | None = None  # One question at a time. It must return once `cancel` is set.
    cancel: threading.Event = field(default_factory=threading.Event)
    # As `cancel`, but the trials that are running may end.
    wind_down: threading.Event = field(default_factory=threading.Event)
    kept: Sequence[TrialDocument] = ()  # Those of an earlier attempt, which are not run again.


def in_background(work: Callable[[], _T]) -> Future[_T]:
    """Run `work` on a daemon thread.

    Python waits for a `ThreadPoolExecutor` before it runs `atexit`, so a job that waits for a
    person's answer would keep a host from exiting.
    """
    future = Future[_T]()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def cost_of(call: Step) -> float | None:
    """Return the cost of a model call that is in no stored run yet, or None if it is not known."""
    return RunView(Recording(run=Run(id=""), steps=(call,))).figures(call).cost_usd


def next_index(running: Sequence[TrialRequest], trials: Sequence[TrialDocument]) -> int:
    """Return the lowest trial index that is free. An earlier attempt may have left gaps."""
    taken = {order.index for order in running} | {trial["index"] for trial in trials}
    return next(index for index in count() if index not in taken)


class Pool:
    """Runs one experiment's trials on threads, and collects their results."""

    def __init__(
        self, context: TrialContext, spending: Spending, hooks: JobIO, told: Sequence[str]
    ) -> None:
        self.trials = list(hooks.kept)
        self.answers: dict[str, dict[str, bool]] = {}  # The judge's, by run.
        self.stopped: Stopped | None = None
        self._context, self._spending, self._hooks = context, spending, hooks
        self._running: dict[Future[TrialResult], TrialRequest] = {}
        self._halt = threading.Event()
        self._rate, self._room = RateLimit(), Room()
        self._told = set(told)
        self._parallel = 1 if ONE_AT_A_TIME in told else context.spec.parallel
        self._remembered: dict[str | None, Choice] = {}
        self._for_any_call: Choice | None = None
        self._one_question, self._one_remark = threading.Lock(), threading.Lock()
        for trial in self.trials:
            spending.note_trial(trial["index"], trial["cost_usd"])

    def run(self, choose: Chooser) -> None:
        """Run the trials that `choose` names, until it names no more or the pool is stopped."""
        if not self.stopped:
            self._halt.clear()  # Blame runs one batch after another.
        try:
            while self._turn(choose):
                pass
        finally:
            self._halt.set()
            wait(self._running)
        if never_forked(self.trials) and not self.stopped:
            if self.trials[0]["outcome"] == "misuse":
                raise PlayheadError(self.trials[0]["report"] or "")
            self.stopped = "diverged"

    def _turn(self, choose: Chooser) -> bool:
        try:
            if self._hooks.cancel.is_set():
                self._stop("cancelled")
            self._fill(choose)
            if not self._running:
                return False
            for future in wait(self._running, 0.05, FIRST_COMPLETED).done:
                self._take(self._running.pop(future), future.result())
        except KeyboardInterrupt:
            self._context.interrupted.set()
            self._hooks.cancel.set()
        return True

    def _fill(self, choose: Chooser) -> None:
        while len(self._running) < self._parallel:
            if self.stopped or self._is_pointless():
                return
            running = list(self._running.values())
            indexes = {order.index for order in running}
            if not (self._rate.admits(len(running)) and self._room.admits(indexes)):
                return
            if (order := choose(running, self.trials)) is None:
                return
            if self._hooks.wind_down.is_set():
                self.stopped = "cancelled"
                return
            if not self._spending.admits(len(self._running)):
                self.stopped = None if self._running else "max_cost"
                return
            order = replace(order, index=next_index(running, self.trials))
            self._running[in_background(partial(self._try, order))] = order

    def _is_pointless(self) -> bool:
        """Return whether what has stopped every trial so far would stop the rest too."""
        enough = max(_MOST_UNANSWERED, arm_count(self._context.spec))
        is_refused = len(self.trials) >= enough and is_unanswered(self.trials)
        return is_refused or never_forked(self.trials)

    def _try(self, order: TrialRequest) -> TrialResult:
        attempts = count(1)

        def before_live(step: Step, hold: Hold) -> bool:
            self._rate.wait_turn(order.index, step, hold, self._halt)
            return not self._halt.is_set()

        def on_live(step: Step) -> None:
            self._spending.note_call(order.index, step)
            if self._spending.is_over:
                self._stop("max_cost")
            if step.kind == "model" and self._rate.note_call(order.index, step):
                self._notify("the provider's rate limit was reached, so the trials slow down.")
            if (response := response_of(step)) and step.kind == "model" and response.status < 400:
                self._room.note_reply(order.index)

        def may_repeat() -> bool:
            self._rate.note_end(order.index)
            is_over = self._rate.has_run_out or self.stopped or self._hooks.wind_down.is_set()
            return not is_over and next(attempts) < _MOST_ATTEMPTS

        ask = self._ask if self._hooks.ask and self._context.spec.ask else None
        run_io = RunIO(
            notify=self._notify,
            ask=ask,
            cancel=self._halt,
            on_live=on_live,
            before_live=before_live,
        )
        try:
            return run_trial(
                self._context, order, run_io, gives_receipts=True, may_repeat=may_repeat
            )
        finally:
            self._rate.note_end(order.index)

    def _take(self, order: TrialRequest, tried: TrialResult) -> None:
        if tried.document and tried.checked:
            self._spending.note_trial(order.index, tried.document["cost_usd"])
            self.trials.append(tried.document)
            self.answers[tried.document["run"]] = tried.checked.answers
            self._hooks.on_trial(tried.document)
        else:
            self._name_writes(tried.forked.run_id)

    def _name_writes(self, run_id: str) -> None:
        """Say what a stopped trial had really done, since no result lists that trial."""
        with suppress(NoSuchRun):  # It was stopped before its program began.
            if made := writes_of(self._context.archive.load(run_id)):
                calls = ", ".join(map(describe, made))
                self._notify(f"Trial {run_id} was stopped after it had really run {calls}.")

    def _stop(self, why: Stopped) -> None:
        self.stopped = self.stopped or why
        self._halt.set()

    def _notify(self, message: str) -> None:
        with self._one_remark:
            if message not in self._told:
                self._told.add(message)
                self._hooks.notify(message)

    def _ask(self, call: Step, refusal: Refuse) -> Choice:
        """Ask the user about a blocked call, one question at a time.

        An answer that is to be remembered holds for the other trials too.
        """
        assert self._hooks.ask
        with self._one_question:
            if self._halt.is_set():
                return Choice("stop")
            choice = self._remembered.get(refusal.target)
            if choice and choice.action == "run" and refusal.repeats:
                choice = None  # It was given for new calls.
            if choice is None and call.kind in CALLS:
                choice = self._for_any_call
            choice = choice or self._hooks.ask(call, refusal)
            if choice.remember and choice.action == "sandbox":
                self._for_any_call = choice
            elif choice.remember:
                self._remembered[refusal.target] = choice
            return choice


class Spending:
    """Holds an experiment to `--max-cost`.

    No trial starts that is expected to pass the limit, and all stop once it is passed.
    """

    def __init__(self, limit: float | None, estimate: float | None) -> None:
        if limit is not None and estimate is None:
            raise PlayheadError(
                "--max-cost cannot be kept: the model's price or its token counts are not known.",
                "Limit the number of runs instead.",
            )
        if limit is not None and (estimate or 0) > limit:
            raise PlayheadError(
                f"One run is estimated at ${estimate:.4g}, more than --max-cost {limit:g}.",
                "Nothing was run. Raise the limit, or fork at a later step.",
            )
        self._limit, self._estimate = limit, estimate or 0
        self._paid: dict[int, float] = {}  # By trial, running ones included.
        self._finished: list[float] = []
        self._unpriced = False
        self._lock = threading.Lock()

    @property
    def paid(self) -> float | None:
        """All that has been paid, also for trials that were stopped. None if there is no limit."""
        with self._lock:
            return None if self._limit is None else sum(self._paid.values())

    @property
    def is_over(self) -> bool:
        """Whether more than the limit has been paid."""
        with self._lock:
            return self._limit is not None and sum(self._paid.values()) > self._limit

    @property
    def total(self) -> float:
        """What has been paid, also for trials that were cut off."""
        with self._lock:
            return round(sum(self._paid.values()), 12)

    def admits(self, running: int) -> bool:
        """Return whether one more trial may start beside those that are running."""
        if self._limit is None:
            return True
        if not self._finished:  # The first runs alone, since the estimate may be far off.
            return not running
        spent = sum(self._finished)
        expected = spent + (running + 1) * spent / len(self._finished)
        expected += self._paid.get(_SINGLE_CALLS, 0)
        return not self._unpriced and expected <= self._limit

    def note_call(self, trial: int, step: Step) -> None:
        """Add the cost of a live model call to its trial's."""
        if self._limit is not None and step.kind == "model":
            cost = cost_of(step)
            with self._lock:
                self._paid[trial] = self._paid.get(trial, 0) + (cost or 0)

    def admits_calls(self, costs: float) -> bool:
        """Return whether single calls that are expected to cost this much may be sent."""
        with self._lock:
            return self._limit is None or sum(self._paid.values()) + costs <= self._limit

    def note_single_calls(self, costs: float) -> None:
        """Set the cost of all the model calls that were sent outside any trial."""
        with self._lock:
            self._paid[_SINGLE_CALLS] = costs

    def note_trial(self, trial: int, cost: float | None) -> None:
        """Set the cost of a trial that has ended. An unknown one counts as the estimate."""
        with self._lock:
            self._unpriced |= cost is None
            self._paid[trial] = self._estimate if cost is None else cost
            self._finished.append(self._paid[trial])
