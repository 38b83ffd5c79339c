"""Writes a call as a request for the Responses API."""

from __future__ import annotations

from collections.abc import Iterator

from playhead.dialects.translation.request import (
    NeutralRequest,
    described,
    images_in,
    named_schema,
    write_numbers,
)
from playhead.dialects.wire import Json, arguments_text, present
from playhead.model.messages import Image, Message, Text, ToolCall, ToolResult

_LEAST_TOKENS = 16  # A lower limit is refused.


def write_request(call: NeutralRequest) -> Json:
    options = call.options
    numbers = write_numbers(options, "temperature", "top_p", "stop", max_tokens="max_output_tokens")
    numbers.pop("stop", None)  # Responses has none, so the reply is cut afterwards.
    if isinstance(limit := numbers.get("max_output_tokens"), int):
        numbers["max_output_tokens"] = max(limit, _LEAST_TOKENS)
    tools = [
        {"type": "function", **described(tool), "parameters": tool.schema, "strict": tool.strict}
        for tool in call.tools
    ]
    forced = options.forced_tool and {"type": "function", "name": options.forced_tool}
    shape: Json | None = {"type": "json_object"} if options.wants_json else None
    if options.schema:
        shape = {"type": "json_schema", **named_schema(options)}
    return present(
        model=call.model,
        input=[item for message in call.messages for item in _write_items(message)],
        tools=tools or None,
        tool_choice=options.tool_choice and (forced or options.tool_choice),
        parallel_tool_calls=options.parallel_calls,
        text=shape and {"format": shape},
        store=False,
        **numbers,
    )


def _write_items(message: Message) -> Iterator[Json]:
    said = [part for part in message.parts if isinstance(part, Text | Image)]
    if said:
        content = message.text if message.role == "assistant" else _write_content(said)
        yield {"role": message.role, "content": content}
    for part in message.parts:
        if isinstance(part, ToolCall):
            made = {"name": part.name, "arguments": arguments_text(part.arguments)}
            yield {"type": "function_call", "call_id": part.id, **made}
        elif isinstance(part, ToolResult):
            output = _write_content([Text(part.text), *images_in((part,))])
            yield {"type": "function_call_output", "call_id": part.call_id, "output": output}


def _write_content(parts: list[Text | Image]) -> str | list[Json]:
    if len(parts) == 1 and isinstance(parts[0], Text):
        return parts[0].text
    return [
        {"type": "input_text", "text": part.text}
        if isinstance(part, Text)
        else {"type": "input_image", "image_url": part.url, "detail": "auto"}
        for part in parts
    ]
