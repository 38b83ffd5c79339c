"""Amazon Bedrock's Converse API."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from playhead.dialects import eventstream, streams, wire
from playhead.dialects.urls import model_in
from playhead.dialects.wire import Json, as_list, as_object, count, leftovers, objects, string
from playhead.model.messages import (
    Finish,
    Message,
    Opaque,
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
STREAM_TYPE = eventstream.CONTENT_TYPE

_FINISHES: dict[str, Finish] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "guardrail_intervened": "refusal",
    "content_filtered": "refusal",
    "malformed_model_output": "error",
    "malformed_tool_use": "error",
}
_STOP_REASONS = {"tool_calls": "tool_use", "length": "max_tokens", "refusal": "content_filtered"}


def read_item(item: Any) -> list[Message]:
    match item:
        case {"role": "user" | "assistant" | "system" as role}:
            read = _read_said if role == "assistant" else _read_block
            parts = wire.read_content(item.get("content"), read)
            return wire.split_results(role, parts + leftovers(item, "role", "content"))
    return wire.unknown_item(item)


def _read_said(block: Any) -> list[Part]:
    match block:
        case {"toolUse": {"type": "server_tool_use"}}:
            return [Opaque("server_tool_use", block)]
        case {"toolResult": _}:
            return [Opaque("server_tool_result", block)]
    return _read_block(block)


def _read_block(block: Any) -> list[Part]:
    match block:
        case {"text": str(text)}:
            return [Text(text), *leftovers(block, "text")]
        case {"json": value}:
            return [Text(wire.dump_text(value))]
        case {"toolUse": {"name": str(name)} as call}:
            return [ToolCall(string(call.get("toolUseId")), name, call.get("input", {}))]
        case {"toolResult": dict(result)}:
            parts = wire.read_content(result.get("content"), _read_block)
            parts += leftovers(result, "toolUseId", "content", "status")
            failed = result.get("status") == "error"
            return [wire.tool_result(result.get("toolUseId"), None, parts, failed)]
        case {"reasoningContent": dict(thought)}:
            return [Reasoning(string(as_object(thought.get("reasoningText")).get("text")) or "")]
        case {"image": {"format": str(kind), "source": {"bytes": str(data)}}}:
            return [wire.inline_image(f"image/{kind}", data)]
        case {"citationsContent": {"content": list(content)}}:
            return wire.read_content(content, _read_block)
        case {"cachePoint": _}:
            return []
    return [wire.opaque(block)]


def read_settings(url: str, fields: Json) -> Prompt:
    config = as_object(fields.get("toolConfig"))
    tools = [tool for tool in as_list(config.get("tools")) if "cachePoint" not in tool]
    forced = as_object(as_object(config.get("toolChoice")).get("tool"))
    return Prompt(
        model=model_in(url),
        messages=wire.system_message(wire.read_content(fields.get("system"), _read_block)),
        tools=tuple(map(_read_tool, tools)),
        params={
            **wire.without(fields, "system", "toolConfig"),
            **wire.present(toolConfig=wire.without(config, "tools") or None),
        },
        stream="/converse-stream" in url,
        forced_tool=string(forced.get("name")),
    )


def _read_tool(tool: Any) -> ToolSpec:
    match tool:
        case {"toolSpec": {"name": str(name), "inputSchema": {"json": schema}} as spec}:
            options = wire.other_fields(spec, "name", "description", "inputSchema") or None
            return ToolSpec(name, string(spec.get("description")) or "", schema, options=options)
        case {"systemTool": {"name": str(name)}}:
            return ToolSpec(name, hosted=tool)
    return ToolSpec(wire.opaque(tool).type, hosted=tool)


def join_stream(events: list[Json]) -> Json:
    body: Json = {}
    blocks: dict[Any, Json] = {}
    for event in events:
        match event:
            case {"contentBlockStart": {"start": dict(start)} as at}:
                blocks[at.get("contentBlockIndex")] = start
            case {"contentBlockDelta": {"delta": dict(delta)} as at}:
                _join_delta(blocks.setdefault(at.get("contentBlockIndex"), {}), delta)
            case {"messageStop": dict(fields)} | {"metadata": dict(fields)}:
                body.update(fields)
            case {"error": error}:
                body["error"] = error
    for block in blocks.values():
        if "toolUse" in block:
            block["toolUse"]["input"] = wire.read_arguments(block["toolUse"].get("input"))
    return {**body, "output": {"message": {"content": list(filter(None, blocks.values()))}}}


def _join_delta(block: Json, delta: Json) -> None:
    match delta:
        case {"text": str(text)}:
            block["text"] = block.get("text", "") + text
        case {"toolUse": {"input": str(text)}}:
            call = block.setdefault("toolUse", {})
            call["input"] = call.get("input", "") + text
        case {"reasoningContent": dict(piece)}:
            thought = block.setdefault("reasoningContent", {"reasoningText": {"text": ""}})
            for name in piece.keys() & {"text", "signature"}:
                thought["reasoningText"][name] = (
                    thought["reasoningText"].get(name, "") + piece[name]
                )
            thought.update(wire.present(redactedContent=piece.get("redactedContent")))
        case {"toolResult": list(content)}:
            block.setdefault("toolResult", {}).setdefault("content", []).extend(content)


def read_reply(body: Json) -> Reply:
    message = as_object(as_object(body.get("output")).get("message"))
    usage = as_object(body.get("usage"))
    read, written = usage.get("cacheReadInputTokens"), usage.get("cacheWriteInputTokens")
    reason = string(body.get("stopReason"))
    return Reply(
        parts=tuple(wire.read_content(message.get("content"), _read_said)),
        usage=Usage(
            input_tokens=wire.total(usage.get("inputTokens"), read, written),
            output_tokens=count(usage.get("outputTokens")),
            cache_read_tokens=count(read),
            cache_write_tokens=count(written),
        ),
        finish=_FINISHES.get(reason, "stop") if reason else None,
    )


def write_reply(reply: Reply, asked: Prompt) -> Json:
    usage = reply.usage
    thinks = bool(asked.params.get("additionalModelRequestFields"))
    content = [block for block in map(_write_block, wire.shown(reply, thinks)) if block]
    return {
        "output": {"message": {"role": "assistant", "content": content}},
        "stopReason": _STOP_REASONS.get(reply.finish or "", "end_turn"),
        # Clients take these counts for granted, so unknown ones read 0 here.
        "usage": wire.present(
            inputTokens=wire.fresh_tokens(usage),
            outputTokens=usage.output_tokens or 0,
            totalTokens=wire.total(usage.input_tokens, usage.output_tokens) or 0,
            cacheReadInputTokens=usage.cache_read_tokens,
            cacheWriteInputTokens=usage.cache_write_tokens,
        ),
        "metrics": {"latencyMs": 0},
    }


def _write_block(part: Part) -> Json | None:
    match part:
        case Text(text):
            return {"text": text}
        case Reasoning(text) if text:
            return {"reasoningContent": {"reasoningText": {"text": text}}}
        case ToolCall(call_id, name, arguments):
            return {"toolUse": {"toolUseId": call_id, "name": name, "input": arguments}}
    return None


def write_stream(reply: Reply, asked: Prompt) -> Iterator[bytes]:
    return (eventstream.write_event(*event) for event in write_events(reply, asked))


def write_events(reply: Reply, asked: Prompt) -> Iterator[tuple[str, Json]]:
    """Yield the type and the payload of each event of a streamed reply."""
    body = write_reply(reply, asked)
    yield "messageStart", {"role": "assistant"}
    for index, block in enumerate(body["output"]["message"]["content"]):
        for kind, event in _block_events(block):
            yield kind, {"contentBlockIndex": index, **event}
    yield "messageStop", {"stopReason": body["stopReason"]}
    yield "metadata", wire.without(body, "output", "stopReason")


def _block_events(block: Json) -> Iterator[tuple[str, Json]]:
    match block:
        case {"text": text}:
            for piece in streams.pieces(text):
                yield "contentBlockDelta", {"delta": {"text": piece}}
        case {"reasoningContent": {"reasoningText": thought}}:
            yield "contentBlockDelta", {"delta": {"reasoningContent": thought}}
        case {"toolUse": call}:
            yield "contentBlockStart", {"start": {"toolUse": wire.without(call, "input")}}
            for piece in streams.pieces(wire.arguments_text(call["input"])):
                yield "contentBlockDelta", {"delta": {"toolUse": {"input": piece}}}
    yield "contentBlockStop", {}


def set_system(fields: Json, text: str) -> None:
    fields["system"] = wire.with_text(as_list(fields.get("system")), text, {}) if text else []


def tool_definitions(fields: Json) -> list[Json]:
    tools = objects(as_object(fields.get("toolConfig")).get("tools"))
    return [as_object(tool.get("toolSpec")) for tool in tools]


def set_text(item: Json, text: str) -> None:
    item["content"] = wire.with_text(item.get("content"), text, {})


def set_result(item: Json, index: int, edit: ReplaceResult) -> None:
    result = [b["toolResult"] for b in objects(item["content"]) if "toolResult" in b][index]
    result["content"] = [{"text": edit.text}]
    if edit.is_error or "status" in result:
        result["status"] = "error" if edit.is_error else "success"
