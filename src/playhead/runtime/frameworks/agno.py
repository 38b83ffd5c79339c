"""Hooks Agno: agents, teams, workflows, knowledge, tools and their changes to session state."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import aclosing, contextmanager
from functools import partial, wraps
from inspect import isasyncgenfunction, iscoroutinefunction, isgeneratorfunction, unwrap
from types import ModuleType
from typing import Any

from playhead import system
from playhead.model.values import as_text
from playhead.runtime import guard
from playhead.runtime.entropy import replay_draws
from playhead.runtime.frameworks import agno_db, on_import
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
from playhead.runtime.saved_state.tool_state import UsersState

_RUNS = ("run", "arun", "continue_run", "acontinue_run")
_STEPS = ("execute", "execute_stream", "aexecute", "aexecute_stream")
# The modules of the tools that Agno adds itself, to delegate and to use memories and history.
_OWN_TOOLS = ("agno.agent.", "agno.team.", "agno.memory.", "agno.workflow.")
# Those of them that are not entered: one writes, and the others tell messages' ids and timings.
_HISTORY = ("get_chat_history", "get_tool_call_history")
_RECORDED = ("add_to_knowledge", *_HISTORY)
_IDS = ("current_run_id", "current_session_id", "current_user_id")


def install(module: ModuleType) -> None:
    replay_draws(
        *("agno.agent._messages", "agno.team._messages"),  # The time in a prompt.
        *("agno.agent._run", "agno.team._run"),  # A run's id, which is in the session's state.
        *("agno.agent._session", "agno.team._init", "agno.workflow.workflow"),  # A session's id.
        # Ids that the model is shown: of tasks, of memories, and of members with no name.
        *("agno.team.task", "agno.memory.manager", "agno.utils.names", "agno.utils.string"),
    )
    on_import("agno.agent.agent", partial(_install_runs, "Agent", _RUNS, _run))
    on_import("agno.team.team", partial(_install_runs, "Team", _RUNS, _run))
    on_import("agno.workflow.workflow", partial(_install_runs, "Workflow", _RUNS, _run_workflow))
    for kind in ("Step", "Steps", "Parallel", "Loop", "Condition", "Router"):
        on_import(f"agno.workflow.{kind.lower()}", partial(_install_runs, kind, _STEPS, _run_step))
    on_import("agno.memory.manager", _install_memory)
    on_import("agno.models.base", _install_tools)
    on_import("agno.knowledge.knowledge", _install_knowledge)
    on_import("agno.agent._messages", _install_retrievers)
    on_import("agno.team._default_tools", _install_retrievers)
    on_import("agno.db.base", agno_db.install)


def _install_runs(cls: str, methods: tuple[str, ...], wrapper: Any, module: ModuleType) -> None:
    hook(*(_hook(f"{module.__name__}:{cls}.{method}", wrapper) for method in methods))


def _hook(target: str, wrapper: Any) -> Hook:
    async def awaited(*args: Any, **kwargs: Any) -> Any:
        return await wrapper(*args, **kwargs)

    return Hook(target, awaited if iscoroutinefunction(find(target)) else wrapper)


def _run(run: Any, worker: Any, /, *args: Any, **kwargs: Any) -> Any:
    kind = "team" if hasattr(worker, "members") else getattr(worker, "team_id", None) and "member"
    return agent(worker.name or worker.role or kind).around(run, worker, *args, **kwargs)


def _run_workflow(run: Any, workflow: Any, /, *args: Any, **kwargs: Any) -> Any:
    return span(workflow.name or "workflow").around(run, workflow, *args, **kwargs)


def _run_step(run: Any, step: Any, /, *args: Any, **kwargs: Any) -> Any:
    worker = getattr(step, "agent", None) or getattr(step, "team", None)
    if worker and step.name == worker.name:
        return run(step, *args, **kwargs)  # Its agent's span says as much.
    return span(step.name or type(step).__name__.lower()).around(run, step, *args, **kwargs)


def _install_memory(module: ModuleType) -> None:
    def remember(run: Any, /, *args: Any, **kwargs: Any) -> Any:
        return agent("memory").around(run, *args, **kwargs)

    methods = ("create_or_update_memories", "run_memory_task")
    names = [prefix + method for method in methods for prefix in ("", "a")]
    _install_runs("MemoryManager", tuple(names), remember, module)


# Tools.


def _install_tools(module: ModuleType) -> None:
    hook(
        Hook(f"{module.__name__}:Model._format_tools", _format_tools, "tools"),
        Hook("agno.tools.function:FunctionCall.execute", _execute),
        Hook("agno.tools.function:FunctionCall.aexecute", _execute_async),
    )


def _format_tools(format_tools: Any, model: Any, /, tools: Any) -> Any:
    # An external one is the program's to run.
    serve(tool.name for tool in tools or () if not getattr(tool, "external_execution", True))
    return format_tools(model, tools)


def _execute(execute: Any, call: Any) -> Any:
    with _as_step(call):
        return execute(call)


async def _execute_async(execute: Any, call: Any) -> Any:
    with _as_step(call):
        return await execute(call)


@contextmanager
def _as_step(call: Any) -> Iterator[None]:
    """Make only the function a step, so that hooks and the handling of errors still run."""
    function = call.function
    body = function.entrypoint
    home = str(getattr(getattr(body, "func", body), "__module__", ""))
    if body is None or home == "agno.utils.mcp":  # The MCP client's call is the step.
        yield
        return
    is_own = home.startswith(_OWN_TOOLS) and function.name not in _RECORDED
    step = partial(_step, call, function, is_own)
    has_events = is_own and (isgeneratorfunction(unwrap(body)) or isasyncgenfunction(body))
    entrypoint = _with_events(body, step) if has_events else stepped(body, step)
    call.function = shallow_copy(function, entrypoint=entrypoint)
    if function.cache_results:
        _record_cache(call, step)
    try:
        yield
    finally:
        call.function = function


def _record_cache(call: Any, step: Callable[[Arguments], Tool]) -> None:
    """Make a hit in a tool's cache a step too. A replay leaves the cache alone: it may be gone."""
    look_up = call.function._get_cached_result

    def recorded(file: Any) -> Any:
        found = look_up(file)
        return None if found is None else step(call.arguments or {}).call(lambda _: found)

    vars(call.function).update(_get_cached_result=recorded, cache_results=not guard.level())


def _step(call: Any, function: Any, is_own: bool, passed: Arguments) -> Tool:
    arguments = {name: value for name, value in passed.items() if name in (call.arguments or ())}
    step = Tool(function.name, arguments, call_id=call.call_id, entered=is_own, watched=is_own)
    step.function = function.entrypoint
    context, owner = function._run_context, function._agent or function._team
    if function.name in _HISTORY and context:  # So that a fork's other conversation outdates it.
        step.state = {"said": [str(message.content) for message in context.messages or ()]}
    elif (is_own or len(passed) > len(arguments)) and context and context.session_state is not None:
        step.state = UsersState(context.session_state, _is_an_id)
        initial = getattr(owner, "session_state", None)
        step.objects = (context.dependencies, None if initial is context.session_state else initial)
    return step


def _with_events(body: Any, step_of: Callable[[Arguments], Tool]) -> Any:
    """Make a step of a tool that runs a team's members, and passes on their events."""

    def prepared(kwargs: Arguments) -> tuple[Tool, Any]:
        step = step_of(kwargs)
        step.unwrap, step.wrap = _text_of, as_text
        return step, lambda given: body(**kwargs | given)

    def events(**kwargs: Any) -> Any:
        step, run = prepared(kwargs)
        yield from step.stream(run)

    async def events_async(**kwargs: Any) -> Any:
        step, run = prepared(kwargs)
        async with aclosing(step.stream_async(run)) as items:
            async for item in items:
                yield item

    return wraps(body)(events_async if isasyncgenfunction(body) else events)


def _text_of(events: list[Any]) -> str:
    def text(event: Any) -> str:
        if type(event).__name__ == "RunContentEvent":
            return str(event.content or "")
        return event if isinstance(event, str) else ""

    return "".join(map(text, events))


def _is_an_id(key: str, value: Any) -> bool:
    """Return whether an entry is one that Agno puts in a session's state during a run."""
    return key in _IDS


# Knowledge.


def _install_knowledge(module: ModuleType) -> None:
    hook(
        Hook(f"{module.__name__}:Knowledge.search", _search, "query"),
        Hook(f"{module.__name__}:Knowledge.asearch", _search_async, "query"),
    )


def _retrieval(knowledge: Any, query: str, options: Arguments) -> Tool:
    def document(item: Any) -> Any:
        fields = item if isinstance(item, dict) else {"content": as_text(item)}
        return find("agno.knowledge.document:Document")(**fields)

    def fields(found: Any) -> Arguments:
        left_out = ("embedder", "embedding", "usage")
        return {k: v for k, v in vars(found).items() if v is not None and k not in left_out}

    asked = {name: options[name] for name in ("max_results", "filters") if options.get(name)}
    return Tool(
        knowledge.name or "knowledge",
        {"query": query, **asked},
        effect="retrieval",
        unwrap=lambda found: list(map(fields, found)),
        wrap=lambda value: list(map(document, value if isinstance(value, list) else [value])),
    )


def _search(search: Any, knowledge: Any, /, query: str, *args: Any, **kwargs: Any) -> Any:
    step = _retrieval(knowledge, query, kwargs)
    return step.call(lambda given: search(knowledge, given["query"], *args, **kwargs))


async def _search_async(search: Any, knowledge: Any, /, query: str, *args: Any, **kw: Any) -> Any:
    step = _retrieval(knowledge, query, kw)
    return await step.call_async(lambda given: search(knowledge, given["query"], *args, **kw))


def _install_retrievers(module: ModuleType) -> None:
    hook(
        Hook(f"{module.__name__}:get_relevant_docs_from_knowledge", _retrieve, "query"),
        Hook(f"{module.__name__}:aget_relevant_docs_from_knowledge", _retrieve_async, "query"),
    )


def _own_retrieval(retriever: Any, query: str, options: Arguments) -> Tool:
    """Return the step for a call of the user's `knowledge_retriever`."""
    asked = {name: options[name] for name in ("num_documents", "filters") if options.get(name)}
    takes_context = "run_context" in system.signature(retriever).parameters
    state = getattr(options.get("run_context"), "session_state", None) if takes_context else None
    return Tool(
        getattr(retriever, "__name__", "knowledge"),
        {"query": query, **asked},
        effect="retrieval",
        function=retriever,
        state=None if state is None else UsersState(state, _is_an_id),
        wrap=lambda value: value if value is None or isinstance(value, list) else [value],
    )


def _retrieve(get: Any, worker: Any, /, query: str, *args: Any, **kwargs: Any) -> Any:
    if not callable(worker.knowledge_retriever):
        return get(worker, query, *args, **kwargs)
    step = _own_retrieval(worker.knowledge_retriever, query, kwargs)
    return step.call(lambda given: get(worker, given["query"], *args, **kwargs))


async def _retrieve_async(get: Any, worker: Any, /, query: str, *args: Any, **kwargs: Any) -> Any:
    if not callable(worker.knowledge_retriever):
        return await get(worker, query, *args, **kwargs)
    step = _own_retrieval(worker.knowledge_retriever, query, kwargs)
    return await step.call_async(lambda given: get(worker, given["query"], *args, **kwargs))
