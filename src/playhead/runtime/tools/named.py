"""Takes over the functions that the settings name as tools, as `"module:function" = "read"`."""

from __future__ import annotations

import inspect
import os
import sys
from functools import partial
from types import FrameType, FunctionType, ModuleType
from typing import Any

from playhead.runtime.context import contained, process, warn
from playhead.runtime.imports import when_imported
from playhead.runtime.patch import patch
from playhead.runtime.tools import discovery
from playhead.runtime.tools.trampoline import take_over


def install() -> None:
    """Arrange for each named function to be taken over as soon as it is defined."""
    in_script = []
    for key in process.settings.tools:
        module = key.partition(":")[0]
        if ":" not in key:
            continue
        if module == "__main__" or module in map(_module_named, sys.orig_argv[1:]):
            in_script.append(key)
        if module != "__main__":
            when_imported(module, partial(_declare_in_module, key))
    if process.handshake.get("child"):
        when_imported("multiprocessing.spawn", lambda spawn: patch(spawn, "prepare", _prepare))
    main = vars(sys.modules["__main__"])
    if in_script := [key for key in in_script if not _declare(key, main)]:
        _watch_script(in_script)


def _prepare(prepare: Any, *args: Any) -> None:
    """Declare the script's tools in a spawned worker, which runs it again without importing it."""
    prepare(*args)
    main = vars(sys.modules["__main__"])
    for key in process.settings.tools:
        module, colon, _ = key.partition(":")
        if colon and module in ("__main__", _module_named(main.get("__file__") or "")):
            _declare(key, main)


def _module_named(argument: str) -> str:
    return os.path.basename(argument).removesuffix(".py")


def _declare_in_module(key: str, module: ModuleType) -> None:
    if not _declare(key, vars(module)):
        _warn_missing(key)


def _warn_missing(key: str) -> None:
    warn(f'the settings name "{key}" under [tools], but there is no such Python function.')


@contained
def _declare(key: str, names: dict[str, Any]) -> bool:
    first, *rest = key.partition(":")[2].split(".")
    function = names.get(first)
    for part in rest:
        function = getattr(function, part, None)
    function = getattr(function, "__func__", function)
    if callable(function) and not isinstance(function, FunctionType):
        function = inspect.unwrap(function)
    if not isinstance(function, FunctionType):
        return False
    name, effect = process.settings.tools[key]
    tool = take_over(function).tool
    tool.declared, tool.is_named = (name, effect), True
    discovery.declared.add(name)
    return True


def _watch_script(keys: list[str]) -> None:
    """Trace the script, which is never imported, until these functions are defined."""

    def each_line(frame: FrameType, event: str, _: Any) -> Any:
        keys[:] = [key for key in keys if not _declare(key, frame.f_globals)]
        if event == "return":
            for key in keys:
                _warn_missing(key)
        if event == "return" or not keys:
            sys.settrace(None)
            return None
        return each_line

    def each_call(frame: FrameType, *_: Any) -> Any:
        top = frame.f_code.co_name == "<module>" and frame.f_globals.get("__name__") == "__main__"
        return each_line if top else None

    sys.settrace(each_call)
