"""Searches the heap for the user's functions that serve a tool of a given name."""

from __future__ import annotations

import contextlib
import dis
import functools
import gc
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import compress
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from playhead.runtime.context import process
from playhead.runtime.stack import is_playheads, is_user_class, is_user_code, is_user_file
from playhead.runtime.tools.objects import (
    attributes,
    class_attribute,
    class_of,
    has_name,
    is_method,
)
from playhead.runtime.tools.trampoline import CLONE, original_code

_AFFIXED = ("_{}", "tool_{}", "_tool_{}", "{}_tool", "do_{}", "handle_{}", "_handle_{}")
_BATCH = 512
ENTRY_METHODS = ("__call__", "run", "execute", "invoke", "call", "forward", "arun", "_run")
WRAPPED = ("fn", "_fn", "func", "_func", "function", "_function", "handler", "__wrapped__")


def _batches(frozen: list[object]) -> Iterator[list[Any]]:
    """Yield all objects in batches that fit the CPU's cache, since fetching them is the cost."""
    objects = frozen + gc.get_objects()
    if not process.frozen and gc.get_freeze_count():  # They are not listed. Modules lead to most.
        spaces = [getattr(module, "__dict__", {}) for module in list(sys.modules.values())]
        objects += [value for space in spaces for value in list(space.values())]
    while batch := objects[-_BATCH:]:
        del objects[-_BATCH:]
        yield batch


def _resolve_lazy_imports(names: Iterable[str]) -> None:
    """Import what the user's modules have under these names by `lazy from`. Its call is next."""
    for module in list(sys.modules.values()):
        space = vars(module) if type(module) is ModuleType else {}
        for name in names:
            if type(space.get(name)).__name__ == "lazy_import" and is_user_file(
                space.get("__file__") or ""
            ):
                with contextlib.suppress(Exception):  # The program meets that error by itself.
                    getattr(module, name)


class Heap:
    """What one pass over the heap finds for these tools' names."""

    def __init__(self, names: Iterable[str]) -> None:
        self.functions: list[FunctionType] = []
        self._others: list[FunctionType] = []
        self._tables: dict[str, list[dict[Any, Any]]] = {name: [] for name in names}
        # The objects, classes and partials behind which `functions_for` found each tool.
        self.receivers: dict[str, list[Any]] = {name: [] for name in self._tables}
        if sys.version_info >= (3, 15):
            _resolve_lazy_imports(self._tables)
        for batch in _batches(process.frozen_dicts):  # No other object of a template is the user's.
            functions: list[FunctionType] = []
            dicts = []
            for each in batch:
                if (kind := type(each)) is dict:
                    dicts.append(each)
                elif kind is FunctionType:
                    # Reading `__code__` is an audit event, so a library's is ruled out without it.
                    file = each.__globals__.get("__file__")
                    is_own = type(file) is not str or is_user_file(file)
                    is_own = is_own and is_user_file(each.__code__.co_filename)
                    (functions if is_own else self._others).append(each)
            self.functions[:0] = filter(is_users, functions)
            for name, tables in self._tables.items():
                tables[:0] = [
                    table for table in dicts if name in table and table is not self._tables
                ]

    @functools.cached_property
    def _objects(self) -> tuple[list[Any], list[type]]:
        """All objects, and their types. Few searches get as far as these."""
        objects = [each for batch in _batches(process.frozen) for each in reversed(batch)][::-1]
        return objects, list(map(type, objects))

    @functools.cached_property
    def _preloaded(self) -> list[FunctionType]:
        return [each for each in process.frozen if type(each) is FunctionType]

    @functools.cached_property
    def _instances(self) -> list[Any]:
        return self.instances(is_user_class)

    def instances(self, is_wanted: Callable[[type], bool]) -> list[Any]:
        """Return the classes that are wanted, and their instances."""
        objects, types = self._objects
        kinds = set(types)
        wanted = {cls for cls in kinds if not issubclass(cls, type) and is_wanted(cls)}
        kinds = wanted | {cls for cls in kinds if issubclass(cls, type)}
        found = compress(objects, map(kinds.__contains__, types))
        return [each for each in found if type(each) in wanted or is_wanted(class_of(each))]

    def installed(self, in_file: Callable[[str], bool], name: str = "") -> list[FunctionType]:
        """Return the functions in such files that are not the user's, or those of one name."""
        others = self._preloaded + self._others
        named = [f for f in others if f.__name__ == name] if name else others
        return [f for f in named if in_file(f.__code__.co_filename) and CLONE not in f.__dict__]

    def entries(self, name: str) -> list[Any]:
        """Return what dicts hold under this name, leaving out modules and classes."""
        tables = self._tables[name]
        return [t.get(name) for t in tables if "__name__" not in t and "__module__" not in t]

    def has_searched(self, name: str) -> bool:
        return name in self._tables

    def functions_for(self, name: str) -> list[tuple[FunctionType, bool]]:
        """Return each function that may serve a tool, with whether it is a dispatcher."""
        spelled = name.replace("-", "_").replace(".", "_")
        named = [f for f in self.functions if f.__name__ in (name, spelled)]
        registered = list(self._registered(name))
        direct = list(dict.fromkeys([*named, *registered])) or list(
            dict.fromkeys(self._of_tool_objects(name))
        )
        # A script that is running is a function too, and names all that it defines.
        codes = {f: original_code(f) for f in self.functions if f.__name__ != "<module>"}
        is_called = any(spelled in code.co_names for code in codes.values())
        if registered or (direct and not named) or (is_called and not all(map(_is_method, named))):
            return [(function, False) for function in direct]
        # A function may just share the name, so a dispatcher that does not call it counts too.
        affixed = {form.format(spelled) for form in _AFFIXED}
        direct = direct or [f for f in self.functions if f.__name__ in affixed]
        names = {function.__name__ for function in direct}
        return [(function, False) for function in direct] + [
            (function, True)
            for function, code in codes.items()
            if function not in direct
            and _dispatches(code, name)
            and names.isdisjoint(code.co_names)
        ]

    def _registered(self, name: str) -> Iterator[FunctionType]:
        for table in self._tables[name]:
            found = _behind(table.get(name), depth=2)
            self.receivers[name] += _objects_in(table.get(name), depth=2)
            # A module or class is a registry only for what it holds under another name.
            is_namespace = "__name__" in table or "__module__" in table
            yield from (f for f in found if not (is_namespace and f.__name__ == name))

    def _of_tool_objects(self, name: str) -> Iterator[FunctionType]:
        """Yield the functions that run the user's objects and classes that have this `name`."""
        for tool in self._instances:
            if has_name(tool, name):
                self.receivers[name].append(tool)
                yield from _behind(tool, depth=1)


def is_users(function: FunctionType) -> bool:
    """Return whether a function is the user's own, and not Playhead's or one of its clones."""
    if is_playheads(str(function.__globals__.get("__name__"))):
        return False
    return is_user_code(function.__code__, function.__globals__) and CLONE not in function.__dict__


def _is_method(function: FunctionType) -> bool:
    return is_method(function.__qualname__)


def is_guess(function: FunctionType, name: str) -> bool:
    """Return whether a function was matched only by a name that other code could well have."""
    return _is_method(function) or function.__name__ in (form.format(name) for form in _AFFIXED)


def _behind(value: Any, depth: int) -> Iterator[FunctionType]:
    """Yield the user's functions that run when a registry's entry is used."""
    cls = type(value)
    if cls is FunctionType:
        if is_users(value):
            yield value
        elif wrapped := value.__dict__.get("__wrapped__"):
            yield from _behind(wrapped, depth)
    elif cls in (MethodType, staticmethod, classmethod):
        yield from _behind(value.__func__, depth)
    elif cls is functools.partial:
        yield from _behind(value.func, depth)
    elif depth and cls in (dict, tuple, list):
        yield from _behind_each(value.values() if cls is dict else value, depth - 1)
    elif depth and is_user_class(own := class_of(value)):  # A class is made anew for each call.
        fields = attributes(value)
        yield from _behind_each(fields.values(), 0)
        # Any other function that it holds may be a mere helper, such as one that approves calls.
        if not _behind_each(map(fields.get, (*WRAPPED, *ENTRY_METHODS)), 0):
            yield from _behind_each([class_attribute(own, m) for m in ENTRY_METHODS], 0)
    elif depth and (wrapped := attributes(value).get("__wrapped__")):  # As `lru_cache` makes.
        yield from _behind(wrapped, 0)


def _objects_in(value: Any, depth: int) -> list[Any]:
    cls = type(value)
    if cls is MethodType:
        return [value.__self__]
    if depth and cls in (dict, tuple, list):
        held = list(value.values() if cls is dict else value)
        return [found for each in held for found in _objects_in(each, depth - 1)]
    return [value] if cls is functools.partial or is_user_class(class_of(value)) else []


def _behind_each(values: Iterable[Any], depth: int) -> list[FunctionType]:
    return [function for value in list(values) for function in _behind(value, depth)]


def _dispatches(code: CodeType, name: str) -> bool:
    """Whether it takes arguments, has the name as a constant, and returns something."""
    takes_arguments = code.co_argcount + code.co_kwonlyargcount > 0
    return takes_arguments and _mentions(code.co_consts, name) and gives_result(code)


def gives_result(code: CodeType) -> bool:
    """Return whether the code can yield, or return anything but None, True or False."""
    previous = None
    for instruction in dis.get_instructions(code):
        returned = {"RETURN_CONST": instruction, "RETURN_VALUE": previous}.get(instruction.opname)
        # One that gives only None, True or False logs the call or approves it.
        if returned and not ("CONST" in returned.opname and returned.argval in (None, True, False)):
            return True
        if instruction.opname == "YIELD_VALUE":
            return True
        previous = instruction
    return False


def _mentions(constants: Iterable[Any], name: str) -> bool:
    return any(
        _mentions(constant, name)
        if type(constant) in (tuple, frozenset)
        else type(constant) is str and constant == name
        for constant in constants
    )
