"""Finds a pattern's matches without trying it at every character of a long text.

The patterns look behind before they match, which denies them the regex engine's own quick scan.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

_SHORT = 80


class Sieve:
    """Narrows a search to the stretches of a text that could hold a match.

    A stretch consists of `alphabet`, and either contains `hint` or is at least `least` long.
    `alphabet` is a character class, in which `?` also stands for all that is not ASCII. The hint is
    searched in lower case. `ahead` is the most that a pattern reads past its stretch.
    """

    def __init__(self, alphabet: str, *, least: int = 1, hint: str = "", ahead: int = 2) -> None:
        self._ahead = ahead
        self._alphabet, self._least, self._hint = alphabet, b"\1" * least, hint.encode()

    @cached_property
    def _table(self) -> bytes:
        is_in = re.compile(self._alphabet, re.ASCII).match
        return bytes(bool(is_in(chr(code))) for code in range(256))

    @cached_property
    def _hinted(self) -> re.Pattern[bytes]:
        return re.compile(self._hint)

    def matches(self, pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
        """Return the same matches as `pattern.finditer(text)`."""
        if len(text) < _SHORT:
            return pattern.finditer(text)
        return (
            match
            for start, end in self._stretches(text.encode("ascii", "replace"))
            for match in pattern.finditer(text, start, end + self._ahead)
        )

    def _stretches(self, data: bytes) -> Iterator[tuple[int, int]]:
        mask, end = data.translate(self._table) + b"\0", -1
        data = data.lower() if self._hint else b""
        while (at := self._next(data, mask, end + 1)) >= 0:
            start, end = mask.rfind(0, end + 1, at) + 1 or end + 1, mask.find(0, at)
            yield start, end

    def _next(self, data: bytes, mask: bytes, start: int) -> int:
        if not self._hint:
            return mask.find(self._least, start)
        return hinted.start() if (hinted := self._hinted.search(data, start)) else -1
