"""Paths into JSON, as users type them: `temperature`, `messages[0].content`, `tools[*].name`."""

from __future__ import annotations

import re
from typing import Any

from playhead.model.errors import PlayheadError

Path = tuple[str | int, ...]
ANY = "*"

_WHOLE = r"(?:[^.\[\]]+|\[(?:-?\d+|\*)\])(?:\.[^.\[\]]+|\[(?:-?\d+|\*)\])*"
_KEY = r"[^.\[\]]+"


def parse_path(text: str) -> Path:
    """Parse `messages[0].content` into `("messages", 0, "content")`."""
    if not re.fullmatch(_WHOLE, text):
        raise PlayheadError(f"{text!r} is not a path.", "Write it like messages[0].content.")
    keys = re.findall(_KEY, text)
    return tuple(int(key) if re.fullmatch(r"-?\d+", key) else key for key in keys)


def format_path(path: Path) -> str:
    """Format a path as the user would type it."""
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).lstrip(".")


def with_value(document: Any, path: Path, value: Any, _at: Path = ()) -> Any:
    """Return a copy of the document with one value set, creating missing objects on the way."""
    if not path:
        return value
    key, rest = path[0], path[1:]
    here = (*_at, key)
    if (
        isinstance(document, list)
        and isinstance(key, int)
        and -len(document) <= key < len(document)
    ):
        items = list(document)
        items[key] = with_value(items[key], rest, value, here)
        return items
    if isinstance(document, dict) or (document is None and isinstance(key, str)):
        fields = dict(document or {})
        fields[str(key)] = with_value(fields.get(str(key)), rest, value, here)
        return fields
    raise PlayheadError(f"There is no {format_path(here)} to set.")
