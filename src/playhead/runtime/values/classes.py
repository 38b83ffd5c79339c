"""Finds the class that a stored value names, among those that the program has."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from playhead.runtime.context import process
from playhead.runtime.stack import is_user_class
from playhead.runtime.values.encode import type_name

_found: dict[str, type] = {}


def find_named(name: str) -> Any:
    """Return the object that `module:qualname` names, or None. Only a trusted run may import it."""
    module, _, qualname = name.partition(":")
    if module not in sys.modules and process.handshake.get("trusted"):
        with contextlib.suppress(Exception):  # The body that was skipped would have imported it.
            import_module(module)
    found: Any = sys.modules.get(module)
    for part in qualname.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    return found


def find_class(name: str) -> type | None:
    """Return the class that `module:qualname` names, or None, searching all
    loaded ones if needed.
    """
    if isinstance(found := find_named(name), type):
        return found
    if name not in _found:  # Defined in a function, or in a script that is now imported by name.
        module, _, qualname = name.partition(":")
        for cls in _all_classes():
            if cls.__qualname__ == qualname and (
                type_name(cls) == name or (module == "__main__" and is_user_class(cls))
            ):
                _found[name] = cls
    return _found.get(name)


def _all_classes() -> Iterator[type]:
    seen: set[int] = set()
    classes: list[type] = [object]
    for cls in classes:
        if id(cls) not in seen:
            seen.add(id(cls))
            classes += type.__subclasses__(cls)
            yield cls
