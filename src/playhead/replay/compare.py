"""Compares recorded JSON with current JSON, treating redaction placeholders as wildcards."""

from __future__ import annotations

import html
import json
import re
from base64 import b64decode
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, unquote_plus

from playhead.model.fingerprints import fingerprint
from playhead.model.paths import Path, format_path
from playhead.model.placeholders import BARE, MARK, PLACEHOLDER, VARIABLES_MARK
from playhead.model.steps import EXCHANGES, Step
from playhead.model.values import as_text, parse_value, plain, tag_of
from playhead.redact.credentials import REDACTED, spellings

ABSENT: Any = object()
_AROUND = 40


@dataclass(frozen=True, slots=True)
class Difference:
    """One place where a recorded value and the current value differ."""

    path: Path
    recorded: Any
    now: Any

    def describe(self) -> str:
        """Return the path and an excerpt of both values, to end an error message with."""
        recorded, now = _excerpts(self.recorded, self.now)
        place = f" at {format_path(self.path)}" if self.path else ""
        return f"{place}:\n    recorded  {recorded}\n    now       {now}"


def first_difference(
    recorded: Any, now: Any, path: Path = (), bound: Bound | None = None
) -> Difference | None:
    """Return the first place where two JSON values differ, or None if they match.

    `bound` maps each placeholder to the value it has matched so far. New matches are added to it.
    """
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
    """Return every place where two JSON values differ. Placeholders are not wildcards here."""
    if isinstance(recorded, dict) and isinstance(now, dict):
        pairs = [(key, recorded.get(key, ABSENT), now.get(key, ABSENT)) for key in recorded | now]
    elif isinstance(recorded, list) and isinstance(now, list) and len(recorded) == len(now):
        pairs = list(zip(range(len(now)), recorded, now, strict=True))
    else:
        return [] if recorded == now else [Difference(path, recorded, now)]
    return [each for key, old, new in pairs for each in differences(old, new, (*path, key))]


def _is_only_named(recorded: dict[str, Any], now: dict[str, Any]) -> bool:
    """Return whether the recording has only this value's type, as old ones have for a table."""
    is_stored_now = tag_of(now) in ("table", "cell")
    return is_stored_now and tag_of(recorded) == "lossy" and recorded.get("type") == now.get("type")


def _with_recorded_keys(recorded: dict[str, Any], now: dict[str, Any], bound: Bound) -> Any:
    """Return a copy of `now` in which keys that match a redacted key are renamed to it."""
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
    # A value may also be known for a credential now, and not have been when it was recorded.
    if isinstance(now, str) and "REDACTED" in now and type(recorded) in (str, int, float):
        return fits(now, as_text(recorded), bound)
    return False


def _same_json(recorded: str, now: str, bound: Bound) -> bool:
    """Compare two texts as JSON, since redacting a number in JSON text adds quotes around it."""
    before, after = parse_value(recorded), parse_value(now)
    return isinstance(before, dict | list) and not first_difference(before, after, (), bound)


def _excerpts(recorded: Any, now: Any) -> list[str]:
    texts = [
        "(absent)" if value is ABSENT else json.dumps(value, ensure_ascii=False)
        for value in (recorded, now)
    ]
    head = _same_start(*texts)
    tail = _same_start(*(text[head:][::-1] for text in texts))
    start = max(0, head - _AROUND)
    cut = []
    for text in texts:
        end = min(len(text) - tail, head + 3 * _AROUND) + _AROUND
        cut.append(("…" if start else "") + text[start:end] + ("…" if end < len(text) else ""))
    return cut


def _same_start(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


# Text with placeholders in it. Each matches itself or one value, the same all through a run.

# The value that each placeholder has turned out to stand for, and any fingerprint to hold it to.
Bound = dict[str, str]
_FINGERPRINT = "#"

WILDCARD = re.compile(f"{PLACEHOLDER}|{re.escape(REDACTED)}")
_BARE = re.compile(BARE)
_NUMBER = r"[0-9 \xa0\u202f()+.%B-]+"
# What a value of each kind can look like, so that it cannot swallow a change beside it.
_SHAPES = {
    None: re.compile(r"\S+"),
    "key": re.compile(r"(?s)-----BEGIN.*|\S+|(?=.*[0-9])[^\n]{8,64}"),
    "email": re.compile(r"\S+(?:@|%40|&#?\w+;|\\u0040)\S*\w"),
    "phone": re.compile(_NUMBER),
    "card": re.compile(_NUMBER),
    "home": re.compile(r"(?:/|%2F|[A-Z]:)\S*"),
    "pattern": re.compile(r"(?s).+"),
    "field": re.compile(r"(?s).+"),
}
_MOST_ENDS = 64


def fits(redacted: str, text: str, bound: Bound) -> bool:
    """Return whether `text` is `redacted` with a value in place of each placeholder.

    If it is, the values are added to `bound`.
    """
    wildcards = list(WILDCARD.finditer(redacted))
    if not wildcards or not text.startswith(redacted[: wildcards[0].start()]):
        return False
    at, trial = wildcards[0].start(), dict(bound)
    for wildcard, following in zip(wildcards, [*wildcards[1:], None], strict=True):
        after = redacted[wildcard.end() : following.start() if following else None]
        ends = _ends(text, at, after) if following else [len(text) - len(after)]
        end = next(
            (
                end
                for end in ends
                if end > at
                and text.startswith(after, end)
                and _takes(wildcard, text[at:end], trial)
            ),
            None,
        )
        if end is None:
            return False
        at = end + len(after)
    bound.update(trial)
    return True


def _ends(text: str, at: int, after: str) -> list[int]:
    """Return the positions where a value that starts at `at` may end, nearest first."""
    if itself := WILDCARD.match(text, at):
        return [itself.end()]
    ends: list[int] = []
    while len(ends) < _MOST_ENDS and (at := text.find(after, at + 1)) >= 0:
        ends.append(at)
    return ends


def _takes(wildcard: re.Match[str], value: str, bound: Bound) -> bool:
    """Return whether a placeholder can stand for the value, and bind it if so."""
    name = unquote(wildcard[0])
    # A number that was redacted has become text, which the program writes in quotes.
    if other := WILDCARD.fullmatch(value.strip("\"'")):
        marks = [re.search(VARIABLES_MARK, each[0]) for each in (wildcard, other)]
        if marks[0] and marks[1]:  # They are of one variable, or of one value.
            return marks[0][1] == marks[1][1] or marks[0][2] == marks[1][2]
        # Two of one count are two values. Of two counts, nobody can tell.
        apart = wildcard["kind"] and other["kind"] and wildcard["series"] == other["series"]
        return not apart or unquote(other[0]) == name
    if name in bound:
        return not _spellings(value).isdisjoint(_spellings(bound[name]))
    if not _SHAPES[wildcard["kind"]].fullmatch(value):
        return False
    if _has_other_fingerprint(name, value, bound):
        return False
    if wildcard["kind"]:
        count = name.rstrip("0123456789]")
        if any(value == v and taken.rstrip("0123456789]") == count for taken, v in bound.items()):
            return False
        bound[name] = value
    return True


def fingerprint_entries(fingerprints: Mapping[str, str]) -> Bound:
    """Return the entries of a `Bound` that hold placeholders to their values' fingerprints."""
    return {_FINGERPRINT + name: bits for name, bits in fingerprints.items()}


def values_in(bound: Bound) -> Bound:
    """Return the values that placeholders have matched, without the fingerprints."""
    return {name: value for name, value in bound.items() if not name.startswith(_FINGERPRINT)}


def _has_other_fingerprint(name: str, value: str, bound: Bound) -> bool:
    bits = bound.get(_FINGERPRINT + name)
    if bits is None:
        return False
    salt = bound.get(f"{_FINGERPRINT}salt", "")
    return all(fingerprint(salt, each) != bits for each in _readings(value))


def _readings(value: str) -> set[str]:
    """Return a value as it is, and with the escapes of a URL, of JSON or of HTML undone."""
    from_json = as_text(parse_value(f'"{value}"'))
    return {value, unquote(value), unquote_plus(value), from_json, html.unescape(value)}


def _spellings(value: str) -> set[str]:
    return {*_readings(value), *spellings(value)}


def as_bytes_text(value: Any) -> str | None:
    """Return tagged bytes as text, or None for other values. Base64 would hide a placeholder."""
    if tag_of(value) not in ("bytes", "bytearray"):
        return None
    try:
        return b64decode(value["value"]).decode(errors="surrogateescape")
    except (ValueError, TypeError, KeyError):
        return None


def placeholder_in(value: Any) -> str | None:
    """Return the first placeholder in tagged JSON, even if a model dropped its brackets."""
    if isinstance(value, dict):
        value = as_bytes_text(value) or [*value, *value.values()]
    if isinstance(value, list):
        return next(filter(None, map(placeholder_in, value)), None)
    if not (isinstance(value, str) and MARK in value):
        return None
    # Where a variable's mark stands, the program has the value, or has said that it is keyless.
    found = _BARE.search(re.sub(VARIABLES_MARK, "", value))
    return f"[{found[0]}]" if found else None


def placeholder_asked(step: Step, changed: dict[str, Any] | None = None) -> str | None:
    """Return the first placeholder in a step's request, or its arguments updated by `changed`."""
    if step.kind in EXCHANGES:
        request = step.detail.asked
        return placeholder_in([request.url, request.body.read().decode("latin-1")])
    return placeholder_in({**step.detail.asked, **(changed or {})})
