"""Rebuilds a stored value as the type that the program had.

A recording may come from someone else. So a type is looked up among the classes that are loaded,
has to be of the kind that its tag says, and is filled in without running its constructor.
Only a date, number, uuid or path is made from its text, and a table from its cells.

A rebuilt exception has no traceback, and a time zone that is not from `zoneinfo` becomes its
offset. `type` and `isinstance` see the stand-in of a lossy value, and not the original's class.
"""

from __future__ import annotations

import contextlib
import enum
import sys
from base64 import b64decode
from collections import Counter, deque
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from typing import Any, NoReturn

from playhead.model.values import TAG
from playhead.runtime.context import process
from playhead.runtime.stack import is_user_class
from playhead.runtime.values.encode import type_name
from playhead.runtime.values.tables import library_of

_SIMPLE: dict[str, Callable[[Any], Any]] = {
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "dict": dict,
    "bytes": b64decode,
    "bytearray": lambda text: bytearray(b64decode(text)),
    "int": lambda text: int(text, 0),
    "float": float,
}
# The module and class of each. A value may be of a subclass, such as pandas' `Timestamp`.
_STANDARD = {
    "complex": ("builtins", "complex"),
    "decimal": ("decimal", "Decimal"),
    "fraction": ("fractions", "Fraction"),
    "uuid": ("uuid", "UUID"),
    "path": ("pathlib", "PurePath"),
    **{name: ("datetime", name) for name in ("datetime", "date", "time", "timedelta")},
}
_HARMLESS = (int, float, bool, str, bytes, list, dict, set, frozenset, tuple, deque, Counter)


def decode(stored: Any, fail: Fail) -> Any:
    """Rebuild a value from tagged JSON. `fail` is called with the reason if that cannot be done."""
    if isinstance(stored, list):
        return [decode(item, fail) for item in stored]
    if not isinstance(stored, dict):
        return stored
    if TAG not in stored:
        return {key: decode(item, fail) for key, item in stored.items()}
    try:
        return _rebuilt(stored, fail)
    except Exception as error:
        fail(f"Its value, a {stored.get('type', stored[TAG])}, cannot be rebuilt: {error}.")


def decode_error(raised: dict[str, Any], fail: Fail) -> BaseException:
    """Rebuild a stored exception."""
    stored = raised.get("value") or {"type": raised["type"], "args": [raised["message"]]}
    return _exception({**stored, "value": raised["message"]}, fail)


def _rebuilt(stored: dict[str, Any], fail: Fail) -> Any:
    tag = stored[TAG]
    if tag == "lossy":
        return stand_in(stored, fail)
    if tag == "exception":
        return _exception(stored, fail)
    value = decode(stored["value"], fail)
    if tag == "deque":
        return deque(value, stored.get("maxlen"))
    if tag in _STANDARD:
        return _standard(stored, value)
    if tag in _SIMPLE:
        return _SIMPLE[tag](value)
    if tag == "numpy":
        array = import_module("numpy").array(value, dtype=stored["dtype"])
        return array.reshape(stored.get("shape", array.shape))[()]
    if tag in ("table", "cell") and (library := library_of(stored["type"])):
        return library.put_together(value, decode(stored["layout"], fail))
    cls = find_class(stored["type"])
    if cls is None or hasattr(cls, "__del__"):
        raise LookupError("the program has no such class")
    return _instance(cls, stored, value, fail)


def _instance(cls: Any, stored: dict[str, Any], value: Any, fail: Fail) -> Any:
    tag = stored[TAG]
    if tag == "enum" and issubclass(cls, enum.Enum):
        return cls(value)
    if tag == "namedtuple" and issubclass(cls, tuple):
        return tuple.__new__(cls, [value[name] for name in cls._fields])
    if tag == "subclass" and issubclass(cls, type(value)):
        return _subclassed(cls, stored, value, fail)
    if tag == "pydantic" and hasattr(cls, "__pydantic_fields_set__"):
        extra = stored.get("extra")
        value = {
            "__pydantic_extra__": extra if extra is None else {k: value.pop(k) for k in extra},
            "__pydantic_fields_set__": set(stored.get("set", value)),
            "__pydantic_private__": decode(stored.get("private"), fail),
            "__dict__": value,
        }
    elif tag not in ("dataclass", "object"):
        raise TypeError("the class is no longer of that kind")
    instance = cls() if cls.__name__ == "SimpleNamespace" else object.__new__(cls)
    for name, item in value.items():
        object.__setattr__(instance, name, item)
    return instance


def _standard(stored: dict[str, Any], value: Any) -> Any:
    tag = stored[TAG]
    module, name = _STANDARD[tag]
    base = getattr(import_module(module), name)
    usual = "Path" if tag == "path" else name
    home, _, own_name = stored.get("type", f"{module}:{usual}").partition(":")
    if home.lstrip("_").partition(".")[0] == module:  # Its submodules differ between Pythons.
        cls = getattr(sys.modules[module], own_name)
    else:
        cls = find_class(stored["type"])
    if not (isinstance(cls, type) and issubclass(cls, base)):
        raise LookupError("the program has no such class")
    return _from_parts(cls, stored, value)


def _from_parts(cls: Any, stored: dict[str, Any], value: Any) -> Any:
    if stored[TAG] == "timedelta":
        return cls(days=value[0], seconds=value[1], microseconds=value[2])
    if stored[TAG] not in ("datetime", "date", "time"):
        return cls(value)
    moment = cls.fromisoformat(value)
    if "zone" not in stored:
        return moment
    zoned = moment.replace(tzinfo=import_module("zoneinfo").ZoneInfo(stored["zone"]))
    # An hour comes twice when the clocks go back.
    return zoned if zoned.utcoffset() == moment.utcoffset() else zoned.replace(fold=1)


def _subclassed(cls: Any, stored: dict[str, Any], value: Any, fail: Fail) -> Any:
    fields = decode(stored.get("fields", {}), fail)
    if isinstance(value, tuple) and hasattr(cls, "n_sequence_fields"):  # As `os.stat` gives.
        shown = cls.__match_args__
        return cls(value, {name: item for name, item in fields.items() if name not in shown})
    instance = _with_content(cls, value)
    if "factory" in stored:
        fields["default_factory"] = _factory(stored["factory"], fail)
    if stored.get("is_namespace"):
        fields["__dict__"] = instance
    for name, item in fields.items():
        object.__setattr__(instance, name, item)
    return instance


def _with_content(cls: Any, value: Any) -> Any:
    if isinstance(value, dict):
        native = next(
            base for base in cls.__mro__ if base.__module__ in ("builtins", "collections")
        )
        instance = native.__new__(cls)
        for key, item in value.items():
            native.__setitem__(instance, key, item)
        return instance
    base: Any = type(value)
    if isinstance(value, list | set | deque):
        instance = base.__new__(cls)
        base.__init__(instance, value, *([value.maxlen] if isinstance(value, deque) else []))
        return instance
    return cls(value) if cls.__module__ == "numpy" else base.__new__(cls, value)


def _factory(name: str, fail: Fail) -> Any:
    """Return a `defaultdict`'s factory. It gets called, so only a trusted run may name any code."""
    found = next((cls for cls in _HARMLESS if type_name(cls) == name), None)
    if found is None and process.handshake.get("trusted") and "<" not in name:
        found = find_named(name)
        # A method has the name of its class's function, and has lost its object.
        found = found if isinstance(found, type) or "." not in name.partition(":")[2] else None
    if callable(found):
        return found
    own_name = name.partition(":")[2]
    return stand_in({"type": f"defaultdict's factory, {own_name}", "value": own_name}, fail)


def _exception(stored: dict[str, Any], fail: Fail) -> BaseException:
    """Rebuild an exception as its own class, or else as a namesake under its nearest base."""
    arguments = decode(stored.get("args", []), fail)
    fields = decode(stored.get("fields", {}), fail)
    for name in (stored["type"], *stored.get("bases", ())):
        cls = find_class(name)
        if cls and issubclass(cls, BaseException):
            with contextlib.suppress(Exception):
                if name == stored["type"]:
                    error = _filled(cls, arguments, fields)
                    if str(error) == stored["value"]:
                        return error
            with contextlib.suppress(Exception):
                return _filled(_lookalike(cls, stored), arguments, fields)
    return _filled(_lookalike(Exception, stored), arguments, {})


def _lookalike(base: type[BaseException], stored: dict[str, Any]) -> type[BaseException]:
    module, _, name = stored["type"].rpartition(":")
    members = {"__module__": module, "__qualname__": name, "__str__": lambda _: stored["value"]}
    return type(name.rpartition(".")[2], (base,), members)


def _filled(cls: Any, arguments: list[Any], fields: dict[str, Any]) -> BaseException:
    native: Any = next(base for base in cls.__mro__ if base.__module__ == "builtins")
    error: BaseException = native.__new__(cls, *arguments)
    native.__init__(error, *arguments)
    for name, item in fields.items():
        if name != "__cause__" or isinstance(item, BaseException):  # Causes can form a cycle.
            object.__setattr__(error, name, item)
    return error


# Finds the class that a stored value names, among those that the program has.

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
    """Return the class that `module:qualname` names, or None. It may search all that are loaded."""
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


# What the program gets in place of a value that could not be stored.

Fail = Callable[[str], NoReturn]

_ARITHMETIC = "add sub mul matmul truediv floordiv mod pow and or xor"
_USUAL = "iter getitem len call enter exit bool eq"  # Of a class that the program does not have.
_OTHERS = (
    "next aiter anext await setitem delitem contains aenter aexit ne "
    "lt le gt ge neg abs invert int float index bytes fspath"
)
_USES = [*f"{_USUAL} {_OTHERS} {_ARITHMETIC}".split(), *(f"r{op}" for op in _ARITHMETIC.split())]


class StandIn:
    """Replaces a value that could not be stored.

    It prints the same, and can be handed to another tool. Any other use ends the run.
    """

    def __init__(self, stored: dict[str, Any], fail: Fail) -> None:
        self._stored, self._fail = stored, fail

    def _playhead_stored(self, described: bool) -> dict[str, Any]:
        """Return what the encoder would have stored for the real value."""
        name = self._stored["type"]
        named = {TAG: "lossy", "type": name, "value": f"<{name.partition(':')[2]}>"}
        return self._stored if described else named

    def __repr__(self) -> str:
        return str(self._stored["value"])

    def __str__(self) -> str:
        return str(self._stored.get("str", self._stored["value"]))

    def _used(self, *_: object, **__: object) -> NoReturn:
        self._fail(
            f"Its value holds a {self._stored['type']}, which could not be stored, and the program "
            "now uses it. Have the tool return plain data, or run it with --rerun in a fork."
        )

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        self._used()


def stand_in(stored: dict[str, Any], fail: Fail) -> StandIn:
    """Return a `StandIn` for a lossy value. `fail` is called if the program uses it."""
    return _class_for(stored["type"])(stored, fail)


@cache
def _class_for(name: str) -> type[StandIn]:
    """Make a `StandIn` class with only the real class's operators, since programs test for them."""
    real = find_class(name)
    had = {member for base in real.__mro__[:-1] for member in vars(base)} if real else None
    uses = [f"__{use}__" for use in (_USES if real else _USUAL.split())]
    members = {use: StandIn._used for use in uses if had is None or use in had}
    return type("StandIn", (StandIn,), {**members, "__hash__": object.__hash__})
