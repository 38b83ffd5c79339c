"""Tagged JSON: how Python values are stored. Nothing is ever pickled.

A JSON value stands for itself. Anything else is `{"$": TAG, "value": ...}`, with a `"type"` of
`module:qualname` where a class is needed to rebuild it. docs/formats.md lists the tags.
"""

from __future__ import annotations

import json
from typing import Any

TAG = "$"


def tag_of(value: Any) -> str | None:
    return value.get(TAG) if isinstance(value, dict) else None


def plain(value: Any) -> Any:
    """The value as ordinary JSON, for people and scripts to read."""
    if isinstance(value, list):
        return [plain(item) for item in value]
    if not isinstance(value, dict):
        return value
    if TAG not in value:
        return {key: plain(item) for key, item in value.items()}
    if value[TAG] == "dict":
        return {as_text(plain(key)): plain(item) for key, item in value["value"]}
    if value[TAG] == "generator" and "returned" in value:
        return {"yielded": plain(value.get("value")), "returned": plain(value["returned"])}
    return plain(value.get("value"))


def tagged(value: Any) -> Any:
    """Ordinary JSON as a stored value. Only a `$` key needs any care."""
    if isinstance(value, list):
        return [tagged(item) for item in value]
    if not isinstance(value, dict):
        return value
    if TAG in value:
        return {TAG: "dict", "value": [[key, tagged(item)] for key, item in value.items()]}
    return {key: tagged(item) for key, item in value.items()}


def is_lossy(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(is_lossy, value))
    if isinstance(value, dict):
        return value.get(TAG) == "lossy" or any(map(is_lossy, value.values()))
    return False


def as_text(value: Any) -> str:
    """Text as it is, and any other plain value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def is_shown_as(stored: Any, value: Any) -> bool:
    """Whether plain JSON is just what `plain` makes of it. As text, since 1 is not 1.0 or true."""
    return json.dumps(plain(stored)) == json.dumps(value)


def as_typed(text: str) -> str:
    """A VALUE where text is wanted. JSON keeps its spelling, and a JSON string loses its quotes."""
    return value if isinstance(value := parse_value(text), str) else text


def parse_value(text: str) -> Any:
    """A value as the user types it: JSON if it parses, else the text."""
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False)  # Python reads NaN and 1e999, which JSON cannot hold.
    except (ValueError, RecursionError):
        return text
    return value


def command_line(arguments: Any) -> str:
    """Give the command of a process step's arguments, as it would be typed."""
    import shlex

    command = plain(arguments).get("command", "")
    return shlex.join(map(str, command)) if isinstance(command, list) else str(command)
