"""Tagged JSON: how Python values are stored. Nothing is ever pickled.

A JSON value stands for itself. Anything else is `{"$": TAG, "value": ...}`, with a `"type"` of
`module:qualname` where a class is needed to rebuild it. docs/formats.md lists the tags.
"""

from __future__ import annotations

import json
import marshal
import re
from collections.abc import Iterator
from typing import Any

from playhead.model.errors import PlayheadError

TAG = "$"
# How a text starts that is meant as JSON: an object or a list, also in a shell's quotes, in a code
# block or after a comment, or else a string that is never closed.
_LIKE_JSON = (
    r"(?:'|```\w*\s*|(?://|#).*\n\s*)?"
    r"""(?:\{\s*(?:["'\u201c\u2018\\]|\w+\s*:|//|/\*|$)|\[\s*(?:[{\["'\u201c\\]|-?[\d.]+\s*,|$))"""
    r'|"[^"]*\Z'
)
_LIKE_NUMBER = r"(?i)[-+]?(?:[\d.,_]+(?:e[-+]?\d+)?|nan|inf(?:inity)?)|true|false"
_LIKE_DECIMAL = r"[-+]?(?:\.\d+|0,\d+)"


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


def strings_in(value: Any) -> Iterator[str]:
    """Yield every string in a JSON value, without the keys."""
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings_in(each)
    elif isinstance(value, str):
        yield value


def as_text(value: Any) -> str:
    """Return a string unchanged, and any other plain value as JSON text."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def exact_key(value: Any) -> bytes:
    """Return bytes that two parsed JSON values share only if their JSON text is the same.

    They are for comparing, and are much quicker to make than that text.
    """
    return marshal.dumps(value, 2)  # Later versions also tell which objects are shared.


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


def parse_typed(text: str, what: str, before: Any = None) -> Any:
    """Do as `parse_value` does, but raise PlayheadError for text that is meant as JSON.

    `before` is the plain value that it replaces, if that is known. Any text may replace text.
    Pass "" where words are as likely as JSON, so that `True` is not taken for a slip.
    """
    value, start = parse_value(text), text.lstrip("\ufeff").strip()
    if isinstance(before, str) and isinstance(inner := parse_value(before), dict | list):
        before = inner
    if value != text or (isinstance(before, str) and before):
        return value
    is_meant: object = re.match(_LIKE_JSON, start)
    is_meant = is_meant or (before != "" and start in ("True", "False", "None"))
    is_meant = is_meant or (before != "" and re.fullmatch(_LIKE_DECIMAL, start))
    is_meant = is_meant or (isinstance(before, dict | list) and start.startswith(("{", "[")))
    is_meant = is_meant or (isinstance(before, int | float) and re.fullmatch(_LIKE_NUMBER, start))
    return parse_json(text, what) if is_meant else value


def parse_json(text: str, what: str) -> Any:
    """Parse JSON that the user wrote, or raise PlayheadError with the place of the mistake."""
    try:
        json.dumps(value := json.loads(text), allow_nan=False)
        return value
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
    except (ValueError, RecursionError):
        cause = "it is nested too deeply, or has a number that JSON cannot hold"
    raise PlayheadError(
        f"{what} is not valid JSON: {cause}.",
        "JSON has double quotes, true, false and null, and no comma before a closing bracket. "
        "To give it as text, make all of it one JSON string.",
    )


def command_line(arguments: Any) -> str:
    """Return the command in a process step's arguments, as it would be typed."""
    import shlex

    command = plain(arguments).get("command", "")
    return shlex.join(map(str, command)) if isinstance(command, list) else str(command)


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
