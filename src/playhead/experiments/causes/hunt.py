"""The order in which `blame` experiments: the replies, the inputs, and then the proof.

Its conclusions are in the trials that it runs. `evidence.py` reads them from there.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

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
    has_crashed,
    is_passed_on,
    is_role,
)
from playhead.experiments.causes.leads import Lead, with_whole_sentences
from playhead.experiments.causes.probes import Probe, Reading, Unsteady, are_alike, usual
from playhead.experiments.causes.proof import is_bad_luck, odds_of_bad_luck
from playhead.experiments.documents import TrialDocument
from playhead.experiments.focus import receipt_of
from playhead.experiments.results import counts_of, failed_after_turn
from playhead.experiments.spec import LEAST_BUDGET
from playhead.experiments.statistics import Counts
from playhead.experiments.trial import TrialRequest
from playhead.inspector.view import RunView
from playhead.model.steps import TOOLS, Step
from playhead.replay.tape import Tape

_NEAR = 6  # The last decisions, at which all is tried before anything is at an earlier one.
_LONGEST_REQUEST = 6  # Sentences.
_HOPELESS = 0.02  # Odds of bad luck, at which no more trials are spent on a reply.
_MOST_FINDINGS, _MOST_SUSPECTS, _MOST_STUBS = 10, 3, 4
_STUBBED = "a new call may write, so it is not made: --stub {}"
_Groups = Callable[[Probe], Iterator[Sequence[Change]]]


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
        self._flukes: set[tuple[Change, ...]] = set()  # Findings that more tries did not bear out.
        self._patience = 1
        self._is_blocked = False  # Whether a lead's forks end at a call that no stub can answer.
        self._has_searched_steps = False

    def run(self) -> None:
        """Experiment until a cause is confirmed, or nothing is left to try or to spend."""
        try:
            with suppress(Spent):
                if self._spec.budget >= LEAST_BUDGET and self._finds_cause():
                    return
            with suppress(Spent):
                self._try_suspects()
            with suppress(Spent):
                if not self._is_blocked:  # More runs would not help, and the user can.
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
        # Bad luck may hide a cause once. A second look goes on from the tries of the first.
        for self._patience in (1, 2):
            for steps in (nearest_first[:_NEAR], nearest_first[_NEAR:]):
                for groups in sweeps:
                    if any(self._settles(step, groups) for step in steps):
                        return True
            if self._is_blocked:
                break
            for probe in self._probes.values() if self._patience == 1 else ():
                probe.discount_rewording()
        return False

    # One reply as the cause.

    def _is_unlucky(self, step: Step) -> bool:
        """Return whether the run mostly passes from this step on, and one reply is to blame."""
        if self._has_searched_steps:
            return False
        self._bench.tell(f"asking the model again from step {step.n}")
        fork = replace(self._spec.fork, at=str(step.n))
        for size in range(2, 9):
            trials = self._unblocked(step, fork, size)
            # A model that rewords itself makes each failure of a conversation undecided.
            hopes = sum(t["verdict"] != "failed" and not failed_after_turn(t) for t in trials)
            odds = odds_of_bad_luck(Counts(passed=hopes, failed=len(trials) - hopes))
            if not 0.12 < odds < 7:  # As after two failures, or three passes.
                break
        if odds < 1:
            return False
        self._has_searched_steps = True
        return self._search_steps(len(self._bench.pool.trials) + self._bench.runs_left * 2 // 3)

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

    def _search_steps(self, budget: int) -> bool:
        """Search for the last step from which the run can pass. Return whether it mostly does."""
        bench = self._bench
        bench.tell("looking for the last step from which it can pass")
        bench.follow(lambda running, ended: self._blame.choose(running, ended, budget))
        if (step := self._blame.finding(bench.pool.trials).step) is None:
            return False
        for size in range(5, 42, 4):
            counts = counts_of(bench.fill(replace(self._spec.fork, at=str(step)), size))
            if is_bad_luck(counts) or odds_of_bad_luck(counts) < _HOPELESS:
                break
        return is_bad_luck(counts)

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
            if (later := self._needed.get(change.key)) and later.probe is probe:
                if self._patience > 1 and change is later.changes[0]:
                    yield later.changes
            elif later:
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
                leads = self._unsaid(leads)
                break
            for lead in leads:
                self._suspect(lead.finding, "it follows from what the model did at an earlier step")
            leads = earlier
        return self._confirms(self._sifted(with_whole_sentences(leads)))

    def _unsaid(self, leads: Sequence[Lead]) -> list[Lead]:
        """Return the leads that no model wrote. What one wrote has a cause of its own."""
        said = [x for x in leads if any(change.said_at for change in x.finding.changes)]
        self._all_suspects(said, "it only repeats an earlier reply")
        return [lead for lead in leads if lead not in said]

    def _upstream(self, leads: Sequence[Lead]) -> list[Lead]:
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

    def _goes_elsewhere(self, lead: Lead) -> bool:
        """Return whether a lead has passed, or is undecided after a call of another tool."""
        probe = lead.finding.probe
        has_passed = counts_of(lead.trials).passed > 0
        return has_passed or not lead.finding.reading.is_like(probe.recorded)

    def _leads(
        self, step: Step, groups: _Groups, wanted: Callable[[Finding], bool] = lambda _: True
    ) -> list[Lead]:
        """Return the findings at a step that raise no doubt, and with which a fork may pass."""
        leads = []
        for finding in self._findings(self._probe(step), groups):
            if lead := self._screened(finding) if wanted(finding) else None:
                leads.append(lead)
            elif finding.changes not in self._flukes:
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
                smallest = probe.narrowing.smallest(group, self._patience)
                for changes in islice(smallest, _MOST_FINDINGS):
                    if readings := probe.readings(changes):
                        found.append(Finding(probe, changes, usual(readings)))
        return found

    def _screened(self, finding: Finding) -> Lead | None:
        reading, probe = finding.reading, finding.probe
        if reading.reply is None or reading.verdict == "failed" or finding.asks_again:
            return None
        doubt = doubt_of(finding, lambda: self._without_request(probe), self._named)
        if not doubt and self._stops_all_work(finding):
            doubt = "with this change, the agent does not even make its first call"
        if doubt and probe.verdict_if_idle() != "failed":
            self._suspect(finding, doubt)
            return None
        if not finding.holds():
            self._flukes.add(finding.changes)
            return None
        lead = Lead(self._bench, finding)
        self._bench.tell(f"forking at step {probe.step.n} to try a suspect")
        stubs: tuple[str, ...] = ()
        count = 1
        while count <= self._patience * (3 if reading.verdict == "passed" or finding.acts else 2):
            trial = next((t for t in lead.fill(count) if t["verdict"] != "failed"), None)
            if trial is None:
                count += 1
            elif len(stubs) < _MOST_STUBS and (stub := self._stub_for(probe.step, trial)):
                self._bench.notify(_STUBBED.format(stub))
                stubs, count = (*stubs, stub), 1
                lead = Lead(self._bench, finding, stubs)
            else:
                if doubt := self._doubt_of(lead, trial):
                    self._suspect(finding, doubt)
                return None if doubt else lead
        return None

    def _stops_all_work(self, finding: Finding) -> bool:
        """Return whether a change also stops the agent's first call, which was not the failure."""
        given = [c for c in finding.changes if c.place["kind"] not in ("result", "reply")]
        if finding.reply.tool_calls or not given:
            return False
        view, entered = self._bench.context.parent, max(c.place["step"] for c in given)
        first = next((s for s in self._steps if s.n >= entered and view.reply(s).tool_calls), None)
        if first is None or first is self._blame.decisions[-1]:
            return False
        probe, keys = self._probe(first), {change.key for change in given}
        same = [change for change in self._removable(probe) if change.key in keys]

        def stops(tries: int) -> int:  # A call that got no reply does not clear the change.
            return sum(not (r.reply and r.reply.tool_calls) for r in probe.readings(same, tries))

        return bool(same) and (stops(2) > 1 or (stops(2) == 1 and stops(4) > 2))

    def _doubt_of(self, lead: Lead, trial: TrialDocument) -> str | None:
        """Return why a trial that did not fail shows no mended agent, or None."""
        if trial["outcome"] == "cancelled":
            return "with this change, the agent goes on and on"
        context, probe = self._bench.context, lead.finding.probe
        view = RunView.load(context.archive, trial["run"])
        if has_crashed(view, context.parent, trial["report"]):
            return "with this change, the program only fails in another way"
        if probe.verdict_if_idle() == "failed":
            return None
        return doubt_of_run(view, context.parent, lambda: self._without_request(probe))

    def _without_request(self, probe: Probe) -> list[Reading]:
        """Return the replies when the user asks nothing. What is pasted into a request stays."""
        said = self._request(probe)
        ends = [*said[:2], *said[-2:]] if len(said) > _LONGEST_REQUEST else said
        request = [each for each in said if each in ends or each.place["text"].endswith("?")]
        if not request or len(moved := probe.readings(request, 2)) != 1:
            return moved if request else []
        moved = probe.readings(request, 4)  # One may be the model's own noise.
        return moved if len(moved) > 2 else []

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

    def _sifted(self, leads: list[Lead]) -> list[Lead]:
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
        self, leads: list[Lead], is_better: Callable[[Finding], bool], why_not: str
    ) -> list[Lead]:
        """Return the better leads, and make the others suspects. If none is better, return all."""
        if not (better := [lead for lead in leads if is_better(lead.finding)]):
            return leads
        self._all_suspects([lead for lead in leads if lead not in better], why_not)
        return better

    def _all_suspects(self, leads: Sequence[Lead], why: str) -> list[Lead]:
        for lead in leads:
            self._suspect(lead.finding, why)
        return []

    def _confirms(self, leads: Sequence[Lead]) -> bool:
        """Put these leads to the proof, and return whether any of them is a cause."""
        sound = []
        for lead in leads:  # All are put up first, so that they share the trials with no edit.
            self._bench.tell(f"confirming a cause by forks from step {lead.finding.probe.step.n}")
            if lead.is_blocked():
                self._is_blocked = True
                continue
            good = [trial for trial in lead.put_up().edited if trial["verdict"] != "failed"]
            doubts = [doubt for trial in good if (doubt := self._doubt_of(lead, trial))]
            if 2 * len(doubts) > len(good):
                lead.fill(len(lead.trials) + 1, doubts[0])
            else:
                sound.append(lead)
        return any([lead.proved() for lead in sound])  # noqa: C419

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
            lead = Lead(self._bench, finding)
            lead.fill(len(lead.trials) + 2, why)


def _agree(leads: Sequence[Lead]) -> bool:
    """Return whether all lead to the same reply. A model that rewords itself is asked more."""
    first, *others = (lead.finding for lead in leads)
    return all(
        any(are_alike(first.replies(least), other.replies(least)) for least in (1, 5))
        for other in others
    )


def _is_active(finding: Finding) -> bool:
    return finding.acts or finding.changes[0].how != "drop"
