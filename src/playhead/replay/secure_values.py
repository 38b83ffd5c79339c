"""Matches calls that contain secure random values, which are fresh in every run."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from playhead.model.http import Body
from playhead.model.placeholders import PLACEHOLDER
from playhead.model.steps import EXCHANGES, Step

_SHORTEST, _BEFORE, _MOST_TRIED = 4, 32, 16


def as_recorded(call: Step, aliases: Mapping[str, str]) -> Step:
    """Return the call with each fresh value replaced by its recorded counterpart."""
    texts = [_replaced(text, aliases) for text in _texts(call)]
    if call.kind in EXCHANGES:
        asked = replace(call.detail.asked, url=texts[0], body=Body(texts[1].encode("latin-1")))
        return replace(call, detail=replace(call.detail, asked=asked))
    return replace(call, detail=replace(call.detail, asked=json.loads(texts[0])))


def guesses(
    call: Step, fresh: Iterable[str], aliases: Mapping[str, str], candidates: Iterable[Step]
) -> Iterable[dict[str, str]]:
    """Yield for each candidate step a map from the call's fresh values to those in their places."""
    texts = _texts(call)
    found = {value for value in fresh if len(value) >= _SHORTEST and any(value in t for t in texts)}
    if not found:
        return
    pattern = re.compile("|".join(map(re.escape, sorted(found, key=len, reverse=True))))
    for candidate, _ in zip(candidates, range(_MOST_TRIED), strict=False):
        guess = dict(aliases)
        for text, recorded in zip(texts, _texts(candidate), strict=True):
            at = 0
            for place in pattern.finditer(text):
                lead = _replaced(text[max(0, place.start() - 8 * _BEFORE) : place.start()], guess)
                lead = lead[-_BEFORE:].rpartition("/")[2] if "://" in lead[:12] else lead[-_BEFORE:]
                shape = r"\d+" if place[0].isdigit() else f'[^\\s"\\\\]{{{len(place[0])}}}'
                shape = f"{PLACEHOLDER}|{shape}"  # It may have been redacted as a key.
                if there := re.compile(f"{re.escape(lead)}({shape})").search(recorded, at):
                    guess.setdefault(place[0], there[1])
                    at = there.end() - _BEFORE
        yield guess


def as_drawn(data: bytes, aliases: Mapping[str, str]) -> bytes:
    """Put the fresh values into a recorded answer that repeats the old ones."""
    for fresh, recorded in aliases.items():
        if len(fresh) == len(recorded) >= 2 * _SHORTEST:
            data = data.replace(recorded.encode("latin-1"), fresh.encode())
    return data


def _texts(step: Step) -> list[str]:
    if step.kind in EXCHANGES:
        return [step.detail.asked.url, step.detail.asked.body.read().decode("latin-1")]
    return [json.dumps(step.detail.asked, sort_keys=True)]


def _replaced(text: str, aliases: Mapping[str, str]) -> str:
    for fresh in sorted(aliases, key=len, reverse=True):
        text = text.replace(fresh, aliases[fresh])
    return text
