"""Runs a hook just after a module is imported, so that Playhead never imports a library itself."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from playhead.runtime.context import contained
from playhead.runtime.stack import hide_frames

Hook = Callable[[ModuleType], object]


class _Loader:
    """Stands in for the real loader until the module is about to run."""

    def __init__(self, loader: Any, name: str) -> None:
        self._loader, self._name = loader, name

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._loader
        if module.__spec__:
            module.__spec__.loader = self._loader
        _finder.running.add(self._name)
        try:
            self._loader.exec_module(module)
        except BaseException as error:
            hide_frames(error)
            raise
        finally:
            _finder.running.discard(self._name)
        for hook in _finder.hooks[self._name]:
            contained(hook)(sys.modules.get(self._name, module))


class _Finder:
    def __init__(self) -> None:
        self.hooks: dict[str, list[Hook]] = {}
        self.running: set[str] = set()  # Those whose import has begun, and whose hooks are to come.

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self.hooks:
            return None
        spec = find_after(self, name, path, target)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec.loader, name)  # type: ignore[assignment]
        return spec


def find_after(
    ours: Any, name: str, path: Sequence[str] | None, target: ModuleType | None
) -> ModuleSpec | None:
    """Return what the finders that come after ours find for a module."""
    for finder in sys.meta_path[sys.meta_path.index(ours) + 1 :]:
        if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)):
            return spec
    return None


_finder = _Finder()


def when_imported(name: str, hook: Hook) -> None:
    """Call the hook just after a module is imported, or at once if it already is."""
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
    _finder.hooks.setdefault(name, []).append(hook)
    if name in sys.modules and name not in _finder.running:
        contained(hook)(sys.modules[name])


def lazily(module: str) -> Hook:
    """Return a hook that imports one of the runtime's modules, and calls its `install`."""
    return lambda target: import_module(f"playhead.runtime.{module}").install(target)


def members(module: object) -> dict[str, Any]:
    """Return a module's globals. `vars` would make a lazy module load."""
    is_module = issubclass(type(module), ModuleType)
    return object.__getattribute__(module, "__dict__") if is_module else {}
