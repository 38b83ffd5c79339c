"""Hooks LangChain's tools inside `run`, where the arguments have been checked."""

from __future__ import annotations

from functools import wraps
from types import ModuleType
from typing import Any

from playhead.runtime.context import contained, current
from playhead.runtime.frameworks.adapter import Arguments, Tool, shallow_copy
from playhead.runtime.frameworks.langgraph_control import Control
from playhead.runtime.hooking import Hook, find, hook

_BASE = "langchain_core.tools.base:BaseTool"
_HAND_OFF = "__handoff_destination"  # The mark of langgraph-supervisor and langgraph-swarm.


def install(module: ModuleType) -> None:
    for member in ("_run", "_arun", "_filter_injected_args", "_to_args_and_kwargs"):
        find(f"{_BASE}.{member}")
    hook(
        Hook(f"{_BASE}.run", _run, "tool_input tool_call_id"),
        Hook(f"{_BASE}.arun", _arun, "tool_input tool_call_id"),
    )


def _run(run: Any, tool: Any, /, tool_input: Any, *rest: Any, **options: Any) -> Any:
    call = current() and contained(_Call)(tool, tool_input, options.get("tool_call_id"))
    if not call:
        return run(tool, tool_input, *rest, **options)

    @wraps(tool._run)
    def step(*args: Any, **kwargs: Any) -> Any:
        def body(arguments: Arguments) -> Any:
            new_args, new_kwargs = call.started(arguments, args, kwargs)
            return tool._run(*new_args, **new_kwargs)

        with call.control:
            return call.step.call(body)

    return run(_with(tool, _run=step), tool_input, *rest, **options)


async def _arun(arun: Any, tool: Any, /, tool_input: Any, *rest: Any, **options: Any) -> Any:
    call = current() and contained(_Call)(tool, tool_input, options.get("tool_call_id"))
    if not call:
        return await arun(tool, tool_input, *rest, **options)

    @wraps(tool._arun)
    async def step(*args: Any, **kwargs: Any) -> Any:
        def body(arguments: Arguments) -> Any:
            new_args, new_kwargs = call.started(arguments, args, kwargs)
            return tool._arun(*new_args, **new_kwargs)

        with call.control:
            return await call.step.call_async(body)

    return await arun(_with(tool, _arun=step), tool_input, *rest, **options)


def _with(tool: Any, **members: Any) -> Any:
    copy = contained(shallow_copy)(tool, **members)
    return tool if copy is None else copy


class _Call:
    def __init__(self, tool: Any, tool_input: Any, call_id: str | None) -> None:
        self._tool, self._input, self._call_id = tool, tool_input, call_id
        by_name = isinstance(tool_input, dict)
        self._own = tool._filter_injected_args(tool_input) if by_name else {"input": tool_input}
        injected = [v for k, v in tool_input.items() if k not in self._own] if by_name else []
        self.control = Control(call_id, injected)
        self.step = Tool(
            tool.name,
            {**self._own, **self.control.resumed_with},
            call_id=call_id,
            effect="read" if (tool.metadata or {}).get("readOnlyHint") else None,
            function=getattr(tool, "func", None) or getattr(tool, "coroutine", None),
            entered=_HAND_OFF in (tool.metadata or {}),
            unwrap=self.control.stored,
            wrap=self._rebuilt,
        )

    def started(
        self, arguments: Arguments, args: tuple[Any, ...], kwargs: Arguments
    ) -> tuple[tuple[Any, ...], Arguments]:
        """Note that the body really runs, and return the arguments to call it with."""
        self.control.ran = True
        if arguments is self.step.arguments:
            return args, kwargs
        own = {k: v for k, v in arguments.items() if k not in self.control.resumed_with}
        edited = {**self._input, **own} if isinstance(self._input, dict) else own["input"]
        args, checked = self._tool._to_args_and_kwargs(edited, self._call_id)
        return args, {**kwargs, **checked}

    def _rebuilt(self, value: Any) -> Any:
        value = self.control.rebuilt(value)
        if self._tool.response_format == "content_and_artifact" and not isinstance(value, tuple):
            return value, None
        return value
