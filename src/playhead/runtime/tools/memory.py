"""Notices whether a tool's call changes the program's own objects.

It takes a fingerprint of what the tool's code can get at, before the call and after. None of the
program's code is run for that. It looks at a bounded number of objects, and so can miss a change.
"""

from __future__ import annotations

import gc
import io
import os
import sys
import zlib
from _pickle import Pickler
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import lru_cache, partial
from operator import is_not
from types import (
    BuiltinMethodType,
    CellType,
    CodeType,
    FunctionType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

from playhead.runtime.files.events import path_of
from playhead.runtime.stack import is_user_class, is_user_file
from playhead.runtime.tools.objects import attributes

_MOST_OBJECTS, _MOST_ROOTS = 2000, 100
_MOST_BYTES = 1 << 20  # Of the data in one container or array.
_PLAIN = frozenset((str, int, float, bool, bytes, type(None)))
_CONTAINERS = (dict, list, tuple, set, deque)
_FILES = (io.TextIOWrapper, io.BufferedWriter, io.BufferedReader, io.BufferedRandom, io.FileIO)
# Where a library's object, such as a framework's context or a queue, holds what it was given.
_CARRIED = (
    *("deps", "context", "state", "data", "messages", "headers", "writer"),
    *("queue", "_queue", "_flag", "_store", "_mgr"),
)
_OF_A_CALL = ("_function", "function", "arguments", "objects")  # In the runtime's own objects.
# By the id of a library's object that stands for the program's own data: how to get that data.
BEHIND: dict[int, Callable[[], list[Any]]] = {}


class Fingerprint:
    """A fingerprint of the objects that can be reached from `roots`, as they are now."""

    def __init__(self, roots: list[Any]) -> None:
        self._seen: list[tuple[Any, Any, list[Any]]] = []  # An object, the names read, the parts.
        self._directory = _directory()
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

    @property
    def digest(self) -> int:
        """A checksum of the data, which is the same in another run if the data is."""
        own = (parts for holder, _, parts in self._seen if holder is not os.environ)
        plain = (part or 0 for parts in own for part in parts if type(part) in _PLAIN)
        return hash(tuple(plain)) & 0xFFFFFFFF  # A replay has the recording's hash seed.

    @property
    def files(self) -> list[str]:
        """The paths of the open files and databases among the objects."""
        objects = [holder for holder, _, _ in self._seen]
        found = [path_of(f.fileno()) for f in objects if type(f) in _FILES and not f.closed]
        return found + [_database_file(c) for c in objects if type(c).__module__ == "sqlite3"]

    def has_changed(self) -> bool:
        """Return whether the objects or the working directory have changed since."""
        # All are read, since that also flushes the files that the tool has written to.
        changed = [_differ(before, _parts(holder, names)) for holder, names, before in self._seen]
        return any(changed) or _directory() != self._directory


class _Data(Pickler):
    """A checksum of the plain data in a container, at any depth, and the other objects there."""

    def __init__(self, container: Any) -> None:
        self.checksum = self._size = 0
        self.objects: list[Any] = []
        super().__init__(self, 4)
        with suppress(OverflowError):
            self.dump(container)

    def write(self, data: bytes) -> None:
        self.checksum = zlib.crc32(memoryview(data)[:_MOST_BYTES], self.checksum)
        self._size += len(data)
        if self._size > _MOST_BYTES:
            raise OverflowError

    def reducer_override(self, value: Any) -> Any:
        if value is int:
            return NotImplemented
        if type(value) is not BuiltinMethodType:  # A library's callback into its own books.
            self.objects.append(value)
        if len(self.objects) > _MOST_OBJECTS:
            raise OverflowError
        return int, ()


def _differ(before: list[Any], now: list[Any]) -> bool:
    if len(now) != len(before):
        return True
    return any(map(is_not, before, now)) and any(
        old is not new and not (type(old) is type(new) in _PLAIN and old == new)
        for old, new in zip(before, now, strict=True)
    )


def _directory() -> str | None:
    with suppress(OSError):
        return os.getcwd()
    return None


def roots_of(body: Any) -> list[Any]:
    """Return the user's function and arguments that the runtime's closures around a call hold."""
    roots, waiting = [], [body]
    for value in waiting:
        cls = type(value)
        home = value.__module__ if cls is FunctionType else cls.__module__
        if len(waiting) > _MOST_ROOTS or not str(home).startswith("playhead."):
            # The runtime may fill a list of its own, so its containers count only by their items.
            items = value.values() if cls is dict else value if cls in (list, tuple) else [value]
            roots += [item for item in items if type(item) not in _PLAIN]
        elif cls is FunctionType:
            waiting += [part for cell in value.__closure__ or () for part in _parts(cell, None)]
        elif own := getattr(value, "__dict__", None):
            waiting += [own[name] for name in _OF_A_CALL if name in own]
    return roots


def _holders(value: Any) -> list[tuple[Any, tuple[str, ...] | None]]:
    """Return the objects to read for a value, each with the names to read, or None for all."""
    cls = type(value)
    if cls is FunctionType:
        swapped = value.__dict__.get("__playhead__")
        code = swapped.original if swapped else value.__code__
        cells: list[Any] = [(cell, None) for cell in value.__closure__ or ()]
        if not is_user_file(code.co_filename):
            return cells if "__wrapped__" in value.__dict__ else []
        named = _names_in(code)
        cells += [(os.environ, None)] if "environ" in named else []
        cells += [(value.__defaults__, None)] if value.__defaults__ else []
        return [(value.__globals__, named), *cells]
    if cls is MethodType:
        return [((value.__self__, value.__func__), None)]
    if cls is BuiltinMethodType:  # Such as `items.append`.
        return _holders(value.__self__)
    if cls is partial:
        if type(value.func) is FunctionType and not _holders(value.func):
            return []  # It holds a library's own books, as in a graph's config.
        return [((value.func, value.args, value.keywords), None)]
    if held := BEHIND.get(id(value)):
        return [(each, None) for each in held()]
    if cls is ModuleType:
        file = value.__dict__.get("__file__")
        names = tuple(name for name in list(value.__dict__) if name[0] != "_") if file else ()
        return [(value.__dict__, names[:100])] if file and is_user_file(file) else []
    if issubclass(cls, (*_CONTAINERS, CellType, SimpleNamespace)) or cls.__name__ == "Namespace":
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
        if names is not None and cls is dict:
            return list(map(holder.get, names))
        if cls is tuple and len(holder) < _MOST_ROOTS:
            return list(holder)
        if base := next((each for each in _CONTAINERS if issubclass(cls, each)), None):
            return _items(holder, base)
        if cls is type(type.__dict__):
            return [member for name, member in holder.items() if name[:2] != "__"]
        if (native := _native_parts(holder)) is not None:
            return native
        own = attributes(holder)
        own.pop("current_usage_count", None)  # CrewAI's, which its adapter keeps up.
        return list(own.values() if names is None else map(own.get, names))
    except (RuntimeError, ValueError, OSError):  # Another thread changes it, or it is closed.
        return []


def _items(container: Any, base: Any) -> list[Any]:
    if type(container) is not base or base is deque:
        container = list(dict.items(container) if base is dict else base.__iter__(container))
    if not container:
        return []
    data = _Data(container)
    return [len(container), data.checksum, *data.objects]


def _native_parts(value: Any) -> list[Any] | None:
    """Return the state of an object that keeps it outside attributes, or None for any other."""
    cls = type(value)
    if cls in (io.StringIO, io.BytesIO):
        return [value.getvalue(), value.tell()]
    if cls in _FILES:
        return _position(value)
    if cls is ContextVar:
        return [value.get(None)]
    if value is os.environ:
        return [_Data(dict(value._data)).checksum]  # type: ignore[attr-defined]
    match cls.__module__, cls.__name__:
        case "numpy", "ndarray":
            return [str(value.shape), zlib.crc32(value.flat[: _MOST_BYTES // 8].tobytes())]
        case "pandas.core.internals.managers", _:
            return [*value.axes, *(block.values for block in value.blocks)]
        case "_csv", _:
            return gc.get_referents(value)
        case "sqlite3", "Connection":
            return _uncommitted(value)
    return None


def _position(file: Any) -> list[Any]:
    """Flush a file and return its position. One that is opened for appending has none."""
    if file.fileno() <= 2 or not file.seekable():
        return []
    file.flush()
    appends = "a" in str(getattr(file, "mode", ""))
    return [] if appends else [os.lseek(file.fileno(), 0, os.SEEK_CUR)]


def _database_file(connection: Any) -> str:
    with suppress(sys.modules["sqlite3"].Error, AttributeError):
        cursor = connection.cursor()
        cursor.row_factory = None
        return os.fsdecode(cursor.execute("PRAGMA database_list").fetchall()[0][2])
    return ""


def _uncommitted(connection: Any) -> list[Any]:
    """Return SQLite's count of changes, for an open transaction or a database in memory.

    What is committed to a file is among the call's changes to files.
    """
    with suppress(sys.modules["sqlite3"].Error):
        if connection.in_transaction or not _database_file(connection):
            return [connection.total_changes]
    return []


@lru_cache(maxsize=1024)
def _names_in(code: CodeType) -> tuple[str, ...]:
    inner = (const for const in code.co_consts if type(const) is CodeType)
    return (*code.co_names, *(name for each in inner for name in _names_in(each)))
