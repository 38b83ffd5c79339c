"""Hooks LangGraph: a graph is an agent, a node a span, and each step's state a snapshot."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from playhead.runtime import spans
from playhead.runtime.context import contained, current
from playhead.runtime.frameworks import states
from playhead.runtime.frameworks.adapter import agent, span
from playhead.runtime.frameworks.langgraph_control import is_message
from playhead.runtime.hooking import Hook, find, hook
from playhead.runtime.imports import when_imported

_UNNAMED = "LangGraph"
_output_tools: set[str] = set()  # By which `create_agent` has a model shape its answer.


def install(module: ModuleType) -> None:
    find("langgraph.pregel._io:read_channels")
    signal = find("langgraph.errors:GraphBubbleUp")
    hook(
        Hook("langgraph.pregel.main:Pregel.stream", _stream, "input config"),
        Hook("langgraph.pregel.main:Pregel.astream", _stream, "input config"),
        Hook("langgraph.pregel._runner:run_with_retry", _node, "task"),
        Hook("langgraph.pregel._runner:arun_with_retry", _node_async, "task"),
        Hook("langgraph.pregel._loop:PregelLoop.after_tick", _after_tick),
    )
    spans.signals.add(signal)
    when_imported("langchain.agents.structured_output", _watch_output_tools)


def _watch_output_tools(module: ModuleType) -> None:
    def made(make: Any, binding: Any, *args: Any, **kwargs: Any) -> None:
        make(binding, *args, **kwargs)
        _output_tools.add(binding.tool.name)

    if "tool" in getattr(getattr(module, "OutputToolBinding", None), "__dataclass_fields__", ()):
        hook(Hook(f"{module.__name__}:OutputToolBinding.__init__", made))


def _stream(stream: Any, graph: Any, /, input: Any, config: Any = None, **options: Any) -> Any:
    source, around = stream(graph, input, config, **options), _agent(graph, config)
    return around.over(source) if around else source


@contained
def _agent(graph: Any, config: Any) -> spans.Span | None:
    where = current()
    if where is None:
        return None
    name = graph.get_name()
    if name == _UNNAMED:  # It goes by the tool or node that runs it, if there is one.
        config = find("langchain_core.runnables.config:ensure_config")(config)
        name = next(iter(where.serving), config["metadata"].get("langgraph_node", "graph"))
    return agent(name, [*_output_tools, *_caught_tools(graph)])


def _caught_tools(graph: Any) -> Iterator[str]:
    if states.get("langchain", "not tried") is not None:
        return
    base = sys.modules["langchain_core.tools.base"].BaseTool
    for node in graph.nodes.values():
        for name, tool in getattr(node.bound, "tools_by_name", {}).items():
            ways_in = ("invoke", "ainvoke", "run", "arun")
            homes = {getattr(type(tool), way).__module__ for way in ways_in}
            if isinstance(tool, base) and all(home.startswith("langchain_core.") for home in homes):
                yield name


def _node(run: Any, task: Any, *args: Any, **kwargs: Any) -> Any:
    if task.name == "__start__":
        return run(task, *args, **kwargs)
    with span(task.name):
        return run(task, *args, **kwargs)


async def _node_async(run: Any, task: Any, *args: Any, **kwargs: Any) -> Any:
    if task.name == "__start__":
        return await run(task, *args, **kwargs)
    with span(task.name):
        return await run(task, *args, **kwargs)


def _after_tick(after_tick: Any, loop: Any) -> Any:
    try:
        return after_tick(loop)
    finally:  # It raises where the graph is to pause after this step.
        if current():
            _keep_state(loop)


@contained
def _keep_state(loop: Any) -> None:
    keys = [loop.stream_keys] if isinstance(loop.stream_keys, str) else loop.stream_keys
    if (loop.updated_channels or set()).isdisjoint(keys):
        return
    state = sys.modules["langgraph.pregel._io"].read_channels(loop.channels, keys)
    edited = spans.keep_state("state", state, lambda values: _abridged(loop, dict(values)))
    for key, value in (edited or {}).items():
        if value is not state[key]:
            loop.channels[key] = loop.channels[key].from_checkpoint(value)


def _abridged(loop: Any, state: dict[str, Any]) -> dict[str, Any]:
    shown = vars(loop).setdefault("_playhead_shown", {})
    for key, value in state.items():
        if isinstance(value, list) and value and all(map(is_message, value)):
            state[key], shown[key] = _new_messages(value, shown.get(key, [])), list(value)
    return state


def _new_messages(messages: list[Any], shown: list[Any]) -> dict[str, Any]:
    """Summarize a conversation as its length and its new messages.

    Keeping all of it at every step would cost the square of the run's length.
    """
    before = set(map(id, shown))
    return {"count": len(messages), "new": [_line(m) for m in messages if id(m) not in before]}


def _line(message: Any) -> str:
    """Format a message as one line, without the ids that differ in every run."""
    calls = [f"{c['name']}({c['args']})" for c in getattr(message, "tool_calls", ())]
    return " ".join(filter(None, [f"{message.type}:", str(message.text), *calls]))
