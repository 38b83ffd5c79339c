"""The order in which `blame` experiments: the replies, the inputs, and then the proof.

Its conclusions are in the trials that it runs. `evidence.py` reads them from there.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from zlib import crc32

from playhead.executor.plan import ForkSpec
from playhead.executor.simulation import is_simulated
from playhead.experiments.blame import Blame
from playhead.experiments.causes import candidates
from playhead.experiments.causes.bench import Bench, Spent
from playhead.experiments.causes.context import Change
from playhead.experiments.causes.doubts import (
    Finding,
    doubt_of,
    doubt_of_run,
    is_passed_on,
    is_role,
)
from playhead.experiments.causes.evidence import ENOUGH_FOR_A_REPLY, is_proof
from playhead.experiments.causes.probes import Probe, Reading, Unsteady
from playhead.experiments.documents import EditDocument, TrialDocument
from playhead.experiments.focus import receipt_of
from playhead.experiments.results import counts_of
from playhead.experiments.trial import TrialRequest
from playhead.inspector.view import RunView
from playhead.model.steps import TOOLS, Step
from playhead.replay.tape import Tape

_LEAST_BUDGET = 16  # Runs. With fewer, no cause could be confirmed.
_SIZES = (4, 5, 6, 8, 11, 15, 20)  # Trials on each side, until the difference is clear.
_NEAR = 6  # The last decisions, at which all is tried before anything is at an earlier one.
_LONGEST_REQUEST = 6  # Sentences.
_MOST_FINDINGS, _MOST_SUSPECTS, _MOST_STUBS = 10, 3, 4
_STUBBED = "a new call may write, so it is not made: --stub {}"
_Groups = Callable[[Probe], Iterator[Sequence[Change]]]


@dataclass(slots=True, eq=False)
class _Lead:
    """A finding that is tried by whole forks."""

    finding: Finding
    fork: ForkSpec
    arm: str
    doubt: str | None = None


class Hunt:
    """One search for the cause of a failure."""

    def __init__(self, bench: Bench, blame: Blame, passing: RunView | None) -> None:
        self._bench, self._blame, self._passing = bench, blame, passing
        self._spec = bench.context.spec
        self._named = candidates.literals(self._spec.checks)
        self._steps = [s for s in blame.decisions if s.status == "ok" and s.origin != "edited"]
        self._probes: dict[int, Probe] = {}
        self._removals: dict[int, list[Change]] = {}
        self._needed: dict[object, Finding] = {}  # Changes that move a reply, and mend nothing.
        self._suspects: list[tuple[Finding, str]] = []
        self._claims = 0  # How many edits have been put up as a cause.
        self._has_searched_steps = False

    def run(self) -> None:
        """Experiment until a cause is confirmed, or nothing is left to try or to spend."""
        try:
            with suppress(Spent):
                if self._spec.budget >= _LEAST_BUDGET and self._finds_cause():
                    return
            with suppress(Spent):
                self._try_suspects()
            with suppress(Spent):
                self._search_steps(self._spec.budget)
        except KeyboardInterrupt:  # During a single call. The pool handles one during a trial.
            self._bench.pool.stopped = "cancelled"

    def _finds_cause(self) -> bool:
        if self._is_unlucky(self._blame.decisions[0]):
            return True
        sweeps = [self._differences] if self._passing else []
        sweeps += [self._given, self._asked, self._swapped]
        # What comes after a reply that is mostly better when asked again only follows from it.
        found = self._blame.finding(self._bench.pool.trials).step
        last = found if found and self._mostly_passes(found) else None
        nearest_first = [step for step in self._steps[::-1] if last is None or step.n <= last]
        for steps in (nearest_first[:_NEAR], nearest_first[_NEAR:]):
            for groups in sweeps:
                if any(self._settles(step, groups) for step in steps):
                    return True
        return False

    # One reply as the cause.

    def _is_unlucky(self, step: Step) -> bool:
        """Return whether the run mostly passes from this step on, and one reply is to blame."""
        if self._has_searched_steps:
            return False
        self._bench.tell(f"asking the model again from step {step.n}")
        fork = replace(self._spec.fork, at=str(step.n))
        counts = counts_of(self._unblocked(step, fork, 2))
        if counts.failed == 1:
            counts = counts_of(self._unblocked(step, fork, 5))
        if 2 * counts.failed > counts.total:
            return False
        self._has_searched_steps = True
        passes = self._search_steps(len(self._bench.pool.trials) + self._bench.runs_left * 2 // 3)
        return passes >= 0.8

    def _unblocked(self, step: Step, fork: ForkSpec, count: int) -> list[TrialDocument]:
        """Return so many trials with no edit, after stubbing the new calls that stop good ones."""
        bench = self._bench
        trials = tried = bench.fill(fork, count)
        while len(bench.stubs) < _MOST_STUBS and 2 * counts_of(trials).failed <= len(trials):
            stubs = (self._stub_for(step, trial) for trial in tried if trial["verdict"] != "failed")
            if not (stub := next((s for s in stubs if s and s not in bench.stubs), None)):
                break
            bench.notify(_STUBBED.format(stub))
            bench.stubs += (stub,)
            tried = bench.run([TrialRequest(fork)])
            trials = bench.trials("", step.n)
        return bench.fill(fork, count)

    def _mostly_passes(self, step: int) -> bool:
        counts = counts_of(self._bench.trials("", step))
        return 2 * counts.passed > counts.total

    def _search_steps(self, budget: int) -> float:
        """Search for the last step from which the run can pass, and return how often it does."""
        self._bench.tell("looking for the last step from which it can pass")
        self._bench.follow(lambda running, ended: self._blame.choose(running, ended, budget))
        if (step := self._blame.finding(self._bench.pool.trials).step) is None:
            return 0
        trials = self._bench.fill(replace(self._spec.fork, at=str(step)), ENOUGH_FOR_A_REPLY)
        return counts_of(trials).bounds[0]

    # What to try at a step, in groups that are searched one by one.

    def _differences(self, probe: Probe) -> Iterator[Sequence[Change]]:
        assert self._passing
        yield candidates.differences(probe.context, self._passing)

    def _given(self, probe: Probe) -> Iterator[Sequence[Change]]:
        """The prompt, tools, results and settings, and what was dropped."""
        changes = [c for c in self._removable(probe) if not self._is_held(probe, c)]
        changes += candidates.settings(probe.context)
        yield candidates.restorations(probe.context)
        yield from self._untried(probe, changes)

    def _untried(self, probe: Probe, changes: Sequence[Change]) -> Iterator[Sequence[Change]]:
        yield [change for change in changes if change.key not in self._needed]
        for change in changes:
            # What has mended nothing at a later step may still do so here, by another reply.
            if (later := self._needed.get(change.key)) and later.probe is not probe:
                replies = probe.readings([change], 1)
                if not any(r.features == later.reading.features for r in replies):
                    yield [change]

    def _asked(self, probe: Probe) -> Iterator[Sequence[Change]]:
        """What the user and the model said, and the values that the reply passes on."""
        changes = [change for change in self._removable(probe) if self._is_held(probe, change)]
        yield from self._untried(probe, changes)

    def _swapped(self, probe: Probe) -> Iterator[Sequence[Change]]:
        """Other values for each field and setting."""
        rounds: list[list[Change]] = [[] for _ in range(candidates.MOST_SWAPS)]
        for field in self._removable(probe):
            matters = field.key in self._needed or is_passed_on(probe, field)
            others = candidates.swaps(probe.context, field, self._named if matters else None)
            for group, other in zip(rounds, others, strict=False):
                group.append(other)
        rounds[0] += candidates.settings(probe.context, second=True)
        yield from rounds

    def _removable(self, probe: Probe) -> list[Change]:
        if probe.step.n not in self._removals:
            self._removals[probe.step.n] = candidates.removals(probe.context)
        return self._removals[probe.step.n]

    def _is_held(self, probe: Probe, change: Change) -> bool:
        return change.place["kind"] in ("message", "reply") or is_passed_on(probe, change)

    def _request(self, probe: Probe) -> list[Change]:
        return [change for change in self._removable(probe) if change.place["kind"] == "message"]

    # From a step's findings to a confirmed cause.

    def _settles(self, step: Step, groups: _Groups) -> bool:
        """Search these groups at a step, and return whether that has confirmed a cause."""
        if not (leads := self._leads(step, groups)):
            return False
        if groups == self._given:  # The other of a pair may be something that the user said.
            leads += self._leads(step, lambda probe: iter([self._request(probe)]))
        for _ in self._steps:  # The cause may itself have a cause.
            sources = {change.said_at for lead in leads for change in lead.finding.changes}
            if any(self._is_unlucky(s) for s in self._steps if s.n in sources):
                return True
            if any(self._mostly_passes(n) for n in sources if n):
                return bool(self._all_suspects(leads, "it only repeats an earlier reply"))
            if not (earlier := self._upstream(leads)):
                break
            for lead in leads:
                self._suspect(lead.finding, "it follows from what the model did at an earlier step")
            leads = earlier
        confirmed = [self._confirms(lead) for lead in self._sifted(leads)]
        return any(confirmed)

    def _upstream(self, leads: Sequence[_Lead]) -> list[_Lead]:
        """Return the leads at an earlier step that explain how these came into the run."""
        changes = [change for lead in leads for change in lead.finding.changes]
        if any(c.place["kind"] not in ("result", "reply") for c in changes):
            return []
        said_at = {change.said_at for change in changes}
        entered = max(change.said_at or change.place["step"] for change in changes)
        before = [s for s in self._steps if s.n <= entered and s.n < leads[0].finding.probe.step.n]
        for step in before[::-1][:_NEAR]:
            # To leave a call out only keeps its result away. To make another one is a mend.
            def is_a_mend(finding: Finding, step: Step = step) -> bool:
                return finding.acts or step.n in said_at

            found = self._leads(step, lambda probe: islice(self._given(probe), 2), is_a_mend)
            if found := list(filter(self._goes_elsewhere, found)):
                return found
        return []

    def _goes_elsewhere(self, lead: _Lead) -> bool:
        """Return whether a lead has passed, or is undecided after a call of another tool."""
        probe = lead.finding.probe
        has_passed = counts_of(self._bench.trials(lead.arm, probe.step.n)).passed > 0
        return has_passed or not lead.finding.reading.is_like(probe.recorded)

    def _leads(
        self, step: Step, groups: _Groups, wanted: Callable[[Finding], bool] = lambda _: True
    ) -> list[_Lead]:
        """Return the findings at a step that raise no doubt, and with which a fork may pass."""
        leads = []
        for finding in self._findings(self._probe(step), groups):
            if lead := self._screened(finding) if wanted(finding) else None:
                leads.append(lead)
            else:
                self._needed.update((change.key, finding) for change in finding.changes)
        return leads

    def _probe(self, step: Step) -> Probe:
        if step.n not in self._probes:
            by_forks = any(probe.is_unreachable for probe in self._probes.values())
            self._probes[step.n] = Probe(self._bench, step, by_forks=by_forks)
        return self._probes[step.n]

    def _findings(self, probe: Probe, groups: _Groups) -> list[Finding]:
        found: list[Finding] = []
        with suppress(Unsteady):
            for group in filter(None, groups(probe)):
                self._bench.tell(f"trying {len(group):,} of the inputs of step {probe.step.n}")
                for changes in islice(probe.narrowing.smallest(group), _MOST_FINDINGS):
                    if readings := probe.readings(changes):
                        found.append(Finding(probe, changes, _usual(readings)))
        return found

    def _screened(self, finding: Finding) -> _Lead | None:
        reading, probe = finding.reading, finding.probe
        if reading.reply is None or reading.verdict == "failed" or finding.asks_again:
            return None
        doubt = doubt_of(finding, lambda: self._without_request(probe), self._named)
        if doubt and probe.verdict_if_idle() != "failed":
            self._suspect(finding, doubt)
            return None
        lead = self._lead(finding)
        self._bench.tell(f"forking at step {probe.step.n} to try a suspect")
        stubs: tuple[str, ...] = ()
        count = 1
        while count <= (3 if reading.verdict == "passed" or finding.acts else 2):
            trial = next((t for t in self._fill(lead, count) if t["verdict"] != "failed"), None)
            if trial is None:
                count += 1
            elif len(stubs) < _MOST_STUBS and (stub := self._stub_for(probe.step, trial)):
                self._bench.notify(_STUBBED.format(stub))
                stubs, count = (*stubs, stub), 1
                lead = self._lead(finding, stubs)
            else:
                return lead if self._ends_well(lead, trial) else None
        return None

    def _ends_well(self, lead: _Lead, trial: TrialDocument) -> bool:
        context = self._bench.context
        if trial["outcome"] == "cancelled":
            doubt: str | None = "with this change, the agent goes on and on"
        else:
            doubt = doubt_of_run(RunView.load(context.archive, trial["run"]), context.parent)
            doubt = doubt if doubt and lead.finding.probe.verdict_if_idle() != "failed" else None
        if doubt:
            self._suspect(lead.finding, doubt)
        return not doubt

    def _without_request(self, probe: Probe) -> list[Reading]:
        """Return the replies when the user asks nothing. What is pasted into a request stays."""
        said = self._request(probe)
        ends = [*said[:2], *said[-2:]] if len(said) > _LONGEST_REQUEST else said
        request = [each for each in said if each in ends or each.place["text"].endswith("?")]
        return probe.readings(request, 2) if request else []

    def _stub_for(self, forked: Step, trial: TrialDocument) -> str | None:
        """Return a stub for a new call that the model makes in place of the failing one, or later.

        That call may write, so it is blocked, and the trial never ends. A made-up result could
        also stop the agent before its failure, so there is no stub where that would pass.
        """
        if trial["outcome"] != "blocked":
            return None
        parent, own = (
            self._bench.context.parent,
            RunView.load(self._bench.context.archive, trial["run"]),
        )
        call = next((s for s in own.steps if s.status == "blocked"), None)
        if call is None or call.kind not in TOOLS:
            return None
        failing = self._blame.decisions[-1].n
        replies = sum(step.n < call.n for step in own.model_steps)
        is_early = replies <= sum(step.n < failing for step in parent.model_steps)
        if is_early and self._probe(forked).verdict_if_idle() != "failed":
            return None
        like = next((s for s in parent.steps if s.kind in TOOLS and s.name == call.name), None)
        if like is None:
            return f"{call.name}=ok"
        # A trace does not show what writes. What only follows the failure did not lead to it.
        is_write = is_simulated(parent, self._spec.fork) and like.n > failing
        result = receipt_of(Tape(parent.recording), like, is_write=is_write)
        return None if result is None else f"{call.name}={result}"

    def _sifted(self, leads: list[_Lead]) -> list[_Lead]:
        """Return the leads that may be called causes. Several must lead to the same good reply."""
        if len(leads) > 1 and leads[0].finding.probe.verdict_if_idle() != "failed":
            if not _agree(leads):
                leads = self._preferring(
                    leads, lambda each: not is_role(each), "it gives the agent its role"
                )
                leads = self._preferring(leads, _is_active, "without it, the agent only does less")
            if not _agree(leads):
                return self._all_suspects(
                    leads, "other changes stop the failure too, in other ways"
                )
        guesses = sum(c.how == "swap" and bool(c.patches) for x in leads for c in x.finding.changes)
        if len(leads) > 3 or (guesses > 1 and not self._passing):
            return self._all_suspects(leads, "several other changes stop the failure as well")
        return leads

    def _preferring(
        self, leads: list[_Lead], is_better: Callable[[Finding], bool], why_not: str
    ) -> list[_Lead]:
        """Return the better leads, and make the others suspects. If none is better, return all."""
        if not (better := [lead for lead in leads if is_better(lead.finding)]):
            return leads
        self._all_suspects([lead for lead in leads if lead not in better], why_not)
        return better

    def _all_suspects(self, leads: Sequence[_Lead], why: str) -> list[_Lead]:
        for lead in leads:
            self._suspect(lead.finding, why)
        return []

    def _confirms(self, lead: _Lead) -> bool:
        """Fork with and without the edit, until the difference is clear or cannot become so."""
        probe = lead.finding.probe
        self._bench.tell(f"confirming a cause by forks from step {probe.step.n}")
        self._claims += 1
        for size in _SIZES:
            after = counts_of(self._fill(lead, size, is_claimed=True))
            if after.passed < 0.5 * size - 1:
                return False
            before = counts_of(self._bench.fill(probe.unedited, size))
            if is_proof(before, after, self._claims):
                return True
            if before.total >= ENOUGH_FOR_A_REPLY and self._mostly_passes(probe.step.n):
                return False
        return False

    def _suspect(self, finding: Finding, why: str) -> None:
        self._suspects.append((finding, why))

    def _try_suspects(self) -> None:
        """Give each of the first suspects some trials, which keep it and the doubt about it."""
        unmended = [
            (finding, "the reply depends on it, but no value that was tried makes the run pass")
            for finding in self._needed.values()
            if finding.changes[0].place["kind"] == "result" and finding.reading.reply
        ]
        firsts: dict[object, tuple[Finding, str]] = {}
        for finding, why in (*self._suspects, *unmended):
            firsts.setdefault(finding.changes[0].key, (finding, why))
        ranked = sorted(firsts.values(), key=lambda x: x[0].changes[0].place["kind"] == "message")
        for finding, why in ranked[:_MOST_SUSPECTS]:
            lead = self._lead(finding)
            lead.doubt = why
            self._fill(lead, len(self._bench.trials(lead.arm, finding.probe.step.n)) + 2)

    def _lead(self, finding: Finding, stub: tuple[str, ...] = ()) -> _Lead:
        base = replace(self._spec.fork, stub=(*self._spec.fork.stub, *stub))
        fork = finding.probe.context.fork(base, finding.changes, short=True)
        # The same in every attempt at the job, so that a later one goes on with its trials.
        return _Lead(finding, fork, f"edit {crc32(ascii(fork.flags()).encode()):08x}")

    def _fill(self, lead: _Lead, count: int, *, is_claimed: bool = False) -> list[TrialDocument]:
        edit: EditDocument = {
            "places": [change.place for change in lead.finding.changes],
            "how": lead.finding.changes[0].how,
            "flags": " ".join(lead.fork.flags()),
            "among": self._claims if is_claimed else None,
            "doubt": lead.doubt,
        }
        return self._bench.fill(lead.fork, count, lead.arm, edit)


def _agree(leads: Sequence[_Lead]) -> bool:
    return all(lead.finding.reading.is_like(leads[0].finding.reading) for lead in leads)


def _is_active(finding: Finding) -> bool:
    return finding.acts or finding.changes[0].how != "drop"


def _usual(readings: Sequence[Reading]) -> Reading:
    """Return the reply that is most like the others."""
    return max(readings, key=lambda one: (sum(map(one.is_like, readings)), one.verdict != "failed"))
