"""Redacts what is pushed. It finds what an export finds, and numbers it another way.

An export counts values in order, which serves runs that travel together. Pushed runs travel apart,
and would each have their own `[REDACTED-email-1]`. So the number is a keyed hash of the value, the
same all through a *family*: a session, or a run outside any, with the forks of either. The key
stays in the workspace. Since it differs by family, a reader cannot test a guess in a run of theirs.
"""

from __future__ import annotations

import hmac
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from playhead.model.placeholders import placeholder
from playhead.model.runs import Recording
from playhead.redact.runs import for_export, redacted_by
from playhead.redact.text import Edit, Redactor
from playhead.workspace.settings import Settings

_NUMBERS = 1_000_000
_MOST_FAMILIES = 2000
_MOST_CLEAN = 16 << 20  # Characters.


class Redaction:
    """Redacts runs for pushing.

    It remembers recent families, so a value found in one turn is also hidden in the next.
    """

    def __init__(self, settings: Settings, key: bytes) -> None:
        self._export = for_export(settings)
        self._key, self._clean = key, _Clean()
        self._families: dict[str, _Keyed] = {}  # The least recent first.
        self.replaced = Counter[str]()  # How many different values of each kind, by family.

    def of(self, family: str, recordings: Sequence[Recording]) -> list[Recording]:
        """Return redacted copies of recordings that belong to one family."""
        redactor = self._redactor(family)
        before = Counter(redactor.replaced())
        done = redacted_by(redactor, list(map(_in_whole_lines, recordings)))
        self.replaced += Counter(redactor.replaced()) - before
        return done

    def _redactor(self, family: str) -> _Keyed:
        known = self._families.pop(family, None)
        self._families[family] = known or _Keyed(
            self._export, _hash(self._key, family), self._clean
        )
        if len(self._families) > _MOST_FAMILIES:
            del self._families[next(iter(self._families))]
        return self._families[family]


class _Clean:
    """A cache of texts with nothing to redact. Every run repeats its agent's prompt and tools."""

    def __init__(self) -> None:
        self.texts: set[str] = set()
        self.stretches: set[str] = set()  # Of JSON.
        self._size = 0

    def add(self, among: set[str], text: str) -> None:
        self._size += len(text) + 100
        if self._size > _MOST_CLEAN:
            self.texts, self.stretches, self._size = set(), set(), 0
        among.add(text)


class _Keyed(Redactor):
    """The redactor of one family, which numbers placeholders by a keyed hash of the value."""

    def __init__(self, like: Redactor, key: bytes, clean: _Clean) -> None:
        super().__init__(like.rules)
        self._key, self._clean = key, clean
        self._taken: set[str] = set()
        for kind, value in like.known.spellings.values():
            self.learn(kind, value)
        self._known_to_all = len(self.known.spellings)

    def _start_over(self) -> None:
        """Keep the numbers, which do not depend on the order."""

    def text(self, text: str) -> str:
        if text in self._clean.texts and self._holds_nothing_learned(text):
            return text
        if (done := super().text(text)) == text:
            self._clean.add(self._clean.texts, text)
        return done

    def json_edits(self, text: str, depth: int = 0) -> tuple[list[Edit], int] | None:
        if not depth and text in self._clean.stretches and self._holds_nothing_learned(text):
            return [], 0
        if (done := super().json_edits(text, depth)) == ([], 0) and not depth:
            self._clean.add(self._clean.stretches, text)
        return done

    def _holds_nothing_learned(self, text: str) -> bool:
        """Return whether a text that is clean for others lacks this family's known values too."""
        if len(self.known.spellings) == self._known_to_all:
            return True
        return "\\" not in text and not any(self.known.find(text))

    def _new_placeholder(self, kind: str, value: str) -> str:
        # The series tells a replay that another family's numbers say nothing of these.
        series = f"{_hash(self._key, '')[:2].hex()}-"
        number = int.from_bytes(_hash(self._key, value), "big") % _NUMBERS
        while (new := placeholder(kind, series, number)) in self._taken:
            number += 1
        self._taken.add(new)
        return new


def _in_whole_lines(recording: Recording) -> Recording:
    """Drop a running program's unfinished last line, where half a value would go unrecognised."""
    if recording.run.status != "running":
        return recording
    printed = list(recording.printed)
    while printed and b"\n" not in printed[-1].data:
        printed.pop()
    if printed:
        printed[-1] = replace(printed[-1], data=printed[-1].data.rpartition(b"\n")[0] + b"\n")
    return replace(recording, printed=tuple(printed))


def _hash(key: bytes, text: str) -> bytes:
    return hmac.digest(key, text.encode(errors="surrogatepass"), "sha256")
