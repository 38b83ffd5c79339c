"""In a warm execution: hands the program each preloaded library when it imports it.

Until then the library is hidden, so the program sees what it would after a cold start. If the
import might now come out otherwise, the program starts again cold, or the library is imported anew.
"""

from __future__ import annotations

import contextlib
import copy
import os
import posix
import sys
from _thread import RLock
from collections.abc import Iterable, Sequence
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from types import ModuleType
from typing import Any

from playhead.runtime import audit
from playhead.runtime.context import process
from playhead.runtime.files import events
from playhead.runtime.imports import find_after, members
from playhead.runtime.patch import patch
from playhead.runtime.stack import START, hide_frames
from playhead.runtime.warm.preload import Preloader
from playhead.runtime.warm.preloaded import HOOKS, Preloaded
from playhead.runtime.warm.reports import Reporter
from playhead.workspace import handshake


class Originals:
    """The globals of the modules that a program is likely to patch, as the template has them.

    Those are the standard library, and what the user's code imports. A library that is imported
    after such a patch may bind the replacement, and one that was preloaded has bound the original.
    """

    def __init__(self, imports: Sequence[Preloaded]) -> None:
        names = {name for name in sys.modules if name.partition(".")[0] in sys.stdlib_module_names}
        names |= {each.report["module"] for each in imports if each.report["by_user"]}
        modules = {name: sys.modules[name] for name in names if name in sys.modules}
        self._known = [(name, m, members(m), members(m).copy()) for name, m in modules.items()]

    def patched(self) -> str | None:
        """Name a function, class or module that has been replaced, or return None."""
        for name, module, now, then in self._known:
            if sys.modules.get(name, module) is not module:
                return name
            with contextlib.suppress(Exception):  # A new value may refuse to be compared.
                if now == then:
                    continue
            for key, old in then.items():
                new = now.get(key, old)
                if new is not old and _counts(key, old) and not _is_our_hook(new):
                    return f"{name}.{key}"
            then.update(now)
        return None


def _counts(name: str, value: object) -> bool:
    is_code = callable(value) or type(value) is ModuleType or name in ("stdout", "stderr")
    return is_code and name not in HOOKS


def _is_our_hook(value: object) -> bool:
    """Return whether it is the runtime's. A wrapper of the program's copies that one's mark."""
    file = getattr(getattr(value, "__code__", None), "co_filename", "")
    return str(file).startswith(handshake.PACKAGE)


class Shelf(Reporter):
    """A finder for the hidden modules. It reports any other import, as after a cold start."""

    def __init__(self, preloader: Preloader, originals: Originals) -> None:
        super().__init__()
        self._hidden, self._originals, self._lock = list(preloader.imports), originals, RLock()
        self._preloader = preloader
        self._as_started = dict(os.environ), list(sys.orig_argv)
        patch(sys.stderr, "write", self._writes)
        audit.on(events.EVENTS, self._changes)
        if process.handshake["sandbox"]["has_past"]:
            self._require_same_files()

    def _writes(self, write: Any, text: str) -> Any:
        self.has_acted = True
        return write(text)

    def _changes(self, event: str, args: tuple[Any, ...]) -> None:
        if not self.has_acted and (event != "open" or args[2] & events.WRITING):
            self.has_acted = not isinstance(args[0], int) and "__pycache__" not in str(args[0])

    def _holder(self, name: str) -> Preloaded | None:
        return next((each for each in self._hidden[:] if name in each.modules), None)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if holder := self._holder(name):
            spec = members(holder.modules[name]).get("__spec__")
            if not (isinstance(spec, ModuleSpec) and spec.name == name):
                spec = find_after(self, name, path, target)
            if spec:
                spec = copy.copy(spec)
                spec.loader = _Loader(self, spec.loader, name)  # type: ignore[assignment]
                return spec
        return self.reported(name, path, target, sys._getframe(2))

    def importing(self, name: str, *, by_user: bool) -> None:
        with self._lock:
            if by_user:
                self._require_turn(name, self._hidden)
        super().importing(name, by_user=by_user)

    def bring_out(self, name: str) -> None:
        """Show a module's import, and those before it. If one differs, none is left hidden."""
        with self._lock:
            if holder := self._holder(name):
                self._require_turn(name, self._hidden[: self._hidden.index(holder)])
                self._require_same_files()
                if self._hidden and (patched := self._originals.patched()):
                    self._give_up(f"the program patches {patched}")
            while self._holder(name):
                if why := self._hidden[0].difference():
                    self._give_up(why)
                else:
                    (shown := self._hidden[0]).show()
                    del self._hidden[0]
                    self.note_drawn(shown.report["module"], shown.secure_values)

    def _require_same_files(self) -> None:
        """Give up if the run's past, or the run itself, has installed or hidden a library."""
        if self._preloader.differs_in_view():
            self._give_up("the run's own files differ")

    def _require_turn(self, name: str, passed: Iterable[Preloaded]) -> None:
        """Start again if the program's own first imports have another order than the template's."""
        if not self.has_acted and any(each.report["by_user"] for each in passed):
            self._give_up(f"{name} is imported earlier")

    def _give_up(self, why: str) -> None:
        """Start the program again, cold. If it has acted already, let it import the rest anew.

        Native code cannot be loaded twice, so its packages are kept.
        """
        first = self._hidden[0].report["module"] if self._hidden else "anything"
        self.tell({"differs": first, "why": why, "starts_again": not self.has_acted})
        if not self.has_acted:
            environ, command = self._as_started
            process.handshake["sandbox"]["has_past"] = False  # It has been restored.
            posix.chdir(START)
            os.set_inheritable(process.handshake["reports"], True)
            environ = handshake.environment(environ, process.handshake)
            os.execve(sys.executable, [sys.executable, *command[1:]], environ)
        rest = {name: module for each in self._hidden for name, module in each.modules.items()}
        at_exit = [handler for each in self._hidden for handler in each.at_exit]
        self._hidden.clear()
        native = {name for name, module in rest.items() if _is_native(module)}
        whole = {_top(name) for name in native} - {_top(first)}
        for name, module in rest.items():
            if name in native or (_top(name) in whole):
                sys.modules.setdefault(name, module)
                parent, _, child = name.rpartition(".")
                members(sys.modules.get(parent)).setdefault(child, module)
        for handler in at_exit:
            if _top(handler.module) in whole:
                handler.register()


def _top(name: str) -> str:
    return name.partition(".")[0]


def _is_native(module: ModuleType) -> bool:
    return str(members(module).get("__file__")).endswith(tuple(EXTENSION_SUFFIXES))


class _Loader:
    """Stands in for a hidden module's loader, and gives Python the module that is there already."""

    def __init__(self, shelf: Shelf, loader: Any, name: str) -> None:
        self._shelf, self._loader, self._name = shelf, loader, name

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        try:
            self._shelf.bring_out(self._name)
            module = sys.modules.get(self._name) or import_module(self._name)
        except BaseException as error:
            hide_frames(error)
            raise
        self._own = {n: v for n, v in members(module).items() if n in ("__spec__", "__loader__")}
        return module

    def exec_module(self, module: ModuleType) -> None:
        members(module).update(self._own)  # Python has put ours there.
