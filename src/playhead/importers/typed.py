"""Holds a value to the model's own annotations, so that nothing trips on it later."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from playhead.importers.source import is_too_deep
from playhead.model.body import Body

MOST_BODY_BYTES = 256 << 20
MOST_DEPTH = 320  # A value 100 deep, as the recorder allows, with its tags.
_LAST_SECOND = 2**35

_Test = Callable[[Any], bool]
_Check = Callable[[Any], None]


class _Misfit(ValueError):
    """Its place is written as it is raised, so that sound values pay nothing for it."""

    place = ""


def check(value: Any, hint: Any, place: str = "") -> None:
    """Raises ValueError, which names the part that does not fit."""
    try:
        _checker(hint)(value)
    except _Misfit as misfit:
        raise ValueError(f"{(place + misfit.place).lstrip('.')} {misfit}") from None


@cache
def _checker(hint: Any) -> _Check:
    if hint is Any:
        return _check_depth
    choices = [(_test(each), _inside(each)) for each in _choices(hint)]

    def check_one_of(value: Any) -> None:
        for fits, inside in choices:
            if fits(value):
                return inside(value) if inside else None
        raise _Misfit(f"cannot be {repr(value)[:60]}")

    return check_one_of


def _test(hint: Any) -> _Test:
    if get_origin(hint) is Literal:
        return get_args(hint).__contains__
    if hint is float:  # Each is a time.
        return lambda value: type(value) in (int, float) and 0 <= value < _LAST_SECOND
    if hint is int:
        return lambda value: type(value) is int and abs(value) < 2**53
    kind = get_origin(hint) or hint
    return lambda value: isinstance(value, kind)


def _inside(hint: Any) -> _Check | None:
    """For the parts of a value that is of the right kind."""
    origin, inner = get_origin(hint), get_args(hint)
    if hint is Body:
        return _check_size
    if origin is dict:
        return _items(_checker(inner[1]))
    if origin in (tuple, list):
        return _elements([_checker(each) for each in inner if each is not ...])
    if is_dataclass(hint):
        return _fields(get_type_hints(hint))
    return None


def _items(check_item: _Check) -> _Check:
    def check_items(value: dict[str, Any]) -> None:
        for key, item in value.items():
            try:
                check_item(item)
            except _Misfit as misfit:
                misfit.place = f".{key[:30]}{misfit.place}"
                raise

    return check_items


def _elements(checks: list[_Check]) -> _Check:
    def check_elements(value: list[Any]) -> None:
        for index, item in enumerate(value):
            try:
                checks[min(index, len(checks) - 1)](item)
            except _Misfit as misfit:
                misfit.place = f"[{index}]{misfit.place}"
                raise

    return check_elements


def _fields(hints: dict[str, Any]) -> _Check:
    # Most fields are None, text or a flag, which their type alone shows to be right.
    checks = [
        (name, {NoneType, str, bool} & set(_choices(hint)), _checker(hint))
        for name, hint in hints.items()
    ]

    def check_fields(value: Any) -> None:
        for name, sure, check_field in checks:
            if type(field := getattr(value, name)) not in sure:
                try:
                    check_field(field)
                except _Misfit as misfit:
                    misfit.place = f".{name}{misfit.place}"
                    raise

    return check_fields


def _choices(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def _check_size(body: Body) -> None:
    if body.size > MOST_BODY_BYTES:
        raise _Misfit(f"unpacks to over {MOST_BODY_BYTES >> 20} MiB")


def _check_depth(value: Any) -> None:
    if isinstance(value, (dict, list)) and is_too_deep(value, MOST_DEPTH):
        raise _Misfit(f"is nested over {MOST_DEPTH} deep")
