"""Tells the executor which libraries an execution imports, so that a template can follow."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType
from typing import TYPE_CHECKING, Any

from playhead.runtime import secure_random
from playhead.runtime.channel import ChannelSink
from playhead.runtime.context import process
from playhead.runtime.imports import find_after
from playhead.runtime.patch import patch
from playhead.runtime.stack import is_playheads, is_user_file
from playhead.workspace.handshake import VARIABLE, stream_identity

if TYPE_CHECKING:
    from playhead.protocol import ImportReport, Mismatch, UnfitImport

_MOST_SEARCHES, _SHORTEST = 50, 8  # Of messages for random values, and of a value's spelling.


def is_users(spec: ModuleSpec) -> bool:
    """Return whether a module is the user's, or a namespace with a part of theirs."""
    places = [spec.origin] if spec.has_location else spec.submodule_search_locations or ()
    return not is_playheads(spec.name) and any(is_user_file(place or "") for place in places)


def is_basic(module: str) -> bool:
    """Return whether a module is part of Python or of Playhead, and so no library."""
    top = module.partition(".")[0]
    return top in sys.stdlib_module_names or top.startswith(("_sysconfig", "__", "playhead"))


def environment() -> dict[str, str]:
    """Return the variables, without the handshake."""
    return {name: value for name, value in os.environ.items() if name != VARIABLE}


class Reporter:
    """A finder that reports each import of a library which is not part of another one."""

    def __init__(self) -> None:
        self._pipe, self._pid = process.handshake["reports"], os.getpid()
        self._identity = stream_identity(self._pipe)
        self._outer = ""
        self.has_acted = False
        self._drawn: dict[bytes, str] = {}  # Secure random values, by the import that drew each.
        self._searches = _MOST_SEARCHES
        os.set_inheritable(self._pipe, False)
        secure_random.listeners.append(self._draws)
        patch(ChannelSink, "send", self._send)

    def _is_importing(self) -> bool:
        outer = getattr(sys.modules.get(self._outer), "__spec__", None)
        return bool(getattr(outer, "_initializing", False))

    def _draws(self, spellings: Sequence[str]) -> None:
        if self._is_importing():
            self.note_drawn(self._outer, spellings)

    def note_drawn(self, module: str, spellings: Sequence[str]) -> None:
        """Note the secure random values of an import, which its warm executions would share."""
        self._drawn |= {text.encode(): module for text in spellings if len(text) >= _SHORTEST}

    def _send(self, send: Any, sink: ChannelSink, record: Any, payload: bytes) -> Any:
        """Report an import whose random value leaves the program. Most are salts, and never do."""
        self.has_acted = True
        if payload and self._drawn and self._searches:
            self._searches -= 1
            if module := next((by for text, by in self._drawn.items() if text in payload), None):
                self._drawn = {text: by for text, by in self._drawn.items() if by != module}
                self.tell({"unfit": module, "does": "draws a random value that is used later"})
        return send(sink, record, payload)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return self.reported(name, path, target, sys._getframe(2))

    def reported(
        self,
        name: str,
        path: Sequence[str] | None,
        target: ModuleType | None,
        frame: FrameType | None,
    ) -> ModuleSpec | None:
        """Find a module for the frame that asks, and report it if it is to be imported."""
        if self._is_importing() or not frame:
            return None
        if frame.f_code.co_name != "_find_and_load_unlocked":  # It only looks for the module.
            return None
        spec = find_after(self, name, path, target)
        if spec and not is_users(spec):
            while frame and "importlib" in frame.f_code.co_filename:
                frame = frame.f_back
            is_asked = bool(frame and is_user_file(frame.f_code.co_filename))
            self._outer = name
            self.importing(name, by_user=is_asked and not is_basic(name))
        return spec

    def importing(self, name: str, *, by_user: bool) -> None:
        """Report an import that is about to begin, with all that it may depend on."""
        with contextlib.suppress(OSError):  # The working directory may be gone.
            report: ImportReport = {
                "module": name,
                "by_user": by_user,
                "environ": environment(),
                "path": list(map(str, sys.path)),
                "cwd": os.getcwd(),
                "argv": list(map(str, sys.argv)),
                "main": getattr(sys.modules.get("__main__"), "__file__", None),
            }
            self.tell(report)

    def tell(self, report: ImportReport | Mismatch | UnfitImport) -> None:
        """Send a report, unless this is a child or the program has closed the pipe."""
        if os.getpid() == self._pid and stream_identity(self._pipe) == self._identity:
            with contextlib.suppress(OSError):
                os.write(self._pipe, json.dumps(report).encode() + b"\n")


def install() -> None:
    sys.meta_path.insert(0, Reporter())
