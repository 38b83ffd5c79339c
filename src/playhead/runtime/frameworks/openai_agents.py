"""Hooks the OpenAI Agents SDK: agents, hand-offs, and the tools that run in the program."""

from __future__ import annotations

import dataclasses
import inspect
import json
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial, wraps
from types import ModuleType, SimpleNamespace
from typing import Any

from playhead.dialects import openai_actions
from playhead.runtime.context import current, inside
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
        *_ACTION_HOOKS,
    )


class _Floor:
    """Keeps a span open for the agent that has the conversation, until it hands off."""

    def __init__(self) -> None:
        self._name: str | None = None
        self._span: OpenSpan | None = None

    def held_by(self, name: str) -> inside:
        """Return a context inside this agent's span, after ending any other agent's."""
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


# Hooks the Agents SDK's other tools that run in the program: shell, patch, computer, custom.

_ACTIONS = "agents.run_internal.tool_actions"


async def _step(
    name: str, arguments: Arguments, call_id: str | None, run: Callable[[Arguments], Any]
) -> Any:
    async def body(given: Arguments) -> Any:
        result = run(given)
        return await result if inspect.isawaitable(result) else result

    return await Tool(name, arguments, call_id=call_id).call_async(body)


def _shell(tool: Any) -> Any:
    def executor(request: Any) -> Any:
        def run(given: Arguments) -> Any:
            data = shallow_copy(request.data, action=shallow_copy(request.data.action, **given))
            return tool.executor(shallow_copy(request, data=data))

        return _step(tool.name, _given(vars(request.data.action)), request.data.call_id, run)

    return shallow_copy(tool, executor=executor) if tool.executor else tool


def _apply_patch(tool: Any) -> Any:
    def edit(method: str, operation: Any) -> Any:
        def run(given: Arguments) -> Any:
            return getattr(tool.editor, method)(dataclasses.replace(operation, **given))

        fields = {name: getattr(operation, name) for name in ("type", "path", "diff", "move_to")}
        return _step(tool.name, _given(fields), operation.call_id, run)

    methods = {name: partial(edit, name) for name in ("create_file", "update_file", "delete_file")}
    return shallow_copy(tool, editor=SimpleNamespace(**methods))


def _custom(tool: Any) -> Any:
    def invoke(context: Any, text: str) -> Any:
        def run(given: Arguments) -> Any:
            return tool.on_invoke_tool(context, given["input"])

        return _step(tool.name, {"input": text}, context.tool_call_id, run)

    return shallow_copy(tool, on_invoke_tool=invoke)


async def _computer(act: Any, computer: Any, tool_call: Any) -> Any:
    def run(given: Arguments) -> Any:
        if given is asked:
            return act(computer, tool_call)
        return act(computer, tool_call.model_validate({**tool_call.model_dump(), **given}))

    asked = tool_call.model_dump(include={"action", "actions"}, exclude_none=True)
    return await _step("computer", asked, tool_call.call_id, run)


def _given(fields: Arguments) -> Arguments:
    return {name: value for name, value in fields.items() if value is not None}


def _hook(action: str, field: str, as_step: Callable[[Any], Any]) -> Hook:
    async def execute(original: Any, /, *, call: Any, **options: Any) -> Any:
        if current():
            call = shallow_copy(call, **{field: as_step(getattr(call, field))})
        return await original(call=call, **options)

    return Hook(f"{_ACTIONS}:{action}.execute", execute, "call")


_ACTION_HOOKS = (
    _hook("ShellAction", "shell_tool", _shell),
    _hook("LocalShellAction", "local_shell_tool", _shell),
    _hook("ApplyPatchAction", "apply_patch_tool", _apply_patch),
    _hook("CustomToolAction", "custom_tool", _custom),
    Hook(f"{_ACTIONS}:ComputerAction._execute_action_and_capture", _computer, "computer tool_call"),
)
