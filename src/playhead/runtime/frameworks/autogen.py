"""Hooks AutoGen's tools. `autogen_agentchat` hooks its agents and teams."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from types import ModuleType
from typing import Any

from playhead.runtime.frameworks.adapter import Arguments, Tool
from playhead.runtime.hooking import Hook, find, hook

_PARAMETERS = "args cancellation_token call_id"
_END = object()


def install(module: ModuleType) -> None:
    hook(
        Hook("autogen_core.tools:BaseTool.run_json", _run, _PARAMETERS),
        Hook("autogen_core.tools:BaseStreamTool.run_json_stream", _run_stream, _PARAMETERS),
    )


def is_caught(tool: Any) -> bool:
    """Return whether calls of this tool go through the hook. A subclass may bypass it."""
    method = getattr(type(tool), "run_json", None)
    return hasattr(method, "_playhead_patch")


def _step(tool: Any, arguments: Any, call_id: str | None) -> Tool:
    function = getattr(tool, "_func", None)
    step = Tool(tool.name, dict(arguments), call_id=call_id, function=function)
    if hasattr(tool, "_task_runner"):  # An agent or a team.
        step.entered, step.unwrap = True, tool.return_value_as_string
        step.wrap = lambda text: _task_result(tool.name, text)
    elif getattr(function, "__name__", None) == "_handoff_tool":
        step.entered, step.editable = True, False
    return step


def _task_result(source: str, text: Any) -> Any:
    message = find("autogen_agentchat.messages:TextMessage")(source=source, content=str(text))
    return find("autogen_agentchat.base:TaskResult")(messages=[message])


async def _run(
    run: Any, tool: Any, /, args: Any, cancellation_token: Any, call_id: str | None = None
) -> Any:
    step = _step(tool, args, call_id)
    return await step.call_async(lambda given: run(tool, given, cancellation_token, call_id))


def _run_stream(
    run: Any, tool: Any, /, args: Any, cancellation_token: Any, call_id: str | None = None
) -> AsyncIterator[Any]:
    """Run a streaming tool as a step.

    Its last item is the value; the others only report progress.
    """
    progress: asyncio.Queue[Any] = asyncio.Queue()

    async def body(given: Arguments) -> Any:
        latest = _END
        async for item in run(tool, given, cancellation_token, call_id):
            if latest is not _END:
                progress.put_nowait(latest)
            latest = item
        return latest

    async def items() -> AsyncIterator[Any]:
        task = asyncio.ensure_future(_step(tool, args, call_id).call_async(body))
        task.add_done_callback(lambda _: progress.put_nowait(_END))
        try:
            while (item := await progress.get()) is not _END:
                yield item
            yield task.result()
        finally:
            task.cancel()

    return items()
