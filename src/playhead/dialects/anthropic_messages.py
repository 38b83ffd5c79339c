"""Anthropic's Messages API."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from playhead.dialects import streams, wire
from playhead.dialects.wire import Json, as_list, as_object, count, leftovers, objects, string
from playhead.model.messages import (
    Finish,
    Image,
    Message,
    Part,
    Prompt,
    Reasoning,
    Reply,
    Text,
    ToolCall,
    ToolSpec,
    Usage,
)

if TYPE_CHECKING:
    from playhead.model.edits import ReplaceResult

HISTORY = "messages"
STREAM_TYPE = streams.SSE

_FINISHES: dict[str, Finish] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
    "pause_turn": "paused",
    "compaction": "paused",
    "schema_enforcement_failed": "error",
    "server_timeout": "error",
}
_STOP_REASONS = {"tool_calls": "tool_use", "length": "max_tokens", "refusal": "refusal"}
# Anthropic defines these tools, and the program runs them.
_RUN_BY_CLIENT = ("bash_", "text_editor_", "computer_", "memory_", "wait_")


def read_item(item: Any) -> list[Message]:
    match item:
        case {"role": "user" | "assistant" | "system" as role}:
            parts = wire.read_content(item.get("content"), _read_block)
            return wire.split_results(role, parts + leftovers(item, "role", "content"))
    return wire.unknown_item(item)


def _read_block(block: Any) -> list[Part]:
    match block:
        case {"type": "text", "text": str(text)}:
            return [Text(text), *leftovers(block, "type", "text", "citations", "parsed_output")]
        case {"type": "tool_use", "name": str(name)}:
            call = ToolCall(string(block.get("id")), name, block.get("input", {}))
            return [call, *leftovers(block, "type", "id", "name", "input", "caller")]
        case {"type": "tool_result"}:
            parts = wire.read_content(block.get("content"), _read_block)
            parts += leftovers(block, "type", "tool_use_id", "content", "is_error")
            failed = bool(block.get("is_error"))
            return [wire.tool_result(block.get("tool_use_id"), None, parts, failed)]
        case {"type": "thinking", "thinking": str(text)}:
            return [Reasoning(text)]
        case {"type": "redacted_thinking"}:
            return [Reasoning("")]
        case {"type": "image", "source": {"type": "base64", "data": str(data)} as source}:
            image = wire.inline_image(source.get("media_type"), data)
            return [image, *leftovers(block, "type", "source")]
        case {"type": "image", "source": {"type": "url", "url": str(url)}}:
            return [Image(url), *leftovers(block, "type", "source")]
    return [wire.opaque(block)]


def read_settings(url: str, fields: Json) -> Prompt:
    return Prompt(
        model=string(fields.get("model")),
        messages=wire.system_message(wire.read_content(fields.get("system"), _read_block)),
        tools=tuple(map(_read_tool, as_list(fields.get("tools")))),
        params=wire.without(fields, "model", "system", "tools", "stream"),
        stream=bool(fields.get("stream")),
        forced_tool=string(as_object(fields.get("tool_choice")).get("name")),
    )


def _read_tool(value: Any) -> ToolSpec:
    tool = as_object(value)
    name, kind = string(tool.get("name")), string(tool.get("type")) or "custom"
    if not name or not (kind == "custom" or kind.startswith(_RUN_BY_CLIENT)):
        return ToolSpec(name or string(tool.get("mcp_server_name")) or kind, hosted=value)
    default = ("type",) if kind == "custom" else ()
    options = wire.other_fields(tool, "name", "description", "input_schema", *default)
    description = string(tool.get("description")) or ""
    return ToolSpec(name, description, tool.get("input_schema"), options=options or None)


def join_stream(events: list[Json]) -> Json:
    body: Json = {}
    blocks: dict[Any, Json] = {}
    pieces: dict[tuple[Any, str], list[str]] = {}
    for event in events:
        match event.get("type"):
            case "content_block_delta":
                for field, piece in as_object(event.get("delta")).items():
                    if field != "type" and isinstance(piece, str):
                        pieces.setdefault((event.get("index"), field), []).append(piece)
            case "content_block_start":
                blocks[event.get("index")] = as_object(event.get("content_block"))
            case "message_start":
                body = as_object(event.get("message"))
            case "message_delta":
                later = wire.present(**as_object(event.get("usage")))
                body.update(as_object(event.get("delta")))
                body["usage"] = {**as_object(body.get("usage")), **later}
            case "error":
                body["error"] = event.get("error")
    for (index, field), texts in pieces.items():
        block, text = blocks.setdefault(index, {"type": field}), "".join(texts)
        if field != "partial_json":
            block[field] = (block.get(field) or "") + text
        elif text:
            block["input"] = wire.read_arguments(text)
    return {**body, "content": as_list(body.get("content")) + list(blocks.values())}


def read_reply(body: Json) -> Reply:
    usage = as_object(body.get("usage"))
    read, written = usage.get("cache_read_input_tokens"), usage.get("cache_creation_input_tokens")
    answered = as_object(usage.get("output_tokens_details"))
    reason = string(body.get("stop_reason"))
    finish = _FINISHES.get(reason, "stop") if reason else None
    return Reply(
        parts=tuple(wire.read_content(body.get("content"), _read_block)),
        id=string(body.get("id")),
        model=string(body.get("model")),
        usage=Usage(
            input_tokens=wire.total(usage.get("input_tokens"), read, written),
            output_tokens=count(usage.get("output_tokens")),
            cache_read_tokens=count(read),
            cache_write_tokens=count(written),
            reasoning_tokens=count(answered.get("thinking_tokens")),
        ),
        finish=finish,
        error=reason if finish == "error" else None,
    )


def write_reply(reply: Reply, asked: Prompt) -> Json:
    usage = reply.usage
    thinks = as_object(asked.params.get("thinking")).get("type") not in (None, "disabled")
    return {
        "id": reply.id,
        "type": "message",
        "role": "assistant",
        "model": reply.model,
        "content": [block for block in map(_write_block, wire.shown(reply, thinks)) if block],
        "stop_reason": _STOP_REASONS.get(reply.finish or "", "end_turn"),
        "stop_sequence": None,
        # The SDK needs both counts, so unknown ones read 0 here.
        "usage": wire.present(
            input_tokens=wire.fresh_tokens(usage),
            output_tokens=usage.output_tokens or 0,
            cache_read_input_tokens=usage.cache_read_tokens,
            cache_creation_input_tokens=usage.cache_write_tokens,
        ),
    }


def _write_block(part: Part) -> Json | None:
    match part:
        case Text(text):
            return {"type": "text", "text": text}
        case Reasoning(text) if text:
            return {"type": "thinking", "thinking": text, "signature": ""}
        case ToolCall(call_id, name, arguments):
            return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
    return None


def write_stream(reply: Reply, asked: Prompt) -> Iterator[bytes]:
    return map(streams.named_event, write_events(reply, asked))


def write_events(reply: Reply, asked: Prompt) -> Iterator[Json]:
    """Yield the events of a streamed reply as JSON objects, without their framing."""
    body = write_reply(reply, asked)
    usage = {**body["usage"], "output_tokens": 0}
    begun: Json = {**body, "content": [], "stop_reason": None, "usage": usage}
    yield {"type": "message_start", "message": begun}
    for index, block in enumerate(body["content"]):
        kind = field = block["type"]
        if kind == "tool_use":
            kind, field = "input_json", "partial_json"
            start, text = {**block, "input": {}}, wire.arguments_text(block["input"])
        else:
            start, text = {**block, field: ""}, block[field]
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for piece in streams.pieces(text):
            delta = {"type": f"{kind}_delta", field: piece}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": body["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": stop, "usage": body["usage"]}
    yield {"type": "message_stop"}


def set_system(fields: Json, text: str) -> None:
    # An empty text block is refused, and an empty string is not.
    fields["system"] = text and wire.with_text(fields.get("system"), text, {"type": "text"})


def tool_definitions(fields: Json) -> list[Json]:
    return [tool for tool in objects(fields.get("tools")) if tool.get("type") in (None, "custom")]


def set_text(item: Json, text: str) -> None:
    item["content"] = wire.with_text(item.get("content"), text, {"type": "text"})


def set_result(item: Json, index: int, edit: ReplaceResult) -> None:
    block = [b for b in objects(item["content"]) if b.get("type") == "tool_result"][index]
    block["content"] = edit.text
    if edit.is_error or "is_error" in block:
        block["is_error"] = edit.is_error
