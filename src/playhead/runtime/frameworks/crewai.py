"""Hooks CrewAI: tools, agents and delegation, crews, a flow's methods, and knowledge."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from functools import partial
from types import ModuleType
from typing import Any

from playhead.runtime.frameworks.adapter import Arguments, Tool, agent, span
from playhead.runtime.frameworks.calling import by_name, passing
from playhead.runtime.hooking import Hook, find, hook
from playhead.runtime.spans import Span
from playhead.runtime.stack import is_user_class
from playhead.runtime.tools import discovery

_TOOLS = ("crewai.tools.base_tool:BaseTool", "crewai.tools.base_tool:Tool")
_STRUCTURED = "crewai.tools.structured_tool:CrewStructuredTool"
_DELEGATION = "crewai.tools.agent_tools.base_agent_tools:BaseAgentTool"
_MODELS_NAME = "crewai.utilities.string_utils:sanitize_tool_name"


def install(module: ModuleType) -> None:
    for needed in (_DELEGATION, _MODELS_NAME, f"{_TOOLS[0]}._claim_usage"):
        find(needed)
    hook(
        *(Hook(f"{tool}.run", _run_tool) for tool in _TOOLS),
        *(Hook(f"{tool}.arun", _run_tool_async) for tool in _TOOLS),
        # Models without native tool calls come this way, which goes past `run`.
        Hook(f"{_STRUCTURED}.invoke", _invoke, "input"),
        Hook(f"{_STRUCTURED}.ainvoke", _invoke_async, "input"),
        Hook("crewai:Agent.execute_task", _work, "tools"),
        Hook("crewai:Agent.aexecute_task", _work_async, "tools"),
        Hook("crewai:Agent.kickoff", _kick_off_agent),
        Hook("crewai:Agent.kickoff_async", _work_async),
        Hook("crewai:Crew.kickoff", _kick_off_crew),
        Hook("crewai:Crew.akickoff", _kick_off_crew_async),
        Hook("crewai.flow.runtime:Flow._execute_method", _run_method, "method_name"),
        Hook("crewai:Knowledge.query", _query, "query"),
        Hook("crewai:Knowledge.aquery", _query_async, "query"),
    )


def _step(tool: Any, arguments: Arguments) -> Tool:
    own = getattr(tool, "_original_tool", None) or tool
    return Tool(
        find(_MODELS_NAME)(tool.name),
        arguments,
        function=_function(own),
        # An MCP tool has its server's name in front of the name that carries the read-only hint.
        effect=discovery.effects.get(getattr(own, "_original_tool_name", "")),
        entered=isinstance(own, find(_DELEGATION)),
    )


def _function(tool: Any) -> Any:
    return getattr(tool, "func", None) or tool._run


@contextlib.contextmanager
def _counted(tool: Any, count: str) -> Iterator[None]:
    """Count a call towards `max_usage_count` even if the recording answers it."""
    before = tool.current_usage_count
    try:
        yield
    finally:
        if tool.max_usage_count is not None and tool.current_usage_count == before:
            getattr(tool, count)()


def _run_tool(run: Any, tool: Any, /, *args: Any, **kwargs: Any) -> Any:
    step = _step(tool, by_name(_function(tool), args, kwargs))
    with _counted(tool, "_claim_usage"):
        return step.call(passing(step, partial(run, tool), args, kwargs))


async def _run_tool_async(run: Any, tool: Any, /, *args: Any, **kwargs: Any) -> Any:
    step = _step(tool, by_name(_function(tool), args, kwargs))
    with _counted(tool, "_claim_usage"):
        return await step.call_async(passing(step, partial(run, tool), args, kwargs))


def _parsed(given: Any) -> Any:
    with contextlib.suppress(TypeError, ValueError):
        return json.loads(given)
    return given


def _invoke(invoke: Any, tool: Any, /, input: Any, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(arguments := _parsed(input), dict):
        return invoke(tool, input, *args, **kwargs)  # CrewAI refuses it.
    with _counted(tool, "_increment_usage_count"):
        return _step(tool, arguments).call(lambda given: invoke(tool, given, *args, **kwargs))


async def _invoke_async(invoke: Any, tool: Any, /, input: Any, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(arguments := _parsed(input), dict):
        return await invoke(tool, input, *args, **kwargs)
    with _counted(tool, "_increment_usage_count"):
        step = _step(tool, arguments)
        return await step.call_async(lambda given: invoke(tool, given, *args, **kwargs))


def _agent(worker: Any, tools: Any) -> Span:
    hooked = [find(f"{tool}.run") for tool in _TOOLS]
    caught = [
        tool for tool in tools or worker.tools or () if getattr(type(tool), "run", 0) in hooked
    ]
    # Before a crew's inputs are put into it, so that the name is the same in every run.
    role = getattr(worker, "_original_role", None) or worker.role
    return agent(" ".join(role.split()), [find(_MODELS_NAME)(tool.name) for tool in caught])


def _work(work: Any, worker: Any, /, *args: Any, **kwargs: Any) -> Any:
    with _agent(worker, by_name(work, (worker, *args), kwargs).get("tools")):
        return work(worker, *args, **kwargs)


async def _work_async(work: Any, worker: Any, /, *args: Any, **kwargs: Any) -> Any:
    with _agent(worker, by_name(work, (worker, *args), kwargs).get("tools")):
        return await work(worker, *args, **kwargs)


def _kick_off_agent(kickoff: Any, worker: Any, /, *args: Any, **kwargs: Any) -> Any:
    if find("asyncio:_get_running_loop")():  # It only returns the coroutine of `kickoff_async`.
        return kickoff(worker, *args, **kwargs)
    return _work(kickoff, worker, *args, **kwargs)


def _crew(crew: Any) -> contextlib.AbstractContextManager[None]:
    """Return a crew's span. One that streams gets none, since it only kicks itself off again."""
    return contextlib.nullcontext() if crew.stream else span(crew.name or "crew")


def _kick_off_crew(kickoff: Any, crew: Any, /, *args: Any, **kwargs: Any) -> Any:
    with _crew(crew):
        return kickoff(crew, *args, **kwargs)


async def _kick_off_crew_async(kickoff: Any, crew: Any, /, *args: Any, **kwargs: Any) -> Any:
    with _crew(crew):
        return await kickoff(crew, *args, **kwargs)


async def _run_method(run: Any, flow: Any, method_name: str, /, *args: Any, **kwargs: Any) -> Any:
    """Run a method of a user's flow in a span.

    CrewAI's own agent loop is a flow too, and gets none.
    """
    with span(str(method_name)) if is_user_class(type(flow)) else contextlib.nullcontext():
        return await run(flow, method_name, *args, **kwargs)


def _knowledge(query: Any) -> Tool:
    return Tool("knowledge", {"query": query}, effect="retrieval", wrap=_as_results)


def _as_results(value: Any) -> list[Any]:
    """Convert a recorded or edited value to knowledge results. An edit may give only texts."""
    items = value if isinstance(value, list) else [value]
    return [item if isinstance(item, dict) else {"content": str(item)} for item in items]


def _query(search: Any, knowledge: Any, /, query: Any, *args: Any, **kwargs: Any) -> Any:
    return _knowledge(query).call(lambda given: search(knowledge, given["query"], *args, **kwargs))


async def _query_async(
    search: Any, knowledge: Any, /, query: Any, *args: Any, **kwargs: Any
) -> Any:
    return await _knowledge(query).call_async(
        lambda given: search(knowledge, given["query"], *args, **kwargs)
    )
