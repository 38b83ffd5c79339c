"""Stores a Python value. What cannot be stored is marked lossy; the value itself is left alone."""

from __future__ import annotations

import contextlib
import enum
import math
import sys
from collections import defaultdict, deque
from collections.abc import Callable
from types import FunctionType, MethodType, ModuleType
from typing import Any

from playhead.model.values import TAG, is_lossy
from playhead.redact.credentials import is_secret_field
from playhead.redact.secrets import Secrets
from playhead.runtime.values.tables import library_of

_MOST_DEPTH = 100
_MOST_OBJECTS_DEEP = 3  # An ordinary object may lead to a session, a pool and the whole program.
_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8
_SEQUENCES = (tuple, set, frozenset, deque)
_BASES: tuple[Any, ...] = (str, int, float, bytes, dict, list, *_SEQUENCES)
# Types that are stored as their text. A module that is not imported can have made no value.
_AS_TEXT = (
    ("decimal", "Decimal", "decimal"),
    ("fractions", "Fraction", "fraction"),
    ("uuid", "UUID", "uuid"),
    ("pathlib", "PurePath", "path"),
    ("builtins", "complex", "complex"),
)


def encode(value: Any, secrets: Secrets) -> Any:
    """Convert a value to tagged JSON. Credentials in its fields are taught to `secrets`."""
    return value if type(value) is str else _Encoder(secrets, _MOST_OBJECTS_DEEP).encode(value)


def encode_arguments(arguments: dict[str, Any], secrets: Secrets) -> Any:
    """Convert a call's arguments to tagged JSON.

    Arguments identify a call, so an ordinary object among them, such as a client, is only named.
    """
    return _Encoder(secrets, 0).encode(arguments)


def encode_error(error: BaseException, secrets: Secrets) -> dict[str, Any]:
    """Convert an exception to the `error` field of a record."""
    stored = _Encoder(secrets, 1).exception(error)
    return {"type": stored["type"], "message": stored["value"], "value": stored}


def type_name(cls: type) -> str:
    """Return a class's name as `module:qualname`."""
    return f"{cls.__module__}:{cls.__qualname__}"


def is_a(value: Any, module: str, name: str) -> bool:
    """Do `isinstance` against a class given by name. It is False if the module is not imported."""
    cls = getattr(sys.modules.get(module), name, None)
    return cls is not None and isinstance(value, cls)


def _safely(show: Callable[[Any], str], value: Any) -> str:
    try:
        return show(value)
    except Exception:
        return f"<{type(value).__qualname__}>"


class _Encoder:
    def __init__(self, secrets: Secrets, objects_deep: int) -> None:
        self._secrets = secrets
        self._objects_left = objects_deep
        self._describes = objects_deep > 0
        self._within: set[int] = set()

    def encode(self, value: Any) -> Any:
        cls = type(value)
        if cls is str or cls is bool or value is None:
            return value
        if cls is int:
            return value if value.bit_length() < 4096 else {TAG: "int", "value": hex(value)}
        if cls is float:
            return value if math.isfinite(value) else {TAG: "float", "value": repr(value)}
        identity = id(value)
        if identity in self._within or len(self._within) > _MOST_DEPTH:
            return {TAG: "lossy", "type": type_name(cls), "value": "<cycle>"}
        self._within.add(identity)
        try:
            return self._compound(value, cls)
        except Exception:  # A property that raises, or a dict that another thread is changing.
            return self._lossy(value)
        finally:
            self._within.discard(identity)

    def _compound(self, value: Any, cls: type) -> Any:
        if cls is dict:
            if TAG not in value and all(type(key) is str for key in value):
                return self._fields(value)
            return {TAG: "dict", "value": [[*map(self.encode, pair)] for pair in value.items()]}
        if cls is list:
            return [self.encode(item) for item in value]
        if cls in _SEQUENCES:
            items = [self.encode(item) for item in value]
            if cls is set or cls is frozenset:  # Its own order differs from one process to another.
                items.sort(key=repr)
            if cls is deque and value.maxlen is not None and self._describes:
                return {TAG: "deque", "value": items, "maxlen": value.maxlen}
            return {TAG: cls.__name__, "value": items}
        if cls is bytes or cls is bytearray:
            from base64 import b64encode

            return {TAG: cls.__name__, "value": b64encode(self._secrets.scrub(value)).decode()}
        if isinstance(value, BaseException):
            return self.exception(value)
        if cls.__name__ == "StandIn" and hasattr(cls, "_playhead_stored"):
            return value._playhead_stored(self._describes)
        stored = self._table(value, cls) or _standard(value) or self._instance(value, cls)
        return {"type": type_name(cls), **stored}

    def _table(self, value: Any, cls: type) -> dict[str, Any] | None:
        """Encode a pandas or polars value, or return None.

        It is rebuilt once to be sure it can be.
        """
        library = library_of(type_name(cls))
        if library is None or (not self._describes and _standard(value)):
            return None  # As an argument, a `Timestamp` is known by its text.
        with contextlib.suppress(Exception):  # As for a time zone that has no name.
            if (parts := library.take_apart(value)) is None:
                return None
            content, layout = map(self.encode, parts)
            if not is_lossy([content, layout]) and library.is_same(
                value, library.put_together(*parts)
            ):
                tag = "table" if hasattr(cls, "__len__") else "cell"
                return {TAG: tag, "value": content, "layout": layout}
        return _standard(value) or self._lossy(value)

    def _fields(self, fields: dict[str, Any]) -> dict[str, Any]:
        for name, item in fields.items():
            if type(item) is str and len(item) >= 8 and is_secret_field(name):
                self._secrets.learn(item.rpartition(" ")[2])
        return {name: self.encode(item) for name, item in fields.items()}

    def _instance(self, value: Any, cls: type) -> dict[str, Any]:
        if isinstance(value, enum.Enum):
            return {TAG: "enum", "value": self.encode(value.value)}
        if isinstance(value, tuple) and hasattr(cls, "_fields"):
            return {TAG: "namedtuple", "value": self._fields(value._asdict())}  # type: ignore[attr-defined]
        if hasattr(cls, "__pydantic_fields_set__"):
            return self._pydantic(value)
        if hasattr(cls, "__dataclass_fields__"):
            return {TAG: "dataclass", "value": self._fields(_attributes(value))}
        if is_a(value, "numpy", "ndarray") or is_a(value, "numpy", "generic"):
            return self._array(value, cls)
        for base in _BASES:
            if isinstance(value, base):
                return self._subclass(value, base)
        if self._objects_left <= 0 or not _is_ordinary(cls):
            return self._lossy(value)
        self._objects_left -= 1
        try:
            return {TAG: "object", "value": self._fields(_attributes(value))}
        finally:
            self._objects_left += 1

    def _array(self, value: Any, cls: type) -> dict[str, Any]:
        is_more = value.dtype.names or (value.ndim and cls.__name__ != "ndarray")
        if is_more and self._describes:  # Than its items: it has a mask, units or named columns.
            return self._lossy(value)
        stored = {TAG: "numpy", "dtype": value.dtype.str, "value": self.encode(value.tolist())}
        return stored if value.size else {**stored, "shape": list(value.shape)}

    def _subclass(self, value: Any, base: Any) -> dict[str, Any]:
        bare = str.__str__(value) if base is str else base(value)
        if base is deque:
            bare = deque(bare, value.maxlen)
        stored = {TAG: "subclass", "value": self.encode(bare)}
        if not self._describes:  # An argument is known by its content.
            return stored
        fields = _attributes(value)
        if base is deque:
            fields.pop("maxlen", None)
        if isinstance(value, defaultdict) and (make := fields.pop("default_factory")) is not None:
            name = getattr(make, "__qualname__", f"<{type(make).__qualname__}>")
            stored["factory"] = f"{getattr(make, '__module__', None)}:{name}"
        if getattr(value, "__dict__", None) is value:  # Its items are its attributes.
            stored["is_namespace"] = True
        elif fields:  # Objects among them are only named: a page's text leads to the whole page.
            stored["fields"] = encode_arguments(fields, self._secrets)
        return stored

    def _pydantic(self, value: Any) -> dict[str, Any]:
        extra = getattr(value, "__pydantic_extra__", None)
        private = getattr(value, "__pydantic_private__", None)
        return {
            TAG: "pydantic",
            "value": self._fields({**vars(value), **(extra or {})}),
            "set": sorted(value.__pydantic_fields_set__),
            "extra": None if extra is None else list(extra),
            "private": private and self._fields(private),
        }

    def exception(self, error: BaseException) -> dict[str, Any]:
        fields = dict(vars(error))
        if isinstance(error, OSError) and error.filename is not None:
            fields["filename"] = error.filename
        if error.__cause__ is not None and self._describes:
            fields["__cause__"] = error.__cause__
        return {
            TAG: "exception",
            "type": type_name(type(error)),
            "bases": [type_name(base) for base in type(error).__mro__[1:-2]],
            "value": _safely(str, error),
            "args": [self.encode(argument) for argument in error.args],
            "fields": self._fields(fields),
        }

    def _lossy(self, value: Any) -> dict[str, Any]:
        stored = {TAG: "lossy", "type": type_name(type(value))}
        if not self._describes:  # A `repr` may hold an address, which differs in every run.
            return {**stored, "value": f"<{type(value).__qualname__}>"}
        shown, text = _safely(repr, value), _safely(str, value)
        return {**stored, "value": shown, **({} if text == shown else {"str": text})}


def _standard(value: Any) -> dict[str, Any] | None:
    for module, name, tag in _AS_TEXT:
        if is_a(value, module, name):
            return {TAG: tag, "value": str(value)}
    if is_a(value, "datetime", "timedelta"):
        return {TAG: "timedelta", "value": [value.days, value.seconds, value.microseconds]}
    for name in ("datetime", "date", "time"):
        if is_a(value, "datetime", name):
            zone = getattr(getattr(value, "tzinfo", None), "key", None)
            return {TAG: name, "value": value.isoformat(), **({"zone": zone} if zone else {})}
    return None


def _attributes(value: Any) -> dict[str, Any]:
    found = dict(getattr(value, "__dict__", {}))
    for base in type(value).__mro__:
        for name, member in vars(base).items():
            is_slot = type(member).__name__ == "member_descriptor" and name != "__dict__"
            if is_slot and hasattr(value, name):
                found[name] = getattr(value, name)
    return found


def _is_ordinary(cls: Any) -> bool:
    """Return whether an instance is just its attributes, with no native part or hidden state."""
    if issubclass(cls, (type, ModuleType, FunctionType, MethodType)) or hasattr(cls, "__del__"):
        return False
    if cls.__name__ == "SimpleNamespace":
        return True
    if not cls.__flags__ & _HEAP_TYPE or cls.__flags__ & _IMMUTABLE_TYPE:
        return False  # Written in C, like a lock.
    custom = ("__new__", "__reduce__", "__reduce_ex__", "__getstate__")
    return all(getattr(cls, name, None) is getattr(object, name, None) for name in custom)
