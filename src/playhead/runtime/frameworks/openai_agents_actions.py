"""Hooks the Agents SDK's other tools that run in the program: shell, patch, computer, custom."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

from playhead.runtime.context import current
from playhead.runtime.frameworks.adapter import Arguments, Tool, shallow_copy
from playhead.runtime.hooking import Hook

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


HOOKS = (
    _hook("ShellAction", "shell_tool", _shell),
    _hook("LocalShellAction", "local_shell_tool", _shell),
    _hook("ApplyPatchAction", "apply_patch_tool", _apply_patch),
    _hook("CustomToolAction", "custom_tool", _custom),
    Hook(f"{_ACTIONS}:ComputerAction._execute_action_and_capture", _computer, "computer tool_call"),
)
