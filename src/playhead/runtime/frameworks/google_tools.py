"""Hooks automatic function calling in Google's Gen AI SDK."""

from __future__ import annotations

import contextlib
import inspect
from types import ModuleType
from typing import Any

from playhead.runtime.frameworks.adapter import Tool, agent
from playhead.runtime.frameworks.calling import by_name
from playhead.runtime.hooking import Hook, hook
from playhead.runtime.spans import Span
from playhead.runtime.stack import calling_function

_INVOKE = "google.genai._extra_utils:invoke_function_from_dict_args"
_MODELS, _CHATS = "google.genai.models:", "google.genai.chats:"


def install(module: ModuleType) -> None:
    hook(
        Hook(_INVOKE, _invoke, "args function_to_invoke"),
        Hook(f"{_INVOKE}_async", _invoke_async, "args function_to_invoke"),
        Hook(f"{_MODELS}Models.generate_content", _loop, "config"),
        Hook(f"{_MODELS}Models.generate_content_stream", _stream, "config"),
        Hook(f"{_MODELS}AsyncModels.generate_content", _loop_async, "config"),
        Hook(f"{_MODELS}AsyncModels.generate_content_stream", _stream_async, "config"),
        Hook(f"{_CHATS}Chat.send_message", _loop, "config"),
        Hook(f"{_CHATS}Chat.send_message_stream", _stream, "config"),
        Hook(f"{_CHATS}AsyncChat.send_message", _loop_async, "config"),
        Hook(f"{_CHATS}AsyncChat.send_message_stream", _stream_async, "config"),
    )


def _invoke(invoke: Any, /, args: Any, function_to_invoke: Any) -> Any:
    step = Tool(function_to_invoke.__name__, args, function=function_to_invoke)
    return step.call(lambda given: invoke(given, function_to_invoke))


async def _invoke_async(invoke: Any, /, args: Any, function_to_invoke: Any) -> Any:
    step = Tool(function_to_invoke.__name__, args, function=function_to_invoke)
    return await step.call_async(lambda given: invoke(given, function_to_invoke))


def _field(config: Any, name: str) -> Any:
    return config.get(name) if isinstance(config, dict) else getattr(config, name, None)


def _agent(send: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Span | None:
    """Return an agent span, named after the calling function, if the SDK runs tools here."""
    config = by_name(send, args, kwargs).get("config") or getattr(args[0], "_config", None)
    if _field(_field(config, "automatic_function_calling"), "disable"):
        return None
    if any(callable(tool) or hasattr(tool, "call_tool") for tool in _field(config, "tools") or ()):
        return agent(calling_function() or "function_calling")
    return None


def _loop(send: Any, /, *args: Any, **kwargs: Any) -> Any:
    with _agent(send, args, kwargs) or contextlib.nullcontext():
        return send(*args, **kwargs)


async def _loop_async(send: Any, /, *args: Any, **kwargs: Any) -> Any:
    with _agent(send, args, kwargs) or contextlib.nullcontext():
        return await send(*args, **kwargs)


def _stream(send: Any, /, *args: Any, **kwargs: Any) -> Any:
    span, chunks = _agent(send, args, kwargs), send(*args, **kwargs)
    return span.over(chunks) if span and inspect.isgenerator(chunks) else chunks


async def _stream_async(send: Any, /, *args: Any, **kwargs: Any) -> Any:
    span, chunks = _agent(send, args, kwargs), await send(*args, **kwargs)
    return span.over(chunks) if span and inspect.isasyncgen(chunks) else chunks
