"""The names that the user's own modules define or quote. Only these are worth a heap search."""

from __future__ import annotations

import _thread
import re
import sys
from contextlib import suppress
from types import ModuleType
from typing import Any

from playhead.runtime.context import unrecorded
from playhead.runtime.stack import is_playheads, is_user_file

_DEFINED = re.compile(r"def (\w+)")
_QUOTED = re.compile(r"""["']([A-Za-z_][\w.-]*)["']""")
_KEYWORD = re.compile(r"=(?<=\w=)(?=lambda|\w+[,)])")  # As in `dict(refund=pay)`.
_AFFIX = re.compile(r"^_?(?:tool_|do_|handle_)?|_tool$")


class Vocabulary:
    """Collects names from the source of the user's modules as they are imported."""

    def __init__(self) -> None:
        self._names: set[str] = set()
        self._modules: set[str] = set()
        self._module_count = 0
        self._lock = _thread.RLock()

    def among(self, words: set[str]) -> set[str]:
        """Return those of the words that the user's code knows."""
        with self._lock:  # Another thread must not see only half of the names.
            self._read_new_modules()
        main = _namespace(sys.modules.get("__main__"))
        if not str(main.get("__file__")).endswith(".py"):  # A notebook, or `python -c`.
            for value in (main, *main.values()):
                table = vars(value) if type(value) is type else value
                if type(table) is dict or value is not table:
                    self._names.update(word for word in words if word in table)
        return {w for w in words if w in self._names or w.replace("-", "_") in self._names}

    def _read_new_modules(self) -> None:
        if self._module_count != len(sys.modules):
            self._module_count = len(sys.modules)
            for name in sys.modules.copy().keys() - self._modules:
                self._modules.add(name)
                if not (is_playheads(name) or name == "sitecustomize"):
                    self._read(_namespace(sys.modules.get(name)).get("__file__"))

    def _read(self, file: object) -> None:
        if not (isinstance(file, str) and is_user_file(file)) or file.endswith((".so", ".pyc")):
            return
        with suppress(OSError), unrecorded(), open(file, encoding="utf-8", errors="replace") as f:
            source = f.read()
            defined = _DEFINED.findall(source)
            self._names.update(defined, (_AFFIX.sub("", name) for name in defined))
            self._names.update(_QUOTED.findall(source))
            for found in _KEYWORD.finditer(source):
                before = source[max(found.start() - 64, 0) : found.start()]
                self._names.add(before.replace("(", " ").replace(",", " ").split()[-1])


def _namespace(module: object) -> dict[str, Any]:
    """Return a module's names without waking it, if it is a lazy one."""
    if not issubclass(type(module), ModuleType):
        return {}
    names: dict[str, Any] = object.__getattribute__(module, "__dict__")
    return names


vocabulary = Vocabulary()
