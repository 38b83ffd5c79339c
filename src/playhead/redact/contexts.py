"""Finds a secret or an id by what stands around it: a sentence, a command, a column's heading.

`rules.py` has the plainest such case, a name with its value.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Generator, Iterator
from typing import NamedTuple

from playhead.redact.credentials import PASSWORDS, is_random, named_as
from playhead.redact.rules import ID_NAMES, Found, looks_like_a_password
from playhead.redact.sieve import Searched, Sieve


class _Context(NamedTuple):
    words: tuple[str, ...]  # In lower case.
    then: re.Pattern[str]  # What follows such a word. Its group is the value.
    check: Callable[[str], object]


def _is_password(text: str) -> bool:
    """Return whether a word of a sentence is a password: it has letters, and digits too."""
    has_both = re.search(r"\d", text) and re.search(r"[^\W\d]", text)
    return len(text) >= 6 and bool(has_both) and looks_like_a_password(text)


def _is_literal(text: str) -> bool:
    return text[0] not in "$<{"


_VALUE = r"""["'`]?([^\s"'`]{4,200}?)(?=[.,;]?(?:[\s"'`]|\Z))"""
# `password is X`, `ENV PASSWORD X`, `define('PASSWORD', 'X')`, `name="password" value="X"`.
_LINK = (
    r"""(?:["']?(?: \w+="[\w-]*"){0,3},?\s{0,40}["']?value["']?(?:=|: ?)"""
    r"""|(?: (?:is|was|to|for \w+ is|ist|lautet|est|es|é):?|:(?: [>|]-?\n *)?)? |["'], ?(?=["']))"""
)
_ELEMENT = r">([^\s<$]{4,200})</"
_FLAGS = r"[^\n|;]{0,200}? "  # Up to a later option of the same command.
_SECRET_ADDRESS = (
    r"""(?=[^\s"'<>?]{0,200}?(?:hook|/reset|/invite|/verify|/magic))"""
    r"""[^\s"'<>?]{0,300}[/@]([\w-]{12,200})(?![\w-])"""
)
_CONTEXTS = (
    _Context((*PASSWORDS, "_pass", "_pwd"), re.compile(_LINK + _VALUE), _is_password),
    _Context((*PASSWORDS, "secret"), re.compile(_ELEMENT), bool),
    _Context(("key", "token", "secret"), re.compile(_LINK + _VALUE), is_random),
    _Context(("key", "token"), re.compile(_ELEMENT), is_random),
    _Context(("identified by ",), re.compile(r"""["']([^\s"']+)["']"""), bool),
    _Context(("mysql", "mariadb"), re.compile(rf"{_FLAGS}-p{_VALUE}"), bool),
    _Context(("sshpass -p",), re.compile(rf" ?{_VALUE}"), _is_literal),
    _Context(
        ("curl",), re.compile(rf"""{_FLAGS}(?:-u|--user) ["']?[^\s:]+:{_VALUE}"""), _is_literal
    ),
    _Context(("redis-cli",), re.compile(rf"{_FLAGS}(?:-a|--pass) {_VALUE}"), _is_literal),
    _Context(
        ("auth",),
        re.compile(r"""(?: ?= ?)?\([^\s(),]{1,80}, ?["']([^\s"']+)["']\)"""),
        _is_password,
    ),
    _Context((*PASSWORDS, " otp", "verification code"), re.compile(r" is:? (\d{6,10})\b"), bool),
    _Context((":5432:",), re.compile(r"[\w*-]+:[\w*-]+:(\S+)"), looks_like_a_password),
    # Addresses that let in whoever has them.
    _Context(("://",), re.compile(_SECRET_ADDRESS), lambda text: is_random(text, 12)),
    _Context(("sig=", "signature=", "?code=", "&code="), re.compile(r"([\w%+/=-]+)"), is_random),
)
_SHORTEST = 10
# JSON or Python, and perhaps inside a JSON string.
_CELL = re.compile(r"""\\?"[^"\n]{0,500}"|'[^'\n]{0,500}'|[\w.+-]{1,40}(?![\w.+-])""")
_LIST = re.compile(rf"[\[(]\s*(?:(?:{_CELL.pattern})\s*,\s*){{0,200}}(?:{_CELL.pattern})\s*[\])]")
_BETWEEN_LISTS = re.compile(r"""[\s\w"'\\,:\[]{0,60}?(?=[\[(]\s*[^\s\[(])""")
_ENDS_A_HEADING = re.compile(r"""\\?["']\s*[,\])]""")
_ROW = re.compile(r"\n([^\r\n]*)")
_HEADINGS = (*PASSWORDS, "secret", "api_key", "token")
_WORDS = {*_HEADINGS, *(word for context in _CONTEXTS for word in context.words)}
_LONGEST_WORD = max(map(len, _WORDS))
_PAGE = 1 << 16  # Characters. To put a text in lower case takes several times its memory.


def keys_in_context(searched: Searched) -> Iterator[Found]:
    """Yield the passwords and keys that a sentence, a command or a column's heading names."""
    text = searched.text
    if len(text) < _SHORTEST or not (ends := _ends_of_words(text)):
        return
    for context in _CONTEXTS:
        for end in (end for word in context.words for end in ends.get(word, ())):
            if (match := context.then.match(text, end)) and context.check(match[1]):
                yield Found(*match.span(1), "key", by_context=True)
    passed = listed = 0
    for end in sorted(end for word in _HEADINGS for end in ends.get(word, ())):
        if end > passed and text[end : end + 3].lstrip('" ')[:1] in ",;|\t\r\n":
            passed = yield from _in_columns(text, end)
        if end > listed and _ENDS_A_HEADING.match(text, end):
            listed = yield from _in_lists(text, end)


def _ends_of_words(text: str) -> dict[str, list[int]]:
    """Return where each of the words ends in a text, in any case."""
    ends: dict[str, list[int]] = {}
    for start in range(0, len(text), _PAGE):
        page = text[start : start + _PAGE + _LONGEST_WORD]
        page = page.replace("İ", "i").lower()  # The one letter that would become two.
        for word in filter(page.__contains__, _WORDS):
            at = -1
            while 0 <= (at := page.find(word, at + 1)) < _PAGE:
                ends.setdefault(word, []).append(start + at + len(word))
    return ends


def _in_columns(text: str, at: int) -> Generator[Found, None, int]:
    """Yield the secret cells of a table whose headings are on the line at `at`. Return its end."""
    start, end = text.rfind("\n", max(0, at - 1000), at) + 1, text.find("\n", at, at + 1000)
    if end < 0 or end - start > 2000:
        return max(at, end)
    mark = max(",;|\t", key=text[start:end].count)
    headings = [each.strip(' "*\r') for each in text[start:end].split(mark)]
    if len(headings) < 2 or not all(re.fullmatch(r"[\w -]{0,40}", each) for each in headings):
        return end
    for row in _ROW.finditer(text, end):
        cells, start = row[1].split(mark), row.start(1)
        if len(cells) != len(headings):
            break
        for heading, cell in zip(headings, cells, strict=True):
            value = cell.strip(' "`')
            if _fits_column(named_as(heading), value):
                first = start + cell.index(value)
                yield Found(first, first + len(value), "key", by_context=True)
            start += len(cell) + 1
        end = row.end()
    return end


def _in_lists(text: str, at: int) -> Generator[Found, None, int]:
    """Yield the secret cells of rows that follow a list of headings, as a query's result has them.

    Return where the rows end. This reads prose and Python's reprs; `text.py` does so for JSON.
    """
    start = max(text.rfind(bracket, max(0, at - 1000), at) for bracket in "[(")
    if start < 0 or not (first := _LIST.match(text, start)):
        return at
    headings = [named_as(cell.strip("\"'\\")) for cell in _CELL.findall(first[0])]
    end = first.end()
    while (gap := _BETWEEN_LISTS.match(text, end)) and (row := _LIST.match(text, gap.end())):
        cells = list(_CELL.finditer(text, *row.span()))
        if len(cells) != len(headings):
            break
        for heading, cell in zip(headings, cells, strict=True):
            value = cell[0].strip("\"'\\")
            if value != cell[0] and _fits_column(heading, value):
                place = text.index(value, cell.start())
                yield Found(place, place + len(value), "key", by_context=True)
        end = row.end()
    return end


def _fits_column(said: str | None, value: str) -> bool:
    return bool(said) and (is_random(value) or (said != "token" and looks_like_a_password(value)))


_NUMBER = re.compile(r"(?<![\w.-])[A-Z]{0,4}\d[0-9A-Z]*(?:[ .-]\d+){0,5}(?![\w-])")
_NUMBERS = Sieve("[0-9A-Z .-]", " [A-Z]{0,4}0(?:[A-Z]*[ .-]?0){5}")  # After a space, six digits.
_ID_BEFORE = re.compile(
    rf"(?i)(?<![a-z])(?:{ID_NAMES}|my social|sort code [\d -]{{6,8}},? account)"
    r"(?: (?:number|no\.?|#))?(?::| is| #)? +\Z"
).search


def ids_in_context(searched: Searched) -> Iterator[Found]:
    """Yield the id and account numbers that the words before them name."""
    text = searched.text
    for match in _NUMBERS.matches(_NUMBER, searched) if len(text) >= _SHORTEST else ():
        is_long = sum(map(str.isdigit, match[0])) >= 6
        if is_long and _ID_BEFORE(text, max(0, match.start() - 40), match.start()):
            yield Found(*match.span(), "id", by_context=True)
