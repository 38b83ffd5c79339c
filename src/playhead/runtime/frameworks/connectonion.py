"""Hooks ConnectOnion's agents and their tools."""

from __future__ import annotations

import inspect
from types import ModuleType
from typing import Any

from playhead.runtime.frameworks.adapter import Arguments, Tool, agent
from playhead.runtime.hooking import Hook, find, hook

_EXECUTOR = "connectonion.core.tool_executor"
_PARAMETERS = "tool_name tool_args tool_id tools agent logger"
_STOP = "stop_signal"


def install(module: ModuleType) -> None:
    find(f"{_EXECUTOR}:_run_async_tool")
    hook(
        Hook("connectonion.core.agent:Agent.input", _input),
        Hook(f"{_EXECUTOR}:execute_single_tool", _execute, _PARAMETERS),
        Hook("connectonion.core.agent:execute_single_tool", _execute, _PARAMETERS),
    )


def _input(answer: Any, worker: Any, /, *args: Any, **kwargs: Any) -> Any:
    with agent(worker.name, [tool.name for tool in worker.tools if _is_caught(tool, worker)]):
        return answer(worker, *args, **kwargs)


def _is_caught(tool: Any, worker: Any) -> bool:
    """Return whether an agent's calls of this tool go through the hook.

    A hosted agent calls some tools on a copy of their object, and not through the registry.
    """
    return not (worker.io and hasattr(getattr(tool, "_bound_instance", None), "_fork_for_tool"))


def _execute(
    execute: Any,
    /,
    tool_name: str,
    tool_args: Any,
    tool_id: str,
    tools: Any,
    agent: Any,
    logger: Any,
) -> Any:
    """Execute a tool with only its function replaced, so events, approvals and traces still run."""
    if (tool := tools.get(tool_name)) is not None:
        tools = {tool_name: _Stepped(tool, tool_name, tool_id)}
    return execute(tool_name, tool_args, tool_id, tools, agent, logger)


class _Stepped:
    def __init__(self, tool: Any, name: str, call_id: str) -> None:
        self.__tool, self.__name, self.__call_id = tool, name, call_id

    def __getattr__(self, name: str) -> Any:
        if name == "__code__":  # With it, `inspect` would take this for the function itself.
            raise AttributeError(name)
        return getattr(self.__tool, name)

    def __call__(self, /, **arguments: Any) -> Any:
        tool, injected = self.__tool, {}
        owner = getattr(tool, "_bound_instance", None)
        is_agent = isinstance(owner, find("connectonion.core.agent:Agent"))
        step = Tool(self.__name, arguments, call_id=self.__call_id, function=tool, entered=is_agent)
        if getattr(tool, "_needs_agent", False):
            injected["agent"] = arguments.pop("agent")
            _keep_stop_signal(step, injected["agent"].current_session)

        def body(given: Arguments) -> Any:
            value = tool(**given, **injected)
            is_async = inspect.iscoroutinefunction(tool)
            return find(f"{_EXECUTOR}:_run_async_tool")(value) if is_async else value

        return step.call(body)


def _keep_stop_signal(step: Tool, session: dict[str, Any]) -> None:
    """Store a tool's stop signal with its result, and restore it on reuse.

    A tool may end the turn as well as write, so it cannot simply run again.
    """

    def restore(value: Any) -> Any:
        if not (isinstance(value, dict) and value.keys() == {"result", _STOP}):
            return value
        session[_STOP] = value[_STOP]
        return value["result"]

    step.unwrap = lambda value: (
        {"result": value, _STOP: session[_STOP]} if session.get(_STOP) else value
    )
    step.wrap = restore
