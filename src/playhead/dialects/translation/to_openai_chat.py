"""Writes a call as a request for Chat Completions."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from playhead.dialects.providers import is_openai_model
from playhead.dialects.translation.request import (
    NeutralRequest,
    described,
    images_in,
    named_schema,
    write_numbers,
)
from playhead.dialects.wire import Json, arguments_text, present
from playhead.model.messages import Image, Message, Text, ToolCall, ToolResult


def write_request(call: NeutralRequest) -> Json:
    options = call.options
    # OpenAI's newer models refuse the old name, and many compatible servers know only that.
    limit = "max_completion_tokens" if is_openai_model(call.model) else "max_tokens"
    sampling = ("temperature", "top_p", "stop", "presence_penalty", "frequency_penalty")
    functions = [
        {**described(tool), "parameters": tool.schema, **present(strict=tool.strict or None)}
        for tool in call.tools
    ]
    forced = options.forced_tool and {"type": "function", "function": {"name": options.forced_tool}}
    shape: Json | None = {"type": "json_object"} if options.wants_json else None
    if options.schema:
        shape = {"type": "json_schema", "json_schema": named_schema(options)}
    return present(
        model=call.model,
        messages=list(_write_messages(call.messages)),
        tools=[{"type": "function", "function": function} for function in functions] or None,
        tool_choice=options.tool_choice and (forced or options.tool_choice),
        parallel_tool_calls=options.parallel_calls,
        response_format=shape,
        **write_numbers(options, *sampling, max_tokens=limit),
    )


def _write_messages(messages: list[Message]) -> Iterator[Json]:
    for role, run in groupby(messages, lambda message: message.role):
        if role != "tool":
            yield from map(_write_message, run)
            continue
        results = tuple(p for message in run for p in message.parts if isinstance(p, ToolResult))
        for result in results:
            yield {"role": "tool", "tool_call_id": result.call_id, "content": result.text}
        if images := images_in(results):  # Only a user's message can hold them.
            yield _write_message(Message("user", tuple(images)))


def _write_message(message: Message) -> Json:
    content: Any = [
        {"type": "text", "text": part.text}
        if isinstance(part, Text)
        else {"type": "image_url", "image_url": {"url": part.url}}
        for part in message.parts
        if isinstance(part, Text | Image)
    ]
    if len(content) < 2 and not images_in(message.parts):
        content = message.text or None
    calls = [
        {
            "id": part.id,
            "type": "function",
            "function": {"name": part.name, "arguments": arguments_text(part.arguments)},
        }
        for part in message.parts
        if isinstance(part, ToolCall)
    ]
    return {"role": message.role, "content": content, **present(tool_calls=calls or None)}
