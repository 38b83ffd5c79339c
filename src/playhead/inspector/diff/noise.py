"""Tells apart, in one changed value, the ids and times from what really differs.

This goes by looks alone. Whether such an id matters all the same is for `reach` to say.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timezone
from itertools import pairwise
from typing import Any, NamedTuple

from playhead.inspector.changes import Change
from playhead.inspector.diff.align import common
from playhead.inspector.diff.shapes import DiffPieceDocument, Noise
from playhead.inspector.excerpts import sentences
from playhead.inspector.listing import parse_time
from playhead.model.errors import PlayheadError
from playhead.model.paths import parse_path
from playhead.model.values import as_text
from playhead.replay.forms import Forms
from playhead.replay.volatile import CHANCE_NAME, VALUE

Clocks = tuple[float | None, float | None]  # When the step began in each of the two runs.

_WINDOW = 5000  # Sentences that are lined up at once.
_LABEL = 40  # Characters in front of a value, which may say what it is.
_SLACK = 120  # Seconds.
_DAY = 86_400
_ID_NAME = re.compile(r"(?<![a-z])(?:u?u?ids?|guid|etag|cursor|pid)\W{0,5}(?:[a-z]{1,8}[-_])?$")
_CLOCK_NAME = re.compile(
    r"(?<![a-z])(?:ts|now|today|current|time.?stamp|as.of|server.time"
    r"|(?:generat|fetch|retriev|serv|check|logg|queri|request|respond)ed)(?![a-z])[^.\n]{0,24}$"
)
_TIMING_NAME = re.compile(
    r"(?<![a-z])(?:took|elapsed|latency|uptime|(?:response|query|processing|execution|wall).time"
    r"|(?:duration|time)[_ ](?:ms|us|ns))(?![a-z])[^.\n]{0,12}$"
)
_TIMED = re.compile(r"\d+\.\d+ ?(?:s|secs?|seconds)|[\d.]+ ?ms")  # As in "5 passed in 0.36s".
_SECONDS = re.compile(r"\d:\d\d:(?!00(?![.,]\d*[1-9]))\d\d")  # No timetable has them.
_EPOCH = re.compile(r"1\d{9}(?:\d{3}|\.\d+)?")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?")


class Pair(NamedTuple):
    """An id or a time, as each run has it."""

    before: str
    after: str
    kind: Noise
    is_random: bool = False  # It was drawn, as a uuid is, and not counted up or chosen.
    is_plumbing: bool = False  # Its name says that it is new in every call, as `request_id` does.


@dataclass(slots=True)
class Sifted:
    """One changed value. A setting that differs in every call has the same one each time."""

    real: list[tuple[str, str]] = field(default_factory=list)  # Changed sentences, or the values.
    noise: list[Pair] = field(default_factory=list)
    pieces: list[DiffPieceDocument] | None = None  # Its words, once they have been marked.


def sift(change: Change, clocks: Clocks, forms: Forms) -> Sifted:
    """Split a change into what differs for real, and what looks like ids and times."""
    before, after = (_text(value) for value in (change.before, change.after))
    whole = Sifted([(before, after)])
    if _is_listed(change, forms):
        return Sifted(noise=[Pair(before, after, "volatile")])
    kinds = {type(change.before), type(change.after)}
    if not (kinds == {str} or kinds <= {int, float}) or change.path == "model":
        return whole
    name = _label(re.sub(r"(\[\d+\])+$", "", change.path).rpartition(".")[2])
    if CHANCE_NAME.search(name) and not any(map(str.isspace, before + after)):
        kind: Noise = "time" if "time" in name else "id"
        return Sifted(noise=[Pair(before, after, kind, _is_random(before, name), True)])
    sifted = Sifted()
    for old, new, is_alike in _differing(sentences(before), sentences(after)):
        pairs = list(_pairs(old, new, name, clocks)) if is_alike else []
        if forms.masked(old) == forms.masked(new):
            pairs = [Pair(old, new, "volatile")]
        sifted.noise += filter(None, pairs)
        if not (pairs and all(pairs)):
            sifted.real.append((old, new))
    return sifted if sifted.real or sifted.noise else whole


def _text(value: Any) -> str:
    return "" if value is None else as_text(value)


def _is_listed(change: Change, forms: Forms) -> bool:
    """Whether the project's settings call it volatile. They name a field from inside its call."""
    before, after = change.before, change.after
    with suppress(PlayheadError):
        path = parse_path(change.path)
        for key in reversed(path[2:] if path[0] == "tool_calls" else path[1:]):
            before, after = {str(key): before}, {str(key): after}
    is_other_type = before == after  # As True and 1 are.
    return not is_other_type and bool(forms.steady(before) == forms.steady(after))


def _differing(old: list[str], new: list[str]) -> Iterator[tuple[str, str, bool]]:
    """Yield the sentences that differ, and whether they do so only in their values."""
    for left, right in _gaps(old, new):
        if _are_unrelated(left, right):
            yield " ".join(left), " ".join(right), False
            continue
        frames = _frames(left), _frames(right)
        for (i, j), (k, m) in pairwise([(-1, -1), *_shared(*frames), (len(left), len(right))]):
            gone, come = left[i + 1 : k], right[j + 1 : m]
            if len(gone) == len(come):
                yield from ((one, other, False) for one, other in zip(gone, come, strict=True))
            else:
                yield " ".join(gone), " ".join(come), False
            if k < len(left):
                yield left[k], right[m], True


def _frames(lines: Sequence[str]) -> list[str]:
    return [VALUE.sub("\0", each) for each in lines]


def _are_unrelated(old: list[str], new: list[str]) -> bool:
    """Return whether two very long passages start with mostly other words. They are one change."""
    if min(len(old), len(new)) <= 4 * _WINDOW:
        return False
    known = set(_frames(old[:_WINDOW]))
    return sum(each in known for each in _frames(new[:_WINDOW])) < _WINDOW / 2


def _gaps(old: list[str], new: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    for (i, j), (k, m) in pairwise([(-1, -1), *_shared(old, new), (len(old), len(new))]):
        if k > i + 1 or m > j + 1:
            yield old[i + 1 : k], new[j + 1 : m]


def _shared(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield the places of what two lists share. Long ones are lined up a window at a time."""
    i, j, k, m = 0, 0, len(old), len(new)
    if max(k, m) > _WINDOW:
        while k and m and old[k - 1] == new[m - 1]:
            k, m = k - 1, m - 1
    while i < k and j < m:
        if old[i] == new[j]:
            yield i, j
            i, j = i + 1, j + 1
            continue
        left, right = old[i : min(i + _WINDOW, k)], new[j : min(j + _WINDOW, m)]
        pairs = [] if set(left).isdisjoint(right) else list(common(left, right))
        if max(k - i, m - j) > _WINDOW:  # What is near a window's end may fit better in the next.
            pairs = [pair for pair in pairs if max(pair) < _WINDOW // 2] or pairs[:1]
        yield from ((i + a, j + b) for a, b in pairs)
        a, b = pairs[-1] if pairs else (len(left) - 1, len(right) - 1)
        i, j = i + a + 1, j + b + 1
    yield from zip(range(k, len(old)), range(m, len(new)), strict=True)


def _pairs(old: str, new: str, name: str, clocks: Clocks) -> Iterator[Pair | None]:
    """Yield each value that differs between two such sentences, or None for one that is real."""
    for one, other in zip(VALUE.finditer(old), VALUE.finditer(new), strict=False):
        if one[0] != other[0]:
            label = _label(f"{name} {old[max(one.start() - _LABEL, 0) : one.start()]}")
            yield _pair(one, other, label, clocks)


def _pair(one: re.Match[str], other: re.Match[str], label: str, clocks: Clocks) -> Pair | None:
    before, after = one[0].strip(), other[0].strip()
    is_measure = all(each["time"] or each["number"] for each in (one, other))
    is_moment = (one["time"] and other["time"]) or all(map(_EPOCH.fullmatch, (before, after)))
    is_timed = label.endswith(" in ") and all(map(_TIMED.fullmatch, (before, after)))
    if is_timed or (is_measure and _TIMING_NAME.search(label)):
        return Pair(before, after, "time")
    if is_moment and (_CLOCK_NAME.search(label) or _follows_the_clock(before, after, clocks)):
        return Pair(before, after, "time")
    is_plumbing = bool(CHANCE_NAME.search(label[-24:]))
    is_random = not is_measure and _is_random(before, label) and _is_random(after, label)
    is_named = _ID_NAME.search(label) and not one["time"] and len(before) > 2
    if is_random or is_named:
        return Pair(_with_prefix(one), _with_prefix(other), "id", is_random, is_plumbing)
    return None


def _label(text: str) -> str:
    """Return a name or a phrase in lower case, with `requestId` as `request_id`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text).lower()


def _with_prefix(found: re.Match[str]) -> str:
    """Return a value whole, as `A-1042` for its `1042`."""
    prefix = re.search(r"[\w-]*$", found.string[max(found.start() - _LABEL, 0) : found.start()])
    return (prefix[0] if prefix else "") + found[0]


def _is_random(text: str, label: str) -> bool:
    """Whether it is a uuid, a hash or the like. After a prefix such as `req_`, less will do."""
    prefix, _, rest = text.rpartition("_")
    turns = len(re.findall(r"\d(?=[A-Za-z])|[A-Za-z](?=\d)", text))
    is_hex = re.fullmatch("[0-9a-f-]+", rest) and turns
    if re.search(r"(?<![a-z])[a-z]{2,8}_$", f"{prefix}_" if prefix else label):
        return len(rest) >= 20 or (len(rest) >= 6 and bool(turns > 1 or is_hex))
    return (len(text) >= 16 and turns > 1) or (len(text) >= 8 and bool(is_hex))


def _follows_the_clock(before: str, after: str, clocks: Clocks) -> bool:
    """Whether two times were read from a clock, and are not facts such as a day of delivery."""
    old, new = _seconds(before), _seconds(after)
    is_stamp = any(_SECONDS.search(each) or _EPOCH.fullmatch(each) for each in (before, after))
    if old is None or new is None:
        return is_stamp
    if is_stamp and abs(new - old) < _DAY:
        return True
    if clocks[0] is None or clocks[1] is None:
        return False
    if ":" in before or is_stamp:
        return abs((new - old) - (clocks[1] - clocks[0])) < _SLACK
    return before in _days(clocks[0]) and after in _days(clocks[1])


def _seconds(text: str) -> float | None:
    if _EPOCH.fullmatch(text):
        return float(text[:10])
    with suppress(PlayheadError):
        return parse_time(found[0], 0) if (found := _ISO.match(text)) else None
    return None


def _days(at: float) -> set[str]:
    return {datetime.fromtimestamp(at, zone).date().isoformat() for zone in (None, timezone.utc)}
