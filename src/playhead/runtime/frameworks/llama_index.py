"""Hooks LlamaIndex's tools and retrievers. `llama_index_workflows` hooks its agents."""

from __future__ import annotations

from functools import partial
from types import ModuleType
from typing import Any

from playhead.runtime.frameworks.adapter import Arguments, Tool, shallow_copy
from playhead.runtime.frameworks.calling import by_name, passing
from playhead.runtime.hooking import Hook, find, hook

_TOOLS = "llama_index.core.tools"
_RETRIEVER = "llama_index.core.base.base_retriever:BaseRetriever"
_HANDOFFS = "llama_index.core.agent.workflow.multi_agent_workflow"
_CAUGHT = ("FunctionTool", "QueryEngineTool", "RetrieverTool")


def install(module: ModuleType) -> None:
    hook(
        Hook(f"{_TOOLS}:FunctionTool.call", _call_function),
        Hook(f"{_TOOLS}:FunctionTool.acall", _call_function_async),
        *(Hook(f"{_TOOLS}:{name}.call", _call_index) for name in _CAUGHT[1:]),
        *(Hook(f"{_TOOLS}:{name}.acall", _call_index_async) for name in _CAUGHT[1:]),
        Hook(f"{_RETRIEVER}.retrieve", _retrieve, "str_or_query_bundle"),
        Hook(f"{_RETRIEVER}.aretrieve", _retrieve_async, "str_or_query_bundle"),
    )


def is_caught(tool: Any) -> bool:
    """Return whether an agent's calls of this tool go through the hook.

    A subclass may bypass it.
    """
    hooked = [find(f"{_TOOLS}:{name}.acall") for name in _CAUGHT]
    method = getattr(type(tool), "acall", None)
    return any(method is each and hasattr(each, "_playhead_patch") for each in hooked)


# A copy of the tool gets the step as its function, so LlamaIndex itself builds the `ToolOutput`
# and runs the tool's callback, for a recorded value as for a live one.


def _call_function(call: Any, tool: Any, /, *args: Any, **kwargs: Any) -> Any:
    def function(*args: Any, **kwargs: Any) -> Any:
        step = _function_step(tool, args, kwargs)
        return step.call(passing(step, tool._fn, args, kwargs))

    return call(shallow_copy(tool, _fn=function), *args, **kwargs)


async def _call_function_async(call: Any, tool: Any, /, *args: Any, **kwargs: Any) -> Any:
    async def function(*args: Any, **kwargs: Any) -> Any:
        step = _function_step(tool, args, kwargs)
        return await step.call_async(passing(step, tool._async_fn, args, kwargs))

    return await call(shallow_copy(tool, _async_fn=function), *args, **kwargs)


def _function_step(tool: Any, args: tuple[Any, ...], kwargs: Arguments) -> Tool:
    fixed = tool.partial_params
    arguments = {
        name: value
        for name, value in by_name(tool.real_fn, args, kwargs).items()
        if name != tool.ctx_param_name and not (name in fixed and fixed[name] is value)
    }
    step = Tool(tool.metadata.get_name(), arguments, function=tool.real_fn)
    if tool.requires_context:  # It steers the workflow, or changes its state, so it has to run.
        step.entered = True
        step.editable = getattr(tool.real_fn, "__module__", "") != _HANDOFFS
        step.watched = step.editable
    return step


def _call_index(call: Any, tool: Any, /, *args: Any, **kwargs: Any) -> Any:
    step = _index_step(tool, args, kwargs)
    return step.call(passing(step, partial(call, tool), args, kwargs))


async def _call_index_async(call: Any, tool: Any, /, *args: Any, **kwargs: Any) -> Any:
    step = _index_step(tool, args, kwargs)
    return await step.call_async(passing(step, partial(call, tool), args, kwargs))


def _index_step(tool: Any, args: tuple[Any, ...], kwargs: Arguments) -> Tool:
    """Describe a call of a query engine or retriever tool.

    One that only retrieves and asks a model is entered. Another engine, as for SQL, may write.
    """
    name, arguments = tool.metadata.get_name(), {"input": args[0], **kwargs} if args else kwargs
    engine = getattr(tool, "query_engine", None)
    reads = engine is None or type(engine).__name__ == "RetrieverQueryEngine"
    output = find(f"{_TOOLS}:ToolOutput")
    return Tool(
        name,
        arguments,
        effect="read" if reads else None,
        entered=reads,
        unwrap=lambda result: result.content,
        wrap=lambda value: output(
            tool_name=name, content=str(value), raw_input=arguments, raw_output=value
        ),
    )


def _retrieve(retrieve: Any, retriever: Any, /, str_or_query_bundle: Any) -> Any:
    step = _retrieval(retriever, str_or_query_bundle)
    return step.call(lambda given: retrieve(retriever, _query(step, given, str_or_query_bundle)))


async def _retrieve_async(retrieve: Any, retriever: Any, /, str_or_query_bundle: Any) -> Any:
    step = _retrieval(retriever, str_or_query_bundle)
    return await step.call_async(
        lambda given: retrieve(retriever, _query(step, given, str_or_query_bundle))
    )


def _retrieval(retriever: Any, query: Any) -> Tool:
    arguments = {"query": getattr(query, "query_str", query)}
    return Tool(type(retriever).__name__, arguments, effect="retrieval", wrap=_as_nodes)


def _query(step: Tool, given: Arguments, original: Any) -> Any:
    return original if given is step.arguments else given["query"]


def _as_nodes(value: Any) -> list[Any]:
    """Convert a recorded or edited value to scored nodes. An edit may give only texts."""
    schema = find("llama_index.core.schema:")
    return [
        item
        if isinstance(item, schema.NodeWithScore)
        else schema.NodeWithScore(node=schema.TextNode(text=str(item)), score=1.0)
        for item in (value if isinstance(value, list) else [value])
    ]
