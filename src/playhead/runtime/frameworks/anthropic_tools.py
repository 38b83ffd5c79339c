"""Hooks the tool runner of Anthropic's SDK."""

from __future__ import annotations

import inspect
from types import ModuleType
from typing import Any

from playhead.runtime.context import contained
from playhead.runtime.frameworks.adapter import Tool, agent
from playhead.runtime.hooking import Hook, hook
from playhead.runtime.patch import patch, patch_async
from playhead.runtime.stack import calling_function

_TOOLS = "anthropic.lib.tools"
_RUNNERS = "anthropic.lib.tools._beta_runner"


def install(module: ModuleType) -> None:
    hook(
        Hook(f"{_TOOLS}:BetaFunctionTool.call", _call, "input"),
        Hook(f"{_TOOLS}:BetaAsyncFunctionTool.call", _call_async, "input"),
        Hook(f"{_RUNNERS}:BaseSyncToolRunner.__run__", _run),
        Hook(f"{_RUNNERS}:BaseAsyncToolRunner.__run__", _run),
    )


def _run(run: Any, runner: Any) -> Any:
    """Run a tool runner in an agent span, named after the calling function since it has no name."""
    _hook_builtin_tools(runner)
    return agent(calling_function() or "tool_runner").over(run(runner))


@contained
def _hook_builtin_tools(runner: Any) -> None:
    """Hook the runner's built-in tools, such as memory, which each have a `call` of their own."""
    for tool in getattr(runner, "_runnable_tools", dict)().values():
        if inspect.iscoroutinefunction(tool.call):
            patch_async(type(tool), "call", _call_async)
        else:
            patch(type(tool), "call", _call)


def _call(call: Any, tool: Any, /, input: Any) -> Any:
    if not isinstance(input, dict):
        return call(tool, input)  # The SDK refuses it.
    return _step(tool, input).call(lambda given: call(tool, given))


async def _call_async(call: Any, tool: Any, /, input: Any) -> Any:
    if not isinstance(input, dict):
        return await call(tool, input)
    return await _step(tool, input).call_async(lambda given: call(tool, given))


def _step(tool: Any, arguments: dict[str, Any]) -> Tool:
    return Tool(tool.name, arguments, function=getattr(tool, "func", None))
