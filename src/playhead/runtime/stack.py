"""Tells the user's code from libraries', and keeps Playhead's frames out of tracebacks."""

from __future__ import annotations

import os
import sys
from functools import cache
from types import CodeType, FrameType, TracebackType

from playhead.runtime.context import process
from playhead.workspace.handshake import PACKAGE

TRAMPOLINE_MARK = "_playhead_args"  # The first variable of a trampoline.

_OURS = tuple(os.path.join(PACKAGE, name, "") for name in ("runtime", "api", "proxy"))
_NOT_USERS = (os.path.join(os.path.dirname(os.__file__), ""), *_OURS, "<frozen ")
START = os.path.join(os.getcwd(), "")


@cache
def is_user_file(filename: str) -> bool:
    """Return whether a file holds the user's code.

    It is far quicker than `is_user_code`, and true wherever that is, so loops ask this first.
    """
    _, installed, rest = filename.rpartition("-packages" + os.sep)
    if installed:
        return rest.partition(os.sep)[0].removesuffix(".py") in process.settings.texts("user_code")
    return not filename.startswith(_NOT_USERS)


def is_user_code(code: CodeType, module_globals: dict[str, object]) -> bool:
    """Return whether the code is the user's, and not a library's or Playhead's."""
    filename = code.co_filename
    if filename == "<string>":  # Made by `exec`, as a dataclass's `__init__` is; or `python -c`.
        home = module_globals.get("__file__")
        return is_user_file(home) if isinstance(home, str) else _is_main(module_globals)
    return is_user_file(filename)


def is_playheads(module: str) -> bool:
    """Return whether it is one of Playhead's modules.

    In a checkout their files look like the user's.
    """
    return module.partition(".")[0] == "playhead" and not module.startswith("playhead.demo")


def _is_main(module_globals: dict[str, object]) -> bool:
    return module_globals.get("__name__") == "__main__"


def package_of(filename: str) -> str:
    """Return the directory or file that an installed file has under `site-packages`."""
    return filename.rpartition("-packages" + os.sep)[2].partition(os.sep)[0]


def file_of(cls: type) -> str | None:
    """Return the file of the module that defines a class, if it has one."""
    name = getattr(cls, "__module__", None)
    file = getattr(sys.modules.get(name), "__file__", None) if isinstance(name, str) else None
    return file if isinstance(file, str) else None


def is_user_class(cls: type) -> bool:
    file = file_of(cls)
    return is_user_file(file) if file else getattr(cls, "__module__", None) == "__main__"


class Callers:
    """The functions that are on the stack when it is made."""

    __slots__ = ("_codes",)

    def __init__(self) -> None:
        self._codes: list[CodeType] = []
        frame: FrameType | None = sys._getframe(1)
        while frame:
            self._codes.append(frame.f_code)
            frame = frame.f_back

    @property
    def files(self) -> set[str]:
        return {code.co_filename for code in self._codes}

    def include(self, code: CodeType) -> bool:
        """Return whether this function is among them. Its code may have been copied since."""
        name = code.co_name
        return any(each.co_name == name and each == code for each in self._codes)


def _is_ours(code: CodeType) -> bool:
    return code.co_filename.startswith(_OURS) or code.co_varnames[:1] == (TRAMPOLINE_MARK,)


def source_line() -> str | None:
    """Return the innermost line of the user's code, as `file:line`."""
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
    """Return whether a frame of one of these modules, or of one inside them, is on the stack."""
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


def calling_function() -> str | None:
    """Return the name of the user's innermost function, to name an agent that has no name."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        code = frame.f_code
        if is_user_code(code, frame.f_globals) and code.co_name.isidentifier():
            return code.co_name
        frame = frame.f_back
    return None


def _is_standard(filename: str) -> bool:
    return filename.startswith(_NOT_USERS) and "-packages" not in filename


def called_by_user() -> bool:
    """Return whether the user's code does this, with at most the standard library in between."""
    frame: FrameType | None = sys._getframe(1)
    while frame and (_is_ours(frame.f_code) or _is_standard(frame.f_code.co_filename)):
        frame = frame.f_back
    return frame is not None and is_user_code(frame.f_code, frame.f_globals)


def called_from_text() -> bool:
    """Return whether code that was given to `eval` or `exec` is on the stack."""
    return any(file[:1] == "<" and not file.startswith("<frozen ") for file in Callers().files)


def hide_frames(error: BaseException) -> None:
    """Remove Playhead's frames from an error's traceback.

    Call this in an `except` block, before a bare `raise`, which adds no frame of its own.
    """
    kept: list[TracebackType] = []
    entry = error.__traceback__
    while entry:
        if not _is_ours(entry.tb_frame.f_code):
            kept.append(entry)
        entry = entry.tb_next
    for before in reversed(kept):
        before.tb_next, entry = entry, before
    error.__traceback__ = entry
