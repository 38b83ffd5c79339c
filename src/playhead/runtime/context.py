"""Where the calling code is: in which run, under which step, and what it may do there."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import TYPE_CHECKING, Literal, NamedTuple, ParamSpec, TypeVar

from playhead.workspace.settings import Settings

if TYPE_CHECKING:
    from playhead.protocol import Handshake
    from playhead.runtime.runs import ActiveRun

P = ParamSpec("P")
T = TypeVar("T")


class Where(NamedTuple):
    """A place in a run: the step and strand that the calling code is in, and its rights."""

    run: ActiveRun
    step: str | None = None  # The parent of the next step.
    tool: str | None = None  # The innermost tool step.
    strand: str = ""
    # `live` in a tool that may use the network. `child` in a process that is part of a tool.
    access: Literal["guarded", "live", "child"] = "guarded"
    own: bool = False  # Playhead's own work, or a call that it let through. Nothing is recorded.
    served: set[str] | frozenset[str] = frozenset()  # The tools of the enclosing framework's agent.
    serving: tuple[str, ...] = ()  # The names of the framework's tool whose body this is.


class _Process:
    """The state that hooks share. There is one, as there is one `time.time` to patch."""

    def __init__(self) -> None:
        self.handshake: Handshake = {}  # From the launcher. Empty under plain Python.
        self.settings = Settings()
        self.root: Where | None = None  # The run that is the whole program.
        self.is_proxy = False  # It has no hooks, and makes steps of other programs' calls.
        self.unsaved = False  # Runs go on, and nothing of them is written. The user has been told.
        self.secure_values: list[str] = []  # Drawn in the sandbox, and not yet reported.
        self.frozen: list[object] = []  # A template's objects, which `gc` no longer lists.
        self.frozen_dicts: list[object] = []  # Those among them.
        self.warned: set[str] = set()


process = _Process()
_where: ContextVar[Where | None] = ContextVar("playhead", default=None)


def position() -> Where | None:
    """Return where the calling code is, as `current` does, but also during Playhead's own work."""
    where = _where.get()
    return process.root if where is None or where.run.ended else where


def current() -> Where | None:
    """Return where a step would go, or None if nothing is to be recorded."""
    where = position()
    return None if where is None or where.own else where


def move_to(where: Where | None) -> Where | None:
    """Set the calling code's place, and return the one that was left.

    A token would not do: it cannot cross contexts.
    """
    previous = _where.get()
    _where.set(where)
    return previous


class inside:
    """A context manager that moves the calling code to a place, and back."""

    __slots__ = ("_previous", "_where")

    def __init__(self, where: Where | None) -> None:
        self._where = where

    def __enter__(self) -> None:
        self._previous = move_to(self._where)

    def __exit__(self, *_: object) -> None:
        _where.set(self._previous)


def _as_own(where: Where) -> Where:
    run, step, tool, strand, access, _, served, serving = where  # `_replace` is thrice as slow.
    return Where(run, step, tool, strand, access, True, served, serving)


def unrecorded() -> inside:
    """Return a context manager inside which nothing is recorded."""
    where = position()
    return inside(where and _as_own(where))


def warn(message: str) -> None:
    """Print a warning once, on the real stderr."""
    if message not in process.warned:
        process.warned.add(message)
        with contextlib.suppress(OSError):
            os.write(2, f"playhead: {message}\n".encode(errors="replace"))


def contained(function: Callable[P, T]) -> Callable[P, T | None]:
    """Wrap a piece of the recorder so that a fault in it returns None.

    The exception never reaches the program.
    """

    @wraps(function)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> T | None:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            if where := position():
                where.run.fault(error)
            else:
                warn(f"the recorder failed ({error!r}). The program goes on.")
            return None

    return guarded
