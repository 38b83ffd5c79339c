"""Hooks Strands Agents: agents, graphs, swarms, tools and their changes to an agent's state."""

from __future__ import annotations

from contextvars import ContextVar
from functools import partial
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from playhead.model.values import as_text
from playhead.runtime.entropy import replay_draws
from playhead.runtime.frameworks import on_import, strands_sessions
from playhead.runtime.frameworks.adapter import (
    Arguments,
    Tool,
    agent,
    serve,
    shallow_copy,
    span,
    stepped,
)
from playhead.runtime.hooking import Hook, find, hook
from playhead.runtime.saved_state.tool_state import StateView

_EVENTS = "strands.types._events"
_UNNAMED = "Strands Agents"
_PROMPT = "(system prompt)"
_DATA = (str, int, float, list, dict)
# What the framework itself keeps in an invocation's state.
_OWN_KEYS = ("agent", "model", "messages", "system_prompt", "tool_config")
_OWN_PREFIXES = ("_", "event_loop_")
# The modules of the framework's own tools that only steer the run.
_STEERING = (
    *("strands.multiagent.", "strands.agent.", "strands.vended_plugins.todos"),
    *(f"strands.vended_tools.{name}" for name in ("stop", "handoff", "subagent", "graph", "swarm")),
    "strands.vended_plugins.skills",
)
_node_names: WeakKeyDictionary[Any, str] = WeakKeyDictionary()  # By the node's agent.
_state: ContextVar[_State | None] = ContextVar("playhead_strands_state", default=None)


def install(module: ModuleType) -> None:
    state = "strands.agent.state:AgentState"
    hook(
        Hook("strands:Agent.stream_async", _run),
        Hook("strands:Agent.structured_output_async", _run_async),
        Hook("strands.tools.registry:ToolRegistry.get_all_tool_specs", _specs),
        Hook("strands.tools.executors._executor:_run_tool", _run_tool, "ctx"),
        *(Hook(f"{state}.{method}", _use_state) for method in ("get", "set", "delete")),
    )
    replay_draws("strands.tools._caller")  # The id of a tool call that the program makes itself.
    on_import("strands.multiagent.graph", partial(_install_team, "Graph"))
    on_import("strands.multiagent.swarm", partial(_install_team, "Swarm"))
    on_import("strands.session.session_repository", strands_sessions.install_repositories)
    on_import("strands.session.snapshot_session_manager", strands_sessions.install_snapshots)


def _install_team(name: str, module: ModuleType) -> None:
    hook(
        Hook(f"{module.__name__}:{name}.stream_async", _run_team),
        Hook(f"{module.__name__}:{name}._execute_node", _run_node, "node"),
    )


def _name_of(worker: Any) -> str | None:
    if worker.name != _UNNAMED:
        return str(worker.name)
    return _node_names.get(worker) or (None if worker.agent_id == "default" else worker.agent_id)


def _run(run: Any, worker: Any, /, *args: Any, **kwargs: Any) -> Any:
    return agent(_name_of(worker)).over(run(worker, *args, **kwargs))


async def _run_async(run: Any, worker: Any, /, *args: Any, **kwargs: Any) -> Any:
    with agent(_name_of(worker)):
        return await run(worker, *args, **kwargs)


def _run_team(run: Any, team: Any, /, *args: Any, **kwargs: Any) -> Any:
    return span(team.id.removeprefix("default_")).over(run(team, *args, **kwargs))


def _run_node(run: Any, team: Any, /, node: Any, *args: Any, **kwargs: Any) -> Any:
    if isinstance(node.executor, find("strands:Agent")):
        _node_names[node.executor] = node.node_id
    return run(team, node, *args, **kwargs)


def _specs(get: Any, /, *args: Any, **kwargs: Any) -> Any:
    specs = get(*args, **kwargs)
    serve(spec["name"] for spec in specs)
    return specs


def _run_tool(run: Any, /, ctx: Any, *args: Any, **kwargs: Any) -> Any:
    tool, kind = ctx.tool, type(ctx.tool).__name__
    # The MCP client's call is the step, and a structured answer is no tool.
    if tool is None or kind in ("MCPAgentTool", "StructuredOutputTool"):
        return run(ctx, *args, **kwargs)
    if isinstance(tool, find("strands.tools.decorator:DecoratedFunctionTool")):
        tool = shallow_copy(tool, _tool_func=stepped(tool._tool_func, partial(_function_step, ctx)))
        own = tool.stream
        tool.stream = lambda *a, **k: _with_own_interrupts(ctx, own(*a, **k))
    else:
        tool = _AsStep(ctx)
    return run(shallow_copy(ctx, tool=tool), *args, **kwargs)


def _step(ctx: Any, arguments: Arguments) -> Tool:
    function = getattr(ctx.tool, "_tool_func", None)
    home = str(getattr(function or type(ctx.tool), "__module__", ""))
    prefix = _interrupt_prefix(ctx)
    answers = {
        each.name: each.response
        for each in ctx.agent._interrupt_state.interrupts.values()
        if each.id.startswith(prefix) and each.response is not None
    }
    state, is_hand_off = _State(ctx), home == "strands.multiagent.swarm"
    _state.set(state)
    return Tool(
        ctx.tool_use["name"],
        arguments | ({"(resumed with)": answers} if answers else {}),
        call_id=ctx.tool_use.get("toolUseId"),
        entered=home.startswith(_STEERING),
        watched=not is_hand_off,
        editable=not is_hand_off,
        state=state,
        used_state=state.was_used,
        objects=(ctx.agent, *state.objects),
    )


def _function_step(ctx: Any, passed: Arguments) -> Tool:
    injected = (ctx.tool._metadata._context_param, "agent")
    step = _step(ctx, {name: value for name, value in passed.items() if name not in injected})
    step.function = ctx.tool._tool_func
    step.unwrap = _without_id if step.editable else lambda _: passed.get("agent_name")
    return step


def _without_id(value: Any) -> Any:
    is_result = isinstance(value, dict) and {"status", "content"} <= value.keys()
    return {k: v for k, v in value.items() if k != "toolUseId"} if is_result else value


def _interrupt_prefix(ctx: Any) -> str:
    return f"v1:tool_call:{ctx.tool_use.get('toolUseId')}:"


async def _with_own_interrupts(ctx: Any, events: Any) -> Any:
    """Give a recorded interrupt the id of the call that the model has now made."""
    try:
        async for event in events:
            for each in getattr(event, "interrupts", ()):
                if each.id.startswith("v1:tool_call:"):
                    each.id = _interrupt_prefix(ctx) + each.id.rpartition(":")[2]
            yield event
    finally:
        await events.aclose()


class _AsStep:
    """Stands in for a tool that is no decorated function, such as a module or an agent."""

    def __init__(self, ctx: Any) -> None:
        self._ctx = ctx

    def stream(self, tool_use: Any, /, *args: Any, **kwargs: Any) -> Any:
        def body(given: Arguments) -> Any:
            use = tool_use if given is step.arguments else {**tool_use, "input": given}
            return self._ctx.tool.stream(use, *args, **kwargs)

        asked = tool_use.get("input")
        step = _step(self._ctx, asked if isinstance(asked, dict) else {"input": asked})
        step.unwrap, step.wrap = _value_of, partial(_result_event, tool_use.get("toolUseId"))
        return step.stream_async(body)


def _value_of(events: list[Any]) -> Any:
    """Return a tool's result: its text, if that is all there is to it."""
    result = _without_id(getattr(events[-1], "tool_result", events[-1])) if events else None
    match result:
        case {"status": "success", "content": [{"text": str(text)}]}:
            return text
        case {"tool_interrupt_event": {"interrupts": interrupts}}:
            return {"interrupts": interrupts}
    return result


def _result_event(call_id: str, value: Any) -> Any:
    match value:
        case {"status": _, "content": _}:
            result = value
        case {"interrupts": [*interrupts]} if hasattr(interrupts[0], "reason"):
            return find(f"{_EVENTS}:ToolInterruptEvent")({"toolUseId": call_id}, interrupts)
        case _:
            result = {"status": "success", "content": [{"text": as_text(value)}]}
    return find(f"{_EVENTS}:ToolResultEvent")({**result, "toolUseId": call_id})


def _use_state(method: Any, held: Any, /, *args: Any, **kwargs: Any) -> Any:
    if (state := _state.get()) and held is state.held:
        state.is_used = True
    return method(held, *args, **kwargs)


class _State(StateView):
    """An agent's state, with the invocation's data under names in parentheses.

    Any tool can get at it through a global, so its use is noticed where it happens.
    """

    def __init__(self, ctx: Any) -> None:
        self.held, self.is_used = ctx.agent.state, False
        self._agent, self._invocation = ctx.agent, ctx.invocation_state
        self._prompt_before = ctx.agent.system_prompt_content
        self._invocation_before = repr(self._data())

    def was_used(self) -> bool:
        return self.is_used or repr(self._data()) != self._invocation_before

    def _users(self) -> dict[str, Any]:
        items = list(self._invocation.items())
        return {k: v for k, v in items if k not in _OWN_KEYS and not k.startswith(_OWN_PREFIXES)}

    def _data(self) -> dict[str, Any]:
        data = {f"({k})": v for k, v in self._users().items() if isinstance(v, _DATA)}
        # Only once the tool has changed it, so that an edit of the program's prompt outdates none.
        if (prompt := self._agent.system_prompt_content) != self._prompt_before:
            text = self._agent.system_prompt
            data[_PROMPT] = text if prompt == [{"text": text}] else prompt
        return data

    @property
    def objects(self) -> tuple[Any, ...]:
        """The agent's tools and model settings, and what else was passed to the invocation."""
        passed = (value for value in self._users().values() if not isinstance(value, _DATA))
        return self._agent.tool_registry.registry, vars(self._agent.model).get("config"), *passed

    def entries(self) -> dict[str, Any]:
        return {**self.held._data, **self._data()}

    def __setitem__(self, key: str, value: Any) -> None:
        if key[:1] != "(":
            self.held.set(key, value)
        elif key == _PROMPT:
            self._agent.system_prompt = value
        elif isinstance(old := self._invocation.get(key[1:-1]), dict | list) and type(old) is type(
            value
        ):
            old.clear()  # The program or the event loop may hold it too.
            (old.update if isinstance(old, dict) else old.extend)(value)
        else:
            self._invocation[key[1:-1]] = value

    def __delitem__(self, key: str) -> None:
        if key[:1] == "(":
            del self._invocation[key[1:-1]]
        else:
            self.held.delete(key)
