"""Inspects the user's objects that stand for tools, without running any of their code."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from types import MemberDescriptorType
from typing import Any

from playhead.runtime.stack import is_user_class


class Receivers:
    """The objects and partials through which tools reach a function that they may share."""

    def __init__(self) -> None:
        self._classes: dict[str, set[type]] = {}
        self._objects: dict[str, list[Callable[[], Any]]] = {}

    def note(self, name: str, objects: list[Any]) -> None:
        self._classes[name] = set(map(class_of, objects))
        self._objects[name] = [weakref.ref(o) for o in objects if type(o).__weakrefoffset__]

    def among(self, names: Iterable[str], receiver: Any, given: list[Any]) -> list[str]:
        """Return the tools whose object or partial made this call, or else those of its class."""

        def leads_here(entry: Any) -> bool:
            if type(entry) is not functools.partial:
                return entry is receiver and entry is not None
            bound = [*entry.args, *entry.keywords.values()]
            return bool(bound) and {*map(id, bound)} <= {*map(id, (receiver, *given))}

        names = list(names)
        same = [n for n in names if any(leads_here(ref()) for ref in self._objects.get(n, ()))]
        return same or [n for n in names if class_of(receiver) in self._classes.get(n, ())]


def class_of(value: Any) -> type:
    """Return the value if it is a class, and otherwise its class."""
    return value if issubclass(type(value), type) else type(value)


def attributes(value: Any) -> dict[str, Any]:
    """Return an instance's attributes without running its code, since it may be a lazy proxy."""
    cls = type(value)
    if issubclass(cls, type):
        return {}
    found: dict[str, Any] = {}
    with suppress(Exception):
        found.update(object.__getattribute__(value, "__dict__"))
    if issubclass(cls, tuple) and type(fields := class_attribute(cls, "_fields")) is tuple:
        found.update(zip(fields, tuple.__iter__(value), strict=False))
    for base in filter(is_user_class, cls.__mro__):
        for name, slot in vars(base).items():
            if type(slot) is MemberDescriptorType:
                with suppress(AttributeError):
                    found[name] = slot.__get__(value)
    return found


def has_name(tool: Any, name: str) -> bool:
    """Return whether an object or class has this `name`, as an attribute or a constant property."""
    own = attributes(tool).get("name", class_attribute(class_of(tool), "name"))
    if isinstance(own, property) and own.fget:
        return name in getattr(getattr(own.fget, "__code__", None), "co_consts", ())
    return isinstance(own, str) and own == name


def class_attribute(cls: type, name: str) -> Any:
    """Look a name up in a class and its bases without invoking descriptors.

    Return None if absent.
    """
    return next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), None)


def has_class(value: Any, *names: str) -> bool:
    """Do `isinstance` by a class's bare name, for one whose package may not be installed."""
    return any(cls.__name__ in names for cls in type(value).__mro__)


def is_method(qualified_name: str) -> bool:
    """Return whether a `__qualname__` names a function that is defined in a class."""
    return qualified_name.rpartition(".")[0].rpartition(".")[2] not in ("", "<locals>")
