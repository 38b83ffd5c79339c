"""One import that a template has made: what it depended on, and what it changed."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import atexit
import os
import posix
import random
import signal
import stat
import sys
import threading
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from playhead.runtime.context import process
from playhead.runtime.warm.reports import environment
from playhead.workspace.handshake import OF_ONE_RUN, is_volatile

if TYPE_CHECKING:
    from playhead.protocol import ImportReport

Stamp = tuple[int, int] | None
# Python looks these up each time, and both programs and libraries set them.
HOOKS = {
    "excepthook": (sys, threading),
    "displayhook": (sys,),
    "unraisablehook": (sys,),
    "breakpointhook": (sys,),
    "showwarning": (warnings,),
}
_SIGNALS = signal.valid_signals()


def stamp(path: str, stat_of: Callable[[str], os.stat_result] = posix.stat) -> Stamp:
    """Return a file's time of change and size, or None if it is not there."""
    try:
        found = stat_of(path)
    except OSError:
        return None
    return found.st_mtime_ns, found.st_size


def kind_of(path: str) -> int | None:
    """Return whether a path is a file, a directory or something else. None if it is not there."""
    try:
        return stat.S_IFMT(os.stat(path).st_mode)
    except (OSError, ValueError):
        return None


def listing_of(path: str) -> set[str] | None:
    """Return the names in a directory, or None if it cannot be listed."""
    try:
        return set(os.listdir(path)) - {"__pycache__"}
    except (OSError, ValueError):
        return None


def change_environment(old: Mapping[str, str], new: Mapping[str, str]) -> None:
    """Set and unset the variables in which `new` differs from `old`."""
    for name in old.keys() - new.keys():
        os.environ.pop(name, None)
    os.environ.update({name: value for name, value in new.items() if old.get(name) != value})


class Globals(NamedTuple):
    """The settings of Python that both a program and its libraries change."""

    environ: dict[str, str]
    path: list[str]
    filters: list[Any]  # Of warnings.
    levels: dict[Any, int]  # By logger.
    handlers: list[Any]  # Of the root logger.
    hooks: dict[tuple[ModuleType, str], Any]
    signals: dict[int, Any]

    @classmethod
    def now(cls) -> Globals:
        root = getattr(sys.modules.get("logging"), "root", None)
        loggers = (root, *root.manager.loggerDict.values()) if root else ()
        levels = {each: each.level for each in loggers if getattr(each, "level", 0)}
        handlers = list(root.handlers) if root else []
        hooks = {(m, name): getattr(m, name, None) for name, ms in HOOKS.items() for m in ms}
        signals = {int(number): _signal.getsignal(number) for number in _SIGNALS}
        filters = list(warnings.filters)
        return cls(environment(), list(sys.path), filters, levels, handlers, hooks, signals)

    def change_to(self, new: Globals) -> None:
        """Make the changes that lead from these settings to the others, and leave the rest."""
        change_environment(self.environ, new.environ)
        if new.path != self.path:
            sys.path[:] = new.path
        if new.filters != self.filters:
            _change_list(warnings.filters, self.filters, new.filters)
            vars(warnings)["_filters_mutated"]()
        for logger in self.levels.keys() | new.levels.keys():
            usual = 30 if logger.parent is None else 0  # The root's, before `logging` was there.
            if (level := new.levels.get(logger, usual)) != self.levels.get(logger, usual):
                logger.setLevel(level)
        if new.handlers != self.handlers:
            _change_list(sys.modules["logging"].root.handlers, self.handlers, new.handlers)
        for module, name in _changed(self.hooks, new.hooks):
            setattr(module, name, new.hooks[module, name])
        for number in _changed(self.signals, new.signals):
            _signal.signal(number, new.signals[number] or _signal.SIG_DFL)


def _changed(old: Mapping[Any, Any], new: Mapping[Any, Any]) -> list[Any]:
    return [key for key, value in new.items() if value is not old[key]]


def _change_list(present: Any, old: list[Any], new: list[Any]) -> None:
    """Remove from a list what `new` has lost, and add what it has gained at the same end."""
    first = next((at for at, each in enumerate(new) if each in old), len(new))
    before, after = new[:first], [each for each in new[first:] if each not in old]
    kept = [each for each in present if each not in (*before, *after)]
    present[:] = [*before, *(each for each in kept if each in new or each not in old), *after]


class ExitHandler(NamedTuple):
    """A call of `atexit.register`."""

    module: str  # That made it.
    function: Callable[..., object]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def register(self) -> None:
        atexit.register(self.function, *self.args, **self.kwargs)


@dataclass(eq=False)
class Preloaded:
    """An import of a library, with every module that it brought in.

    It is hidden until the program asks for one of them.
    """

    report: ImportReport
    before: Globals
    after: Globals
    modules: dict[str, ModuleType] = field(default_factory=dict)
    # What it added to earlier packages, such as a submodule: their globals, a name and its value.
    attributes: list[tuple[dict[str, Any], str, Any]] = field(default_factory=list)
    variables: set[str] = field(default_factory=set)  # Those that it read by name.
    lists_variables: bool = False
    reads_arguments: bool = False
    is_native: bool = False  # It loaded native code, which may have read any variable.
    files: dict[str, Stamp] = field(default_factory=dict)  # Those it read that are not installed.
    # The paths that it only looked for or listed: how to look again, and what it saw.
    seen: dict[tuple[Callable[[str], object], str], object] = field(default_factory=dict)
    secure_values: list[str] = field(default_factory=list)
    bits: list[int] = field(default_factory=list)  # The sizes that it took from `random`.
    at_exit: list[ExitHandler] = field(default_factory=list)

    def hide(self) -> None:
        """Make it look as if the import had not been made."""
        for name in self.modules:
            sys.modules.pop(name, None)
        for space, name, _ in self.attributes:
            space.pop(name, None)
        self.after.change_to(self.before)
        for handler in self.at_exit:
            atexit.unregister(handler.function)

    def show(self) -> None:
        """Do what the import would."""
        sys.modules.update(self.modules)
        for space, name, value in self.attributes:
            space.setdefault(name, value)
        self.before.change_to(self.after)
        process.secure_values += self.secure_values
        for handler in self.at_exit:
            handler.register()
        for size in self.bits:  # A program that has seeded it goes on from the same place.
            random.Random.getrandbits(vars(random)["_inst"], size)

    def difference(self) -> str | None:
        """Say why the import might come out otherwise if it were made now, or return None."""
        report, environ = self.report, environment()
        for name in sorted({name for name, _ in environ.items() ^ report["environ"].items()}):
            is_listed = self.lists_variables and name not in OF_ONE_RUN
            if name in self.variables or is_listed or (self.is_native and not is_volatile(name)):
                return f"the variable {name} differs"
        for path, then in self.files.items():
            if stamp(path, os.stat) != then:
                return f"{path} differs"
        for (look, path), seen in self.seen.items():
            if look(path) != seen:
                return f"{path} differs"
        # The library may have kept what it replaced, to call it later.
        for module, name in _changed(self.before.hooks, self.after.hooks):
            if getattr(module, name, None) is not self.before.hooks[module, name]:
                return f"{module.__name__}.{name} differs"
        for number in _changed(self.before.signals, self.after.signals):
            is_main = threading.current_thread() is threading.main_thread()
            if not is_main or _signal.getsignal(number) is not self.before.signals[number]:
                return f"the handler of signal {number} differs"
        sets_up_logging = self.after.handlers != self.before.handlers
        differs = {
            "sys.path": sys.path != report["path"],
            "the working directory": stamp(".") is None or os.getcwd() != report["cwd"],
            "sys.argv": self.reads_arguments and sys.argv != report["argv"],
            "sys.modules": not self.modules.keys().isdisjoint(sys.modules.keys()),
            "logging": sets_up_logging and Globals.now().handlers != self.before.handlers,
        }
        return next((f"{what} differs" for what, does in differs.items() if does), None)
