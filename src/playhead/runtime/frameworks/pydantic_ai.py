"""Hooks Pydantic AI: agents, and the tools of every kind of toolset."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from types import ModuleType
from typing import Any

from playhead.runtime.context import current
from playhead.runtime.frameworks.adapter import Tool, agent, serve, shallow_copy
from playhead.runtime.hooking import Hook, Misfit, find, hook
from playhead.runtime.stack import hide_frames

_RUN = "pydantic_ai.agent:_PreparedAgentRun"
_MANAGER = "pydantic_ai.tool_manager:ToolManager"
# The framework's own tools, which change what the run offers and nothing else.
_STEERING = ("tool-search", "capability-load")


def install(module: ModuleType) -> None:
    for owner, field in ((_RUN, "agent_name"), (_MANAGER, "toolset"), (_MANAGER, "tools")):
        if field not in find(f"{owner}.__dataclass_fields__"):
            raise Misfit(f"{owner.replace(':', '.')} has no {field}")
    hook(
        # Not `Agent.iter`: it names an agent after its caller's variable, which would be ours.
        Hook(f"{_RUN}.open", _open),
        Hook(f"{_MANAGER}.for_run_step", _for_run_step),
        Hook(f"{_MANAGER}._raw_execute", _execute, "validated"),
    )


@asynccontextmanager
async def _open(open_run: Any, run: Any) -> AsyncIterator[Any]:
    try:
        with agent(run.agent_name):
            async with open_run(run) as opened:
                yield opened
    except BaseException as error:
        hide_frames(error)
        raise


async def _for_run_step(prepare: Any, /, *args: Any, **kwargs: Any) -> Any:
    manager = await prepare(*args, **kwargs)
    tools = (manager.tools or {}).items()
    # An output tool, such as `final_result`, is no tool. An external one is the program's to run.
    serve(name for name, tool in tools if tool.tool_def.kind != "external")
    return manager


async def _execute(execute: Any, manager: Any, /, *args: Any, **kwargs: Any) -> Any:
    if current():
        manager = shallow_copy(manager, toolset=_AsSteps(manager.toolset))
    return await execute(manager, *args, **kwargs)


class _AsSteps:
    """Makes tool calls steps.

    It wraps the outermost toolset, where tools have the model's names.
    """

    def __init__(self, toolset: Any) -> None:
        self._toolset = toolset

    def __getattr__(self, name: str) -> Any:
        return getattr(self._toolset, name)

    async def call_tool(self, name: str, tool_args: Any, ctx: Any, tool: Any) -> Any:
        hints = (tool.tool_def.metadata or {}).get("annotations") or {}
        reads = isinstance(hints, dict) and (
            hints.get("readOnlyHint") or hints.get("read_only_hint")
        )
        return await Tool(
            name,
            tool_args,
            call_id=ctx.tool_call_id,
            effect="read" if reads else None,
            function=_function_of(tool),
            entered=getattr(tool.tool_def, "tool_kind", None) in _STEERING,
        ).call_async(lambda arguments: self._toolset.call_tool(name, arguments, ctx, tool))


def _function_of(tool: Any) -> Any:
    while hasattr(tool, "source_tool"):
        tool = tool.source_tool
    schema = getattr(getattr(tool, "call_func", None), "__self__", None)
    return getattr(schema, "function", None)
