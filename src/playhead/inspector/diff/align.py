"""Line up the steps of several runs, and the words of two texts, by what they have in common."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal

from playhead.inspector.diff.entries import LEVELS, Entry, entries
from playhead.inspector.diff.shapes import DiffPieceDocument
from playhead.inspector.view import RunView

Row = list[Entry | None]  # One place for each run.


def aligned(views: Sequence[RunView], *, by_answers: bool = False) -> list[Row]:
    """Return rows of matching steps, in the first run's order. Each step is in exactly one row.

    With `by_answers`, the answers to one message share a row, however many calls led up to each.
    """
    rows: list[Row] = []
    for width, view in enumerate(views):
        steps = entries(view)
        rows = _joined(rows, list(map(_as_answer, steps)) if by_answers else steps, width)
    in_order = iter(sorted((row for row in rows if row[0]), key=lambda row: first(row).step.n))
    return [next(in_order) if row[0] else row for row in rows]


def first(row: Row) -> Entry:
    """Return the entry of the first run that has a step in this row."""
    return next(filter(None, row))


def _as_answer(entry: Entry) -> Entry:
    """Make an answer most like one to the same message, and then like any other answer."""
    if (message := entry.answers) is None:
        return entry
    whole, _, _, *looser = entry.keys
    return replace(entry, keys=(whole, ("answer", message), "answer", *looser))


def _joined(rows: list[Row], new: list[Entry], width: int) -> list[Row]:
    partners = _Pairing([first(row) for row in rows], new).partners
    taken = {at: new[to] for to, at in partners.items()}
    extra: dict[int, list[Row]] = {}  # By the row that they go in front of.
    place = 0
    for to, entry in enumerate(new):
        if to in partners:
            place = max(place, partners[to] + 1)
            continue
        while place < len(rows) and place not in taken:
            place += 1
        extra.setdefault(place, []).append([*[None] * width, entry])
    joined: list[Row] = []
    for at, row in enumerate(rows):
        joined += [*extra.get(at, ()), [*row, taken.get(at)]]
    return joined + extra.get(len(rows), [])


class _Pairing:
    """Pairs equal steps first, and then ever less alike ones in the gaps that those leave.

    Each agent's steps are paired apart from the others', since agents interleave freely. So do
    spans that run at the same time.
    """

    def __init__(self, old: list[Entry], new: list[Entry]) -> None:
        self._old, self._new = old, new
        self.partners: dict[int, int] = {}  # From a place in `new` to one in `old`.
        lanes: dict[Hashable, tuple[list[int], list[int]]] = {}
        racing = {e.step.name for e in (*old, *new) if e.step.kind == "span" and e.parallel}
        for side, steps in enumerate((old, new)):
            for at, entry in enumerate(steps):
                name = (entry.role["agent"], *(span for span in entry.spans if span in racing))
                lanes.setdefault(name, ([], []))[side].append(at)
        for lane in lanes.values():
            gaps = self._narrowed([lane], 0)
            gaps = self._without_overtakers(gaps)
            for level in range(1, LEVELS):
                gaps = self._narrowed(gaps, level)

    def _narrowed(
        self, gaps: list[tuple[list[int], list[int]]], level: int
    ) -> list[tuple[list[int], list[int]]]:
        remaining = []
        for left, right in gaps:
            old = [self._old[at].keys[level] for at in left]
            pairs = list(common(old, [self._new[to].keys[level] for to in right]))
            self.partners.update((right[j], left[i]) for i, j in pairs)
            for (i, j), (k, m) in pairwise([(-1, -1), *pairs, (len(left), len(right))]):
                if k > i + 1 or m > j + 1:
                    remaining.append((left[i + 1 : k], right[j + 1 : m]))
        return remaining

    def _without_overtakers(
        self, gaps: list[tuple[list[int], list[int]]]
    ) -> list[tuple[list[int], list[int]]]:
        """Pairs steps that ran in parallel and asked the same, in whatever order they started."""
        waiting: dict[Hashable, deque[int]] = {}
        for at in (at for left, _ in gaps for at in left):
            waiting.setdefault(self._old[at].question, deque()).append(at)
        for to in (to for _, right in gaps for to in right):
            alike = waiting.get(self._new[to].question)
            if alike and (self._new[to].parallel or self._old[alike[0]].parallel):
                self.partners[to] = alike.popleft()
        taken = set(self.partners.values())
        return [
            ([at for at in left if at not in taken], [t for t in right if t not in self.partners])
            for left, right in gaps
        ]


# What two sequences have in common.

_WORD = re.compile(r"\w+|\s+|.", re.DOTALL)
_MOST_WORDS = 20_000
_MOST_SPLIT = 1_000_000  # Characters. A list of words takes thirty times the room of their text.
_FAR = 1000  # Characters.
_AROUND = 60  # Characters kept on each side of a change.


def common(left: Sequence[Hashable], right: Sequence[Hashable]) -> Iterator[tuple[int, int]]:
    """Yield the places of a longest common subsequence, as early as they can be.

    difflib takes cubic time on a run's few, repeated roles. This is the bit-parallel algorithm of
    Allison and Dix, in which one integer holds a whole row of the table.
    """
    places: dict[Hashable, int] = {}
    for bit, item in enumerate(reversed(right)):
        places[item] = places.get(item, 0) | 1 << bit
    full = (1 << len(right)) - 1
    rows = [full]
    for item in reversed(left):
        matched = rows[-1] & places.get(item, 0)
        rows.append(((rows[-1] + matched) | (rows[-1] - matched)) & full)
    i = j = 0
    while i < len(left) and j < len(right):
        if left[i] == right[j]:
            yield i, j
            i, j = i + 1, j + 1
        elif rows[len(left) - i] >> (len(right) - j - 1) & 1:
            j += 1
        else:
            i += 1


def word_pieces(before: str, after: str) -> list[DiffPieceDocument]:
    """Split two texts into the words that they share, and those that were removed or added."""
    if len(before) + len(after) > _MOST_SPLIT:
        before, after = _without_far_ends(before, after)
    is_short = len(before) + len(after) <= _MOST_SPLIT
    old, new = (_WORD.findall(text) if is_short else _coarse(text) for text in (before, after))
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    left, right = old[start : len(old) - end], new[start : len(new) - end]
    pairs = list(common(left, right)) if len(left) + len(right) <= _MOST_WORDS else []
    runs: list[tuple[Literal["same", "removed", "added"], list[str]]] = [("same", old[:start])]
    i = j = 0
    for at, to, size in _stretches(pairs, left):
        runs += [("removed", left[i:at]), ("added", right[j:to]), ("same", left[at : at + size])]
        i, j = at + size, to + size
    runs += [("removed", left[i:]), ("added", right[j:]), ("same", old[len(old) - end :])]
    texts = [(kind, "".join(words)) for kind, words in runs if words]
    return [
        {"kind": kind, "text": _folded(text, index, len(texts)) if kind == "same" else text}
        for index, (kind, text) in enumerate(texts)
    ]


def _without_far_ends(before: str, after: str) -> tuple[str, str]:
    """Leaves out what both start and end with, but for more than is ever shown of it."""
    start = max(_same_start(before, after) - _FAR, 0)
    before, after = before[start:], after[start:]
    end = max(_same_start(before[_FAR:][::-1], after[_FAR:][::-1]) - _FAR, 0)
    return before[: len(before) - end], after[: len(after) - end]


def _same_start(one: str, other: str) -> int:
    """Rounded down to a multiple of `_FAR`."""
    places = range(0, min(len(one), len(other)), _FAR)
    unequal = (at for at in places if one[at : at + _FAR] != other[at : at + _FAR])
    return next(unequal, places[-1] if places else 0)


def _coarse(text: str) -> list[str]:
    return [*_WORD.findall(text[: 2 * _FAR]), text[2 * _FAR :]]


def _shared(old: list[str], new: list[str]) -> int:
    places = (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(places, min(len(old), len(new)))


def _stretches(pairs: list[tuple[int, int]], words: list[str]) -> list[list[int]]:
    """Unbroken matches. A lone space or short word would only chop a rewritten sentence up."""
    found: list[list[int]] = []
    for at, to in pairs:
        if found and (at, to) == (found[-1][0] + found[-1][2], found[-1][1] + found[-1][2]):
            found[-1][2] += 1
        else:
            found.append([at, to, 1])
    return [s for s in found if len("".join(words[s[0] : s[0] + s[2]]).strip()) > 4]


def _folded(text: str, index: int, count: int) -> str:
    if count == 1:
        return text
    head = text[:_AROUND] if index else ""
    tail = text[-_AROUND:] if index < count - 1 else ""
    return f"{head}…{tail}" if len(text) > len(head) + len(tail) + 20 else text
