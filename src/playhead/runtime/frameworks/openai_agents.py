"""Hooks the OpenAI Agents SDK: agents, hand-offs, and the tools that run in the program."""

from __future__ import annotations

import json
from contextvars import ContextVar
from functools import wraps
from types import ModuleType
from typing import Any

from playhead.dialects import openai_actions
from playhead.runtime.context import current, inside
from playhead.runtime.frameworks import openai_agents_actions
from playhead.runtime.frameworks.adapter import (
    Arguments,
    Tool,
    agent,
    arguments_in,
    serve,
    shallow_copy,
)
from playhead.runtime.hooking import Hook, find, hook
from playhead.runtime.spans import OpenSpan

_INNER = "agents.run_internal"


def install(module: ModuleType) -> None:
    find("agents.tool:FunctionTool._is_agent_tool")
    find(f"{_INNER}.agent_bindings:AgentBindings")
    hook(
        Hook("agents.run:AgentRunner.run", _run),
        Hook("agents.run:start_streaming", _run),
        Hook("agents.run:run_single_turn", _turn, "bindings"),
        Hook("agents.run:resolve_interrupted_turn", _turn, "bindings"),
        Hook(f"{_INNER}.run_loop:run_single_turn_streamed", _turn, "bindings"),
        Hook(f"{_INNER}.run_loop:resolve_interrupted_turn", _turn, "bindings"),
        Hook(f"{_INNER}.run_loop:get_all_tools", _tools),
        Hook(f"{_INNER}.run_loop:get_handoffs", _hand_offs),
        Hook(f"{_INNER}.turn_resolution:execute_handoffs", _hand_off, "run_handoffs"),
        Hook(
            f"{_INNER}.tool_execution:_invoke_function_tool_with_metadata",
            _function_tool,
            "function_tool context arguments",
        ),
        *openai_agents_actions.HOOKS,
    )


class _Floor:
    """Keeps a span open for the agent that has the conversation, until it hands off."""

    def __init__(self) -> None:
        self._name: str | None = None
        self._span: OpenSpan | None = None

    def held_by(self, name: str) -> inside:
        """Return a context inside this agent's span, ending the previous
        agent's span if it differs.
        """
        if name != self._name:
            self.end()
            self._name, self._span = name, agent(name).begin()
        return inside(self._span.where if self._span else current())

    def end(self, error: BaseException | None = None) -> None:
        if self._span:
            self._span.end(error)


_floor: ContextVar[_Floor | None] = ContextVar("playhead_floor", default=None)


async def _run(run: Any, /, *args: Any, **kwargs: Any) -> Any:
    floor = _Floor()
    token = _floor.set(floor)
    try:
        return await run(*args, **kwargs)
    except BaseException as error:
        floor.end(error)
        raise
    finally:
        floor.end()
        _floor.reset(token)


async def _turn(turn: Any, /, *args: Any, **kwargs: Any) -> Any:
    floor = _floor.get()
    if floor is None or current() is None:
        return await turn(*args, **kwargs)
    with floor.held_by((kwargs.get("bindings") or args[1]).public_agent.name):
        return await turn(*args, **kwargs)


async def _tools(get: Any, /, *args: Any, **kwargs: Any) -> Any:
    tools = await get(*args, **kwargs)
    serve(tool.name for tool in tools if hasattr(tool, "on_invoke_tool"))
    serve(openai_actions.NAMES)
    return tools


async def _hand_offs(get: Any, /, *args: Any, **kwargs: Any) -> Any:
    hand_offs = await get(*args, **kwargs)
    serve(each.tool_name for each in hand_offs)
    return hand_offs


async def _hand_off(execute: Any, /, **options: Any) -> Any:
    first = options["run_handoffs"][0]  # The SDK ignores any others.
    call = first.tool_call

    async def body(_: Arguments) -> Any:
        return await execute(**options)

    return await Tool(
        call.name,
        arguments_in(call.arguments),
        call_id=call.call_id,
        entered=True,
        editable=False,
        unwrap=lambda _: first.handoff.agent_name,
    ).call_async(body)


async def _function_tool(invoke: Any, /, *, function_tool: Any, context: Any, **rest: Any) -> Any:
    if current():
        function_tool = _as_step(function_tool, context.tool_call_id)
    return await invoke(function_tool=function_tool, context=context, **rest)


def _as_step(tool: Any, call_id: str) -> Any:
    """Return a copy of a tool whose body is a step.

    The step lies inside the SDK's error handling, which would otherwise hide what the tool raised.
    """
    invoker = tool.on_invoke_tool
    inner = getattr(invoker, "_invoke_tool_impl", invoker)
    hints = getattr(tool, "_mcp_annotations", None)
    reads = getattr(hints, "read_only_hint", None) or getattr(hints, "readOnlyHint", None)

    @wraps(inner)
    async def step(context: Any, text: str) -> Any:
        asked = arguments_in(text)
        return await Tool(
            tool.name,
            asked,
            call_id=call_id,
            effect="read" if reads else None,
            function=getattr(tool, "__wrapped__", None),
            entered=tool._is_agent_tool,
        ).call_async(lambda given: inner(context, text if given is asked else json.dumps(given)))

    hooked = step if inner is invoker else shallow_copy(invoker, _invoke_tool_impl=step)
    return shallow_copy(tool, on_invoke_tool=hooked)
