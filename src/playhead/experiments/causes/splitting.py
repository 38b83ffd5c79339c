"""Splits a text into its smallest parts: the sentences of prose, and the fields of JSON."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from playhead.dialects.wire import parse
from playhead.model.paths import Path

_NO_END = r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\b[DM][rs]\.)(?<!\bvs\.)(?<!^\d\.)(?<!\\n\d\.)"
_NO_INITIAL = r"""(?<!^[A-Z]\.)(?<!["'][A-Z]\.)(?<!\b(?:by|to|[A-Z]\.) [A-Z]\.)"""
_MARKUP = r"(?<=-->)[ \t]*|(?<=</p>)|(?<=</li>)|(?<=</div>)|[ \t]*(?=<!--)"
_STOPS = "\u3002\uff01\uff1f\u0964\u061f"  # These end a sentence in Chinese, Hindi and Arabic.
_ESCAPED_STOP = "|".join(rf"(?<=\\u(?i:{ord(stop):04x}))" for stop in _STOPS)
_END = rf"(?:(?<=[.!?])|(?<=[.!?][\"')])){_NO_END}{_NO_INITIAL}[ \t]+|(?<=[{_STOPS}])"
_END += f"|{_MARKUP}"
_PROSE_BREAK = re.compile(rf"{_END}|\s*\n\s*", re.MULTILINE)
_STRING_BREAK = re.compile(rf"{_END}|{_ESCAPED_STOP}|(?<!\\)(?:\\[nr])+")
_BULLET = re.compile(r"\s*(?:[-*•]\s+)?")
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[{}\[\]:,]|[^\s{}\[\]:,"']+""")
_OPENING = re.compile(r"""(?:\[\s*)?\{\s*["']|^\s*\[""")
_MOST_OPENINGS = 200  # That turn out to be no JSON, as in source code.
# How Claude Code, Codex and Gemini CLI put a file of instructions into a request.
_FILE = re.compile(
    r"^(?:Contents of (.+?\.md)(?: \(.*\))?:|# (AGENTS\.md) instructions.*"
    r"|--- Context from: (.+) ---)$"
    r"|</system-reminder>|</INSTRUCTIONS>|^--- End of Context from: ",
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class Part:
    """A sentence, or a field with its key. `start` and `end` are places in the whole text."""

    start: int
    end: int
    text: str  # A sentence of a JSON string has its escapes undone.
    path: Path = ()  # Within the JSON around it.
    value_at: int | None = None  # Where a field's value starts.
    value: Any = None


def parts_of(text: str) -> list[Part]:
    """Return the parts of a text, in order. JSON may stand anywhere in it, also as Python's."""
    if text.startswith('"') and isinstance(parse(text), str):  # Prose, as JSON writes it.
        return list(_sentences(text, 1, len(text.rstrip()) - 1, _STRING_BREAK))
    parts: list[Part] = []
    done = misses = 0
    for opening in _OPENING.finditer(text):
        if opening.start() < done or misses > _MOST_OPENINGS:
            continue
        if (end := _end_of_data(text, opening.start())) is None:
            misses += 1
            continue
        parts += _sentences(text, done, opening.start(), _PROSE_BREAK)
        parts += _fields(text, opening.start(), end)
        done = end
    return [*parts, *_sentences(text, done, len(text), _PROSE_BREAK)]


def joined(text: str, first: Part, second: Part) -> Part | None:
    """Return two parts as one, if they may be a sentence that was split at an abbreviation."""
    is_next = first.end < second.start and not text[first.end : second.start].strip(" ")
    if not (is_next and first.value_at is None and first.text.endswith(".")):
        return None
    if second.text[:1].isupper() and not re.search(r"\b[A-Z][a-z]{0,3}\.$", first.text):
        return None
    between = text[first.end : second.start]
    return Part(first.start, second.end, first.text + between + second.text, first.path)


def _end_of_data(text: str, start: int) -> int | None:
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += (token[0] in "{[") - (token[0] in "}]")
        if not depth:
            return token.end() if _value(text[start : token.end()].strip()) else None
    return None


def _value(literal: str) -> Any:
    if (value := parse(literal)) is None and "\\/" not in literal:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(literal)
    return value


def _sentences(
    text: str, start: int, end: int, breaks: re.Pattern[str], path: Path = ()
) -> Iterator[Part]:
    for low, high in (*(each.span() for each in breaks.finditer(text, start, end)), (end, end)):
        bullet = _BULLET.match(text, start, low)
        start = bullet.end() if bullet else start
        if re.search(r"\w", raw := text[start:low].rstrip()):
            said = parse(f'"{raw}"') if breaks is _STRING_BREAK else None
            yield Part(start, start + len(raw), said or raw, path)
        start = high


def _fields(text: str, start: int, end: int) -> Iterator[Part]:
    tokens = list(_TOKEN.finditer(text, start, end))
    path: list[str | int] = []
    for index, token in enumerate(tokens):
        if token[0] in "{[":
            path.append(0 if token[0] == "[" else "")
        elif token[0] in "}]":
            path.pop()
        elif token[0] == ",":
            path[-1] = path[-1] + 1 if isinstance(path[-1], int) else ""
        elif tokens[index + 1][0] == ":":
            path[-1] = str(_value(token[0]))
        elif token[0] != ":":
            value, inner = _value(token[0]), []
            if isinstance(value, str):
                low, high = token.start() + 1, token.end() - 1
                inner = list(_sentences(text, low, high, _STRING_BREAK, tuple(path)))
            if len(inner) > 1:
                yield from inner
                continue
            low = tokens[index - 2].start() if tokens[index - 1][0] == ":" else token.start()
            yield Part(low, token.end(), text[low : token.end()], tuple(path), token.start(), value)


@lru_cache(maxsize=16)
def files_in(text: str) -> list[tuple[int, int, str]]:
    """Return the start, end and name of each file of instructions that a coding agent quotes."""
    marks = list(_FILE.finditer(text))
    ends = [*(mark.start() for mark in marks), len(text)]
    return [(m.end(), ends[i + 1], m[m.lastindex]) for i, m in enumerate(marks) if m.lastindex]


def written_like(part: Part, value: Any) -> str:
    """Return a value as the text around a field writes one: as JSON, or as Python."""
    return repr(value) if part.text.startswith("'") else json.dumps(value, ensure_ascii=False)
