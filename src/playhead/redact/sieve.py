"""Finds a pattern's matches without trying it at every character of a long text.

The patterns look behind before they match, which denies them the regex engine's own quick scan.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain

_SHORT = 80
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)


class Searched:
    """A text that is being searched, with the copy that the searches share."""

    __slots__ = ("ascii", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self.ascii = text.encode("ascii", "replace")  # One byte for each character.


class Sieve:
    """Narrows a search to the stretches of a text that could hold a match.

    A stretch consists of `alphabet`, and either contains one of the `hints` or is at least `least`
    long. `alphabet` is a character class, in which `?` also stands for all that is not ASCII. A
    hint is a pattern within the alphabet, in which `0` stands for any digit. It is quick if it
    starts with plain characters. `ahead` is the most that a pattern reads past its stretch.
    """

    def __init__(self, alphabet: str, *hints: str, least: int = 1, ahead: int = 2) -> None:
        self._alphabet, self._hints, self._ahead = alphabet, hints, ahead
        self._least = b"\1" * least

    @cached_property
    def _table(self) -> bytes:
        """Puts NUL for what is outside the alphabet."""
        is_in = re.compile(self._alphabet, re.ASCII).match
        shapes = _ZEROS if self._hints else b"\1" * 256
        return bytes(shape if is_in(chr(code)) else 0 for code, shape in enumerate(shapes))

    @cached_property
    def _hinted(self) -> list[re.Pattern[bytes] | None]:
        return [re.compile(hint.encode()) for hint in self._hints] or [None]

    def matches(self, pattern: re.Pattern[str], searched: Searched) -> Iterator[re.Match[str]]:
        """Return the matches of `pattern.finditer` that are in such a stretch."""
        text = searched.text
        if len(text) < _SHORT:
            return pattern.finditer(text)
        shape = searched.ascii.translate(self._table)
        found = [self._stretches(shape, hint) for hint in self._hinted]
        return (
            match
            for start, end in (sorted(set(chain(*found))) if found[1:] else found[0])
            for match in pattern.finditer(text, start, end + self._ahead)
        )

    def _stretches(self, shape: bytes, hint: re.Pattern[bytes] | None) -> Iterator[tuple[int, int]]:
        end = 0
        while (at := self._next(shape, hint, end)) >= 0:
            start, end = shape.rfind(0, end, at) + 1, shape.find(0, at)
            end = len(shape) if end < 0 else end
            yield start, end

    def _next(self, shape: bytes, hint: re.Pattern[bytes] | None, start: int) -> int:
        if hint is None:
            return shape.find(self._least, start)
        return hinted.start() if (hinted := hint.search(shape, start)) else -1
