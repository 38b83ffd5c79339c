"""Asks the model again at one step, and tells whether it did as in the recording.

A single call has no run to check. So a reply is compared with the recorded one, in just those
features that stay the same when nothing is changed.
"""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product
from statistics import fmean

from playhead import dialects
from playhead.checks import Verdict
from playhead.executor.plan import ForkSpec
from playhead.experiments.causes.bench import Bench
from playhead.experiments.causes.context import Change, Context
from playhead.experiments.causes.narrowing import Narrowing
from playhead.experiments.documents import TrialDocument
from playhead.experiments.trial import TrialRequest
from playhead.inspector.view import RunView
from playhead.model.messages import Reply, Text
from playhead.model.runs import Printed
from playhead.model.steps import EXCHANGES, Step, with_detail

SEARCH = "search"  # The arm of a trial that stands in for a single call.
_FEW, _SOME, _MANY = 3, 6, 12  # Replies with no change: more, as long as they differ.
# Once the tries of so many changes have disagreed, the noise is measured with so many replies.
_DISCORDS = {2: _MANY, 8: 2 * _MANY, 20: 3 * _MANY}
# The share of replies that must have a feature for it to count. The first that is steady is used.
_HANDED_ON = {"calls": 0, "given": 0.5, "word": 0.5}
_STEADY = ({**_HANDED_ON, "word": 0.75}, {"calls": 0, "given": 0.5}, {"calls": 0.0})
_USUAL, _NOISY, _MOST_NOISE = 0.12, 0.3, 0.65
_AS_ALIKE = 0.7  # Of the overlap between replies to the same request.
Features = frozenset[tuple[str, ...]]


@dataclass(frozen=True, slots=True)
class Reading:
    """One reply, and what the checks say of a run that has it."""

    reply: Reply | None  # None if the provider gave none.
    verdict: Verdict

    @property
    def features(self) -> Features:
        """Its tools and their arguments, or else its words."""
        if self.reply is None:
            return frozenset()
        calls = self.reply.tool_calls
        found: set[tuple[str, ...]] = {("calls", *sorted(call.name for call in calls))}
        for call in calls:
            given = call.arguments if isinstance(call.arguments, dict) else {"": call.arguments}
            found |= {
                ("given", call.name, k, json.dumps(v, sort_keys=True)) for k, v in given.items()
            }
        words = () if calls else re.findall(r"\w+", self.reply.text.lower())
        return frozenset(found | {("word", word) for word in words})

    def is_like(self, other: Reading) -> bool:
        """Return whether two replies call the same tools, or say much the same."""
        if self.reply and other.reply and (self.reply.tool_calls or other.reply.tool_calls):
            return _only(self.features, "calls") == _only(other.features, "calls")
        return self.overlap(other) > 0.5

    def overlap(self, other: Reading) -> float:
        """Return the share of the features of two replies that both have."""
        return len(self.features & other.features) / max(1, len(self.features | other.features))


def usual(readings: Sequence[Reading]) -> Reading:
    """Return the reply that is most like the others."""
    return max(readings, key=lambda one: (sum(map(one.is_like, readings)), one.verdict != "failed"))


def are_alike(ours: Sequence[Reading], theirs: Sequence[Reading]) -> bool:
    """Return whether two sets of replies do the same, allowing for a model that rewords itself."""
    if not (ours and theirs):
        return False
    one, other = usual(ours), usual(theirs)
    if one.is_like(other) or any(each.reply and each.reply.tool_calls for each in (one, other)):
        return one.is_like(other)
    within = [a.overlap(b) for each in (ours, theirs) for a, b in combinations(each, 2)]
    between = [a.overlap(b) for a, b in product(ours, theirs)]
    return bool(within) and fmean(between) >= _AS_ALIKE * fmean(within)


def _only(features: Features, *sorts: str) -> Features:
    return frozenset(each for each in features if each[0] in sorts)


class Probe:
    """Tries changes at one model call: by single calls where it can, and otherwise by forks."""

    def __init__(self, bench: Bench, step: Step, *, by_forks: bool) -> None:
        self._bench, self._view, self.step = bench, bench.context.parent, step
        self.context = Context(self._view, step)
        self.unedited = replace(bench.context.spec.fork, at=str(step.n))
        self.by_forks = by_forks or not bench.can_call(self.unedited)
        self._verdicts: dict[object, Verdict] = {}
        self._readings: dict[frozenset[Change], list[Reading]] = {}
        self.recorded = self._reading(step)
        self._steady, self.noise = self.recorded.features, _USUAL
        self._is_measured = self._is_strict = self.is_unreachable = False
        self.narrowing = Narrowing[Change](self)
        self._discords = 0

    def readings(self, changes: Sequence[Change], least: int = 1) -> list[Reading]:
        """Return the replies to these changes that are not as recorded, after `least` tries."""
        tried = self._readings.setdefault(frozenset(changes), [])
        self._read([tuple(changes)] * (least - len(tried)))
        return [reading for reading in tried if self._has_moved(reading)]

    def verdict_if_idle(self) -> Verdict:
        """Return what the checks say of a run in which the model does nothing more from here."""
        assert self.step.kind in EXCHANGES
        response = dialects.write_reply(self.step.detail.asked, Reply(parts=(Text("OK."),)))
        idle = with_detail(self.step, replace(self.step.detail, response=response))
        if (verdict := self._reading(idle).verdict) != "undecided":
            return verdict
        return self._bench.fill(replace(self.unedited, reply="OK."), 1, "idle")[0]["verdict"]

    def moves(self, changes: Sequence[Change]) -> list[bool]:
        """Return, for each try of these changes so far, whether the reply was another."""
        return list(map(self._has_moved, self._readings.get(frozenset(changes), ())))

    def try_once(self, changes: Sequence[Change]) -> None:
        """Ask with these changes. Raise `Unsteady` if no change could show at this step."""
        (reading,) = self._read([changes])
        *earlier, last = self.moves(changes)
        is_discord = set(earlier) == {not last}
        self._discords += is_discord
        if not self._is_measured and self._has_moved(reading):
            self._measure(_FEW)
        elif is_discord and self._discords in _DISCORDS and not self.by_forks:
            self._measure(_DISCORDS[self._discords])  # The first few may have misled.
        if self.noise > _MOST_NOISE:
            raise Unsteady

    def discount_rewording(self) -> None:
        """Count only the steadiest words from now on, if the others may have hidden a change."""
        if self.noise > _NOISY and not (self._may_end or self.by_forks):
            self._is_strict = True
            self._measure(_MANY)

    def _has_moved(self, reading: Reading) -> bool:
        if reading.verdict == "passed":
            return True
        calls = _only(reading.features, "calls")
        if reading.verdict == "failed" and calls != {("calls",)} and not self.by_forks:
            return calls != _only(self.recorded.features, "calls")  # The check names that call.
        return not self._steady <= reading.features

    def _measure(self, least: int) -> None:
        """Learn which features of the reply are steady, and how often it moves by itself."""
        self._is_measured = True
        unchanged = self._unchanged(least)
        if not unchanged and not self.by_forks:  # As when the program has a key of its own.
            self.is_unreachable = True
            return self._turn_to_forks()
        if any(map(self._has_moved, unchanged)):
            unchanged = self._unchanged(_SOME)
            if not self.by_forks and sum(map(self._has_moved, unchanged)) > 1:
                unchanged = self._unchanged(_MANY)
        failing = [reading for reading in unchanged if reading.verdict != "passed"]
        counts = Counter(feature for reading in failing for feature in reading.features)
        # No check judges a text that the program goes on with, so there each usual word counts.
        shares = [*[_HANDED_ON] * (not (self._may_end or self._is_strict)), *_STEADY]
        for share in shares:
            self._steady = frozenset(
                feature
                for feature in self.recorded.features
                if feature[0] in share and counts[feature] >= share[feature[0]] * len(failing)
            )
            if sum(map(self._has_moved, failing)) <= 0.5 * len(failing):
                break
        is_blind = self._steady == {("calls",)} and self.recorded.verdict == "undecided"
        if is_blind and not self.by_forks:  # Its words vary, and only a whole run can judge them.
            return self._turn_to_forks()
        moved = sum(map(self._has_moved, unchanged))
        self.noise = max(_USUAL, (moved + 0.2) / (len(unchanged) + 1.5)) if unchanged else 1
        return None

    def _turn_to_forks(self) -> None:
        self.by_forks, self._readings = True, {}
        self._measure(_FEW)

    def _unchanged(self, count: int) -> list[Reading]:
        if self.by_forks:
            trials = self._bench.fill(self.unedited, count)
            self._readings[frozenset()] = list(map(self._of_trial, trials))
        else:
            self.readings((), count)
        return [reading for reading in self._readings[frozenset()] if reading.reply]

    def _read(self, groups: Sequence[Sequence[Change]]) -> list[Reading]:
        forks: list[ForkSpec] = [self.context.fork(self.unedited, group) for group in groups]
        if self.by_forks:
            trials = self._bench.run([TrialRequest(fork, SEARCH) for fork in forks])
            readings = list(map(self._of_trial, trials))
        else:
            readings = list(map(self._reading, self._bench.call(forks)))
        for group, reading in zip(groups, readings, strict=True):
            self._readings.setdefault(frozenset(group), []).append(reading)
        return readings

    def _of_trial(self, trial: TrialDocument) -> Reading:
        first = next(iter(self._bench.live_calls(trial)), None)
        return Reading(_reply(first) if first and first.status == "ok" else None, trial["verdict"])

    def _reading(self, step: Step | None) -> Reading:
        if step is None or (reply := _reply(step)).error:
            return Reading(None, "undecided")
        key = (reply.text, Reading(reply, "undecided").features)
        if key not in self._verdicts:
            self._verdicts[key] = self._verdict(step, reply)
        return Reading(reply, self._verdicts[key])

    def _verdict(self, step: Step, reply: Reply) -> Verdict:
        """Check the past with this reply after it, as `fork --only-step` would store it."""
        view = self._view
        is_answer = self._may_end and not reply.tool_calls
        prints_it = is_answer and view.recording.stdout.strip() == view.output.strip()
        recording = replace(
            view.recording,
            run=replace(view.run, parent_run=view.run.id, program=None),
            steps=(*view.steps[: step.n - 1], step),
            printed=(Printed(scope=None, data=reply.text.encode(errors="replace")),) * prints_it,
        )
        known = ("output", "calls") if is_answer else ()
        context = self._bench.context
        return context.checks.so_far(RunView(recording), known, context.archive.workspace)

    @cached_property
    def _may_end(self) -> bool:
        """Whether a reply with no tool call would be the run's last: it is of the last loop."""
        view = self._view
        later = [step for step in view.model_steps if step.n >= self.step.n]
        own = [step for step in later if view.tree.scope(step) is None]
        return self.step in own and all(view.reply(step).tool_calls for step in own[:-1])


class Unsteady(Exception):
    """The model seldom gives the recorded reply at this step, so no change could show there."""


def _reply(step: Step) -> Reply:
    assert step.kind in EXCHANGES
    response = step.detail.response
    return dialects.read_reply(step.detail.asked.dialect or "", response) if response else Reply()
