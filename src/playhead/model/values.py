"""Tagged JSON: how Python values are stored. Nothing is ever pickled.

A JSON value stands for itself. Anything else is `{"$": TAG, "value": ...}`, with a `"type"` of
`module:qualname` where a class is needed to rebuild it. docs/formats.md lists the tags.
"""

from __future__ import annotations

import json
from typing import Any

from playhead.model.errors import PlayheadError

TAG = "$"


def tag_of(value: Any) -> str | None:
    """Return a stored value's tag, or None if it is ordinary JSON."""
    return value.get(TAG) if isinstance(value, dict) else None


def plain(value: Any) -> Any:
    """Convert a tagged value to ordinary JSON, for people and scripts to read."""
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
    """Convert ordinary JSON to a tagged value. Only a dict with a `$` key changes."""
    if isinstance(value, list):
        return [tagged(item) for item in value]
    if not isinstance(value, dict):
        return value
    if TAG in value:
        return {TAG: "dict", "value": [[key, tagged(item)] for key, item in value.items()]}
    return {key: tagged(item) for key, item in value.items()}


def is_lossy(value: Any) -> bool:
    """Return whether any part of a stored value was kept only as a description."""
    if isinstance(value, list):
        return any(map(is_lossy, value))
    if isinstance(value, dict):
        return value.get(TAG) == "lossy" or any(map(is_lossy, value.values()))
    return False


def as_text(value: Any) -> str:
    """Return a string unchanged, and any other plain value as JSON text."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def is_shown_as(stored: Any, value: Any) -> bool:
    """Return whether `value` equals `plain(stored)`. They are compared as text: 1 is not 1.0."""
    return json.dumps(plain(stored)) == json.dumps(value)


def as_typed(text: str) -> str:
    """Return a typed VALUE as text. A JSON string loses its quotes, and all else is unchanged."""
    return value if isinstance(value := parse_value(text), str) else text


def parse_value(text: str) -> Any:
    """Parse a value that the user typed as JSON, or return the text if it is not JSON."""
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False)  # Python reads NaN and 1e999, which JSON cannot hold.
    except (ValueError, RecursionError):
        return text
    return value


def command_line(arguments: Any) -> str:
    """Return the command in a process step's arguments, as it would be typed."""
    import shlex

    command = plain(arguments).get("command", "")
    return shlex.join(map(str, command)) if isinstance(command, list) else str(command)


# Parses `NAME=VALUE`, as it is typed after a flag.


def parse_pair(text: str, flag: str, form: str) -> tuple[str, str]:
    """Split `NAME=VALUE` at the first `=`. `flag` and `form` are used in the error message."""
    name, equals, value = text.partition("=")
    if not (name.strip() and equals):
        raise PlayheadError(f"{flag} {text!r} is not of the form {form}.")
    return name.strip(), value


# JSON as users' own code reads it, in checks and in the Python API.


class Document(dict[str, Any]):
    """A JSON object whose keys can be read as attributes too: `run.steps[0].kind`."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None
