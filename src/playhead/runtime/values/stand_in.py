"""What the program gets in place of a value that could not be stored."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, NoReturn

from playhead.model.values import TAG
from playhead.runtime.values.classes import find_class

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
