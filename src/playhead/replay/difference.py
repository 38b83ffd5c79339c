"""The first place where two JSON values differ, cut down to what a person needs to see."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from typing import Any

from playhead.model.paths import Path, format_path
from playhead.model.placeholders import MARK
from playhead.model.values import as_text, parse_value, plain, tag_of
from playhead.replay.wildcards import Bound, as_bytes_text, fits

ABSENT: Any = object()
_AROUND = 40


@dataclass(frozen=True, slots=True)
class Difference:
    path: Path
    recorded: Any
    now: Any

    def describe(self) -> str:
        recorded, now = _excerpts(self.recorded, self.now)
        place = f" at {format_path(self.path)}" if self.path else ""
        return f"{place}:\n    recorded  {recorded}\n    now       {now}"


def first_difference(
    recorded: Any, now: Any, path: Path = (), bound: Bound | None = None
) -> Difference | None:
    """`bound` holds what the placeholders stand for so far, and gains what is seen here."""
    bound = {} if bound is None else bound
    pairs: Any
    if isinstance(recorded, dict) and isinstance(now, dict):
        if _is_only_named(recorded, now):
            return None
        texts = as_bytes_text(recorded), as_bytes_text(now)
        if None not in texts and recorded["$"] == now["$"] and _same(*texts, bound):
            return None
        if recorded.keys() != now.keys():
            now = _with_recorded_keys(recorded, now, bound)
        keys = dict.fromkeys([*recorded, *now])
        pairs = ((key, recorded.get(key, ABSENT), now.get(key, ABSENT)) for key in keys)
    elif isinstance(recorded, list) and isinstance(now, list):
        size = max(len(recorded), len(now))
        padded = (items + [ABSENT] * (size - len(items)) for items in (recorded, now))
        pairs = zip(range(size), *padded, strict=True)
    else:
        return None if _same(recorded, now, bound) else Difference(path, recorded, now)
    for key, before, after in pairs:
        if found := first_difference(before, after, (*path, key), bound):
            return found
    return None


def differences(recorded: Any, now: Any, path: Path = ()) -> list[Difference]:
    """Give every place where two values differ."""
    if isinstance(recorded, dict) and isinstance(now, dict):
        pairs = [(key, recorded.get(key, ABSENT), now.get(key, ABSENT)) for key in recorded | now]
    elif isinstance(recorded, list) and isinstance(now, list) and len(recorded) == len(now):
        pairs = list(zip(range(len(now)), recorded, now, strict=True))
    else:
        return [] if recorded == now else [Difference(path, recorded, now)]
    return [each for key, old, new in pairs for each in differences(old, new, (*path, key))]


def _is_only_named(recorded: dict[str, Any], now: dict[str, Any]) -> bool:
    """Whether the recording has only the type of this value, as earlier releases had of frames."""
    is_stored_now = tag_of(now) in ("table", "cell")
    return is_stored_now and tag_of(recorded) == "lossy" and recorded.get("type") == now.get("type")


def _with_recorded_keys(recorded: dict[str, Any], now: dict[str, Any], bound: Bound) -> Any:
    now = dict(now)
    for key in [key for key in recorded if key not in now]:
        for other in now:
            if other not in recorded and _same(key, other, bound):
                now[key] = now.pop(other)
                break
    return now


def _same(recorded: Any, now: Any, bound: Bound) -> bool:
    if recorded == now:
        return isinstance(recorded, bool) == isinstance(now, bool)
    if isinstance(recorded, str) and "REDACTED" in recorded:
        if tag_of(now) or type(now) in (int, float):  # A redacted number or date is stored as text.
            now = as_text(plain(now))
        if isinstance(now, str) and (
            fits(recorded, now, bound) or _same_json(recorded, now, bound)
        ):
            return True
    # A value too short to be looked for is hidden in its field alone, and the program passes it on.
    if isinstance(now, str) and MARK in now and type(recorded) in (str, int, float):
        return fits(now, as_text(recorded), bound)
    return False


def _same_json(recorded: str, now: str, bound: Bound) -> bool:
    """In JSON text, a redacted number has gained quotes."""
    before, after = parse_value(recorded), parse_value(now)
    return isinstance(before, dict | list) and not first_difference(before, after, (), bound)


def _excerpts(recorded: Any, now: Any) -> list[str]:
    texts = [
        "(absent)" if value is ABSENT else json.dumps(value, ensure_ascii=False)
        for value in (recorded, now)
    ]
    head = len(os.path.commonprefix(texts))
    tail = len(os.path.commonprefix([text[head:][::-1] for text in texts]))
    start = max(0, head - _AROUND)
    cut = []
    for text in texts:
        end = min(len(text) - tail, head + 3 * _AROUND) + _AROUND
        cut.append(("…" if start else "") + text[start:end] + ("…" if end < len(text) else ""))
    return cut
