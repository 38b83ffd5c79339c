"""Values that were recognised by their context, to be found again wherever else they stand."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from urllib.parse import quote, quote_plus

from playhead.journal.hiding.rules import Found

_FEW = 32  # To look for each of so many is quicker than to split a text into words.
_PAGE = 8192
_LONGEST_ESCAPE = 4
_WORDS = re.compile("[A-Za-z0-9]+").findall
_ESCAPE = re.compile(r"(?:\\|%5C)[nrt]|%[0-9A-F]{2}")
_LAST_ESCAPE = re.compile(rf"(?:{_ESCAPE.pattern})\Z")
_GLUED = re.compile(r"(?<=[A-Za-z0-9])(?<!\\[nrt])(?<!%5C[nrt])(?<!%[0-9A-F]{2})[A-Za-z0-9]").match


class Known:
    """Each is filed under one of its words, so that a search costs the same for any number."""

    def __init__(self) -> None:
        self.spellings: dict[str, tuple[str, str]] = {}  # The kind and the value of each.
        self._by_word: dict[str, list[str]] = {}
        self._longest = 0

    def add(self, kind: str, value: str) -> None:
        data = value.encode(errors="replace")
        escaped = (json.dumps(value, ensure_ascii=only)[1:-1] for only in (True, False))
        for spelling in (value, *escaped, quote(data, safe=""), quote_plus(data)):
            if spelling not in self.spellings:
                self.spellings[spelling] = (kind, value)
                self._longest = max(self._longest, len(spelling))
                # A last escape may run on into the next word of a text.
                words = _WORDS(_LAST_ESCAPE.sub("", spelling)) or [""]
                rarest = min(words, key=lambda word: (len(self._by_word.get(word, ())), -len(word)))
                self._by_word.setdefault(rarest, []).append(spelling)

    def find(self, text: str) -> Iterator[Found]:
        if len(self.spellings) <= _FEW:
            for spelling in list(self.spellings):
                if spelling in text:
                    yield from self._places(spelling, text, 0, len(text))
            return
        # By pages, or a text with a value on each line would be read once for each line.
        size = max(_PAGE, self._longest)
        for start in range(0, len(text), size):
            page = text[max(0, start - _LONGEST_ESCAPE) : start + size + self._longest + 1]
            words = {"", *_WORDS(page)}
            if "\\" in page or "%" in page:
                words.update(_WORDS(_ESCAPE.sub(" ", page)))
            for word in self._by_word.keys() & words:
                for spelling in self._by_word[word]:
                    yield from self._places(spelling, text, start, start + size)

    def _places(self, spelling: str, text: str, first: int, stop: int) -> Iterator[Found]:
        """Those that start from `first` and before `stop`."""
        limit = stop + len(spelling) - 1
        start = text.find(spelling, first, limit)
        while start >= 0:
            end = start + len(spelling)
            if not (_GLUED(text, start) or (spelling[-1].isalnum() and _GLUED(text, end))):
                yield Found(start, end, self.spellings[spelling][0])
            start = text.find(spelling, end, limit)
