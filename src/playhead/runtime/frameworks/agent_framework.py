"""Hooks Microsoft Agent Framework: agents, workflows, tools, histories and session stores."""

from __future__ import annotations

from contextvars import ContextVar
from types import ModuleType
from typing import Any, cast

from playhead.runtime.entropy import replay_draws
from playhead.runtime.frameworks import on_import
from playhead.runtime.frameworks.adapter import Arguments, Tool, agent, serve, span
from playhead.runtime.hooking import Hook, find, hook
from playhead.runtime.saved_state.backends import Call, Reads, Writes, folded, hook_store, unfolded
from playhead.runtime.saved_state.methods import Values
from playhead.runtime.saved_state.tool_state import UsersState

_SESSIONS = "agent_framework._sessions"
_WORKFLOWS = "agent_framework._workflows"
_COVERAGE = "_agent_framework_service_history_coverage"
_CONTENT = "(content)"
_call_id: ContextVar[str | None] = ContextVar("playhead_call_id", default=None)


def install(module: ModuleType) -> None:
    # The ids of sessions, of agents with no name, of checkpoints and of requests for input.
    parts = (f"{_WORKFLOWS}._{name}" for name in ("checkpoint", "workflow_context"))
    replay_draws(_SESSIONS, "agent_framework._agents", *parts)
    on_import("agent_framework._agents", _install_agents)
    on_import("agent_framework._tools", _install_tools)
    on_import(_SESSIONS, _install_stores)
    on_import(f"{_WORKFLOWS}._workflow", _install_workflows)
    on_import("agent_framework_orchestrations._handoff", _install_hand_offs)


def _install_agents(module: ModuleType) -> None:
    hook(
        Hook(f"{module.__name__}:RawAgent.run", _run, "stream"),
        Hook(f"{module.__name__}:RawAgent._call_chat_client", _call_client, "context"),
    )


def _run(run: Any, worker: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not kwargs.get("stream"):
        return agent(worker.name).around(run, worker, *args, **kwargs)
    stream = run(worker, *args, **kwargs)
    if opened := agent(worker.name).begin():
        opened.end_at_exit()
        stream.with_pull_context_manager(opened.within)
        stream.with_cleanup_hook(lambda: opened.end(getattr(stream, "_stream_error", None)))
    return stream


def _call_client(call: Any, worker: Any, /, context: Any, **kwargs: Any) -> Any:
    tools = context["chat_options"].get("tools") or ()
    # One that is only declared is the program's to run.
    serve(tool.name for tool in tools if not getattr(tool, "declaration_only", True))
    return call(worker, context, **kwargs)


# Tools.


def _install_tools(module: ModuleType) -> None:
    hook(
        Hook(f"{module.__name__}:FunctionTool.invoke", _invoke, "tool_call_id"),
        Hook(f"{module.__name__}:FunctionTool._invoke_function", _invoke_function, "call_kwargs"),
    )


async def _invoke(invoke: Any, tool: Any, /, **kwargs: Any) -> Any:
    token = _call_id.set(kwargs.get("tool_call_id"))
    try:
        return await invoke(tool, **kwargs)
    finally:
        _call_id.reset(token)


async def _invoke_function(invoke: Any, tool: Any, /, call_kwargs: Arguments) -> Any:
    home = str(getattr(tool.func, "__module__", ""))
    if home == "agent_framework._mcp":  # The MCP client's call is the step.
        return await invoke(tool, call_kwargs)
    arguments = dict(call_kwargs)
    context = arguments.pop(tool._context_parameter_name, None)
    is_agent = home in ("agent_framework._agents", f"{_WORKFLOWS}._agent")
    step = Tool(
        tool.name,
        arguments,
        call_id=_call_id.get(),
        function=None if is_agent else tool.func,
        entered=is_agent,
        objects=(tool._instance,),
        unwrap=_as_data,
        wrap=_as_content,
    )
    if context is not None:
        passed = (value for name, value in context.kwargs.items() if name != "session")
        step.objects += (context.tools, *passed)
        step.state = context.session and UsersState(context.session.state, _is_own)
    has_run = False

    def body(given: Arguments) -> Any:
        nonlocal has_run
        has_run = True
        return invoke(tool, call_kwargs | given)

    try:
        return await step.call_async(body)
    finally:
        tool.invocation_count += not has_run  # For `max_invocations`.


def _as_data(value: Any) -> Any:
    """Turn each `Content` in a tool's result, such as an image, into data that can be stored."""
    if type(value) in (list, tuple):
        return type(value)(map(_as_data, value))
    is_content = isinstance(value, find("agent_framework:Content"))
    return {_CONTENT: value.to_dict()} if is_content else value


def _as_content(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_as_content, value))
    if type(value) is dict and value.keys() == {_CONTENT}:
        return find("agent_framework:Content").from_dict(value[_CONTENT])
    return value


def _is_own(key: str, value: Any) -> bool:
    """Return whether an entry of a session's state is a history, an approval or a budget."""
    is_history = isinstance(value, dict) and (
        key == "in_memory" or not value.keys().isdisjoint(("messages", _COVERAGE))
    )
    return is_history or key.startswith(("_function_", "tool_approval"))


# Workflows.


def _install_workflows(module: ModuleType) -> None:
    hook(
        Hook(f"{module.__name__}:Workflow._run_core", _run_workflow),
        Hook(f"{_WORKFLOWS}._executor:Executor.execute", _execute),
    )


def _run_workflow(run: Any, workflow: Any, /, *args: Any, **kwargs: Any) -> Any:
    name = workflow.name
    is_named = name and not name.startswith("WorkflowBuilder-")  # That one ends in a uuid.
    return span(name if is_named else "workflow").over(run(workflow, *args, **kwargs))


async def _execute(execute: Any, executor: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Give the user's own executors a span. The framework's only pass messages, or run an agent."""
    kind = type(executor)
    if kind.__module__.startswith("agent_framework") and kind.__name__ != "FunctionExecutor":
        return await execute(executor, *args, **kwargs)
    with span(executor.id):
        return await execute(executor, *args, **kwargs)


def _install_hand_offs(module: ModuleType) -> None:
    hook(Hook(f"{module.__name__}:_AutoHandoffMiddleware.process", _hand_off, "context"))


async def _hand_off(process: Any, middleware: Any, /, context: Any, *args: Any) -> Any:
    name = context.function.name
    if name not in middleware._handoff_functions:
        return await process(middleware, context, *args)

    async def body(_: Arguments) -> BaseException | None:
        try:
            await process(middleware, context, *args)
        except find("agent_framework:MiddlewareTermination") as signal:  # It is no failure.
            return cast("BaseException", signal)
        return None

    step = Tool(name, {}, call_id=context.metadata.get("call_id"), entered=True, editable=False)
    step.unwrap = lambda _: middleware._handoff_functions[name]
    if signal := await step.call_async(body):
        raise signal
    return None


# Histories and sessions.


def _install_stores(module: ModuleType) -> None:
    def history(call: Call) -> Values:
        return {"session_id": call.session_id, "source": call.self.source_id}

    def session(call: Call) -> Values:
        return {"session_id": call.session_id}

    def with_messages(old: Values, call: Call) -> Values:
        before = _messages(old, call)
        return _dump([*before, *module.filter_new_messages(before, call.messages)])

    histories: dict[str, Reads | Writes] = {
        "get_messages": Reads("history", history, _dump, _messages),
        "save_messages": Writes("history", history, with_messages),
        "clear": Writes("history", history, lambda *_: {"messages": []}),
    }
    stores: dict[str, Reads | Writes] = {
        "get": Reads(
            "session",
            session,
            lambda found: folded(found.to_dict(), "state") if found else {},
            lambda values, _: module.AgentSession.from_dict(unfolded(values)) if values else None,
        ),
        "set": Writes("session", session, lambda _, call: folded(call.session.to_dict(), "state")),
        "delete": Writes("session", session, lambda *_: {}),
    }
    hook_store(module.HistoryProvider, histories, in_memory=("InMemoryHistoryProvider",))
    hook_store(module.SessionStore, stores)


def _dump(messages: list[Any]) -> Values:
    return {"messages": [message.to_dict() for message in messages]}


def _messages(values: Values, _: Call) -> list[Any]:
    return list(map(find("agent_framework:Message").from_dict, values.get("messages", ())))
