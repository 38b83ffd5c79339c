"""Tells the user's code from libraries', and keeps Playhead's frames out of tracebacks."""

from __future__ import annotations

import os
import sys
from functools import cache
from types import CodeType, FrameType, TracebackType

from playhead.runtime.context import process
from playhead.workspace.handover import PACKAGE

TRAMPOLINE_MARK = "_playhead_args"  # The first variable of a stand-in for a tool's code.

_OURS = (os.path.join(PACKAGE, "runtime", ""), os.path.join(PACKAGE, "api", ""))
_NOT_USERS = (os.path.join(os.path.dirname(os.__file__), ""), *_OURS, "<frozen ")
START = os.path.join(os.getcwd(), "")


@cache
def is_user_file(filename: str) -> bool:
    """Far quicker than `is_user_code`, and true wherever that is, so loops ask this first."""
    _, installed, rest = filename.rpartition("-packages" + os.sep)
    if installed:
        return rest.partition(os.sep)[0].removesuffix(".py") in process.settings.texts("user_code")
    return not filename.startswith(_NOT_USERS)


def is_user_code(code: CodeType, module_globals: dict[str, object]) -> bool:
    filename = code.co_filename
    if filename == "<string>":  # Made by `exec`, as a dataclass's `__init__` is; or `python -c`.
        home = module_globals.get("__file__")
        return is_user_file(home) if isinstance(home, str) else _is_main(module_globals)
    return is_user_file(filename)


def _is_main(module_globals: dict[str, object]) -> bool:
    return module_globals.get("__name__") == "__main__"


def is_user_class(cls: type) -> bool:
    name = getattr(cls, "__module__", None)
    file = getattr(sys.modules.get(name), "__file__", None) if isinstance(name, str) else None
    return is_user_file(file) if isinstance(file, str) else name == "__main__"


def _is_ours(code: CodeType) -> bool:
    return code.co_filename.startswith(_OURS) or code.co_varnames[:1] == (TRAMPOLINE_MARK,)


def source_line() -> str | None:
    """The innermost line of the user's code, as `file:line`."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        code = frame.f_code
        if (
            is_user_file(code.co_filename)
            and is_user_code(code, frame.f_globals)
            and not _is_ours(code)
        ):
            return f"{code.co_filename.removeprefix(START)}:{frame.f_lineno}"
        frame = frame.f_back
    return None


def called_from(*modules: str) -> bool:
    """Whether a frame of one of these modules, or of a module inside one, is on the stack."""
    inner = tuple(f"{module}." for module in modules)
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if f"{frame.f_globals.get('__name__')}.".startswith(inner):
            return True
        frame = frame.f_back
    return False


def user_function() -> str | None:
    """Name the innermost function of the user's as the settings would, if there is one."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        code = frame.f_code
        name = getattr(code, "co_qualname", code.co_name)
        if "<" not in name and is_user_code(code, frame.f_globals) and not _is_ours(code):
            module = frame.f_globals.get("__name__")
            if module == "__main__":
                module = os.path.basename(code.co_filename).removesuffix(".py")
            return f"{module}:{name}"
        frame = frame.f_back
    return None


def hide_frames(error: BaseException) -> None:
    """Call this in an `except` block, before a bare `raise`, which adds no frame of its own."""
    kept: list[TracebackType] = []
    entry = error.__traceback__
    while entry:
        if not _is_ours(entry.tb_frame.f_code):
            kept.append(entry)
        entry = entry.tb_next
    for before in reversed(kept):
        before.tb_next, entry = entry, before
    error.__traceback__ = entry
