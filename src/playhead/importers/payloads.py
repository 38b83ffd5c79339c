"""A model call's input and output as frameworks log them: near the wire format, but not it."""

from __future__ import annotations

from dataclasses import fields as fields_of
from dataclasses import replace
from typing import Any

from playhead import dialects
from playhead.dialects import gemini, openai_chat, wire
from playhead.dialects.billing import billed, billed_for_an_hour
from playhead.dialects.calls import json_response
from playhead.dialects.wire import Json, as_list, as_object, objects, string
from playhead.importers.build import first, first_count, first_text
from playhead.importers.messages import read_call, read_messages, read_parts, unwrapped
from playhead.importers.source import unpacked
from playhead.model.messages import Finish, Message, Prompt, Reply, Text, ToolSpec, Usage

_HISTORY = ("messages", "contents", "input", "prompt", "prompts")
_SYSTEM = ("system", "instructions", "system_instruction", "systemInstruction")
_MODEL = ("model", "model_name", "modelId", "model_id")
_SCHEMA = ("parameters", "input_schema", "inputSchema", "parameters_json_schema")
# What configures the client, or is read into a field of its own.
_NOT_PARAMS = (
    *(*_HISTORY, *_SYSTEM, *_MODEL, "tools", "functions", "stream", "stream_options", "config"),
    *("args", "kwargs", "_type", "timeout", "max_retries", "maxRetries", "finishReason"),
    *("http_options", "headers", "extra_headers", "extra_query", "api_key", "api_base", "base_url"),
    # What some instrumentations copy from the response, or from the framework's own settings.
    *("id", "created_at", "completed_at", "billing", "labels", "is_streaming", "is_stream"),
    *("context_window", "num_output", "is_chat_model", "is_function_calling_model", "system_role"),
    "toolChoice",
)
_INPUT_DETAILS = ("input_token_details", "prompt_tokens_details", "input_tokens_details")
_OUTPUT_DETAILS = ("output_token_details", "completion_tokens_details", "output_tokens_details")
_CACHE_READ = ("cache_read", "cached_tokens", "cache_read_input_tokens")
_CACHE_WRITE = ("cache_creation", "cache_write_tokens", "cache_creation_input_tokens")
# Where LangChain gives these, it writes 0 for their sum.
_BY_TIME = ("ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens")
_FINISHES: dict[str, Finish] = {
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens"), "length"),
    **dict.fromkeys(("content_filter", "content-filter", "refusal", "safety"), "refusal"),
    "error": "error",
}


def read_request(value: Any) -> Prompt:
    """Read a prompt from a request's fields or its messages. What is missing is left empty."""
    value = unpacked(value)
    if messages := read_messages(value):
        return Prompt(model=None, messages=tuple(messages))
    fields = {**as_object(value), **as_object(as_object(value).get("kwargs"))}
    fields |= as_object(fields.get("config"))
    history = first(fields, *_HISTORY) or next(iter(as_list(fields.get("args"))), None)
    messages = read_messages(history) or _plain_prompt(history)
    system = read_system(first(fields, *_SYSTEM)) if messages else ()
    return replace(read_settings(fields), messages=(*system, *messages))


def _plain_prompt(history: Any) -> list[Message]:
    texts = [text for text in as_list(history) if isinstance(text, str)]
    return [Message("user", tuple(map(Text, texts)))] if texts else []


def read_settings(fields: Json) -> Prompt:
    """Read a request's fields other than its messages."""
    choice = as_object(unpacked(fields.get("tool_choice")))
    tools = first(fields, "tools", "functions") or as_object(fields.get("toolConfig")).get("tools")
    params = wire.without(fields, *_NOT_PARAMS)
    return Prompt(
        model=first_text(fields, *_MODEL),
        messages=(),
        tools=read_tools(tools),
        params={
            key: value for key, value in params.items() if value not in (None, "null", "", [], {})
        },
        stream=fields.get("stream") is True,
        forced_tool=string(as_object(choice.get("function") or choice).get("name")),
    )


def read_system(value: Any) -> tuple[Message, ...]:
    """Read a system prompt as messages."""
    if messages := read_messages(value):
        return wire.system_message([part for message in messages for part in message.parts])
    return wire.system_message(read_parts(value))


def read_tools(value: Any) -> tuple[ToolSpec, ...]:
    """Read the tools that a model was offered."""
    return tuple(spec for tool in as_list(unpacked(value)) for spec in _read_tool(unpacked(tool)))


def _read_tool(tool: Any) -> list[ToolSpec]:
    match tool:
        case {"tool": {"json_schema": schema}} | {"toolSpec": schema}:
            return _read_tool(unpacked(schema))
        case {"function_declarations": list(each)} | {"functionDeclarations": list(each)}:
            return list(read_tools(each))
        case {"function": {"name": str()}}:
            return [openai_chat.read_tool(tool)]
        case {"name": str(name)}:
            schema = unpacked(first(tool, *_SCHEMA))
            schema = as_object(schema).get("json", schema)
            if schema is None and tool.get("type") not in (None, "function", "custom"):
                return [ToolSpec(name, hosted=tool)]
            options = {"strict": True} if tool.get("strict") else None
            return [ToolSpec(name, string(tool.get("description")) or "", schema, options=options)]
        case dict() if tool := wire.present(**tool):
            return [ToolSpec(wire.opaque(tool).type, hosted=tool)]
    return []


def read_response(value: Any) -> Reply:
    """Read a provider's response, or the messages in one. The reply is empty for anything else."""
    value = unpacked(value)
    if found := _providers_own(value):
        return _by_dialect(*found)
    match value:
        case {"generations": [[dict(generation), *_], *_] | [dict(generation), *_]}:
            return _from_langchain(generation, as_object(value.get("llm_output")))
    items = objects(value)
    if items and all(item.keys() & {"toolName", "tool.name"} for item in items):
        return Reply(parts=tuple(filter(None, map(read_call, items))))
    messages = read_messages(value)
    if items and "finish_reason" in items[0]:
        messages = messages[:1]  # The others are further choices.
    said = [part for message in messages if message.role == "assistant" for part in message.parts]
    return Reply(parts=tuple(said), finish=read_finish(items and items[0].get("finish_reason")))


def billing_extra(*responses: Any) -> Json:
    """Return a step's `extra` with the price's details from the first response that has usage.

    A reply has only plain counts, and a cache for an hour, audio or a search costs more.
    """
    for dialect, body in filter(None, (_providers_own(unpacked(each)) for each in responses)):
        if body.get("usage") or body.get("usageMetadata"):
            return {"billed": billed(dialect, body)}
    for each in responses:
        generation = objects(
            next(iter(as_list(as_object(unpacked(each)).get("generations"))), None)
        )
        usage = as_object(
            unwrapped(generation and generation[0].get("message")).get("usage_metadata")
        )
        if hour := first_count(as_object(usage.get("input_token_details")), _BY_TIME[-1]):
            return {"billed": billed_for_an_hour(hour)}
    return {}


def is_providers_own(body: Json) -> bool:
    """Say whether this is a provider's response with a reply. A quiz has `choices` too."""
    found = _providers_own(body)
    return bool(
        found and (reply := _by_dialect(*found)).parts and (reply.finish or reply.usage != Usage())
    )


def _providers_own(value: Any) -> tuple[str, Json] | None:
    """The dialect and the body, if this is a response as a provider or its SDK gave it."""
    match value:
        case {"choices": [{"text": str()}, *_]}:
            dialect = "openai_completions"
        case {"choices": list()}:
            dialect = "openai_chat"
        case {"object": "response"}:
            dialect = "openai_responses"
        case {"type": "message", "stop_reason": _}:
            dialect = "anthropic_messages"
        case {"output": {"message": _}, "stopReason": _}:
            dialect = "bedrock_converse"
        case {"candidates": list()}:
            dialect, value = "gemini", _in_camel_case(value)
        case {"content": {"parts": list()}}:
            dialect, value = "gemini", _in_camel_case({**value, "candidates": [value]})
        case _:
            return None
    counts = {key: _as_counts(value[key]) for key in ("usage", "usageMetadata") if key in value}
    return dialect, value | counts


def _by_dialect(dialect: str, body: Json) -> Reply:
    reply = dialects.read_reply(dialect, json_response(body))
    if reply.usage == Usage():  # LangSmith's wrappers move it.
        return replace(reply, usage=read_usage(as_object(body.get("usage_metadata"))))
    return reply


def _as_counts(usage: Any) -> Any:
    """A tool that the log went through may have written 12 as 12.0 or "12"."""
    if not isinstance(usage, dict):
        return usage
    return {key: first_count(usage, key) or _as_counts(value) for key, value in usage.items()}


def _in_camel_case(value: Json) -> Json:
    """Gemini's Python SDK dumps a response in snake case."""
    body = gemini.camel(value)
    body["usageMetadata"] = gemini.camel(body.get("usageMetadata"))
    body["candidates"] = [gemini.camel(candidate) for candidate in objects(body["candidates"])]
    for candidate in body["candidates"]:
        candidate["groundingMetadata"] = gemini.camel(candidate.get("groundingMetadata"))
    return body


def _from_langchain(generation: Json, output: Json) -> Reply:
    message = unwrapped(generation.get("message"))
    about = {**output, **as_object(message.get("response_metadata"))}
    about |= as_object(generation.get("generation_info"))
    content = message.get("content") or generation.get("text")
    said = read_messages({**message, "role": "assistant", "content": content})
    usage = message.get("usage_metadata") or first(about, "token_usage", "tokenUsage")
    return Reply(
        parts=tuple(part for each in said for part in each.parts),
        id=string(about.get("id")),
        model=first_text(about, *_MODEL),
        usage=read_usage(as_object(usage)),
        finish=read_finish(first(about, "finish_reason", "stop_reason")),
    )


def read_usage(usage: Json) -> Usage:
    """Read token counts under the names of LangChain, MLflow, OpenAI or Anthropic."""
    asked = {**usage, **as_object(first(usage, *_INPUT_DETAILS))}
    answered = as_object(first(usage, *_OUTPUT_DETAILS))
    by_time = wire.total(*(first_count(asked, name) for name in _BY_TIME))
    counted = Usage(
        input_tokens=first_count(usage, "input_tokens", "prompt_tokens", "promptTokens"),
        output_tokens=first_count(usage, "output_tokens", "completion_tokens", "completionTokens"),
        cache_read_tokens=first_count(asked, *_CACHE_READ),
        cache_write_tokens=by_time or first_count(asked, *_CACHE_WRITE),
        reasoning_tokens=first_count(answered, "reasoning", "reasoning_tokens"),
    )
    if "input_tokens" in usage and "total_tokens" not in usage:  # Anthropic counts the cache apart.
        cached = (usage.get(name) for name in (_CACHE_READ[-1], _CACHE_WRITE[-1]))
        return replace(counted, input_tokens=wire.total(counted.input_tokens, *cached))
    return counted


def read_finish(reason: Any) -> Finish | None:
    """Read why a reply ended."""
    name = string(next(iter(as_list(unpacked(reason))), None))
    return _FINISHES.get(name.lower(), "stop") if name else None


def fullest_prompt(*prompts: Prompt) -> Prompt:
    """Merge several accounts of one prompt, any of which may be cut short or omit a part."""
    messages = max((prompt.messages for prompt in prompts), key=len)
    if not any(message.role == "system" for message in messages):
        systems = ([m for m in prompt.messages if m.role == "system"] for prompt in prompts)
        messages = (*next(filter(None, systems), []), *messages)
    return Prompt(
        model=_first_set(prompts, "model"),
        messages=messages,
        tools=max((prompt.tools for prompt in prompts), key=len),
        params=max((prompt.params for prompt in prompts), key=len),
        stream=any(prompt.stream for prompt in prompts),
        forced_tool=_first_set(prompts, "forced_tool"),
    )


def fullest_reply(*replies: Reply) -> Reply:
    """Merge several accounts of one reply, taking each field from the first that has it."""
    values = {field.name: _first_set(replies, field.name) for field in fields_of(Reply)}
    usages = (reply.usage for reply in replies)
    counted = next(
        (u for u in usages if (u.input_tokens, u.output_tokens) != (None, None)), Usage()
    )
    return Reply(**{**values, "parts": values["parts"] or (), "usage": counted})


def _first_set(records: tuple[Any, ...], name: str) -> Any:
    return next(filter(None, (getattr(record, name) for record in records)), None)
