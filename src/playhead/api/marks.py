"""Ways to say what cannot be discovered. With no recording active, they do nothing."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, TypeVar, cast, overload

from playhead import system
from playhead.api.wrapping import wrap, wrap_in
from playhead.runtime import debugging
from playhead.runtime.context import position, process, warn
from playhead.runtime.spans import AlsoAsync, Scope, Span, keep_state
from playhead.runtime.tools import discovery
from playhead.runtime.tools.functions import ToolFunction

F = TypeVar("F", bound=Callable[..., Any])
Effect = Literal["read", "write", "local"]


def _declare(function: F, name: str | None, effect: str | None) -> F:
    if isinstance(function, staticmethod | classmethod):
        return cast(F, type(function)(_declare(function.__func__, name, effect)))
    declared = ToolFunction(function, system.signature(function))
    declared.declared = (name or function.__name__, effect)
    discovery.declared.add(declared.declared[0])
    discovery.effects[declared.declared[0]] = effect
    call = declared.call_async if declared.form == "awaitable" else declared.call
    return cast(F, wrap(function, call))


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(*, effect: Effect | None = None, name: str | None = None) -> Callable[[F], F]: ...
def tool(function: Any = None, /, *, effect: str | None = None, name: str | None = None) -> Any:
    """Make every call of a function a tool step.

    `effect` is `read` (a fork may run it), `write` (only if allowed) or `local` (it changes only
    the program's own memory, and runs again in a replay). `name` is what the model calls it.
    """
    if effect not in (None, "read", "write", "local") or isinstance(function, str):
        raise ValueError('write it as @tool, or @tool(effect="read"), "write" or "local"')
    if function is None:
        return lambda function: _declare(function, name, effect)
    return _declare(function, name, effect)


@overload
def retrieval(function: F, /) -> F: ...
@overload
def retrieval(*, name: str | None = None) -> Callable[[F], F]: ...
def retrieval(function: Any = None, /, *, name: str | None = None) -> Any:
    """Make every call of a function a retrieval step: its arguments are the query."""
    if function is None:
        return lambda function: _declare(function, name, "retrieval")
    return _declare(function, name, "retrieval")


class span(AlsoAsync[None]):
    """Group the steps inside a `with` block or a decorated function. `intent` says what for."""

    def __init__(self, name: str, intent: str | None = None) -> None:
        self._span = Span(str(name), intent)

    def __enter__(self) -> None:
        self._span.__enter__()

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._span.__exit__(kind, error, traceback)

    def __call__(self, function: F) -> F:
        return cast(F, wrap_in(function, lambda *_: self._span.begin() or Scope()))


def state(**values: Any) -> dict[str, Any]:
    """Keep a snapshot of the agent's plan or memory as a step. Returns the values by name.

    Go on with what it returns, and a fork can change them with `--state`.
    """
    return keep_state("state", values) or values


# Breakpoints in code.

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
        system.require_posix("The debugger")
        from playhead.runtime.attach import attach

        attach(step=step)
    return agent
