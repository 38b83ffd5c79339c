"""Hooks AutoGen's agents and teams, and the memories and code executors that agents hold."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from contextlib import aclosing
from types import ModuleType
from typing import Any

from playhead.runtime.context import contained, current
from playhead.runtime.frameworks.adapter import Tool, agent, span
from playhead.runtime.frameworks.autogen import is_caught
from playhead.runtime.hooking import Hook, find, hook
from playhead.runtime.patch import patch, patch_async
from playhead.runtime.spans import Span

_TURN = "_playhead_turn"  # On an agent: the id of its latest span.


def install(module: ModuleType) -> None:
    hook(
        Hook("autogen_agentchat.agents:BaseChatAgent.__init__", _create),
        Hook("autogen_agentchat.teams:BaseGroupChat.run_stream", _run_team),
    )


def _create(create: Any, worker: Any, /, *args: Any, **kwargs: Any) -> None:
    """Create an agent and hook its class, since each kind of agent has its own way of answering."""
    create(worker, *args, **kwargs)
    contained(patch_async)(type(worker), "on_messages", _answer)
    contained(patch)(type(worker), "on_messages_stream", _answer_streaming)


def _run_team(run: Any, team: Any, /, *args: Any, **kwargs: Any) -> Any:
    return span(team.name).over(run(team, *args, **kwargs))


def _step_now() -> str | None:
    where = current()
    return where.step if where else None


@contained
def _turn(worker: Any) -> Span | None:
    """Return a span for an agent's turn, or None if the agent's own span is already open.

    One way of answering calls the other, or its base class's.
    """
    if getattr(worker, _TURN, "") == _step_now():
        return None
    for memory in getattr(worker, "_memory", None) or ():
        patch_async(type(memory), "query", _query_memory)
    if executor := getattr(worker, "_code_executor", None):
        patch_async(type(executor), "execute_code_blocks", _execute_code)
    tools = [*getattr(worker, "_tools", ()), *getattr(worker, "_handoff_tools", ())]
    return agent(worker.name, [tool.name for tool in tools if is_caught(tool)])


async def _answer(answer: Any, worker: Any, /, *args: Any, **kwargs: Any) -> Any:
    if (turn := _turn(worker)) is None:
        return await answer(worker, *args, **kwargs)
    with turn:
        setattr(worker, _TURN, _step_now())
        return await answer(worker, *args, **kwargs)


def _answer_streaming(answer: Any, worker: Any, /, *args: Any, **kwargs: Any) -> Any:
    if (turn := _turn(worker)) is None:
        return answer(worker, *args, **kwargs)

    async def messages() -> AsyncGenerator[Any, None]:
        setattr(worker, _TURN, _step_now())
        async with aclosing(answer(worker, *args, **kwargs)) as source:
            async for message in source:
                yield message

    return turn.over(messages())


async def _query_memory(search: Any, memory: Any, /, query: Any = "", *args: Any, **kw: Any) -> Any:
    step = Tool(
        type(memory).__name__,
        {"query": getattr(query, "content", query)},
        effect="retrieval",
        unwrap=lambda found: found.results,
        wrap=_as_memories,
    )
    return await step.call_async(
        lambda now: search(memory, query if now is step.arguments else now["query"], *args, **kw)
    )


def _as_memories(value: Any) -> Any:
    """Convert a recorded or edited value to a memory query's result.

    An edit may give only texts.
    """
    types = find("autogen_core.memory:")
    results = [
        item
        if isinstance(item, types.MemoryContent)
        else types.MemoryContent(content=str(item), mime_type=types.MemoryMimeType.TEXT)
        for item in (value if isinstance(value, list) else [value])
    ]
    return types.MemoryQueryResult(results=results)


async def _execute_code(run: Any, executor: Any, /, code_blocks: Any, *args: Any, **kw: Any) -> Any:
    types = find("autogen_core.code_executor:")
    step = Tool(
        "execute_code",
        {"blocks": [{"language": block.language, "code": block.code} for block in code_blocks]},
        wrap=lambda value: (
            value if isinstance(value, types.CodeResult) else types.CodeResult(0, str(value))
        ),
    )
    return await step.call_async(
        lambda now: run(
            executor, [types.CodeBlock(**block) for block in now["blocks"]], *args, **kw
        )
    )
