"""Follows each difference between two runs to the later decisions that it may explain.

A decision is what a model replied, or a call that the program made by itself. An id or a time that
no decision uses is set aside. Two runs give evidence and no proof: that is for `blame`.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from playhead.inspector.changes import Change, changes
from playhead.inspector.diff.align import Row, word_pieces
from playhead.inspector.diff.entries import Entry
from playhead.inspector.diff.noise import Pair, Sifted, sift
from playhead.inspector.diff.shapes import DiffPieceDocument, Part, Reach
from playhead.inspector.origin import passages
from playhead.inspector.view import RunView
from playhead.inspector.whole_values import normalized, values
from playhead.model.steps import SPANS
from playhead.model.values import as_text
from playhead.replay.forms import Forms

_PARTS: tuple[Part, ...] = ("settings", "input", "output")
_MOST_READ = 20_000  # Characters of one changed text.
_SHORTEST_WORD = 4


@dataclass(slots=True, eq=False)
class Difference:
    """One changed value of a step that both runs have."""

    row: int
    part: Part
    change: Change
    sifted: Sifted
    is_repeated: bool  # An earlier row has it: the same setting, or the tool's own result.
    is_decision: bool
    kept: list[Pair] = field(default_factory=list)  # Its ids and times that count all the same.

    @property
    def is_aside(self) -> bool:
        return not (self.sifted.real or self.kept)

    @property
    def is_drawn(self) -> bool:
        """Whether all that counts in it is ids of which each run draws its own."""
        return not self.sifted.real and all(pair.is_random for pair in self.kept)

    @property
    def pieces(self) -> list[DiffPieceDocument]:
        """The words of two texts, marked."""
        if self.sifted.pieces is None:
            self.sifted.pieces = word_pieces(self.change.before, self.change.after)
        return self.sifted.pieces

    @property
    def texts(self) -> list[tuple[str, str]]:
        """What counts in it, as each run has it."""
        return [*self.sifted.real, *((pair.before, pair.after) for pair in self.kept)]


@dataclass(frozen=True, slots=True)
class Lead:
    """A difference that no earlier one accounts for, with the decision that it reaches."""

    rank: tuple[float, ...]  # The lowest is the likeliest to matter.
    row: int
    difference: Difference | None  # None where only one run has the step.
    reach: Reach
    decision: int | None = None  # A row.


class _Places:
    """The rows in which each run has each value."""

    def __init__(self) -> None:
        self._rows: dict[tuple[int, str], list[int]] = {}

    def add(self, row: int, keys: Iterable[tuple[int, str]]) -> None:
        for key in keys:
            self._rows.setdefault(key, []).append(row)

    def first(self, keys: Iterable[tuple[int, str]], start: int) -> int | None:
        found = (_first(self._rows.get(key, ()), start) for key in keys)
        return min((row for row in found if row is not None), default=None)


class Comparison:
    """The differences between two of the runs in aligned rows."""

    def __init__(
        self, rows: Sequence[Row], views: Sequence[RunView], runs: tuple[int, int], forms: Forms
    ) -> None:
        self._views = [views[run] for run in runs]
        self._pairs = [(row[runs[0]], row[runs[1]]) for row in rows]
        self._forms = forms
        self._values = cache(_values)  # A result is read as a step's, and again in a prompt.
        self._settings: dict[str, Difference] = {}
        self.by_row = [
            list(self._differences(at, old, new)) if old and new else []
            for at, (old, new) in enumerate(self._pairs)
        ]
        noisy = [each for found in self.by_row for each in found if each.sifted.noise]
        for each in (each for each in noisy if each.is_decision):
            each.kept = [pair for pair in each.sifted.noise if self._was_chosen(pair, each.row)]
        for each in (each for each in noisy if not each.is_decision):
            each.kept = [pair for pair in each.sifted.noise if self._use_of(pair, each) is not None]

    def _differences(self, at: int, old: Entry, new: Entry) -> Iterator[Difference]:
        clocks = (old.step.started_at, new.step.started_at)
        for part in _PARTS:
            before, after = old.content[part], new.content[part]
            if before == after and (part == "settings" or old.keys[0] == new.keys[0]):
                continue  # To Python, True is 1. The keys tell them apart.
            for change in changes(before, after):
                last = self._settings.get(change.path) if part == "settings" else None
                is_same = last is not None and last.change == change
                sifted = last.sifted if last and is_same else sift(change, clocks, self._forms)
                is_repeated = old.relays and new.relays and change.path.startswith("tool_result")
                if last and (is_same or (sifted.real and sifted.real == last.sifted.real)):
                    is_repeated = True
                found = Difference(at, part, change, sifted, is_repeated, part == _decides(old))
                if part == "settings":
                    self._settings[change.path] = found
                yield found

    def _own_values(self, texts: Iterable[tuple[str, str]]) -> set[tuple[int, str]]:
        """Return the values that only one side of these texts has, each with its side."""
        old: set[str] = set()
        new: set[str] = set()
        for before, after in texts:
            old |= self._values(before)
            new |= self._values(after)
        return {(0, each) for each in old - new} | {(1, each) for each in new - old}

    # Which ids and times count.

    def _was_chosen(self, pair: Pair, row: int) -> bool:
        """Whether a decision picked this id, and did not draw it afresh or only pass it along."""
        if pair.kind != "id" or not pair.is_random:
            return pair.kind == "id"
        if pair.is_plumbing:
            return False
        sides = zip(self._texts, (pair.before, pair.after), self._pairs[row], strict=True)
        for (text, starts), value, entry in sides:
            assert entry
            if text.find(value, 0, starts.get((entry.step.n, bool(entry.call)), 0)) >= 0:
                return True
        return False

    @cached_property
    def _texts(self) -> list[tuple[str, dict[tuple[int, bool], int]]]:
        """Each run's whole text, and where in it each step starts, and each model's reply."""
        found = []
        for view in self._views:
            starts: dict[tuple[int, bool], int] = {}
            at = 0
            for passage in passages(view):
                starts.setdefault((passage.step.n, passage.place == "reply"), at)
                at += len(passage.text) + 1
            found.append(("\n".join(passage.text for passage in passages(view)), starts))
        return found

    def _use_of(self, pair: Pair, difference: Difference) -> int | None:
        """Return the first later decision that has this id, or that differs by this time."""
        if pair.kind == "volatile":
            return None
        places = self._decided if pair.kind == "id" else self._changed
        keys = self._own_values([(pair.before, pair.after)])
        return places.first(keys, self._next_row(difference))

    def _next_row(self, difference: Difference) -> int:
        old = self._pairs[difference.row][0]
        return difference.row + (not (old and old.call) or difference.part == "output")

    @cached_property
    def _decided(self) -> _Places:
        """Every value in a decision, but for those that were set aside there."""
        places = _Places()
        for at, pair in enumerate(self._pairs):
            keys = {(side, v) for side, entry in enumerate(pair) for v in _values(_decision(entry))}
            noise = ((each, p) for each in self.by_row[at] for p in each.sifted.noise)
            aside = [
                (p.before, p.after) for each, p in noise if each.is_decision and p not in each.kept
            ]
            places.add(at, keys - self._own_values(aside))
        return places

    @cached_property
    def _changed(self) -> _Places:
        """The values by which decisions differ."""
        places = _Places()
        for at, (old, new) in enumerate(self._pairs):
            texts = [text for each in self.by_row[at] if each.is_decision for text in each.texts]
            places.add(
                at, self._own_values(texts if old and new else [(_decision(old), _decision(new))])
            )
        return places

    # Which differences may explain the others.

    def leads(self) -> list[Lead]:
        """Return the differences that do not follow from earlier ones, the likeliest first."""
        found: list[Lead] = []
        seen: set[tuple[int, str]] = set()
        turned = min((*self._actions[:1], *self._replies[:1]), default=len(self._pairs))
        for at, (old, new) in enumerate(self._pairs):
            if (lone := old or new) and not (old and new) and at <= turned and _is_unasked(lone):
                found.append(self._lead(at, None))
            counting = [each for each in self.by_row[at] if not (each.is_aside or each.is_repeated)]
            is_same_call = all(each.part != "input" or each.is_drawn for each in counting)
            for each in counting:
                keys = self._own_values(each.texts)
                assert old
                if old.call:
                    is_lead = each.part == "settings" or (
                        each.part == "input" and _is_new(keys, seen)
                    )
                elif each.part == "input":
                    is_lead = not old.is_asked and _is_new(keys, seen)
                else:
                    is_lead = is_same_call and old.step.kind not in SPANS
                if is_lead:
                    found.append(self._lead(at, each))
                if is_lead or each.is_decision:
                    seen |= keys
        for at in (*self._actions[:1], *self._replies[:1]):
            if not any(lead.decision is not None and lead.row <= at for lead in found):
                own = (each for each in self.by_row[at] if each.is_decision and not each.is_aside)
                found.append(
                    Lead((at not in self._actions, at), at, next(own, None), "decision", at)
                )
        return sorted(found, key=lambda lead: lead.rank)

    def _lead(self, at: int, difference: Difference | None) -> Lead:
        """Actions come before words, and then the decision that is earliest and has the value."""
        start = self._next_row(difference) if difference else at + 1
        used = None
        if difference:
            uses = [self._use_of(pair, difference) for pair in difference.kept]
            uses.append(self._changed.first(self._own_values(difference.sifted.real), start))
            used = min((row for row in uses if row is not None), default=None)
        is_setting = bool(difference and difference.part == "settings")
        if used is not None and difference and difference.is_drawn:  # It seldom explains anything.
            return Lead((2, used), at, difference, "used", used)
        reader = self._reader(at, difference)
        action, reply = (
            None if reader is None else _first(rows, reader)
            for rows in (self._actions, self._replies)
        )
        if used is not None and self._is_action(used) and (action is None or used <= action):
            return Lead((0, used, 0, -at), at, difference, "used", used)
        if action is not None:
            return Lead((0, action, 2 - is_setting, -at), at, difference, "read", action)
        if used is not None:
            return Lead((1, used, 0, -at), at, difference, "used", used)
        if reply is not None:
            return Lead((1, reply, 2 - is_setting, -at), at, difference, "read", reply)
        return Lead((3, at), at, difference, "none")

    def _reader(self, at: int, difference: Difference | None) -> int | None:
        """Return the first row in which a model was sent this difference."""
        if not difference or self._next_row(difference) == at:
            return at + (not difference)
        keys = self._own_values(difference.texts)
        return self._sent.first(keys, at + 1) if keys else at + 1

    @cached_property
    def _sent(self) -> _Places:
        """The values by which the models' prompts differ."""
        places = _Places()
        for at, (old, new) in enumerate(self._pairs):
            if (either := old or new) and either.call:
                given = (as_text(each.content["input"]) if each else "" for each in (old, new))
                texts = [t for each in self.by_row[at] if not each.is_decision for t in each.texts]
                places.add(
                    at, self._own_values(texts if old and new else [(next(given), next(given))])
                )
        return places

    def _is_action(self, at: int) -> bool:
        return any(e and (not e.call or e.call.reply.tool_calls) for e in self._pairs[at])

    @cached_property
    def _actions(self) -> list[int]:
        """The rows in which a model's calls differ, by more than the ids that they carry on."""
        return [at for at in self._turns("tool_calls") if self._is_action(at)]

    @cached_property
    def _replies(self) -> list[int]:
        return list(self._turns(""))

    def _turns(self, path: str) -> Iterator[int]:
        for at, (old, new) in enumerate(self._pairs):
            own = (e for e in self.by_row[at] if e.is_decision and e.change.path.startswith(path))
            differs = any(each.sifted.real or self._is_own_choice(each) for each in own)
            if (either := old or new) and either.call and (differs or not (old and new)):
                yield at

    def _is_own_choice(self, decision: Difference) -> bool:
        """Whether a model picked another id, though it was not given another."""
        keys = self._own_values((pair.before, pair.after) for pair in decision.kept)
        given = self._sent.first(keys, 0) if keys else 0
        return given is None or given > decision.row


def _decides(entry: Entry) -> Part | None:
    """Return the part of a step that holds a decision. A tool's arguments repeat the model's."""
    if entry.call:
        return "output"
    return None if entry.step.kind in (*SPANS, "input") else "input"


def _decision(entry: Entry | None) -> str:
    part = _decides(entry) if entry else None
    return " ".join(_leaves(entry.content[part])) if entry and part else ""


def _leaves(value: object) -> Iterator[str]:
    todo = [value]
    while todo:
        each = todo.pop()
        if isinstance(each, dict | list):
            todo += each.values() if isinstance(each, dict) else each
        else:
            yield as_text(each)


def _is_unasked(entry: Entry) -> bool:
    return not (entry.call or entry.is_asked or entry.step.kind in SPANS)


def _is_new(keys: set[tuple[int, str]], seen: set[tuple[int, str]]) -> bool:
    return not keys or 2 * len(keys & seen) < len(keys)


def _first(rows: Sequence[int], start: int) -> int | None:
    at = bisect_left(rows, start)
    return rows[at] if at < len(rows) else None


def _values(text: str) -> set[str]:
    """Return a text's whole values, as `origin` knows them. Short words are in any text."""
    found = list(values(normalized(text[:_MOST_READ])))
    return {
        repr(each.number) if each.kind in ("number", "serial") else each.text.lower()
        for each in found
        if each.kind != "word" or len(each.text) >= _SHORTEST_WORD or len(found) == 1
    }
