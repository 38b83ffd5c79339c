"""Sets aside what a proxied program's prompt says only about when and where it runs.

The runtime gives a Python program its recorded clock and random values. A coding CLI reads today's,
and writes them into its prompt with the state of git and a listing of the project. Such a line is
no divergence, unless the user has written it.
"""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from playhead.model.messages import Image, Message, Opaque, Prompt, ToolCall, ToolResult
from playhead.replay.compare import WILDCARD, fits
from playhead.replay.volatile import CLOCK, DATE

# Fields that are for the provider's logs and caches. The model does not read them.
_BOOKKEEPING = re.compile(r"(?i)metadata|^user$|session|(?:prompt|request|turn)_?id|safety_id")
# A line of `git status --short`, of `git log --oneline`, or of a listing of files.
_LISTED = re.compile(
    r"(?:[ MADRCU?!][MADRCU?!]|[MADRCU] |[MD]) (?:\S*[\w/]|\".*\")(?: -> \S+)?"
    r"|\(clean\)|[0-9a-f]{7,40} .+|[│ ]*[├└]─+.*"
)
_BARE_PATH = re.compile(r"\s*[\w./@+-]*(?:\.[A-Za-z]\w*|/[\w.@+-]*)")  # Only several are a listing.
# A line that gives one fact of the machine or the checkout, under its name.
_LABELLED = re.compile(
    r"(?i)(\W*(?:(?:current|main|default|git) (?:branch|user)|branch|os(?: version)?|platform|shell"
    r"|time ?zone|host ?name|my operating system is|x-[\w-]+)(?: \([^)]*\))?[:>]).*"
)
_NAMES = re.compile(r"'[\w-]+'(?:, '[\w-]+')+")
_PATH = r"[^\s\"'`<>]"
_SHAPES = {
    "date": rf"\b{DATE}(?:[T ,]+(?:at )?{CLOCK})?",
    "clock": rf"\b{CLOCK}",
    "epoch": r"\b1\d{9}(?:\d{3}){0,3}(?:\.\d+)?\b",
    "id": r"(?<![A-Za-z\d])(?:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{12,})(?![A-Za-z\d])",
    "measure": r"(?i:\b(?:duration|elapsed|wall time|took|latency|pid)(?:_[a-z]+)?\W{1,3})[\d.]+",
}
T = TypeVar("T")
_DAY = 86_400


@dataclass
class Surroundings:
    """Where and when a program runs again.

    `is_written` says whether the user has put a text into the command or a file since the
    recording. With `is_line`, the text has to be a whole line there.
    """

    projects: Sequence[str] = ()  # The working directory, and the home directory last.
    scratch: Sequence[str] = ()  # Beginnings of paths that a program makes up for itself.
    is_written: Callable[[str, bool], bool] = lambda text, is_line: False

    @cached_property
    def _values(self) -> re.Pattern[str]:
        here, *others = [re.escape(each) + r"(?![\w.-])" for each in self.projects] or ["(?!)"]
        own = "|".join(map(re.escape, self.scratch)) or "(?!)"
        shapes = "|".join(f"(?P<{name}>{shape})" for name, shape in _SHAPES.items())
        return re.compile(
            rf"(?P<installed>/{_PATH}*(?=/node_modules/))|(?P<here>{here})|(?P<scratch>(?<![\w.-])(?:{own}){_PATH}*)"
            rf"|(?P<home>{'|'.join(others) or '(?!)'})|{shapes}"
        )

    def as_recorded(self, recorded: Any, now: Any) -> Any:
        """Return JSON with the recorded text wherever only the surroundings make it differ."""
        if isinstance(recorded, dict) and isinstance(now, dict):
            return {key: self.as_recorded(recorded.get(key), item) for key, item in now.items()}
        if isinstance(recorded, list) and isinstance(now, list):
            now = self._in_order(recorded, now, _name_of)
            return [*map(self.as_recorded, recorded, now), *now[len(recorded) :]]
        if isinstance(recorded, str) and isinstance(now, str) and recorded != now:
            old = recorded.split("\n")
            return "\n".join(self._lines(old, self._in_order(old, now.split("\n"), self._as_entry)))
        return now

    def _in_order(self, recorded: list[T], now: list[T], key: Callable[[T], str | None]) -> list[T]:
        """Put the items that have a key in their recorded order, unless the user has moved one.

        A program lists its tools and skills in the order in which they happen to have loaded.
        """
        then, today = ([name for name in map(key, side) if name] for side in (recorded, now))
        if then == today or sorted(then) != sorted(today):
            return now
        if any(
            old != new and self.is_written(new, False) for old, new in zip(then, today, strict=True)
        ):
            return now
        by_key: dict[str | None, list[T]] = {}
        for item in now:
            by_key.setdefault(key(item), []).append(item)
        order = iter(then)
        return [by_key[next(order)].pop(0) if key(item) else item for item in now]

    def _as_entry(self, line: str) -> str | None:
        return self._values.sub("", line.strip()) if re.match(r"\s+<\w.*</\w+>$", line) else None

    def _lines(self, recorded: list[str], now: list[str]) -> Iterator[str]:
        from difflib import SequenceMatcher

        for kind, a, b, c, d in SequenceMatcher(None, recorded, now, autojunk=False).get_opcodes():
            if kind == "equal":
                yield from now[c:d]
                continue
            around = [line.strip() for line in (*now[max(c - 1, 0) : c], *now[d : d + 1])]
            is_users = any(around) and all(self.is_written(x, True) for x in around if x)
            added = (n for n in range(c, d) if is_users or not self._is_new_entry(now, n))
            rest = (now[n] for n in added)
            for n in range(a, b):
                if not is_users and _is_listed(recorded, n):
                    yield recorded[n]
                elif (other := next(rest, None)) is not None:
                    yield recorded[n] if self.says_the_same(recorded[n], other) else other
            yield from rest

    def _is_new_entry(self, lines: list[str], n: int) -> bool:
        return _is_listed(lines, n) and not self.is_written(lines[n].strip(), True)

    def says_the_same(self, recorded: str, now: str) -> bool:
        """Return whether two lines differ only in what the surroundings have put there."""
        if fits(recorded, now, {}):
            return False  # The comparison itself holds a placeholder to its value.
        listed = [_NAMES.sub(_sorted_names, line) for line in (recorded, now)]
        if listed[0] == listed[1]:
            return not any(self.is_written(each, False) for each in _NAMES.findall(now))
        labels = [_LABELLED.fullmatch(line) for line in (recorded, now)]
        if labels[0] and labels[1] and labels[0][1] == labels[1][1]:
            return not self.is_written(now.strip(), False)
        values, pattern, at = list(self._values.finditer(now)), "", 0
        for value in values:
            anything = rf"(?:{WILDCARD.pattern}|{_PATH})+"
            shape = re.sub(r"\?P<\w+>", "?:", _SHAPES.get(value.lastgroup or "", anything))
            pattern += f"{re.escape(now[at : value.start()])}({shape})"
            at = value.end()
        found = re.fullmatch(pattern + re.escape(now[at:]), recorded) if values else None
        pairs = zip(found.groups(), values, strict=True) if found else ()
        return bool(found) and all(self._is_chance(*each) for each in pairs)

    def _is_chance(self, recorded: str, now: re.Match[str]) -> bool:
        """Return whether a value is that of this moment or this machine, and nobody's choice."""
        if recorded == now[0]:
            return True
        match now.lastgroup:
            case "date":
                return _is_today(now[0])
            case "epoch":
                return abs(int(now[0][:10]) - time.time()) < _DAY
            case "here" | "home" | "installed":
                return recorded[0] in "/["
            case "clock":
                return _is_this_minute(now[0]) and not self.is_written(now[0], False)
        return not self.is_written(now[0], False)


def _name_of(item: Any) -> str | None:
    """Return the name of a tool, or a choice of its parameter."""
    is_tool = isinstance(item, dict) and item.get("type") == "ToolSpec"
    return item["name"] if is_tool else item if isinstance(item, str) else None


def _sorted_names(names: re.Match[str]) -> str:
    return ", ".join(sorted(names[0].split(", ")))


def _is_listed(lines: list[str], n: int) -> bool:
    """Return whether a line is an entry in a list of the checkout's files or commits."""
    if _LISTED.fullmatch(lines[n]):
        return len(lines) > 1
    paths = [line for line in lines[max(n - 1, 0) : n + 2] if _BARE_PATH.fullmatch(line)]
    return lines[n] in paths and len(paths) > 1


def _is_today(text: str) -> bool:
    """Return whether a date is today's in some time zone."""
    found = re.match(DATE, text)
    assert found
    numbers = {int(each) for each in re.findall(r"\d+", found[0])}
    words = {each[:3] for each in re.findall(r"[A-Z][a-z]+", found[0])}
    days = (time.gmtime(time.time() + hours * 3600) for hours in (-13, 0, 15))
    return any(
        {day.tm_mday} <= numbers <= {day.tm_year, day.tm_year % 100, day.tm_mon, day.tm_mday}
        and words <= set(time.asctime(day).split())
        and (bool(words) or day.tm_mon in numbers)
        for day in days
    )


def _is_this_minute(text: str) -> bool:
    """Return whether a time of day is one of the last minutes, in some time zone."""
    minute = re.search(r":(\d\d)", text)
    return minute is not None and (time.gmtime().tm_min - int(minute[1])) % 15 <= 10


def as_read(prompt: Prompt) -> Prompt:
    """Return what the model reads of a prompt, in the same form in every run.

    That leaves out the ids that a program makes up for calls, the order in which parallel calls
    have ended, and pictures of the screen.
    """
    messages: list[Message] = []
    places: dict[str | None, int] = {}
    results: list[tuple[int, Message]] = []
    for message in (*prompt.messages, None):
        first = message.parts[0] if message and message.parts else None
        if isinstance(first, ToolResult):
            has_picture = any(isinstance(each, Image) for each in first.attachments)
            read = ToolResult(None, first.name, "" if has_picture else first.text, first.is_error)
            results.append((places.get(first.call_id, 0), Message("tool", (read,))))
            continue
        messages += [each for _, each in sorted(results, key=lambda pair: pair[0])]
        results = []
        if message:
            calls = (part for part in message.parts if isinstance(part, ToolCall) and part.id)
            places |= {call.id: len(messages) * 1000 + n for n, call in enumerate(calls)}
            parts = filter(None, map(_as_read, message.parts))
            messages.append(replace(message, parts=tuple(parts)))
    return replace(prompt, messages=tuple(messages), params=_without_bookkeeping(prompt.params))


def _as_read(part: Any) -> Any:
    if isinstance(part, ToolCall):
        return replace(part, id=None)
    if isinstance(part, Opaque) and isinstance(part.raw, dict):
        rest = {key: item for key, item in _without_bookkeeping(part.raw).items() if key != "id"}
        return replace(part, raw=rest) if rest else None
    return part


def _without_bookkeeping(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: item for key, item in fields.items() if not _BOOKKEEPING.search(key)}
