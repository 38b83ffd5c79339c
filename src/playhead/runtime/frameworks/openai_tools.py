"""Hooks the Responses tool runner of OpenAI's SDK."""

from __future__ import annotations

from types import ModuleType
from typing import Any

from playhead.runtime.frameworks.adapter import Tool, agent, shallow_copy
from playhead.runtime.hooking import Hook, find, hook
from playhead.runtime.stack import calling_function

_MODULE = "openai.lib.responses_tool_runner"


def install(module: ModuleType) -> None:
    find(f"{_MODULE}:invoke")
    hook(
        Hook(f"{_MODULE}:ResponsesToolRunner.iterate", _iterate),
        Hook(f"{_MODULE}:AsyncResponsesToolRunner.iterate", _iterate),
        Hook(f"{_MODULE}:ResponsesToolRunner._execute_function", _execute, "run item"),
        Hook(f"{_MODULE}:AsyncResponsesToolRunner._execute_function", _execute_async, "run item"),
    )


def _iterate(iterate: Any, runner: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Run a tool runner in an agent span, named after the calling function since it has no name."""
    span = agent(calling_function() or "tool_runner", serves=runner._functions)
    return span.over(iterate(runner, *args, **kwargs))


def _execute(execute: Any, runner: Any, /, run: Any, item: Any) -> Any:
    return execute(_with_step(runner, run, item, Tool.call), run, item)


async def _execute_async(execute: Any, runner: Any, /, run: Any, item: Any) -> Any:
    return await execute(_with_step(runner, run, item, Tool.call_async), run, item)


def _with_step(runner: Any, run: Any, item: Any, call: Any) -> Any:
    """Return a copy of the runner in which the function that `item` names runs as a step."""
    registered = runner._functions[item.name]
    invoke = find(f"{_MODULE}:invoke")

    def as_step(parsed: Any) -> Any:
        # A function that was registered with `from_tool` takes a Pydantic model.
        is_model = not isinstance(parsed, dict)
        arguments = parsed.model_dump(mode="json", by_alias=True) if is_model else parsed

        def body(given: dict[str, Any]) -> Any:
            value = parsed
            if given is not arguments:
                value = type(parsed).model_validate(given) if is_model else given
            return invoke(registered.execute, value, cancelled=run.cancelled)

        tool = Tool(item.name, arguments, call_id=item.call_id, function=registered.execute)
        return call(tool, body)

    functions = {**runner._functions, item.name: shallow_copy(registered, execute=as_step)}
    return shallow_copy(runner, _functions=functions)
