"""Lets a warm execution exit without taking the template's modules apart.

Python would visit each of their objects, and so copy every page that it shares with the template.
The program's own modules are still finalized as usual.
"""

from __future__ import annotations

import ctypes
import gc
import sys
from _io import _IOBase
from types import ModuleType

from playhead.runtime.context import process


def leave_libraries(libraries: set[str]) -> None:
    """Hide these modules from Python's exit. Call it after every other handler of `atexit`."""
    left = [sys.modules.pop(name) for name in libraries if name in sys.modules]
    # Python empties a module that something still holds, and a library may hold what it had.
    own = [each for each in sys.modules.values() if type(each) is ModuleType]
    ctypes.pythonapi.Py_IncRef(ctypes.py_object([left, own, process.frozen]))
    vars(sys)["playhead_files"] = _Files()  # Python empties `sys` after all other modules.


class _Files:
    """Closes the files that only a library holds, as taking that library apart would."""

    def __init__(self) -> None:
        streams = {id(each) for each in (sys.stdout, sys.stderr)}
        found = (each for each in gc.get_objects() if issubclass(type(each), _IOBase))
        self._files = [each for each in found if id(each) not in streams]
        self._error = Exception  # Globals are gone by then.

    def __del__(self) -> None:
        for method in ("flush", "close"):
            for file in self._files[::-1]:
                try:  # noqa: SIM105
                    getattr(file, method)()
                except self._error:
                    pass
