"""Patches a library's functions by name, after checking that they are as the wrappers expect."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from playhead import system
from playhead.runtime.context import warn
from playhead.runtime.patch import Wrapper, patch, patch_async
from playhead.runtime.stack import is_playheads


class Misfit(Exception):
    """The installed version lacks something that the adapter needs."""


class Hook(NamedTuple):
    """A library's function, and the wrapper to put around it."""

    target: str  # As in `package.module:Class.method`.
    wrapper: Wrapper  # It gets the original, then the call's arguments. Async for an async target.
    parameters: str = ""  # The target's parameters that the wrapper relies on, between spaces.
    overrides: bool = False  # Whether each subclass's own version of the method is wrapped too.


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
    for target, wrapper, parameters, _ in hooks:
        original, shown = find(target), target.replace(":", ".")
        has = system.signature(original).parameters if parameters else ()  # C may have none.
        if missing := [name for name in parameters.split() if name not in has]:
            raise Misfit(f"{shown} takes no {missing[0]}")
        forms = {inspect.iscoroutinefunction(f) for f in (original, inspect.unwrap(original))}
        if inspect.iscoroutinefunction(wrapper) not in forms:
            raise Misfit(f"{shown} has changed between sync and async")
    for each in hooks:
        module, _, path = each.target.partition(":")
        owner, _, name = path.rpartition(".")
        apply = partial(_apply, name, _reported(each.wrapper, each.target))
        apply(found := find(f"{module}:{owner}"))
        if each.overrides:
            hook_subclasses(found, apply)


def _apply(name: str, wrapper: Wrapper, owner: Any) -> None:
    if hasattr(owner, name):
        (patch_async if inspect.iscoroutinefunction(wrapper) else patch)(owner, name, wrapper)


def _reported(wrapper: Wrapper, target: str) -> Wrapper:
    """Have another package's wrapper named if its own code fails.

    A framework would hand that error to the model as if it were the tool's. The call is not tried
    again without the wrapper, since it may have been made already.
    """
    home = str(getattr(wrapper, "__module__", ""))
    if is_playheads(home):
        return wrapper

    def report(error: Exception) -> None:
        entry = error.__traceback__
        while entry and entry.tb_next:
            entry = entry.tb_next
        if entry and entry.tb_frame.f_globals.get("__name__") in (home, __name__):
            warn(f"the adapter {home} failed in {target.replace(':', '.')}: {error!r}.")

    def reporting(*args: Any, **kwargs: Any) -> Any:
        try:
            return wrapper(*args, **kwargs)
        except Exception as error:
            report(error)
            raise

    async def reporting_async(*args: Any, **kwargs: Any) -> Any:
        try:
            return await wrapper(*args, **kwargs)
        except Exception as error:
            report(error)
            raise

    return reporting_async if inspect.iscoroutinefunction(wrapper) else reporting


def hook_subclasses(base: Any, hook: Callable[[type], None]) -> None:
    """Call `hook` on every subclass of `base`, now and whenever a new one is defined."""
    own = vars(base).get("__init_subclass__")

    def init_subclass(cls: type, /, **options: Any) -> None:
        (own.__get__(None, cls) if own else super(base, cls).__init_subclass__)(**options)
        hook(cls)

    base.__init_subclass__ = classmethod(init_subclass)
    todo = base.__subclasses__()
    while todo:
        hook(cls := todo.pop())
        todo += cls.__subclasses__()


def hook_host(library: str, units: str, *hooks: Hook) -> None:
    """Patch a host, or warn that this version's `units` of work cannot be runs."""
    try:
        hook(*hooks)
    except Misfit as error:
        warn(f"this version of {library} is not hooked ({error}), so its {units} are not runs.")
