"""Values that were recognised by their context, to be found again wherever else they stand."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from urllib.parse import quote, quote_plus

from playhead.journal.hiding.rules import Found

_FEW = 32  # To look for each of so many is quicker than to split a text into words.
_WORDS = re.compile("[A-Za-z0-9]+").findall
_ESCAPE = re.compile(r"(?:\\|%5C)[nrt]|%[0-9A-F]{2}")
_GLUED = re.compile(r"(?<=[A-Za-z0-9])(?<!\\[nrt])(?<!%5C[nrt])(?<!%[0-9A-F]{2})[A-Za-z0-9]").match


class Known:
    """Each is filed under one of its words, so that a search costs the same for any number."""

    def __init__(self) -> None:
        self.spellings: dict[str, tuple[str, str]] = {}  # The kind and the value of each.
        self._by_word: dict[str, list[str]] = {}

    def add(self, kind: str, value: str) -> None:
        data = value.encode(errors="replace")
        escaped = (json.dumps(value, ensure_ascii=only)[1:-1] for only in (True, False))
        for spelling in (value, *escaped, quote(data, safe=""), quote_plus(data)):
            if spelling not in self.spellings:
                self.spellings[spelling] = (kind, value)
                words = _WORDS(spelling) or [""]
                rarest = min(words, key=lambda word: (len(self._by_word.get(word, ())), -len(word)))
                self._by_word.setdefault(rarest, []).append(spelling)

    def find(self, text: str) -> Iterator[Found]:
        if len(self.spellings) <= _FEW and not any(each in text for each in list(self.spellings)):
            return
        words = {"", *_WORDS(text)}
        if "\\" in text or "%" in text:
            words.update(_WORDS(_ESCAPE.sub(" ", text)))
        for word in words:
            for spelling in self._by_word.get(word, ()):
                start = text.find(spelling)
                while start >= 0:
                    end = start + len(spelling)
                    if not (_GLUED(text, start) or (spelling[-1].isalnum() and _GLUED(text, end))):
                        yield Found(start, end, self.spellings[spelling][0])
                    start = text.find(spelling, end)
