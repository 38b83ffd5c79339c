"""A call's arguments by name, and how well they fit what the model asked for."""

from __future__ import annotations

import contextlib
import copy
import inspect
import json
from typing import TYPE_CHECKING, Any

from playhead.runtime.tools.objects import attributes

if TYPE_CHECKING:
    from playhead.runtime.tools.holding import Held

NO_FIT, SAME_NAMES, CONVERTED, EQUAL = range(4)

_VAR_KEYWORD = inspect.Parameter.VAR_KEYWORD
_RECEIVERS = ("self", "cls")


class Binding:
    """The arguments of one Python call, by name. Raises TypeError if they do not fit the signature.

    `owner` is the qualified name of the class that defines the function, if it is a method.
    """

    __slots__ = ("_bound", "_held", "_in_receiver", "_nest", "_rest", "arguments", "receiver")

    def __init__(
        self,
        signature: inspect.Signature,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        owner: str = "",
    ) -> None:
        self._bound = signature.bind(*args, **kwargs)
        self._nest: str | None = None  # The one parameter that holds all of the tool's arguments.
        self._rest: str | None = None
        self._held: Held | None = None
        self._in_receiver = False  # The arguments are in `self`, as in `Pay(**args).run()`.
        self.receiver: Any = None
        self.arguments = dict(self._bound.arguments)
        for index, (name, parameter) in enumerate(signature.parameters.items()):
            if index == 0 and (
                name in _RECEIVERS or (owner and _is_of(self.arguments.get(name), owner))
            ):
                self.receiver = self.arguments.pop(name, None)
            elif parameter.kind is _VAR_KEYWORD:
                self._rest = name
                self.arguments.update(self.arguments.pop(name, {}))

    def equals(self, asked: Any) -> bool:
        """Return whether the arguments are exactly those that the model asked for."""
        return _are_equal(self.arguments, asked)

    def fit(self, asked: Any, *, dispatches: str | None = None) -> tuple[int, str | None]:
        """Return how well the arguments fit the model's, and any parameter that holds them all.

        `dispatches` is the tool's name if the function is a dispatcher, which must be passed that
        name and the arguments themselves.
        """
        given = self.arguments or self._of_receiver(asked)
        if dispatches is not None:
            carriers = [k for k, v in given.items() if isinstance(v, str) and v == dispatches]
            if not carriers:
                return NO_FIT, None
            given = {name: value for name, value in given.items() if name != carriers[0]}
        best = (_fit(given, asked, self._bound.signature), None)
        if best[0] < EQUAL and not (isinstance(asked, dict) and asked.keys() & given.keys()):
            for name, value in given.items():
                nested = _fit(_parsed(value), asked, None)
                if nested > best[0]:
                    return nested, name
        return (NO_FIT, None) if dispatches and best[0] == SAME_NAMES and not asked else best

    def narrow(self, asked: Any, nest: str | None, dispatches: str | None) -> None:
        """Reduce `arguments` to the tool's own, given what `fit` found."""
        if not self.arguments and isinstance(asked, dict):
            # It gets them some other way. With none, all its calls would look alike to a fork.
            held = self._of_receiver(asked)
            self.arguments, self._in_receiver = held or dict(asked), bool(held)
        elif nest is not None and isinstance(inner := _parsed(self.arguments[nest]), dict):
            self._nest, self.arguments = nest, inner
        elif dispatches is not None:
            self._drop(dispatches)

    def _drop(self, name: str) -> None:
        carrier = next(k for k, v in self.arguments.items() if isinstance(v, str) and v == name)
        del self.arguments[carrier]

    def without_name(self, name: str) -> None:
        """Reduce a dispatcher's `arguments` to the tool's own, when the model's are unknown."""
        self._drop(name)
        if len(self.arguments) == 1:
            ((nest, value),) = self.arguments.items()
            if type(inner := _parsed(value)) is dict and all(type(key) is str for key in inner):
                self._nest, self.arguments = nest, inner

    def keep(self, held: Held, asked: dict[str, Any]) -> None:
        """Reduce `arguments` to the model's values that the call has, dropping contexts."""
        self._held = held
        self.arguments = {key: value for key, value in asked.items() if key in held.places}

    def edited(self, changes: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """Return the call's `args` and `kwargs` with changes.

        Raise KeyError for an unknown argument.
        """
        values = self._bound.arguments
        if self._held is not None:
            from playhead.runtime.tools.holding import changed

            changes = changed(self._held, changes)
        if self._nest is not None:
            merged = {**self.arguments, **changes}
            values[self._nest] = (
                json.dumps(merged) if isinstance(values[self._nest], str) else merged
            )
            return self._bound.args, self._bound.kwargs
        if self._in_receiver:
            receiver = values[next(iter(values))] = copy.copy(self.receiver)
            places = _places(attributes(receiver))
            for name, value in changes.items():
                try:
                    object.__setattr__(receiver, places[name], value)
                except AttributeError:  # A named tuple's fields cannot be set.
                    raise KeyError(name) from None
            return self._bound.args, self._bound.kwargs
        for name, value in changes.items():
            if name in self._bound.signature.parameters:
                values[name] = value
            elif self._rest:
                values.setdefault(self._rest, {})[name] = value
            else:
                raise KeyError(name)
        return self._bound.args, self._bound.kwargs

    def _of_receiver(self, asked: Any) -> dict[str, Any]:
        """Return the model's arguments as `self` has them: as attributes, or all in one."""
        if self.receiver is None or not isinstance(asked, dict):
            return {}
        fields = attributes(self.receiver)
        if asked.keys() <= (places := _places(fields)).keys():
            return {name: fields[places[name]] for name in asked}
        for value in fields.values():
            held = value if type(value) is dict else attributes(value)
            if asked.keys() <= held.keys() and _are_equal({n: held[n] for n in asked}, asked):
                return dict(asked)
        return {}


def _places(fields: dict[str, Any]) -> dict[str, str]:
    """Map each argument's name to its attribute, which may be private."""
    return {name.lstrip("_"): name for name in fields} | {name: name for name in fields}


def _is_of(value: Any, owner: str) -> bool:
    """Return whether a value is the owner class or an instance, to tell `self` from an argument."""
    cls = value if issubclass(type(value), type) else type(value)
    return any(base.__qualname__ == owner for base in cls.__mro__)


def _parsed(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith("{"):
        with contextlib.suppress(ValueError):
            return json.loads(value)
    return value


def _are_equal(given: Any, asked: Any) -> bool:
    try:
        return bool(given == asked)
    except Exception:  # An array's `==` has no truth value.
        return False


def _fit(given: Any, asked: Any, signature: inspect.Signature | None) -> int:
    if not isinstance(asked, dict):  # Free text, or JSON that the program mended.
        return SAME_NAMES if signature else NO_FIT
    if not isinstance(given, dict):  # Perhaps a model that the arguments were parsed into.
        fields = getattr(given, "__dict__", None)
        return CONVERTED if asked and fields and asked.keys() <= fields.keys() else NO_FIT
    if _are_equal(given, asked):
        return EQUAL
    texts = [_loosely(value) for value in given.values()]
    if asked and all(_loosely(value) in texts for value in asked.values()):
        return CONVERTED
    names = signature.parameters.keys() | given.keys() if signature else given.keys()
    shares_names = bool(asked.keys() & names) or not asked or (signature is not None and not given)
    return SAME_NAMES if shares_names else NO_FIT


def _loosely(value: Any) -> object:
    """Normalize a value so that it survives conversions such as "1" to 1, or text to an enum."""
    if isinstance(value, dict | list | tuple):
        return len(value), "items"
    with contextlib.suppress(Exception):
        text = str(getattr(value, "_value_", value)).strip().lower()
        with contextlib.suppress(ValueError):
            return float(text)
        return text
    return None
