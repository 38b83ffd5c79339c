"""Notices whether a tool's call changes the program's own objects.

It takes a fingerprint of what the tool's code can get at, before the call and after. None of the
program's code is run for that. It looks at a bounded number of objects, and so can miss a change.
"""

from __future__ import annotations

from collections import deque
from functools import partial
from itertools import islice
from types import CellType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from playhead.runtime.stack import is_user_class, is_user_file
from playhead.runtime.tools.objects import attributes

_MOST_OBJECTS, _MOST_ITEMS = 400, 24
_PLAIN = frozenset((str, int, float, bool, bytes, type(None)))
# Where a framework's context holds what the program gave it.
_CARRIED = ("deps", "context", "state")


class Fingerprint:
    """Of the objects that are reached from `roots`, as they are now."""

    def __init__(self, roots: list[Any]) -> None:
        self._seen: list[tuple[Any, Any, list[Any]]] = []  # An object, the names read, the parts.
        met = set(map(id, roots))
        waiting = deque(roots)
        while waiting and len(self._seen) < _MOST_OBJECTS:
            value = waiting.popleft()
            for holder, names in _holders(value):
                parts = _parts(holder, names)
                self._seen.append((holder, names, parts))
                for part in parts:
                    if type(part) not in _PLAIN and id(part) not in met:
                        met.add(id(part))
                        waiting.append(part)

    def has_changed(self) -> bool:
        for holder, names, before in self._seen:
            now = _parts(holder, names)
            if len(now) != len(before):
                return True
            for old, new in zip(before, now, strict=True):
                if old is not new and not (type(old) is type(new) in _PLAIN and old == new):
                    return True
        return False


def roots_of(body: Any) -> list[Any]:
    """Give the function and the arguments that the runtime's own closures around a call hold."""
    roots, waiting = [], [body]
    for value in waiting:
        cls = type(value)
        home = value.__module__ if cls is FunctionType else cls.__module__
        if len(waiting) > _MOST_ITEMS * 4 or not str(home).startswith("playhead."):
            # The runtime may fill a list of its own, so its containers count only by their items.
            items = value.values() if cls is dict else value if cls in (list, tuple) else [value]
            roots += [item for item in items if type(item) not in _PLAIN]
        elif cls is FunctionType:
            waiting += [part for cell in value.__closure__ or () for part in _parts(cell, None)]
        elif own := getattr(value, "__dict__", None):
            waiting += [own[name] for name in ("_function", "function", "arguments") if name in own]
    return roots


def _holders(value: Any) -> list[tuple[Any, tuple[str, ...] | None]]:
    """Give the objects to read for a value, each with the names to read, or None for all."""
    cls = type(value)
    if cls is FunctionType:
        swapped = value.__dict__.get("__playhead__")
        code = swapped.original if swapped else value.__code__
        cells: list[Any] = [(cell, None) for cell in value.__closure__ or ()]
        if not is_user_file(code.co_filename):
            return cells if "__wrapped__" in value.__dict__ else []
        defaults = (value.__defaults__ or (), None)
        return [(value.__globals__, _names_in(code)), defaults, *cells]
    if cls is MethodType:
        return [((value.__self__, value.__func__), None)]
    if cls is partial:
        return [((value.func, value.args, value.keywords), None)]
    if cls is ModuleType:
        file = value.__dict__.get("__file__")
        names = tuple(name for name in list(value.__dict__) if name[0] != "_") if file else ()
        return [(value.__dict__, names[:100])] if file and is_user_file(file) else []
    if issubclass(cls, (dict, list, tuple, set, deque, bytearray, CellType, SimpleNamespace)):
        return [(value, None)]
    if issubclass(cls, type):
        is_users = is_user_class(value)
        return [(value.__dict__, None), (value.__bases__, None)] if is_users else []
    return [(value, None), ((cls,), None)] if is_user_class(cls) else [(value, _CARRIED)]


def _parts(holder: Any, names: tuple[str, ...] | None) -> list[Any]:
    cls = type(holder)
    try:
        if cls is CellType:
            return [holder.cell_contents]
        if cls is bytearray:
            return [hash(bytes(holder))]
        for base in (list, tuple, deque, set):
            if issubclass(cls, base):
                size = base.__len__(holder)
                items = base.__iter__(holder)
                last = [list.__getitem__(holder, -1)] if base is list and size else []
                return [size, *islice(items, _MOST_ITEMS), *last]
        if cls is type(type.__dict__):
            holder = {name: member for name, member in holder.items() if name[:2] != "__"}
        elif not issubclass(cls, dict):
            holder = attributes(holder)
        if names is None and dict.__contains__(holder, "__pregel_send"):
            names = ("__pregel_runtime",)  # The rest of a graph's config is LangGraph's own books.
        if names is not None:
            return [dict.get(holder, name) for name in names]
        return [dict.__len__(holder), *islice(dict.values(holder), 40 * _MOST_ITEMS)]
    except (RuntimeError, ValueError):  # Another thread is changing it, or a cell is empty.
        return []


def _names_in(code: CodeType) -> tuple[str, ...]:
    inner = (const for const in code.co_consts if type(const) is CodeType)
    return (*code.co_names, *(name for each in inner for name in _names_in(each)))
