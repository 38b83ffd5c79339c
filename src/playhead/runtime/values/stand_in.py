"""What the program gets in place of a value that could not be stored."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

from playhead.model.values import TAG
from playhead.runtime.values.classes import find_class

Fail = Callable[[str], NoReturn]

_ARITHMETIC = "add sub mul matmul truediv floordiv mod pow and or xor"
_OTHER_USES = (
    "iter next aiter anext getitem setitem delitem len contains call enter exit aenter aexit "
    "lt le gt ge neg abs invert int float index bytes fspath"
)


class StandIn:
    """It prints the same, and can be handed to another tool. Any other use ends the run."""

    def __init__(self, stored: dict[str, Any], fail: Fail) -> None:
        self._stored, self._fail = stored, fail

    def _playhead_stored(self, described: bool) -> dict[str, Any]:
        """As the encoder would store the real value."""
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

    def _needs_none_of(self, *methods: str) -> None:
        """Without these, the real value would have answered as any object does."""
        cls = find_class(self._stored["type"])
        if cls is None or any(name in vars(base) for base in cls.__mro__[:-1] for name in methods):
            self._used()

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        self._used()

    def __bool__(self) -> bool:
        self._needs_none_of("__bool__", "__len__")
        return True

    def __eq__(self, other: object) -> bool:
        if other is not self and other is not None:
            self._needs_none_of("__eq__")
        return other is self

    __hash__ = object.__hash__


for _name in [*_OTHER_USES.split(), *(r + op for op in _ARITHMETIC.split() for r in ("", "r"))]:
    setattr(StandIn, f"__{_name}__", StandIn._used)
