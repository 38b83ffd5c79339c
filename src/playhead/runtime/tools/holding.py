"""Finds the model's arguments among a call's values, which may hold them in a dict or an object."""

from __future__ import annotations

import copy
import enum
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from playhead.runtime.tools.objects import attributes, has_name
from playhead.runtime.tools.proof import Proof

Path = tuple[str, ...]

# Where a whole call, as an SDK gives it, has its arguments.
_ENVELOPES = ("action", "operation", "input", "args", "arguments")


class Held(NamedTuple):
    """Where the model's values are among a call's arguments."""

    given: dict[str, Any]  # The call's own arguments.
    holder: Path
    places: dict[str, Path]  # By the model's name for each argument that the call has.


def find(given: dict[str, Any], asked: dict[str, Any]) -> Held | None:
    """Return where the call has the most of the model's values, and none that differs."""
    best = None
    for path, fields in _holders(given):
        shared = [key for key in asked if fields.get(key) is not None]
        if not all(_is_same(fields[key], asked[key]) for key in shared):
            continue
        places = {key: (*path, key) for key in shared}
        if not path:  # A parameter may have another name.
            for key in asked.keys() - places.keys():
                same = (name for name, value in given.items() if _is_same(value, asked[key]))
                if _is_telling(asked[key]) and (name := next(same, None)):
                    places[key] = (name,)
        if best is None or len(places) > len(best.places):
            best = Held(given, path, places)
    return best


def proves(held: Held, asked: dict[str, Any], proof: Proof, name: str, receiver: Any) -> bool:
    """Return whether the call has enough of the model's values to be the tool's."""
    if proof is Proof.NEVER or (proof is Proof.OWN_NAME and not has_name(receiver, name)):
        return False
    if not asked:
        return proof is Proof.OWN_NAME or not any(map(_is_telling, held.given.values()))
    if len(held.places) == len(asked):
        return True
    telling = (key for key in held.places if key != "type" and _is_telling(asked[key]))
    return proof is not Proof.ALL_VALUES and any(telling)


def _is_telling(value: Any) -> bool:
    """Whether a call is unlikely to have this value by chance."""
    return isinstance(value, str | list | dict) and bool(value)


def changed(held: Held, changes: dict[str, Any]) -> dict[str, Any]:
    """Return the call's own arguments that a fork's changes touch. Raises KeyError."""
    edited: dict[str, Any] = {}
    for key, value in changes.items():
        name, *rest = held.places.get(key) or (*held.holder, key)
        edited[name] = _with(edited.get(name, held.given.get(name)), rest, value)
    return edited


def _with(holder: Any, path: list[str], value: Any) -> Any:
    if not path:
        if isinstance(value, dict) and not isinstance(holder, dict) and attributes(holder):
            holder = copy.copy(holder)
            vars(holder).update(value)
            return holder
        return value
    key, fields = path[0], _fields(holder)
    inner = _with(fields.get(key), path[1:], value)
    if isinstance(holder, str):
        return json.dumps({**fields, key: inner})
    if isinstance(holder, dict):
        return {**holder, key: inner}
    if key not in fields or isinstance(holder, tuple):
        raise KeyError(key)
    holder = copy.copy(holder)
    object.__setattr__(holder, key, inner)
    return holder


def _holders(given: dict[str, Any]) -> Iterator[tuple[Path, dict[str, Any]]]:
    yield (), given
    for name, value in given.items():
        if fields := _fields(value):
            yield (name,), fields
            yield from (((name, key), _fields(fields[key])) for key in _ENVELOPES if key in fields)


def _fields(value: Any) -> dict[str, Any]:
    if type(value) is str and value.startswith("{"):
        with suppress(ValueError):
            value = json.loads(value)
    return value if issubclass(type(value), dict) else attributes(value)


def _is_same(given: Any, asked: Any) -> bool:
    """Whether it is the model's value, perhaps parsed into an object, a number or a path."""
    cls = type(given)
    if isinstance(asked, dict):
        fields = _fields(given)
        return all(_is_same(fields.get(key), value) for key, value in asked.items())
    if isinstance(asked, list):
        is_as_long = issubclass(cls, list | tuple) and len(given) == len(asked)
        return is_as_long and all(map(_is_same, given, asked))
    if issubclass(cls, enum.Enum):
        return _is_same(given.value, asked)
    if issubclass(cls, str | int | float | os.PathLike):
        return bool(given == asked) or str(given).strip() == str(asked).strip()
    return given is asked
