"""Find where a run has the words of a search."""

from __future__ import annotations

import re
from collections import defaultdict

from typing_extensions import TypedDict

from playhead.archive.index import step_texts
from playhead.archive.words import Term, joined_words, terms
from playhead.inspector.excerpts import excerpt
from playhead.inspector.view import RunView, per_view
from playhead.model.steps import SPANS

_LEAD = 30  # Characters before the match. A row may be too narrow to show the excerpt's end.
_ROOM = 200


class HitDocument(TypedDict):
    step: int | None  # None for what the program printed.
    excerpt: str


class HitsDocument(TypedDict):
    steps: list[int]  # Those that have every term.
    best: HitDocument | None  # The first place with the most terms.


def hits_in(view: RunView, query: str) -> HitsDocument:
    """Return the steps that have a query's words, and the best place to open the run at."""
    wanted = [(term, term.spaced) for term in terms(query)]
    held: defaultdict[int | None, set[Term]] = defaultdict(set)
    quoted: dict[int | None, tuple[list[Term], str]] = {}  # Each place's text with the most terms.
    for n, text, spaced in _texts(view):
        if found := [term for term, sought in wanted if sought in spaced]:
            held[n].update(found)
            if n not in quoted or len(found) > len(quoted[n][0]):
                quoted[n] = found, text
    if not held:
        return {"steps": [], "best": None}

    def rank(n: int | None) -> tuple[int, bool, bool, int]:
        only_repeats = n is not None and view.steps[n - 1].kind in (*SPANS, "state")
        return -len(held[n]), n is None, only_repeats, n or 0

    best = min(held, key=rank)
    return {
        "steps": sorted(n for n, found in held.items() if n and len(found) == len(wanted)),
        "best": {"step": best, "excerpt": _quote(*quoted[best])},
    }


@per_view
def _texts(view: RunView) -> list[tuple[int | None, str, str]]:
    """Return each text with its step and its words."""
    printed = ((None, line) for line in view.recording.stdout.splitlines())
    texts: list[tuple[int | None, str]] = [*step_texts(view), *printed]
    return [(n, text, f" {joined_words(text)} ") for n, text in texts if text]


def _quote(found: list[Term], text: str) -> str:
    start = max(min(_start_of(term, text) for term in found) - _LEAD, 0)
    if start:
        start = text.find(" ", start, start + _LEAD) + 1 or start
    return ("…" if start else "") + excerpt(text[start:], room=_ROOM)


def _start_of(term: Term, text: str) -> int:
    """Return about where a term begins in a text that has it."""
    plainly = r"(?<![^\W_])" + r"[\W_]*".join(map(re.escape, term.words))
    if found := re.search(plainly + ("" if term.open_ended else r"(?![^\W_])"), text, re.I):
        return found.start()
    # It is written with accents, or inside a sentence with no spaces.
    low, high = 0, len(text)
    while high - low > 1:
        middle = (low + high) // 2
        if term.spaced in f" {joined_words(text[:middle])} ":
            high = middle
        else:
            low = middle
    return max(high - len(term.spaced), 0)
