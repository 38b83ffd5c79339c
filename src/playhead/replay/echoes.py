"""Takes out of a proxied program's output what only echoes its tools, its ids and its timings.

Its tools run again, so it prints today's results, where the model is given the recorded ones.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from playhead.model.steps import Step, value_of
from playhead.model.values import parse_value, plain, strings_in
from playhead.replay.printed import Line
from playhead.replay.surroundings import Surroundings

# The names under which a CLI's JSON output has what is new in every run.
_NEW_EACH_TIME = (
    r"(?i:.*(?:duration|latency|timestamp|_ms$|uuid).*|(?:.*_)?id|pid|time)|.*[a-z](?:I[dD]|Ms)"
)
_FIELD = re.compile(r'\s*"(\w+)": [^\[{]*')
_ECHO = "<a tool's result>"


def without_echoes(
    sides: Sequence[Sequence[Line]], tools: Iterable[Step], surroundings: Surroundings
) -> list[list[Line]]:
    """Return the lines of a recording and of its replays, less the results of these tools."""
    texts = (text for step in tools for text in strings_in(plain(value_of(step))))
    echoed = {line.strip() for text in texts for line in text.splitlines()} - {""}
    # A listing has its lines numbered, and a result may have a label before its first line.
    echoed |= {re.sub(r"^(?:\d+[\t→:]|[A-Z]\w+: )\s*", "", line) for line in echoed} - {""}
    recorded, *others = ([*_own_lines(side, echoed, n)] for n, side in enumerate(sides))
    return [recorded, *(as_recorded(recorded, side, surroundings) for side in others)]


def _own_lines(lines: Sequence[Line], echoed: set[str], side: int) -> Iterator[Line]:
    for n, line in enumerate(lines):
        event = parse_value(line.text) if line.text.startswith("{") else None
        if isinstance(event, dict):  # Parallel tools report in any order.
            yield Line(json.dumps(_steady(event, echoed), sort_keys=True) + "\n", f"{side} {n}")
        elif (field := _FIELD.fullmatch(line.text)) and re.fullmatch(_NEW_EACH_TIME, field[1]):
            continue
        elif line.text.strip() not in echoed:
            yield line


def _steady(value: Any, echoed: set[str]) -> Any:
    if isinstance(value, dict):
        kept = (key for key in value if not re.fullmatch(_NEW_EACH_TIME, key))
        return {key: _steady(value[key], echoed) for key in kept}
    if isinstance(value, list):
        return [_steady(item, echoed) for item in value]
    lines = {line.strip() for line in value.splitlines()} - {""} if isinstance(value, str) else ()
    return _ECHO if lines and echoed.issuperset(lines) else value


def as_recorded(recorded: list[Line], now: list[Line], surroundings: Surroundings) -> list[Line]:
    """Return `now` with the recorded line wherever only the surroundings make it differ."""
    same = {line.text for line in recorded}
    pairs = zip(recorded, now, strict=False)
    lines = [
        Line(old.text, new.strand)
        if new.text not in same and surroundings.says_the_same(old.text, new.text)
        else new
        for old, new in pairs
    ]
    return lines + now[len(lines) :]
