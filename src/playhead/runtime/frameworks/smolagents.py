"""Hooks smolagents: tools, managed agents, and the code that a code agent runs."""

from __future__ import annotations

import io
from types import ModuleType
from typing import Any

from playhead.runtime.frameworks.adapter import Arguments, Tool, agent
from playhead.runtime.hooking import Hook, find, hook

_ANSWER = "final_answer"  # It only ends the loop.
_PNG = "image/png"


def install(module: ModuleType) -> None:
    for needed in ("handle_agent_input_types", "handle_agent_output_types"):
        find(f"smolagents.agent_types:{needed}")
    find("smolagents.local_python_executor:CodeOutput")
    hook(
        Hook("smolagents:Tool.__call__", _call_tool, "sanitize_inputs_outputs"),
        Hook("smolagents:MultiStepAgent._run_stream", _run),
        Hook("smolagents:MultiStepAgent.__call__", _call_managed_agent, "task"),
        Hook("smolagents:LocalPythonExecutor.__call__", _run_code, "code_action"),
    )


def _call_tool(
    call: Any, tool: Any, /, *args: Any, sanitize_inputs_outputs: bool = False, **kwargs: Any
) -> Any:
    if tool.name == _ANSWER:
        return call(tool, *args, sanitize_inputs_outputs=sanitize_inputs_outputs, **kwargs)
    types = find("smolagents.agent_types:")
    if sanitize_inputs_outputs:  # Done here, so that the step holds the tool's own values.
        args, kwargs = types.handle_agent_input_types(*args, **kwargs)
    arguments = _by_name(tool, args, kwargs)
    step = Tool(tool.name, arguments, unwrap=_as_png, wrap=_as_image)
    value = step.call(
        lambda given: call(tool, *args, **kwargs) if given is arguments else call(tool, **given)
    )
    if sanitize_inputs_outputs:
        return types.handle_agent_output_types(value, tool.output_type)
    return value


def _by_name(tool: Any, args: Any, kwargs: Arguments) -> Arguments:
    alone = args[0] if len(args) == 1 and not kwargs else None
    if isinstance(alone, dict) and alone.keys() <= tool.inputs.keys():
        return dict(alone)
    return {**dict(zip(tool.inputs, args, strict=False)), **kwargs}


def _as_png(value: Any) -> Any:
    if not isinstance(value, find("PIL.Image:Image")):
        return value
    try:
        value.save(file := io.BytesIO(), "PNG")
    except OSError:  # PNG has no such mode, as with CMYK.
        return value
    return {_PNG: file.getvalue()}


def _as_image(value: Any) -> Any:
    is_png = isinstance(value, dict) and isinstance(value.get(_PNG), bytes)
    return find("PIL.Image:open")(io.BytesIO(value[_PNG])) if is_png else value


def _run(run: Any, runner: Any, /, *args: Any, **kwargs: Any) -> Any:
    hooked = find("smolagents:Tool.__call__")
    caught = [name for name, tool in runner.tools.items() if type(tool).__call__ is hooked]
    span = agent(runner.name or type(runner).__name__, [*caught, *runner.managed_agents])
    return span.over(run(runner, *args, **kwargs))


def _call_managed_agent(call: Any, runner: Any, /, task: str, **kwargs: Any) -> Any:
    step = Tool(runner.name or type(runner).__name__, {"task": task, **kwargs}, entered=True)
    return step.call(lambda given: call(runner, **given))


def _run_code(run: Any, executor: Any, /, code_action: str) -> Any:
    """Run a code agent's code as a step.

    A replay runs it again, as later code needs its variables.
    """
    output = find("smolagents.local_python_executor:CodeOutput")
    step = Tool(
        "python_interpreter",
        {"code": code_action},
        entered=True,
        watched=True,
        wrap=lambda value: value if isinstance(value, output) else output(value, "", False),
    )
    return step.call(lambda given: run(executor, given["code"]))
