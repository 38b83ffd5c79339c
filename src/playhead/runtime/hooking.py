"""Patches a library's functions by name, after checking that they are as the wrappers expect."""

from __future__ import annotations

import inspect
from importlib import import_module
from typing import Any, NamedTuple

from playhead import system
from playhead.runtime.patch import Wrapper, patch, patch_async


class Misfit(Exception):
    """The installed version lacks something that the adapter needs."""


class Hook(NamedTuple):
    """A library's function, and the wrapper to put around it."""

    target: str  # As in `package.module:Class.method`.
    wrapper: Wrapper  # It gets the original, then the call's arguments. Async for an async target.
    parameters: str = ""  # The target's parameters that the wrapper relies on, between spaces.


def find(target: str) -> Any:
    """Import and return `package.module:Class.method`, or raise Misfit."""
    module, _, path = target.partition(":")
    try:
        found = import_module(module)
        for name in filter(None, path.split(".")):
            found = getattr(found, name)
    except (ImportError, AttributeError):
        raise Misfit(f"it has no {target.replace(':', '.')}") from None
    return found


def hook(*hooks: Hook) -> None:
    """Patch all of them or, where one does not fit, none."""
    for target, wrapper, parameters in hooks:
        original, shown = find(target), target.replace(":", ".")
        has = system.signature(original).parameters if parameters else ()  # C may have none.
        if missing := [name for name in parameters.split() if name not in has]:
            raise Misfit(f"{shown} takes no {missing[0]}")
        forms = {inspect.iscoroutinefunction(f) for f in (original, inspect.unwrap(original))}
        if inspect.iscoroutinefunction(wrapper) not in forms:
            raise Misfit(f"{shown} has changed between sync and async")
    for target, wrapper, _ in hooks:
        module, _, path = target.partition(":")
        owner, _, name = path.rpartition(".")
        apply = patch_async if inspect.iscoroutinefunction(wrapper) else patch
        apply(find(f"{module}:{owner}"), name, wrapper)
