"""Runs what a search asks for, within its budget: whole forks, and single model calls."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from urllib.parse import urlsplit

from playhead import dialects
from playhead.executor import model_client
from playhead.executor.only_step import addressed_call
from playhead.executor.plan import ForkSpec, plan_fork
from playhead.experiments.documents import EditDocument, SingleCallsDocument, TrialDocument
from playhead.experiments.pool import Chooser, JobIO, Pool, Spending, cost_of, in_background
from playhead.experiments.preview import settings_for
from playhead.experiments.results import standing
from playhead.experiments.spec import CALLS_A_RUN
from playhead.experiments.trial import TrialContext, TrialRequest
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.http import Request
from playhead.model.steps import EXCHANGES, Exchange, Step, with_detail

_Call = tuple[Request, Request, dict[str, str]]
_BUSY = (429, 503, 529)


class Spent(Exception):
    """The search may do no more: a limit is reached, or it was stopped."""


class Bench:
    """One job's means of experiment. A method raises `Spent` if it cannot do all that is asked."""

    def __init__(self, context: TrialContext, pool: Pool, spending: Spending, hooks: JobIO) -> None:
        self.context, self.pool, self._spending, self._hooks = context, pool, spending, hooks
        earlier = [trial["single_calls"] for trial in pool.trials if "single_calls" in trial]
        none: SingleCallsDocument = {"count": 0, "cost_usd": 0.0}
        self._doing, self._settings = "", settings_for(context.parent, context.spec.fork)
        self.stubs: tuple[str, ...] = ()  # For the trials with no edit.
        self.single_calls = max(earlier, key=lambda each: each["count"], default=none)

    @property
    def runs_left(self) -> int:
        return self.context.spec.budget - len(self.pool.trials)

    def tell(self, doing: str) -> None:
        """Say what the search is doing now."""
        if not self.pool.stopped:
            self._hooks.on_stage(doing, self.single_calls["count"])
        self._doing = doing

    def notify(self, message: str) -> None:
        self._hooks.notify(message)

    def trials(self, arm: str, step: int) -> list[TrialDocument]:
        """Return the trials of one arm from a step. Those with no edit have an empty arm."""
        return [t for t in standing(self.pool.trials) if (t["arm"], t["step"]) == (arm, step)]

    def fill(
        self, fork: ForkSpec, count: int, arm: str = "", edit: EditDocument | None = None
    ) -> list[TrialDocument]:
        """Run a fork until its arm has `count` trials, and return them all."""
        step = int(fork.at or 0)
        self.run([TrialRequest(fork, arm, edit=edit)] * (count - len(self.trials(arm, step))))
        return self.trials(arm, step)

    def run(self, orders: Sequence[TrialRequest]) -> list[TrialDocument]:
        """Run these trials, and return them in the same order."""
        before, waiting = len(self.pool.trials), orders[: max(self.runs_left, 0)]

        def choose(running: Sequence[TrialRequest], ended: Sequence[object]) -> TrialRequest | None:
            begun = len(running) + len(ended) - before
            return waiting[begun] if begun < len(waiting) else None

        if waiting:
            self.follow(choose)
        made = sorted(self.pool.trials[before:], key=lambda trial: trial["index"])
        if len(made) < len(orders):
            raise Spent
        return made

    def follow(self, choose: Chooser) -> None:
        """Run the trials that `choose` names. Each keeps the count of single calls so far."""

        def noted(
            running: Sequence[TrialRequest], ended: Sequence[TrialDocument]
        ) -> TrialRequest | None:
            order = choose(running, ended)
            if order and not order.arm:
                fork = replace(order.fork, stub=(*order.fork.stub, *self.stubs))
                order = replace(order, fork=fork)
            # An edit that nobody has read may send an agent round in circles.
            most = 3 * len(self.context.parent.model_steps) + 12 if order and order.arm else None
            return order and replace(order, single_calls=self.single_calls, most_calls=most)

        self.pool.run(noted)
        if self.pool.stopped:
            raise Spent

    def live_calls(self, trial: TrialDocument) -> list[Step]:
        """Return the model calls that a provider answered in a trial."""
        view = RunView.load(self.context.archive, trial["run"])
        first = view.run.parent_step or 1
        return [s for s in view.model_steps if s.origin == "live" and s.n >= first]

    def can_call(self, fork: ForkSpec) -> bool:
        """Return whether a step's call can be sent from here to where the program sends it."""
        try:
            _, sent, _ = self._addressed(fork)
        except PlayheadError:
            return False
        may_write = any(dialects.writing_hosted_tools(sent))  # Each such call has to be a run.
        return not may_write and urlsplit(sent.url)[:3] in self._addresses

    def _addressed(self, fork: ForkSpec) -> _Call:
        parent = self.context.parent
        return addressed_call(parent, plan_fork(parent, fork, self._settings))

    @cached_property
    def _addresses(self) -> set[tuple[str, ...]]:
        """Where the program sends its model calls now, as the first trials show."""
        steps = (step for trial in self.pool.trials[:2] for step in self.live_calls(trial))
        found = {urlsplit(s.detail.request.url)[:3] for s in steps if s.kind in EXCHANGES}
        recorded = (s for s in self.context.parent.model_steps if s.kind in EXCHANGES)
        old = {urlsplit(step.detail.request.url)[:3] for step in recorded}
        return {*found, *(each for each in old if any(each[:2] == now[:2] for now in found))}

    def call(self, forks: Sequence[ForkSpec]) -> list[Step | None]:
        """Send the edited call at each fork's step. Return that step, or None for no answer."""
        answers: list[Step | None] = []
        spec = self.context.spec
        for start in range(0, len(forks), spec.parallel):
            batch = forks[start : start + spec.parallel]
            if self._hooks.cancel.is_set() or self._hooks.wind_down.is_set():
                self.pool.stopped = self.pool.stopped or "cancelled"
            elif not self._spending.admits_calls(sum(map(self._estimate, batch))):
                self.pool.stopped = self.pool.stopped or "max_cost"
            is_over = self.single_calls["count"] + len(batch) > CALLS_A_RUN * spec.budget
            if is_over or self.pool.stopped:
                raise Spent
            sending = [in_background(self._sender(fork)) for fork in batch]
            answers += [self._paid_for(each.result()) for each in sending]
            self.tell(self._doing)
        return answers

    def _sender(self, fork: ForkSpec) -> partial[Step | None]:
        parent = self.context.parent
        try:
            call = self._addressed(fork)
        except PlayheadError:  # The edit does not fit, which says as little as a refused request.
            call = None
        return partial(_send, parent.step(fork.at or 0), call)

    def _paid_for(self, step: Step | None) -> Step | None:
        cost, so_far = 0.0, self.single_calls["cost_usd"]
        if step:
            paid = cost_of(step)
            so_far, cost = None if paid is None else so_far, paid or 0
        total = None if so_far is None else round(so_far + cost, 12)
        self.single_calls = {"count": self.single_calls["count"] + 1, "cost_usd": total}
        self._spending.note_single_calls(total or 0)
        return step

    def _estimate(self, fork: ForkSpec) -> float:
        parent = self.context.parent
        return parent.figures(parent.step(fork.at or 0)).cost_usd or 0


def _send(step: Step, call: _Call | None) -> Step | None:
    if call is None:
        return None
    for _ in range(2):
        try:
            response = model_client.send(*call)
            if response.status in _BUSY:
                response = model_client.send_with_retries(*call)
        except PlayheadError:
            continue
        if response.status < 400:
            detail = Exchange(asked=call[0], sent=call[1], response=response)
            return with_detail(step, detail, status="ok", error=None, origin="live")
        if response.status < 500:
            break
    return None
