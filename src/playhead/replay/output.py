"""Compares what a replay printed with what the recording has.

A difference is excused only on evidence. Control replays run the same code on the same recording
with the clocks skewed, and a value that is yet another there is not the run's to repeat. It must
also look like a time, a rate or an id: words and amounts that vary leave the verdict undecided.
"""

from __future__ import annotations

import re
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from playhead.replay.compare import ABSENT, WILDCARD, Bound, Difference, fits
from playhead.replay.printed import Line, without_spinners, without_tracebacks
from playhead.replay.volatile import CLOCK, DATE, VALUE

_CURRENCY = r"[$¢-¥\u20a0-\u20c0元円]|(?<![A-Za-z])(?:USD|EUR|GBP|JPY|CNY|INR|CHF|CAD|AUD|BRL)"
_MONEY = re.compile(rf"(?:{_CURRENCY}) ?-?\0|\0 ?(?:{_CURRENCY})")
_NAMED_AS_NOISE = re.compile(
    r"(?i)(?:(?:time|elapsed|took|duration|latency|sec(?:ond)?s|(?<![a-z])(?:ms|ts|pid|port)"
    r"|process|thread|stamp)(?:_[a-z]{1,7})?\W{1,4}|(?:localhost|127\.0\.0\.1):)$"
)
_SECONDS = re.compile(r" ?(?:m?s|secs?|seconds)\b")
_STAMP = re.compile(rf"\[(?:{DATE} )?{CLOCK}\]")
# The number of a line of code, as logging, rich and loguru write it, or of a thread.
_SOURCE = re.compile(
    r"(\w\.py:|\| [\w.]{1,200}:[\w<>]{1,100}:(?=\d+ - )"
    r"|\b(?:ThreadPoolExecutor-\d+_|asyncio_|Thread-|ForkProcess-|SpawnProcess-))\d+\b"
)
_PADDING = re.compile(r"(?<! ) +(?=\0)")
_DOTS = re.compile(r"\.{2,}|\.(?!\w)")
_SHOWN_WHOLE = 120
_LONGEST_AMOUNT = 9  # Digits. A longer number is a time, an address or an id.


@dataclass(frozen=True, slots=True)
class Mismatch:
    """The first place at which two outputs differ, other than by noise."""

    line: int  # In the recording, counted from 1.
    recorded: str | None
    now: str | None
    varies: bool = False  # A control replay has neither, so a change of the code is not shown.
    is_misplaced: bool = False  # The recorded line is there, in another order.

    def describe(self) -> str:
        """Return both lines, to end a message with."""
        texts = [self.recorded, self.now]
        if all(text is None or text.endswith("\n") for text in texts):
            texts = [text and text[:-1] for text in texts]
        recorded, now = (ABSENT if text is None else text for text in texts)
        return Difference((), recorded, now).describe()

    @property
    def is_in_values(self) -> bool:
        """Whether the two lines differ only in parts that may turn out to be noise."""
        if self.recorded is None or self.now is None or self.is_misplaced:
            return False
        return "REDACTED" in self.recorded or _frame(self.recorded) == _frame(self.now)


class Control:
    """The output of one control replay, by the frames of its lines."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self.texts = {line.text for line in lines}
        self._values = defaultdict[tuple[str, int], set[str]](set)
        for text in self.texts:
            frame = _frame(text)
            for place, value in enumerate(VALUE.finditer(text)):
                self._values[frame, place].add(value[0])

    def instead_of(self, frame: str, place: int, *values: str) -> Collection[str]:
        """Return what stands at a place in such lines, unless one of `values` does."""
        found = self._values.get((frame, place), set())
        return found if found.isdisjoint(values) else ()


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """Compares a replay's lines with the recording's, in the light of the control replays."""

    recorded: Sequence[Line]
    now: Sequence[Line]
    controls: Sequence[Control]
    bound: Bound  # What the placeholders have turned out to stand for.
    pid: int | None = None  # Of the replay.
    is_part: bool = False  # The recording is one call, and the replay may print around it.

    def mismatch(self) -> Mismatch | None:
        """Return the first difference that is not excused, or None."""
        before, after = ("".join(each.text for each in side) for side in (self.recorded, self.now))
        if before == after or ("REDACTED" in before and fits(before, after, dict(self.bound))):
            return None
        if "REDACTED" in after and fits(after, before, {}):  # Only now is it known for a secret.
            return None
        unused = OrderedDict(enumerate(self.now))  # A dict is slow to empty from its start.
        places: list[int] = []
        for line in self.recorded:
            place = self._counterpart(line, unused)
            if place is None:
                later = (at for at in unused if not self.is_part or at > max(places, default=-1))
                framed = [at for at in self._framed[_frame(line.text)] if at in unused]
                alike = iter(sorted(framed, key=lambda at: unused[at].strand != line.strand))
                other = unused.get(next(alike, next(later, -1)))
                return self._mismatch(len(places), line, other)
            places.append(place)
            del unused[place]
        first, last = min(places, default=0), max(places, default=0)
        for place, line in unused.items():
            if not self.is_part or first < place < last:
                return self._mismatch(min(place, len(places)), None, line)
        return self._misplaced(places)

    @cached_property
    def _framed(self) -> dict[str, dict[int, Line]]:
        found = defaultdict[str, dict[int, Line]](OrderedDict)
        for place, line in enumerate(self.now):
            found[_frame(line.text)][place] = line
        return found

    def _counterpart(self, line: Line, unused: dict[int, Line]) -> int | None:
        """Return the place of the first unused line that repeats this one, on its strand if any."""
        alike = unused if "REDACTED" in line.text else self._framed[_frame(line.text)]
        found = None
        for place, other in alike.items():
            is_own = other.strand == line.strand
            if (is_own or found is None) and place in unused and self._repeats(line, other):
                found = place
                if is_own or line.strand not in self._strands:
                    break
        if found is not None:
            del self._framed[_frame(unused[found].text)][found]
        return found

    @cached_property
    def _strands(self) -> set[str]:
        return {line.strand for line in self.now}

    def _repeats(self, recorded: Line, now: Line) -> bool:
        if recorded.text == now.text:
            return True
        before, after = self._without_varying(recorded.text, now.text, only_noise=True)
        return before == after or fits(before, after, self.bound)

    def _without_varying(self, recorded: str, now: str, *, only_noise: bool) -> tuple[str, str]:
        """Return both lines with `…` in place of each value that varies."""
        frame = _frame(now)
        for place, old, new in reversed(list(_paired(recorded, now))):
            others = [v for c in self.controls for v in c.instead_of(frame, place, old[0], new[0])]
            if others and (not only_noise or self._is_noise(old, new, others)):
                head, other = recorded[: old.start()], now[: new.start()]
                padding = other[len(other.rstrip(" ")) :]  # It depends on the value's width.
                recorded = f"{head.rstrip(' ')}{padding}…{recorded[old.end() :]}"
                now = f"{other}…{now[new.end() :]}"
        return recorded, now

    def _is_noise(self, old: re.Match[str], new: re.Match[str], others: list[str]) -> bool:
        """Return whether a value that varies is a time or an id, and not an amount."""
        before = new.string[max(0, new.start() - 40) : new.start()]
        if _MONEY.search(f"{before[-6:]}\0{new.string[new.end() : new.end() + 4]}"):
            return False
        is_one_kind = old.lastgroup is not None and old.lastgroup == new.lastgroup
        if not is_one_kind and abs(len(old[0]) - len(new[0])) > len(old[0]) // 6:
            return False  # The program prints an id or a time in place of something else.
        if new["token"]:  # Of `Invoice-297-aB3xK9`, a part may be the same in every replay.
            parts = Counter(p for v in (new[0], *others) for p in set(re.split("[-_]", v)))
            steady = {part for part, count in parts.items() if count > len(others) and part}
            return steady <= set(re.split("[-_]", old[0]))
        if not (old["number"] and new["number"]) or new[0] == str(self.pid):
            return True
        if "." in new[0] and _SECONDS.match(new.string, new.end()):
            return True
        value = float(new[0].replace(",", ""))
        # A replay's calls take no time, and a control replay's over a second.
        has_grown = "." in new[0] and value < 1 and not any(v.startswith("0") for v in others)
        return has_grown or value >= 10**_LONGEST_AMOUNT or bool(_NAMED_AS_NOISE.search(before))

    def _mismatch(self, index: int, recorded: Line | None, now: Line | None) -> Mismatch:
        before, after = recorded and recorded.text, now and now.text
        if before and after and _frame(before) == _frame(after):
            varies = len(set(self._without_varying(before, after, only_noise=False))) == 1
            before, after = self._without_varying(before, after, only_noise=True)
        else:  # What the controls have that the replay lacks, or the other way round.
            frames = [set(map(_frame, control.texts)) for control in self.controls]
            own = {_frame(line.text) for line in self.now}
            varies = any(_frame(after) not in each if after else each != own for each in frames)
            if before and after and len(before) > _SHOWN_WHOLE:  # Or the excerpt may be of noise.
                before, after = (VALUE.sub(_unless_a_time, text) for text in (before, after))
        return Mismatch(index + 1, before or None, after or None, varies)

    def _misplaced(self, places: list[int]) -> Mismatch | None:
        """Return the first line that has overtaken another of its own strand."""
        latest: dict[tuple[str, str], int] = {}
        for index, place in enumerate(places):
            strands = self.recorded[index].strand, self.now[place].strand
            earlier = latest.get(strands)
            if earlier is not None and places[earlier] > place:
                texts = self.recorded[earlier].text, self.now[place].text
                return Mismatch(earlier + 1, *texts, is_misplaced=True)
            latest[strands] = index
        return None


def without_incidentals(
    sides: Sequence[Sequence[Line]], callers: Collection[str]
) -> list[list[Line]]:
    """Leave out what says only when, or from where in the code, something was printed.

    `sides` are the recording, the replay and its controls. `callers` are the strands with calls.
    """
    sides = list(map(without_tracebacks, without_spinners(sides)))
    ticking = _ticking(sides[:2], callers)
    dotted = {_undotted(x.text) for side in sides[:2] for x in side if "..." in x.text}
    now, *controls = ({m[0] for x in side if (m := _STAMP.match(x.text))} for side in sides[1:])
    steady = now.intersection(*controls)

    def text_of(line: Line) -> str:
        text, stamp = line.text, _STAMP.match(line.text)
        if stamp and now != steady and stamp[0] not in steady:
            text = " " * stamp.end() + text[stamp.end() :]  # As rich does within the same second.
        if dotted and _undotted(line.text) in dotted:  # A dot is printed for each moment of a wait.
            text = _DOTS.sub("", text)
        return _SOURCE.sub(r"\1…", text)

    return [[Line(text_of(x), x.strand) for x in side if x.strand not in ticking] for side in sides]


def _undotted(text: str) -> str:
    return _frame(_DOTS.sub("", text))


def _ticking(sides: Sequence[Sequence[Line]], callers: Collection[str]) -> set[str]:
    """Return the side strands that make no call and only repeat one line, while others wait."""
    texts, most = defaultdict[str, set[str]](set), Counter[str]()
    for side in sides:
        own = [line for line in side if line.strand and line.strand not in callers]
        most |= Counter(line.strand for line in own)
        for line in own:
            texts[line.strand].add(VALUE.sub(lambda v: "…" if v["time"] else v[0], line.text))
    return {strand for strand, count in most.items() if count > 1 and len(texts[strand]) == 1}


def _unless_a_time(value: re.Match[str]) -> str:
    return "…" if value["time"] or value["uuid"] else value[0]


def _frame(text: str) -> str:
    """Return a line without its values, and the padding that their width decides."""
    return _PADDING.sub("", VALUE.sub("\0", text))


def _paired(recorded: str, now: str) -> Iterator[tuple[int, re.Match[str], re.Match[str]]]:
    """Pair the values of two lines, with their places in `now`.

    A placeholder hides any number of values, so those after one are counted from the line's end.
    """
    hidden = list(WILDCARD.finditer(recorded))
    start, end = (hidden[0].start(), hidden[-1].end()) if hidden else (len(recorded),) * 2
    new = list(VALUE.finditer(now))
    head = list(VALUE.finditer(recorded, 0, start))[: len(new)]
    tail = list(VALUE.finditer(recorded, end))[: len(new) - len(head)]
    places = [*range(len(head)), *range(len(new) - len(tail), len(new))]
    for place, old in zip(places, [*head, *tail], strict=True):
        if old[0] != new[place][0]:
            yield place, old, new[place]
