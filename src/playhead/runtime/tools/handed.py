"""Searches for what serves a call when no function of the user's has the tool's name.

That is a tool in an installed package, or the function that is handed a shell, patch or computer
action. A name proves little here, so each candidate must also be called with the model's values.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from types import CodeType, FunctionType, MethodType
from typing import Any

from playhead.model.messages import ToolCall
from playhead.runtime.stack import Callers, file_of, package_of
from playhead.runtime.tools import search
from playhead.runtime.tools.objects import attributes, class_attribute, class_of, has_name
from playhead.runtime.tools.proof import Proof, is_action
from playhead.runtime.tools.trampoline import CLONE, original_code

# HTTP, the providers' SDKs and their helpers; then what an adapter of Playhead's already covers.
_NO_TOOLS = re.compile(
    r"(playhead|httpx2?|httpcore2?|h11|h2|requests|urllib3|aiohttp|anyio|boto3|botocore|openai"
    r"|anthropic|litellm|ollama|groq|mistralai|cohere|google/(genai|auth|api_core|protobuf)"
    r"|pydantic|pydantic_core|typing_extensions|tenacity|opentelemetry|_pytest|pluggy"
    r"|agents|autogen_\w+|connectonion|crewai|langchain_core|langgraph|llama_index/core"
    r"|pydantic_ai|smolagents)\b|.*mcp"
)
_RUNS = re.compile(
    r"_*a?(run|exec|execute|apply|handle|perform|do|call|invoke|dispatch|serve)(_|$)"
    r"|.*_(executor|handler|tool)$"
)
_ENTRY_METHODS = (*search.ENTRY_METHODS, "run_async", "_arun", "aexecute")
_WRAPPED = (*search.WRAPPED, "entrypoint", "_tool_func")
_ACTION_WORDS = frozenset({"action", "actions", "operation", "call", "item", "cmd", "cmds", "argv"})
_MOST_WATCHED = 32

Candidates = dict[FunctionType, Proof]


@functools.cache
def _may_hold_tools(filename: str) -> bool:
    _, installed, rest = filename.rpartition("-packages/")
    return bool(installed) and not _NO_TOOLS.match(rest)


def candidates(heap: search.Heap, call: ToolCall, callers: Callers) -> Candidates:
    """Return the functions that may serve the call, each with what it must show."""
    keys = set(call.arguments)
    packages = {package_of(file) for file in callers.files if _may_hold_tools(file)}

    def in_application(file: str) -> bool:
        """Return whether a file is in an installed package that is calling the model."""
        return _may_hold_tools(file) and package_of(file) in packages

    application = heap.installed(functools.cache(in_application)) if packages else []
    own = [f for f in (*heap.functions, *application) if not callers.include(original_code(f))]
    watched = [f for f in own if keys and keys <= _parameters(original_code(f))]
    watched = [f for f in watched if f.__name__ != "__init__"]
    found = dict.fromkeys(watched if len(watched) <= _MOST_WATCHED else (), Proof.NEVER)
    if is_action(call):
        return found | dict.fromkeys(_for_action(own, call), Proof.SOME_VALUES)
    named = _named(heap, call.name, keys)
    if named:  # One that returns nothing, as a hand-off does, works on the framework's own state.
        return dict.fromkeys(filter(_gives_result, named), Proof.ALL_VALUES)
    tools = [tool for tool in heap.instances(_may_be_a_tool) if has_name(tool, call.name)]
    if any(map(_is_an_agent, tools)):  # Its own model and tool calls are steps already.
        return {}
    for entry in heap.entries(call.name) if keys else ():
        found |= dict.fromkeys(_behind(entry), Proof.ALL_VALUES)
    for tool in tools:
        if held := list(_held_by(tool)):
            found |= dict.fromkeys(held, Proof.ALL_VALUES)
        else:
            found |= dict.fromkeys(_entry_methods(tool), Proof.OWN_NAME)
    if keys and all(proof is Proof.NEVER for proof in found.values()):
        found |= dict.fromkeys(_runners(application, call.name, keys), Proof.ALL_VALUES)
    return {f: proof for f, proof in found.items() if not callers.include(original_code(f))}


def _for_action(functions: list[FunctionType], call: ToolCall) -> Iterator[FunctionType]:
    words = _ACTION_WORDS | call.arguments.keys() - {"type"}
    for function in functions:
        name = function.__name__
        runs = name in (call.name, call.arguments.get("type")) or _RUNS.match(name)
        if runs and words & _words(original_code(function)) and _gives_result(function):
            yield function


def _named(heap: search.Heap, name: str, keys: set[str]) -> list[FunctionType]:
    spelled = name.replace("-", "_").replace(".", "_")
    named = heap.installed(_may_hold_tools, spelled)
    if not keys:  # No value can vouch for it, so the name must be no common word.
        return named if "_" in spelled else []
    return [function for function in named if keys & _words(original_code(function))]


def _runners(functions: list[FunctionType], name: str, keys: set[str]) -> Iterator[FunctionType]:
    """Yield those that are named for running something, and know this tool or its arguments."""
    for function in functions:
        if _RUNS.match(function.__name__):
            words = _words(original_code(function))
            if (name in words or keys <= words) and _gives_result(function):
                yield function


def _behind(entry: Any) -> Iterator[FunctionType]:
    """Yield the functions that run when a registry's entry is used."""
    cls = type(entry)
    if cls is MethodType or cls is functools.partial:
        yield from _behind(entry.__func__ if cls is MethodType else entry.func)
    elif cls is FunctionType:
        is_ours = search.is_users(entry) or _may_hold_tools(entry.__code__.co_filename)
        if wrapped := entry.__dict__.get("__wrapped__"):
            yield from _behind(wrapped)
        elif is_ours and CLONE not in entry.__dict__ and _gives_result(entry):
            yield entry
    elif _may_be_a_tool(class_of(entry)):
        yield from list(_held_by(entry)) or _entry_methods(entry)


def _held_by(tool: Any) -> Iterator[FunctionType]:
    fields = attributes(tool)
    for held in map(fields.get, _WRAPPED):
        if type(held) in (FunctionType, MethodType, functools.partial):
            yield from _behind(held)


def _entry_methods(tool: Any) -> Iterator[FunctionType]:
    for name in _ENTRY_METHODS:
        if type(method := class_attribute(class_of(tool), name)) is FunctionType:
            yield from _behind(method)


def _may_be_a_tool(cls: type) -> bool:
    file = file_of(cls)
    if not (file and _may_hold_tools(file)):
        return False
    return "Tool" in cls.__name__ or any(class_attribute(cls, name) for name in _ENTRY_METHODS)


def _is_an_agent(tool: Any) -> bool:
    holds_one = attributes(tool).keys() & {"agent", "_agent"}
    return bool(holds_one) and "Agent" in class_of(tool).__name__


def _gives_result(function: FunctionType) -> bool:
    return search.gives_result(original_code(function))


def _parameters(code: CodeType) -> set[str]:
    return set(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])


def _words(code: CodeType) -> set[str]:
    """Return the parameters, attributes and keys that a function names."""
    return {*_parameters(code), *code.co_names, *(c for c in code.co_consts if type(c) is str)}
