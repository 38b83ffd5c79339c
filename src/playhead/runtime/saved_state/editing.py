"""Applies `--state PATH=VALUE` to copies of the program's objects, leaving the rest as it is."""

from __future__ import annotations

import copy
import enum
import sys
from collections.abc import Mapping
from typing import Any

from playhead.model.paths import Path, format_path, parse_path
from playhead.model.values import as_text, is_shown_as, plain
from playhead.redact.secrets import Secrets
from playhead.runtime.step import Effect
from playhead.runtime.values.encode import encode, is_a

_COLLECTIONS = (list, tuple, set, frozenset)
_PLAIN = (str, int, float, bool, type(None), dict, list)


class _Misfit(Exception):
    pass


def edited_by(effect: Effect, values: dict[str, Any]) -> dict[str, Any]:
    """Return the values with a fork's edits of this state step, or the same dict if it has none."""
    if not effect.decision.payload:
        return values
    for text, value in effect.given_value()["set"]:
        path = parse_path(text)
        try:
            _member(values, path[0], ())
            values = _with(values, path, value, ())
        except (_Misfit, ArithmeticError, AttributeError, TypeError, ValueError) as error:
            effect.fail(f"--state {text} cannot be applied: {error}.", misuse=True)
    return values


def _with(old: Any, path: Path, value: Any, at: Path) -> Any:
    if not path:
        return _like(old, value, at)
    key, rest = path[0], path[1:]
    if isinstance(old, Mapping) and key not in old:
        key = str(key)
    is_new = isinstance(old, Mapping) and key not in old and not rest
    member = value if is_new else _with(_member(old, key, at), rest, value, (*at, key))
    if hasattr(old, "_replace") and isinstance(key, str):
        return old._replace(**{key: member})
    if isinstance(old, tuple) and isinstance(key, int):
        items = list(old)
        items[key] = member
        return getattr(old, "_make", tuple)(items)
    new: Any = copy.copy(old)
    if isinstance(key, int) or isinstance(old, Mapping):
        new[key] = member
    elif hasattr(old, "model_copy"):
        new = old.model_copy(update={key: member})
    else:
        object.__setattr__(new, key, member)
    return new


def _member(old: Any, key: str | int, at: Path) -> Any:
    try:
        return old[key] if isinstance(key, int) or isinstance(old, Mapping) else getattr(old, key)
    except (LookupError, AttributeError, TypeError):
        raise _Misfit(f"there is no {format_path((*at, key))}{_contents(old)}") from None


def _contents(old: Any) -> str:
    if isinstance(old, list | tuple):
        return f", in a list of {len(old)}"
    names = [
        str(name) for name in (old if isinstance(old, Mapping) else getattr(old, "__dict__", ()))
    ]
    shown = ", ".join(name for name in names if not name.startswith(("_", "(", "branch:")))
    return f" (there is: {shown})" if shown else ""


def _like(old: Any, value: Any, at: Path) -> Any:
    """Convert JSON to the type of the old value. An object keeps the fields that are not given."""
    if isinstance(old, str) and not isinstance(old, enum.Enum) and type(value) in (int, float):
        return str(value)  # As typed: an id may be all digits.
    if type(old) not in (str, dict, list) and is_shown_as(_stored(old), value):
        return old  # The edit leaves it alone.
    if type(old) in _COLLECTIONS and isinstance(value, list):
        likes = list(old) or [None]
        if _is_message(likes[0]):
            return sys.modules["langchain_core.messages.utils"].convert_to_messages(value)
        last = len(likes) - 1
        return type(old)(_like(likes[min(n, last)], item, at) for n, item in enumerate(value))
    if isinstance(old, dict) and isinstance(value, dict):
        return _with_entries(old, value, at)
    if value is None or type(old) in _PLAIN or isinstance(old, Mapping):
        return value
    if isinstance(value, dict):
        for name, item in value.items():
            old = _with(old, (name,), item, at)
        return old
    if _is_message(old):
        return _with(old, ("content",), value, at)
    return getattr(type(old), "fromisoformat", type(old))(value)


def _with_entries(old: dict[Any, Any], entries: dict[str, Any], at: Path) -> dict[Any, Any]:
    """Return a dict like `old` that holds `entries`. Existing keys and values keep their types."""
    keys = {as_text(plain(_stored(key))): key for key in old}
    new = copy.copy(old)
    new.clear()
    for name, item in entries.items():
        key = keys.get(name, name)
        before = old.get(key)
        new[key] = item if type(before) is str else _like(before, item, (*at, name))
    return new


def _stored(value: Any) -> Any:
    return encode(value, Secrets.of_elsewhere())


def _is_message(value: Any) -> bool:
    return is_a(value, "langchain_core.messages.base", "BaseMessage")
