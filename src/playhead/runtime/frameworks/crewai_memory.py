"""Hooks CrewAI's memory. It outlasts a run, so a replay must not read or write the real one."""

from __future__ import annotations

from types import ModuleType
from typing import Any

from playhead.runtime.frameworks.adapter import Tool
from playhead.runtime.hooking import Hook, find, hook

_MEMORY = "crewai.memory.unified_memory:Memory"


def install(module: ModuleType) -> None:
    hook(
        Hook(f"{_MEMORY}.recall", _recall, "query"),
        Hook(f"{_MEMORY}.remember", _remember, "content"),
        Hook(f"{_MEMORY}.remember_many", _remember_many, "contents"),
    )


def _recall(recall: Any, memory: Any, /, query: str, *args: Any, **kwargs: Any) -> Any:
    step = Tool("memory", {"query": query}, effect="retrieval", wrap=_as_matches)
    return step.call(lambda given: recall(memory, given["query"], *args, **kwargs))


def _as_matches(value: Any) -> list[Any]:
    """Convert a recorded or edited value to memory matches. An edit may give only texts."""
    types = find("crewai.memory.types:")
    return [
        item
        if isinstance(item, types.MemoryMatch)
        else types.MemoryMatch(record=types.MemoryRecord(content=str(item)), score=1.0)
        for item in (value if isinstance(value, list) else [value])
    ]


def _remember(remember: Any, memory: Any, /, content: str, *args: Any, **kwargs: Any) -> Any:
    step = Tool("remember", {"content": content}, effect="write")
    return step.call(lambda given: remember(memory, given["content"], *args, **kwargs))


def _remember_many(remember: Any, memory: Any, /, contents: Any, *args: Any, **kwargs: Any) -> Any:
    step = Tool("remember", {"contents": contents}, effect="write")
    return step.call(lambda given: remember(memory, given["contents"], *args, **kwargs))
