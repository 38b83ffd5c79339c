"""Records the calls of LangChain's retrievers as retrieval steps."""

from __future__ import annotations

from types import ModuleType
from typing import Any

from playhead.runtime.context import current
from playhead.runtime.frameworks.adapter import Arguments, Tool, shallow_copy
from playhead.runtime.hooking import Hook, find, hook

_BASE = "langchain_core.retrievers:BaseRetriever"


def install(module: ModuleType) -> None:
    for member in ("_get_relevant_documents", "_aget_relevant_documents"):
        find(f"{_BASE}.{member}")
    hook(Hook(f"{_BASE}.invoke", _invoke, "input"), Hook(f"{_BASE}.ainvoke", _ainvoke, "input"))


def _invoke(invoke: Any, retriever: Any, *args: Any, **kwargs: Any) -> Any:
    def step(query: Any, **options: Any) -> Any:
        tool, body = _search(retriever, retriever._get_relevant_documents, query, options)
        return tool.call(body)

    hooked = shallow_copy(retriever, _get_relevant_documents=step) if current() else retriever
    return invoke(hooked, *args, **kwargs)


async def _ainvoke(ainvoke: Any, retriever: Any, *args: Any, **kwargs: Any) -> Any:
    async def step(query: Any, **options: Any) -> Any:
        tool, body = _search(retriever, retriever._aget_relevant_documents, query, options)
        return await tool.call_async(body)

    hooked = shallow_copy(retriever, _aget_relevant_documents=step) if current() else retriever
    return await ainvoke(hooked, *args, **kwargs)


def _search(retriever: Any, search: Any, query: Any, options: Arguments) -> tuple[Tool, Any]:
    own = {name: value for name, value in options.items() if name != "run_manager"}

    def body(arguments: Arguments) -> Any:
        named = {**options, **arguments}
        return search(named.pop("query"), **named)

    arguments = {"query": query, **own}
    return Tool(retriever.get_name(), arguments, effect="retrieval", wrap=_documents), body


def _documents(value: Any) -> list[Any]:
    """Convert a recorded or edited value to documents. An edit may give their texts or fields."""
    document = find("langchain_core.documents:Document")
    return [
        document(item) if type(item) is str else document(**item) if type(item) is dict else item
        for item in (value if isinstance(value, list) else [value])
    ]
