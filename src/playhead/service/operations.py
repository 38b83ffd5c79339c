"""The operations on one archive. A front end parses its input, calls one, and renders the result.

Each operation imports what it needs when it is called, so that `playhead list` starts fast.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from playhead.model.errors import PlayheadError
from playhead.service.filters import Query

if TYPE_CHECKING:
    from playhead.archive.store import Archive, RunSummary
    from playhead.bisection.bisect import Bisection
    from playhead.bisection.spec import BisectSpec
    from playhead.cases import KeptDocument
    from playhead.checks import Checks
    from playhead.executor.fork import Forked
    from playhead.executor.launch import RunIO
    from playhead.executor.replay import Replayed
    from playhead.experiments.documents import TrialDocument
    from playhead.experiments.experiment import Experiment
    from playhead.experiments.spec import JobSpec
    from playhead.inspector.diff import DiffDocument, GroupDiffDocument
    from playhead.inspector.findings import FindingsDocument
    from playhead.inspector.origin import OriginDocument
    from playhead.inspector.shapes import FullRunDocument, StepDocument
    from playhead.inspector.view import RunView
    from playhead.model.runs import Recording

_T = TypeVar("_T")
# An id, the start of one or `last`; or what `Service.view` returned.
Run: TypeAlias = "str | RunView"

_MOST_IN_GROUP = 100


@dataclass(frozen=True, slots=True)
class ForkResult:
    """One fork: the new run, how it ended, and the verdict if it had checks."""

    view: RunView
    forked: Forked
    trial: TrialDocument | None

    def document(self) -> dict[str, Any]:
        """Return what `playhead fork --json` prints."""
        from playhead.inspector.documents import full_run_document

        document: dict[str, Any] = {**full_run_document(self.view)}
        if self.trial:
            document |= {"verdict": self.trial["verdict"], "checks": self.trial["checks"]}
            document["rests_on_turn"] = self.trial.get("rests_on_turn")
        return document


@dataclass(frozen=True, kw_only=True)
class Service:
    """The operations, for one caller."""

    archive: Archive
    is_owner: bool  # Of this machine. Any other caller is held to `rights.py`.
    may_see: Callable[[RunSummary], bool] | None = None  # None means every run.
    notify: Callable[[str], object] = lambda message: None  # Hears remarks beside a result.
    # Take in new journals before reading. A command need not, as it has just opened the archive.
    ingests: bool = True

    # Reading. The server overrides the first three, to hide runs and to use its cache.

    def resolve(self, ref: str) -> str:
        """Return the whole id of a run."""
        return self.archive.resolve(ref)

    def view(self, run: Run) -> RunView:
        """Load a run, or a session."""
        from playhead.inspector.view import RunView

        if isinstance(run, RunView):
            return run
        self._ingest()
        return RunView.load(self.archive, run)

    def _analysed(self, run: Run, analysis: Callable[[RunView], _T]) -> _T:
        return analysis(self.view(run))

    def find(self, query: Query, limit: int | None, *, offline: bool = False) -> list[RunSummary]:
        """Return the runs that pass every filter, newest first.

        With `offline`, a check that would run a file's code or ask a model is refused.
        """
        checks = self._checks(query, offline) if query.failing else None
        self._ingest()
        parent = None if query.parent is None else self.resolve(query.parent)
        wanted = replace(query.wanted, parent_run=parent, limit=None if self.may_see else limit)
        if checks:
            from playhead.checks.checks import failing_runs

            found = failing_runs(self.archive, wanted, checks, self.notify)
        else:
            found = self.archive.runs(wanted)
        return list(filter(self.may_see, found))[:limit]

    def show(self, run: Run) -> FullRunDocument:
        """Return a run with all its steps."""
        from playhead.inspector.documents import full_run_document

        return full_run_document(self.view(run))

    def step(self, run: Run, step: str | int, *, raw: bool = False) -> StepDocument:
        """Return one step in full. `raw` adds its HTTP request and response."""
        from playhead.inspector.documents import step_document

        view = self.view(run)
        return step_document(view, view.step(step), raw=raw)

    def compared(self, runs: Sequence[Run]) -> list[RunView]:
        """Load two or three runs, or one fork's parent and itself. With none, that is the last."""
        views = [self._analysed(run, _itself) for run in runs or ("last",)]
        if len(views) == 1:
            fork = views[0].run
            if not fork.parent_run:
                raise PlayheadError(
                    f"Run {fork.id} is no fork, so it has no parent to be compared with.",
                    f"Name another run: playhead diff RUN {fork.id}",
                )
            views.insert(0, self._analysed(fork.parent_run, _itself))
        return views

    def diff(self, runs: Sequence[Run], *, most: int | None = None) -> DiffDocument:
        """Compare the runs that `compared` loads."""
        from playhead.inspector.diff import diff_runs
        from playhead.replay.forms import Forms
        from playhead.workspace.settings import load_settings

        views = self.compared(runs)
        if not self.is_owner:  # The settings here are not those of the caller's project.
            return diff_runs(views, most=most)
        settings = load_settings()
        volatile = Forms(settings.texts("volatile"), settings.texts("volatile_text"))
        return diff_runs(views, most=most, volatile=volatile)

    def diff_groups(self, groups: Sequence[str]) -> GroupDiffDocument:
        """Compare two groups of runs, each named as `--group` takes it."""
        from playhead.inspector.diff import diff_groups

        self._require_owner("Here groups of runs cannot be compared.")
        return diff_groups(self._group(groups[0]), self._group(groups[1]))

    def _group(self, text: str) -> list[RunView]:
        """Return the runs that `a,b,c` or a filter such as `model:NAME` names."""
        name, colon, value = text.strip().partition(":")
        if colon:
            ids = [run.id for run in self.find(Query.for_one(name, value), None)]
        else:
            ids = list(dict.fromkeys(map(self.resolve, text.replace(",", " ").split())))
        if not ids:
            hint = "`playhead list` shows the runs."
            raise PlayheadError(f"No run is in the group {text!r}.", hint)
        if len(ids) > _MOST_IN_GROUP:
            self.notify(f"{text} has {len(ids):,} runs. The newest {_MOST_IN_GROUP} are compared.")
        return [self.view(run_id) for run_id in ids[:_MOST_IN_GROUP]]

    def why(
        self,
        run: Run,
        model: str | None = None,
        *,
        on_progress: Callable[[str], object] = lambda doing: None,
        **options: Any,
    ) -> FindingsDocument:
        """Return what went wrong in a run. With `model`, also send it the run's text to read.

        The options are those of `ReviewSpec`. One that is None or empty is not given.
        """
        given = {name: value for name, value in options.items() if value not in (None, ())}
        if not model:
            from playhead.inspector.findings import findings_of

            if given:
                raise PlayheadError("No model is named to send the run to.", "Add --model NAME.")
            return self._analysed(run, findings_of)
        from playhead.experiments.review import Review, ReviewSpec

        self._require_owner("Here a run cannot be sent to a model.")
        spec = ReviewSpec(model=model, **given)
        return Review(self.view(run), spec, self.notify, on_progress).run(self.archive)

    def origin(self, run: Run, text: str) -> OriginDocument:
        """Return where a value first entered a run, and the steps that carried it on."""
        from playhead.inspector.origin import origin_of

        return origin_of(self._analysed(run, _itself), text)

    # Running a program again.

    def admit(self, spec: JobSpec) -> None:
        """Refuse a job that this caller may not start. A queue's front end calls this first."""
        if not self.is_owner:
            from playhead.service.rights import require_remote

            require_remote(spec, self.view)

    def replay(
        self,
        run: Run,
        run_io: RunIO,
        *,
        program: Sequence[str] = (),
        allow: Sequence[str] = (),
    ) -> Replayed:
        """Run the program again from its recording. Nothing is stored."""
        from playhead.executor.dispatch import run_replay

        if program or allow:
            self._require_owner("Here a replay cannot name a program, or allow a call.")
        workspace = self.archive.workspace
        return run_replay(workspace, self.view(run), run_io, words=program, allow=allow)

    def fork(self, spec: JobSpec, run_io: RunIO) -> ForkResult:
        """Make one fork, and apply the checks to it if there are any."""
        from playhead.conversation.forks import run_fork
        from playhead.inspector.view import RunView

        trial = None
        if spec.checks or spec.max_cost:
            tried = self.experiment(spec).once(run_io)
            forked, trial = tried.forked, tried.document if spec.checks else None
        else:
            self.admit(spec)
            forked = run_fork(self.archive.workspace, self.view(spec.run), spec.fork, run_io)
            self.archive.ingest()
        return ForkResult(RunView.load(self.archive, forked.run_id), forked, trial)

    def experiment(
        self, spec: JobSpec, *, job: str | None = None, allow_code: bool = True
    ) -> Experiment:
        """Prepare trials or a blame, and start nothing. Its `preview` has the cost; `run` it.

        Without `allow_code`, a check in a file is refused.
        """
        from playhead.experiments.experiment import Experiment

        self.admit(spec)
        self._ingest()
        if self.may_see:
            against = spec.against and self.resolve(spec.against)
            spec = replace(spec, run=self.resolve(spec.run), against=against)
        experiment = Experiment(self.archive, spec, job=job, allow_code=allow_code)
        if spec.kind == "blame":
            experiment.require_failure()
        return experiment

    def bisection(self, spec: BisectSpec) -> Bisection:
        """Prepare the search for the commit that brought a regression, and start nothing."""
        from playhead.bisection.bisect import Bisection

        self._require_owner("Here old commits cannot be run.", "Use `playhead bisect` in a clone.")
        self._ingest()
        return Bisection(self.archive, spec)

    # Taking runs out of the archive.

    def keep(self, run: Run, name: str, checks: Sequence[str] = (), **options: Any) -> KeptDocument:
        """Save a run as a regression case. The options are those of `keep_case`."""
        from playhead.cases import keep_case

        view = self.view(run)
        self._require_owner("A case is a file in your repository.", "Use `playhead keep` there.")
        return keep_case(self.archive.workspace, view, name, checks, **options)

    def export(
        self, runs: Sequence[str], *, forks: bool, redact: bool, to_replay: bool
    ) -> tuple[list[Recording], dict[str, int] | None]:
        """Return the recordings to share, and how many values of each kind were redacted.

        With `to_replay`, each carries the earlier actions or cells that it builds on.
        """
        from playhead.exporters.files import select
        from playhead.hosts.earlier import left_behind, with_carried
        from playhead.redact.runs import redact_together
        from playhead.workspace.settings import load_settings

        self._require_owner("Here runs cannot be exported.")
        self._ingest()
        recordings = select(self.archive, runs, forks=forks)
        for each in recordings:
            if each.run.status == "running":
                self.notify(f"Run {each.run.id} is still running. The export has its steps so far.")
        count, replaced = len(recordings), None
        if to_replay and (along := left_behind(recordings, self.archive.unlisted)):
            self.notify(f"Earlier actions or cells that go with it, for a replay: {len(along)}.")
            recordings += along
        if redact:
            recordings, replaced = redact_together(recordings, load_settings())
        return [with_carried(each, recordings[count:]) for each in recordings[:count]], replaced

    def _ingest(self) -> None:
        if self.ingests:
            self.archive.ingest()

    def _require_owner(self, message: str, hint: str | None = None) -> None:
        if not self.is_owner:
            from playhead.service.rights import NotPermitted

            raise NotPermitted(message, hint)

    def _checks(self, query: Query, offline: bool) -> Checks:
        from playhead.checks import Checks
        from playhead.checks.expressions import Expression

        # A check reads every run in full, with its files.
        self._require_owner(
            "Here runs cannot be found by a check.", "Pull them, and use --failing."
        )
        if not offline:
            return Checks(query.failing, judge=query.judge)
        checks = Checks(query.failing, allow_code=False, answers={})
        if any("judge" in Expression(text).names for text in query.failing):
            raise PlayheadError(
                "judge() would ask a model about every run, so it is not used here.",
                "Use `playhead list --failing`.",
            )
        return checks


def _itself(view: RunView) -> RunView:
    """As an analysis, it gets the view in which the server has followed the conversations."""
    return view
