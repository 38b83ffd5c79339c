"""Runs a bisection: both ends first, then the commits between, then into a merged branch.

A commit is skipped if it crashes otherwise than the bad end, if a third of its trials are
undecided, or if its launching shell script is not today's. A merge itself is named if its branch
passes, or had always failed.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Literal

from playhead.archive.store import Archive
from playhead.bisection.history import Commit, Repository
from playhead.bisection.search import Search
from playhead.bisection.spec import BisectDocument, BisectSpec, CommitDocument, Conclusion, Mode
from playhead.bisection.subject import Subject, Tried, is_same_crash
from playhead.executor.launch import RunIO
from playhead.experiments.documents import PreviewDocument
from playhead.experiments.pool import JobIO, Spending, in_background
from playhead.experiments.results import total_cost, turn_notes
from playhead.experiments.spec import JobSpec
from playhead.experiments.statistics import Counts
from playhead.journal.files import new_id
from playhead.model.errors import PlayheadError
from playhead.model.steps import Step

_LEAST_UNDECIDED = 3  # Trials, before a commit is skipped for them.
Progress = Callable[[int, str], object]  # Hears how many runs are used, and what is tried next.


class Bisection:
    """The search for one regression. Making one raises PlayheadError if it cannot be run."""

    def __init__(self, archive: Archive, spec: BisectSpec) -> None:
        JobSpec(  # Raises for a value that is out of range.
            run="",
            fork=spec.fork,
            budget=spec.budget,
            parallel=spec.parallel,
            max_cost=spec.max_cost,
        )
        self._spec, self._job = spec, new_id(4)
        self._subject = subject = Subject(archive, spec, self._job)
        self._repository = Repository(subject.program.cwd)
        self.good, self.bad = self._ends()
        self.line = self._repository.line(self.good, self.bad)
        self._pinned = self._repository.paths_changed(self.good, self.bad)
        self._mode: Mode = spec.mode or ("offline" if subject.case else "live")
        self._tried: dict[str, list[Tried]] = defaultdict(list)
        self._unusable: dict[str, str] = {}  # Why a commit's files cannot be shown.
        self._used, self._told, self._hooks = 0, set[str](), JobIO()
        self._on_progress: Progress = lambda used, doing: None
        self._spending = Spending(None, None)
        self._stopped: Literal["budget", "max_cost", "cancelled"] | None = None

    def _ends(self) -> tuple[Commit, Commit]:
        """Return the two ends. The recording's own commit stands for one that is not named."""
        spec, subject, repository = self._spec, self._subject, self._repository
        run, good, bad = subject.view.run, spec.good, spec.bad
        recorded = run.environment.get("git_commit")
        if subject.case and not good:
            # A kept fork passes only once the code has its edits.
            recorded = None if "edited_texts" in run.extra else recorded
            good = recorded or repository.last_change_of(subject.case.path)
        elif not subject.case and not (good and bad) and subject.fails_as_recorded():
            if not good:
                raise PlayheadError(
                    f"Run {run.id} fails the check, so its commit is no good one to start from.",
                    "Name a commit at which it worked: --good REV",
                )
            bad = None if "git_changes" in run.environment else recorded
        if not (good := good or recorded):
            raise PlayheadError(
                f"{spec.subject} does not say at which commit it worked.", "Name one: --good REV"
            )
        return repository.commit(good, "good"), repository.commit(bad or "HEAD", "bad")

    def prepare(self, confirm: Callable[[PreviewDocument], object] = lambda preview: None) -> None:
        """Choose between replays and live trials. `confirm` is called if they will be live."""
        if self._mode == "offline" and not self._spec.mode and self._subject.checks:
            self._try([self.good, self.bad][: self._spec.budget])
            if self._hooks.cancel.is_set():
                raise KeyboardInterrupt
            if any(each.has_diverged and not each.crash for each in self._all_tried()):
                self._mode = "live"
                self._tried.clear()
        if self._mode == "live":
            preview = self._subject.experiment.preview
            each, runs = preview["cost_per_run_usd"], self._spec.budget - self._used
            self._spending = Spending(self._spec.max_cost, each)
            confirm({**preview, "runs": runs, "cost_usd": each and each * runs})

    def run(self, hooks: JobIO, on_progress: Progress = lambda used, doing: None) -> BisectDocument:
        """Search, after `prepare`, and return the result."""
        self._hooks, self._on_progress = hooks, on_progress
        line = self.line
        search = self._search(line, range(1, len(line)))
        if search.is_settled:
            return self._document(*self._into_merges(line, search))
        suspects = [line[index] for index in search.suspects()]
        confidence = search.confidence(search.suspects())
        return self._document(line, suspects, confidence, is_level=search.is_hopeless)

    def _search(self, line: Sequence[Commit], candidates: range) -> Search:
        """Try commits of a line until its culprit is known, or cannot be."""
        while True:
            search = Search([self._counts(commit) for commit in line], candidates)
            has_ends = not (self._why_skipped(self.good) or self._why_skipped(self.bad))
            if search.is_settled or search.is_hopeless or not has_ends or not self._room():
                return search
            self._try([line[index] for index in search.choose(self._room())])

    def _into_merges(
        self, line: list[Commit], search: Search
    ) -> tuple[list[Commit], list[Commit], float]:
        """Narrow a merge down to a commit of its branch. Return the line, suspects and confidence.

        The merge itself stays the culprit if its branch passes, or had failed from its start.
        """
        suspects, confidence = search.suspects(), search.confidence(search.suspects())
        if len(suspects) > 1:
            return line, [line[index] for index in suspects], confidence
        at = suspects[0]
        merge, before = line[at], line[at - 1]
        for tip in (parent for parent in merge.parents if parent != before.id):
            base, own = self._repository.branch(tip, before)
            if not own:
                continue
            branch = [*base, *own]
            # The trials on both sides of the merge tell the two rates.
            early = [commit for commit in line[:at] if commit not in branch]
            longer = [*early, *branch, *line[at:]]
            candidates = range(len(early), len(early) + len(branch) + 1)
            inner = self._search(longer, candidates)
            found = inner.suspects() or candidates
            inside = [longer[index] for index in found if longer[index] in own]
            if len(found) == 1 and inside:
                line, suspects_inside, sure = self._into_merges(longer, inner)
                return line, suspects_inside, confidence * sure
            if inside:
                is_left_over = len(inside) < len(found)
                return longer, inside + [merge] * is_left_over, confidence * inner.confidence(found)
        return line, [merge], confidence

    # Trials.

    def _room(self) -> int:
        """Return how many trials may start now. With none, `_stopped` says why."""
        room = min(self._spec.parallel, self._spec.budget - self._used)
        if self._hooks.cancel.is_set():
            self._stopped = self._stopped or "cancelled"
        elif room <= 0:
            self._stopped = "budget"
        elif not (room := sum(map(self._spending.admits, range(room)))):
            self._stopped = "max_cost"
        return 0 if self._stopped else room

    def _try(self, commits: Sequence[Commit]) -> None:
        """Run one trial at each of these commits, side by side."""
        names = ", ".join(dict.fromkeys(commit.short for commit in commits))
        is_at_ends = {*commits} <= {self.good, self.bad}
        self._on_progress(self._used, "checking both ends" if is_at_ends else f"trying {names}")
        running = {}
        try:
            checkouts = {commit: self._run_io(commit) for commit in {*commits}}
            for commit in commits:
                if run_io := checkouts[commit]:
                    running[in_background(partial(self._one, self._used, run_io))] = commit
                    self._used += 1
            wait(running)
        except KeyboardInterrupt:
            self._hooks.cancel.set()
            wait(running)
            return  # Ctrl-C reaches the programs too, which may then end in any way.
        for future, commit in running.items():
            if tried := future.result():
                self._tried[commit.id].append(tried)

    def _run_io(self, commit: Commit) -> RunIO | None:
        subject = self._subject
        try:
            left = subject.own_files - self._pinned
            checkout = self._repository.checkout(commit.id, self._pinned, left)
            subject.require_shown(checkout)
        except PlayheadError as error:
            self._unusable[commit.id] = error.message
            return None
        return RunIO(notify=self._notify, cancel=self._hooks.cancel, checkout=checkout)

    def _one(self, index: int, run_io: RunIO) -> Tried | None:
        def paid_for(step: Step) -> None:
            self._spending.note_call(index, step)
            if self._spending.is_over:
                self._stopped = "max_cost"
                run_io.cancel.set()

        try:
            if self._mode == "offline":
                return self._subject.replay(run_io)
            tried = self._subject.fork(index, replace(run_io, on_live=paid_for))
        except PlayheadError as error:
            tried = Tried(verdict="undecided", reason=error.message)
        if tried:
            self._spending.note_trial(index, tried.trial["cost_usd"] if tried.trial else 0)
        return tried

    def _notify(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self._hooks.notify(message)

    def _all_tried(self) -> list[Tried]:
        return [tried for each in self._tried.values() for tried in each]

    # What the trials say of one commit.

    def _judged(self, commit: Commit) -> list[Tried]:
        """Return a commit's trials. One that went wrong otherwise than the bad end is undecided."""
        of_bad = self._tried.get(self.bad.id, ())
        crashes = [each.crash for each in of_bad if each.crash]
        diverges = any(each.has_diverged for each in of_bad)

        def judged(tried: Tried) -> Tried:
            if crash := tried.crash:
                is_it = commit != self.good and any(is_same_crash(crash, c) for c in crashes)
                is_it = is_it and (tried.verdict == "failed" or self._subject.case is not None)
                return replace(tried, verdict="failed" if is_it else "undecided", reason=crash)
            is_other = tried.has_diverged and not diverges
            return replace(tried, verdict="undecided") if is_other else tried

        return list(map(judged, self._tried.get(commit.id, ())))

    def _why_skipped(self, commit: Commit) -> str | None:
        """Return why a commit cannot be judged. Undecided trials are not missing at random."""
        trials = self._judged(commit)
        reasons = Counter(each.reason for each in trials if each.verdict == "undecided")
        if reasons.total() >= max(_LEAST_UNDECIDED, len(trials) / 3):
            return reasons.most_common(1)[0][0] or "its trials are undecided"
        return self._unusable.get(commit.id)

    def _counts(self, commit: Commit) -> Counts | None:
        if commit.id not in self._tried and commit.id not in self._unusable:
            return Counts()
        counts = Counts.of(each.verdict for each in self._judged(commit))
        return None if self._why_skipped(commit) else counts

    # The result.

    def _document(
        self, line: list[Commit], suspects: list[Commit], confidence: float, is_level: bool = False
    ) -> BisectDocument:
        if self._why_skipped(self.good) or self._why_skipped(self.bad):
            suspects, is_level = [], False
        conclusion: Conclusion = "no_regression" if is_level else "undecided"
        if suspects:
            conclusion = "found" if len(suspects) == 1 else "range"
        trials = [each.trial for each in self._all_tried() if each.trial]
        shown = {*self._tried, *self._unusable, *(commit.id for commit in suspects)}
        return {
            "kind": "bisect",
            "job": self._job,
            "mode": self._mode,
            "checks": self._subject.checks,
            "good": self.good.id,
            "bad": self.bad.id,
            "conclusion": conclusion,
            "commit": suspects[0].id if conclusion == "found" else None,
            "suspects": [commit.id for commit in suspects],
            "confidence": round(confidence, 4) if suspects else None,
            "summary": self._summary(conclusion, suspects),
            "notes": [*turn_notes(trials), *self._advice(conclusion)],
            "commits": [self._row(commit) for commit in line if commit.id in shown],
            "runs_used": self._used,
            "cost_usd": self._spending.total if self._stopped == "max_cost" else total_cost(trials),
            "stopped": self._stopped,
        }

    def _advice(self, conclusion: Conclusion) -> Iterator[str]:
        if conclusion == "no_regression":
            yield (
                "Uncommitted changes and installed packages are not tried. Nor is a tool's own "
                "code, unless --rerun names it."
            )
        for end in filter(self._why_skipped, (self.bad, self.good)):
            trials = (each.trial for each in self._tried.get(end.id, ()) if each.trial)
            yield from islice(filter(None, (trial["report"] for trial in trials)), 1)
            if self._subject.case and self._mode == "live":
                yield "To ask no model, and find where the calls first change: --offline"
            return

    def _row(self, commit: Commit) -> CommitDocument:
        trials = self._judged(commit)
        counts = Counts.of(each.verdict for each in trials)
        reasons = Counter(each.reason for each in trials if each.verdict == "failed")
        return {
            "commit": commit.id,
            "subject": commit.subject,
            "author": commit.author,
            "date": commit.date,
            "passed": counts.passed,
            "failed": counts.failed,
            "undecided": counts.undecided,
            "skipped": self._why_skipped(commit),
            "reason": next((reason for reason, _ in reasons.most_common(1)), None),
            "runs": [each.trial["run"] for each in trials if each.trial],
        }

    def _summary(self, conclusion: Conclusion, suspects: list[Commit]) -> str:
        more = {
            "budget": " The budget is used up: raise --budget.",
            "max_cost": " --max-cost is used up.",
            "cancelled": " It was interrupted.",
            None: "",
        }[self._stopped]
        if conclusion == "found":
            return f"{suspects[0].short} brought the regression: {suspects[0].subject}"
        if conclusion == "range":
            return (
                f"It is one of {len(suspects)} commits, from {suspects[0].short} to "
                f"{suspects[-1].short}.{more or ' The skipped ones hide which.'}"
            )
        for role, end in (("good", self.good), ("bad", self.bad)):
            if why := self._why_skipped(end):
                return f"Undecided: the {role} commit, {end.short}, cannot be judged: {why}"
        good, bad = (self._counts(end) or Counts() for end in (self.good, self.bad))
        rates = (
            f"the good commit passed {good.passed} of {good.total}, and the bad one {bad.passed} "
            f"of {bad.total}."
        )
        if conclusion == "undecided":
            return f"Undecided: {rates} That could be noise.{more}"
        earlier = " Try an earlier --good." if good.passed <= good.failed else ""
        return f"No regression between them: {rates}{earlier}"
