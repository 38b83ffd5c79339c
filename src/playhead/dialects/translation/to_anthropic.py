"""Writes a call as a request for Anthropic's Messages API."""

from __future__ import annotations

from playhead.dialects.translation import request
from playhead.dialects.translation.request import (
    NeutralRequest,
    RequestSettings,
    Uncarried,
    described,
    inline_data,
    system_and_turns,
    write_numbers,
)
from playhead.dialects.wire import Json, present
from playhead.model.messages import Image, Part, Text, ToolCall, ToolResult

_MAX_TOKENS = 8192  # Anthropic demands a limit, and every current model allows this one.


def write_request(call: NeutralRequest) -> Json:
    options = call.options
    numbers = write_numbers(
        options, "max_tokens", "temperature", "top_p", "top_k", stop="stop_sequences"
    )
    if isinstance(heat := numbers.get("temperature"), int | float) and heat > 1:
        path = options.paths["temperature"]
        raise Uncarried("a temperature above 1", f"Add --set {path}=1.")
    if options.wants_json and not options.schema:
        raise options.refusal("format")
    system, turns = system_and_turns(call.messages)
    shape = options.schema and {"type": "json_schema", "schema": request.for_claude(options.schema)}
    return present(
        model=call.model,
        system=system or None,
        messages=[
            {"role": "assistant" if is_model else "user", "content": [*map(_write_block, parts)]}
            for is_model, parts in turns
        ],
        tools=[{**described(tool), "input_schema": tool.schema} for tool in call.tools] or None,
        tool_choice=_write_choice(options),
        output_config={"format": shape} if shape else None,
        **{"max_tokens": _MAX_TOKENS, **numbers},
    )


def _write_choice(options: RequestSettings) -> Json | None:
    serial = {"disable_parallel_tool_use": True} if options.parallel_calls is False else {}
    match options.tool_choice:
        case "none":
            return {"type": "none"}
        case "required" if options.forced_tool:
            return {"type": "tool", "name": options.forced_tool, **serial}
        case "required":
            return {"type": "any", **serial}
    return {"type": "auto", **serial} if options.tool_choice or serial else None


def _write_block(part: Part) -> Json:
    match part:
        case Image() if inline := inline_data(part):
            source = {"type": "base64", "media_type": inline[0], "data": inline[1]}
            return {"type": "image", "source": source}
        case Image(url):
            return {"type": "image", "source": {"type": "url", "url": url}}
        case ToolCall(call_id, name, arguments):
            return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
        case ToolResult(call_id, _, text, is_error, attachments):
            blocks = [*([Text(text)] if text.strip() else []), *attachments]
            content = list(map(_write_block, blocks)) if attachments else text
            result = {"type": "tool_result", "tool_use_id": call_id, "content": content}
            return {**result, **present(is_error=is_error or None)}
    assert isinstance(part, Text)
    return {"type": "text", "text": part.text}
