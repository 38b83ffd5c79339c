"""Helpers for adapters that get a Python call, and not a model's arguments by name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from playhead import system
from playhead.runtime.frameworks.adapter import Arguments, Tool


def by_name(function: Any, args: tuple[Any, ...], kwargs: Arguments) -> Arguments:
    """Return a call's arguments by name.

    It never raises: the function itself refuses a bad call.
    """
    if not args:
        return kwargs
    try:
        names = list(system.signature(function).parameters)
    except (TypeError, ValueError):
        names = []
    named = {names[at] if at < len(names) else str(at): value for at, value in enumerate(args)}
    return {**named, **kwargs}


def passing(
    step: Tool, function: Any, args: tuple[Any, ...], kwargs: Arguments
) -> Callable[[Arguments], Any]:
    """Return a step's body that makes the original call, or one with a fork's changed arguments."""
    return lambda given: (
        function(*args, **kwargs) if given is step.arguments else function(**{**kwargs, **given})
    )
