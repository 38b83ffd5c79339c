"""One experiment, from the refusal of anything wrong with it to its result."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from playhead.archive.store import Archive
from playhead.checks import Checked, Checks
from playhead.checks.checks import ENDS_WELL
from playhead.executor.launch import RunIO
from playhead.executor.simulation import is_simulated
from playhead.experiments.blame import Blame
from playhead.experiments.causes.bench import Bench
from playhead.experiments.causes.hunt import Hunt
from playhead.experiments.causes.passing import passing_run, require_passing
from playhead.experiments.documents import BlameDocument, TrialsDocument
from playhead.experiments.focus import focus_of
from playhead.experiments.pool import JobIO, Pool, Spending, next_index
from playhead.experiments.preview import preview_job
from playhead.experiments.rehearsal import require_reproduced, sampling_fork
from playhead.experiments.results import Trials, trials_document
from playhead.experiments.spec import JobSpec, arms_of
from playhead.experiments.trial import TrialContext, TrialRequest, TrialResult, run_trial
from playhead.inspector.view import RunView
from playhead.journal.files import new_id
from playhead.model.errors import PlayheadError
from playhead.model.steps import Step
from playhead.warm.start import expecting_more


class Experiment:
    """Trials of a fork, or a search for the cause of a failure, on one run.

    Making one starts nothing and pays nothing. It raises PlayheadError if it cannot be run.
    """

    def __init__(
        self,
        archive: Archive,
        spec: JobSpec,
        *,
        job: str | None = None,
        allow_code: bool = True,
        checks: Checks | None = None,
    ) -> None:
        texts = spec.checks or (ENDS_WELL,)
        checks = checks or Checks(texts, judge=spec.judge, allow_code=allow_code)
        self.parent = RunView.load(archive, spec.run)
        self._passing = RunView.load(archive, spec.against) if spec.against else None
        against = self._passing.run.id if self._passing else None
        self.spec = replace(spec, run=self.parent.run.id, against=against)
        self.context = TrialContext(
            archive=archive,
            parent=self.parent,
            job=job or new_id(4),
            spec=self.spec,
            checks=checks,
            focus=focus_of(self.parent, checks),
        )
        self.preview = preview_job(self.parent, self.spec)
        self.preview["cautions"] += checks.cautions(self.parent)
        self.answers: dict[str, dict[str, bool]] = {}  # The judge's, by trial, once it has run.
        self._of_parent: Checked | None = None
        self.spending = Spending(spec.max_cost, self.preview["cost_per_run_usd"])

    def run(self, hooks: JobIO) -> TrialsDocument | BlameDocument:
        """Run the trials or the search, as the spec says, and return the result."""
        return self.blame(hooks) if self.spec.kind == "blame" else self.trials(hooks)

    def once(self, run_io: RunIO) -> TrialResult:
        """Run a single trial, which can have the user's terminal."""

        def paid_for(step: Step) -> None:
            self.spending.note_call(0, step)
            if self.spending.is_over and not run_io.cancel.is_set():
                run_io.notify("the fork is stopped, since it has passed --max-cost.")
                run_io.cancel.set()

        for caution in self.context.checks.cautions(self.parent):
            run_io.notify(caution)
        return run_trial(
            self.context, TrialRequest(self.spec.fork), replace(run_io, on_live=paid_for)
        )

    def trials(self, hooks: JobIO) -> TrialsDocument:
        """Run every arm's trials, and return their tally."""
        spec = self.spec
        is_measured = self.preview["runs"] > 1 or spec.checks  # Else it is one plain fork.
        if is_measured and self.preview["step"] is None and self._has_program:
            with _unless_interrupted(hooks) as run_io:
                spec = replace(spec, fork=sampling_fork(self.context, run_io))
        # The arms take turns, so that stopping early or a provider's bad hour treats all alike.
        arms = arms_of(self.parent, spec)
        orders = [TrialRequest(fork, name) for name, fork in arms.items()] * self.spec.trials

        def choose(running: Sequence[TrialRequest], trials: Trials) -> TrialRequest | None:
            index = next_index(running, trials)
            return orders[index] if index < len(orders) else None

        pool = self._pool(hooks)
        pool.run(choose)
        return trials_document(self.context.job, self.spec, pool.trials, pool.stopped)

    def require_failure(self) -> None:
        """Raise PlayheadError unless the run fails the checks.

        A judge among them is asked, and only once.
        """
        checks, workspace = self.context.checks, self.context.archive.workspace
        if self._passing and not self._of_parent:
            require_passing(self.context.archive, self._passing, checks)
        self._of_parent = checked = self._of_parent or checks.of_run(self.parent, workspace)
        if checked.verdict != "failed":
            state = "holds" if checked.verdict == "passed" else f"is undecided ({checked.reason})"
            raise PlayheadError(
                f"The check {state} for run {self.spec.run}, so there is nothing to blame.",
                "A check says what a good run does. To find runs that fail it: "
                "playhead list --failing EXPR",
            )

    def blame(self, hooks: JobIO) -> BlameDocument:
        """Search for the cause of the failure: a reply, or a part of what the model was given."""
        self.require_failure()
        search = Blame(self.spec, self.parent, self.context.focus.step)
        if self._has_program:
            with _unless_interrupted(hooks) as run_io:
                require_reproduced(self.context, run_io)
        pool = self._pool(hooks)
        bench, context = Bench(self.context, pool, self.spending, hooks), self.context
        offer = None if self._passing else passing_run(context.archive, self.parent, context.checks)
        if offer:
            hooks.notify(f"run {offer} passes the same task. To use it, add: --against {offer}")
        Hunt(bench, search, self._passing).run()
        return search.document(
            context.job, pool.trials, pool.stopped, single_calls=bench.single_calls, passing=offer
        )

    @property
    def _has_program(self) -> bool:
        return not is_simulated(self.parent, self.spec.fork)

    def _pool(self, hooks: JobIO) -> Pool:
        for caution in self.preview["cautions"]:
            hooks.notify(caution)
        pool = Pool(self.context, self.spending, hooks, told=self.preview["cautions"])
        self.answers = pool.answers
        return pool


@contextlib.contextmanager
def _unless_interrupted(hooks: JobIO) -> Iterator[RunIO]:
    """Yield the `RunIO` of a replay. If that is interrupted, the job is cancelled."""
    try:
        with expecting_more():
            yield RunIO(notify=hooks.notify, cancel=hooks.cancel)
    except KeyboardInterrupt:
        hooks.cancel.set()
