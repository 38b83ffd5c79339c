"""Tries by whole forks what single calls have found: first whether it may pass, then the proof."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations
from zlib import crc32

from playhead.executor.plan import ForkSpec
from playhead.experiments.causes.bench import Bench
from playhead.experiments.causes.doubts import Finding
from playhead.experiments.causes.proof import SIZES, Claim, arm_without
from playhead.experiments.documents import EditDocument, TrialDocument
from playhead.experiments.results import Trials, counts_of, standing
from playhead.experiments.trial import TrialRequest


@dataclass(frozen=True, eq=False)
class Lead:
    """A finding that is tried by whole forks, with the stubs that they need."""

    bench: Bench
    finding: Finding
    stubs: tuple[str, ...] = ()

    @cached_property
    def fork(self) -> ForkSpec:
        given = self.bench.context.spec.fork
        base = replace(given, stub=(*given.stub, *self.stubs))
        return self.finding.probe.context.fork(base, self.finding.changes, short=True)

    @cached_property
    def arm(self) -> str:
        """The same in every attempt at the job, so that a later one goes on with its trials."""
        return f"edit {crc32(ascii(self.fork.flags()).encode()):08x}"

    @property
    def trials(self) -> list[TrialDocument]:
        return self.bench.trials(self.arm, self.finding.probe.step.n)

    def fill(self, count: int, doubt: str | None = None) -> list[TrialDocument]:
        """Fork until it has `count` trials, and return them all. These prove nothing."""
        return self.bench.fill(self.fork, count, self.arm, self._edit(None, doubt))

    def is_blocked(self) -> bool:
        """Return whether its forks stay undecided at a new call, so that they can prove nothing."""

        def blocked(trials: Trials) -> int:
            return sum((t["outcome"], t["verdict"]) == ("blocked", "undecided") for t in trials)

        if not blocked(self.trials):
            return False
        return blocked(self.fill(3)) > 1 and not counts_of(self.trials).passed

    def put_up(self, size: int = SIZES[0]) -> Claim:
        """Claim that it is a cause, and fork until the claim has `size` trials of the edit."""
        claim, trials = self._claim(), self.bench.pool.trials
        claimed = {trial["arm"] for trial in trials if "edit" in trial and trial["edit"]["among"]}
        edit = self._edit(claim.among if claim else len(claimed) + 1, None)
        order = TrialRequest(self.fork, self.arm, edit=edit)
        self.bench.run([order] * (size - len(claim.edited if claim else ())))
        return self._claim() or Claim(1, [], [], [])

    def proved(self) -> bool:
        """Fork with and without the edit, until the difference is clear or cannot become so.

        If a smaller edit turns out to be enough, that one is put to the proof instead.
        """
        unedited = TrialRequest(self.finding.probe.unedited)
        for size in SIZES:
            claim = self.put_up(size)
            if counts_of(claim.edited[:size]).passed < size / 2 - 1:
                return False
            if _mostly_pass(self._compared(claim, claim.unedited, unedited, size)):
                return False
            for part, trials in enumerate(claim.partial):
                smaller = replace(self, finding=self.finding.without(part))
                order = TrialRequest(smaller.fork, arm_without(self.arm, part))
                if _mostly_pass(self._compared(claim, trials, order, size)):
                    return smaller.proved()
            if self.put_up(size).is_proved:
                return True
        return False

    def _compared(self, claim: Claim, trials: Trials, order: TrialRequest, size: int) -> Trials:
        """Return `size` trials of another arm, or none if the edit has beaten that arm already."""
        if claim.beats(trials):
            return []
        return [*trials, *self.bench.run([order] * (size - len(trials)))]

    def _claim(self) -> Claim | None:
        return Claim.of(self.arm, standing(self.bench.pool.trials))

    def _edit(self, among: int | None, doubt: str | None) -> EditDocument:
        return {
            "places": [change.place for change in self.finding.changes],
            "how": self.finding.changes[0].how,
            "flags": " ".join(self.fork.flags()),
            "among": among,
            "doubt": doubt,
        }


def with_whole_sentences(leads: list[Lead]) -> list[Lead]:
    """Return the leads, with one for each sentence whose halves were found apart.

    No list of abbreviations is complete, so `Approx. 40% fail.` is split. Each half then mends it.
    """
    for first, second in permutations(leads, 2):
        one, other = first.finding, second.finding
        is_pair = one.probe is other.probe and len(one.changes) == len(other.changes) == 1
        if is_pair and (change := one.probe.context.joined(*one.changes, *other.changes)):
            whole = replace(first, finding=replace(one, changes=(change,)))
            return with_whole_sentences(
                [whole if x is first else x for x in leads if x is not second]
            )
    return leads


def _mostly_pass(trials: Sequence[TrialDocument]) -> bool:
    """Return whether so many have passed, or may have, that more trials are not worth it."""
    return counts_of(trials).at_best.passed > len(trials) / 2 + 2
