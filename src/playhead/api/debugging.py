"""Breakpoints in code."""

from __future__ import annotations

from typing import Any, TypeVar, overload

from playhead.runtime import debugging
from playhead.runtime.context import position, process, warn

T = TypeVar("T")


def xray(tool: T, /) -> T:
    """Mark a tool as a breakpoint. It returns the very same function, or framework's tool."""
    name = getattr(tool, "__name__", None) or getattr(tool, "name", None)
    if not isinstance(name, str):
        raise TypeError("write it as @xray, above a function or a tool that has a name")
    debugging.mark(name)
    return tool


@overload
def auto_debug(agent: None = None, step: bool = False) -> None: ...
@overload
def auto_debug(agent: T, step: bool = False) -> T: ...
def auto_debug(agent: Any = None, step: bool = False) -> Any:
    """From here on, stop at each `@xray` tool, or with `step` at every tool. Returns `agent`.

    It holds for every agent in the process. In a recording, replay or fork it does nothing.
    """
    if process.handshake:
        debugging.tell({"t": "debug", "step": step})
    elif position():
        warn("auto_debug does nothing inside playhead.record. Call it before.")
    else:
        from playhead.runtime.attach import attach

        attach(step=step)
    return agent
