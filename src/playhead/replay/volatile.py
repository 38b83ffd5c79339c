"""What times, ids and other values that may differ in every run look like."""

import re
from typing import Any

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
DATE = (
    r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?"
    rf"(?:{_MONTH} +\d\d?(?:,? \d{{4}})?|\d\d?[ /-]{_MONTH}[ /-]\d{{4}}"
    r"|\d{4}[-/]\d\d[-/]\d\d|\d\d?[./]\d\d?[./](?:\d\d){1,2})"
)
CLOCK = (
    r"(?:\d+:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M|Z| ?[+-]\d\d:?\d\d| [A-Z]{2,3}T| UTC)?"
    r"|(?:-:)?--:--)"
)
_NUMBER = r"\d+(?:,\d{3}(?!\d)){0,5}(?:\.\d+)?(?:e[-+]\d+)?"
_SPAN = rf"{_NUMBER} ?(?:[nµμum]?s|(?:milli|micro)?sec(?:ond)?s?|m|min(?:ute)?s?|h|hours?)\b"
_RATE = rf"(?:{_NUMBER}|\?) ?(?:[A-Za-z]{{1,10}}/s(?:ec)?|s/[a-z]{{1,10}})\b"
# The parts of a line that may turn out to vary. A match proves nothing by itself.
VALUE = re.compile(
    rf"(?P<time>(?<![^\W_])(?:{DATE}(?:[T :]{CLOCK}(?: \d{{4}}\b)?)?|{CLOCK}"
    rf"| {{0,4}}{_RATE}|{_SPAN}(?: ?{_SPAN}){{0,2}}))"
    r"|(?P<uuid>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
    r"|(?P<token>(?<![\w-])(?=(?:[a-z\d_-]{0,40}[A-Z]){2})(?=[\w-]{0,40}[a-z])[\w-]{11,})"
    rf"|(?P<number>(?<![^\W_]){_NUMBER}(?![A-Za-z\d]))"
    r"|(?<![A-Za-z\d])(?:[A-Za-z]*\d[A-Za-z\d]*|[a-f]{6,}\b)"
)
# The name of a field that is new in every call.
CHANCE_NAME = re.compile(r"(?i)idempot|nonce|timestamp|\bpid\b|(?:request|trace|correlation).?id")


def with_recorded_chance(recorded: Any, now: Any, name: str = "") -> Any:
    """Return JSON with the recorded value wherever the two differ only in times and random ids."""
    if isinstance(recorded, dict) and isinstance(now, dict):
        return {key: with_recorded_chance(recorded.get(key), now[key], key) for key in now}
    if isinstance(recorded, list) and isinstance(now, list) and len(recorded) == len(now):
        return [with_recorded_chance(a, b, name) for a, b in zip(recorded, now, strict=True)]
    if recorded is None or isinstance(now, dict | list):
        return now
    then, today = (VALUE.sub(_unless_chosen, repr(each)) for each in (recorded, now))
    return recorded if then == today or CHANCE_NAME.search(name) else now


def _unless_chosen(value: re.Match[str]) -> str:
    """Blank a value, unless it is short enough to be an amount or an order's number."""
    return "" if value.lastgroup == "time" or len(value[0].partition(".")[0]) >= 10 else value[0]
