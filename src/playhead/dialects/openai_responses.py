"""OpenAI's Responses API."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from playhead.dialects import openai_actions, streams, wire
from playhead.dialects.openai_chat import ROLES
from playhead.dialects.wire import Json, as_list, as_object, count, leftovers, objects, string
from playhead.model.messages import (
    Finish,
    Image,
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

HISTORY = "input"
STREAM_TYPE = streams.SSE

# What programs copy back from a reply, and the model does not read.
_ECHOED = ("type", "id", "status", "phase", "annotations", "logprobs", "parsed", "parsed_arguments")
_INCOMPLETE = {"length": "max_output_tokens", "refusal": "content_filter"}


def read_item(item: Any) -> list[Message]:
    match item:
        case str():
            return [Message("user", tuple(wire.read_content(item, _read_part)))]
        case {"type": "function_call_output" | "custom_tool_call_output"}:
            parts = wire.read_content(item.get("output"), _read_part)
            parts += leftovers(item, "call_id", "name", "output", *_ECHOED)
            result = wire.tool_result(item.get("call_id"), item.get("name"), parts)
            return [Message("tool", (result,))]
        case {"role": str(role), "content": content} if role in ROLES:
            parts = wire.read_content(content, _read_part)
            return [Message(ROLES[role], (*parts, *leftovers(item, "role", "content", *_ECHOED)))]
        case {"type": "function_call" | "custom_tool_call", "name": str()}:
            rest = leftovers(item, "call_id", "name", "arguments", "input", *_ECHOED)
            return [Message("assistant", (*_read_output(item), *rest))]
        case {"type": str(kind)} if kind in openai_actions.RESULTS:
            return [Message("tool", (openai_actions.read_result(item),))]
        case {"type": str(kind)} if kind in openai_actions.CALLS:
            rest = leftovers(item, "call_id", *openai_actions.ARGUMENT_FIELDS, *_ECHOED)
            call = openai_actions.read_call(item)
            return [Message("assistant", (call, *rest) if isinstance(call, ToolCall) else (call,))]
        case {"type": str(kind)} if not kind.endswith(("_output", "_response")):
            return [Message("assistant", tuple(_read_output(item)))]
    return wire.unknown_item(item)


def _read_part(part: Any) -> list[Part]:
    match part:
        case {"type": "input_text" | "output_text" | "text", "text": str(text)}:
            return [Text(text), *leftovers(part, "text", *_ECHOED)]
        case {"type": "input_image", "image_url": str(url)}:
            default = ("detail",) if part.get("detail") == "auto" else ()
            return [Image(url), *leftovers(part, "type", "image_url", *default)]
    return [wire.opaque(part)]


def _read_output(item: Any) -> list[Part]:
    match item:
        case {"type": "message"}:
            return wire.read_content(item.get("content"), _read_part)
        case {"type": "function_call", "name": str(name)}:
            arguments = wire.read_arguments(item.get("arguments"))
            return [ToolCall(string(item.get("call_id")), name, arguments)]
        case {"type": "custom_tool_call", "name": str(name)}:
            return [ToolCall(string(item.get("call_id")), name, item.get("input", ""))]
        case {"type": str(kind)} if kind in openai_actions.CALLS:
            return [openai_actions.read_call(item)]
        case {"type": "reasoning"}:
            blocks = objects(item.get("summary")) + objects(item.get("content"))
            return [Reasoning("\n\n".join(string(block.get("text")) or "" for block in blocks))]
    return [wire.opaque(item)]


def read_settings(url: str, fields: Json) -> Prompt:
    return Prompt(
        model=string(fields.get("model")),
        messages=wire.system_message(wire.read_content(fields.get("instructions"), _read_part)),
        tools=tuple(spec for tool in as_list(fields.get("tools")) for spec in _read_tools(tool)),
        params=wire.without(fields, "model", "instructions", "tools", "stream"),
        stream=bool(fields.get("stream")),
        forced_tool=string(as_object(fields.get("tool_choice")).get("name")),
    )


def _read_tools(tool: Any) -> list[ToolSpec]:
    match tool:
        case {"type": "function" | "custom" as kind, "name": str(name)}:
            options = wire.other_fields(tool, "type", "name", "description", "parameters")
            if kind == "custom":
                options["type"] = kind
            description = string(tool.get("description")) or ""
            return [ToolSpec(name, description, tool.get("parameters"), options=options or None)]
        case {"type": "namespace", "tools": [_, *_] as members}:
            group = {"namespace": wire.without(tool, "type", "tools")}
            return [spec for member in members for spec in _read_tools({**member, **group})]
    name = string(as_object(tool).get("server_label")) or wire.opaque(tool).type
    return [ToolSpec(name, hosted=tool)]


def join_stream(events: list[Json]) -> Json:
    last = as_object(events[-1].get("response")) if events else {}
    if last.get("output") and last.get("status") != "in_progress":
        return last
    body: Json = {}
    items: dict[Any, Json] = {}
    for event in events:
        match event:
            case {"response": dict(response)}:
                body = {**body, **response}
            case {"item": dict(item)}:
                items[event.get("output_index", item.get("id"))] = item
            case {"type": str(kind), "delta": str(delta), "output_index": index} if index in items:
                _join_delta(items[index], kind, delta)
            case {"type": "error"} | {"error": dict()}:
                body["error"] = event.get("error") or event
    return {**body, "output": body.get("output") or list(items.values())}


def _join_delta(item: Json, kind: str, delta: str) -> None:
    match kind.split(".")[1]:
        case "function_call_arguments":
            holder, field = item, "arguments"
        case "custom_tool_call_input":
            holder, field = item, "input"
        case "output_text" | "reasoning_text" | "reasoning_summary_text" as part:
            name = "summary" if "summary" in part else "content"
            item[name] = item.get(name) or [{"type": part.replace("reasoning_sum", "sum")}]
            holder, field = item[name][-1], "text"
        case _:
            return
    holder[field] = (holder.get(field) or "") + delta


def read_reply(body: Json) -> Reply:
    items = as_list(body.get("output"))
    if body.get("object") == "response.compaction":  # It repeats the messages that it keeps.
        items = [item for item in objects(items) if item.get("type") != "message"]
        body = {**body, "status": "completed"}
    parts = tuple(part for item in items for part in _read_output(item))
    usage = as_object(body.get("usage"))
    cache = as_object(usage.get("input_tokens_details"))
    answered = as_object(usage.get("output_tokens_details"))
    return Reply(
        parts=parts,
        id=string(body.get("id")),
        model=string(body.get("model")),
        usage=Usage(
            input_tokens=count(usage.get("input_tokens")),
            output_tokens=count(usage.get("output_tokens")),
            cache_read_tokens=count(cache.get("cached_tokens")),
            cache_write_tokens=count(cache.get("cache_write_tokens")),
            reasoning_tokens=count(answered.get("reasoning_tokens")),
        ),
        finish=_finish(body, parts),
    )


def _finish(body: Json, parts: tuple[Part, ...]) -> Finish | None:
    match body.get("status"):
        case "completed":
            refused = any(isinstance(part, Opaque) and part.type == "refusal" for part in parts)
            return "refusal" if refused else "stop"
        case "incomplete":
            reason = as_object(body.get("incomplete_details")).get("reason")
            return "refusal" if reason == "content_filter" else "length"
        case "failed":
            return "error"
    return None


def write_reply(reply: Reply, asked: Prompt) -> Json:
    reason = _INCOMPLETE.get(reply.finish or "")
    thinks = bool(asked.params.get("reasoning"))
    # Ids have a limit on their length, and later calls tell Playhead's own by their mark.
    key = wire.OWN_ID + (reply.id or "")[-24:]
    parts = [
        part for part in wire.shown(reply, thinks) if isinstance(part, Text | Reasoning | ToolCall)
    ]
    return {
        "id": reply.id,
        "object": "response",
        "created_at": wire.CREATED,
        "model": reply.model,
        "status": "incomplete" if reason else "completed",
        "error": None,
        "incomplete_details": {"reason": reason} if reason else None,
        "output": [_write_item(p, f"{key}_{i}", asked) for i, p in enumerate(parts)],
        "parallel_tool_calls": asked.params.get("parallel_tool_calls", True),
        "tool_choice": asked.params.get("tool_choice", "auto"),
        "tools": [],
        **wire.present(usage=_write_usage(reply.usage)),
    }


def _write_item(part: Text | Reasoning | ToolCall, key: str, asked: Prompt) -> Json:
    if isinstance(part, Reasoning):
        summary = [{"type": "summary_text", "text": part.text}] if part.text else []
        return {"type": "reasoning", "id": f"rs_{key}", "summary": summary}
    if isinstance(part, Text):
        content = [{"type": "output_text", "text": part.text, "annotations": []}]
        said = {"role": "assistant", "content": content, "status": "completed"}
        return {"type": "message", "id": f"msg_{key}", **said}
    if openai_actions.is_offered(part.name, asked):
        return openai_actions.write_call(part, key)
    call = {"call_id": part.id, "name": part.name, "status": "completed"}
    options = next((as_object(t.options) for t in asked.tools if t.name == part.name), {})
    call |= wire.present(namespace=as_object(options.get("namespace")).get("name"))
    text = wire.arguments_text(part.arguments)
    if wire.takes_free_text(asked, part.name):
        return {"type": "custom_tool_call", "id": f"ctc_{key}", **call, "input": text}
    return {"type": "function_call", "id": f"fc_{key}", **call, "arguments": text}


def _write_usage(usage: Usage) -> Json | None:
    if usage.input_tokens is None and usage.output_tokens is None:
        return None
    return {
        "input_tokens": usage.input_tokens or 0,
        "output_tokens": usage.output_tokens or 0,
        "total_tokens": wire.total(usage.input_tokens, usage.output_tokens),
        "input_tokens_details": {
            "cached_tokens": usage.cache_read_tokens or 0,
            "cache_write_tokens": usage.cache_write_tokens or 0,
        },
        "output_tokens_details": {"reasoning_tokens": usage.reasoning_tokens or 0},
    }


def write_stream(reply: Reply, asked: Prompt) -> Iterator[bytes]:
    body = write_reply(reply, asked)
    begun = {**wire.without(body, "usage"), "status": "in_progress", "output": []}
    events: list[tuple[str, Json]] = [(n, {"response": begun}) for n in ("created", "in_progress")]
    for index, item in enumerate(body["output"]):
        events += [(name, {**event, "output_index": index}) for name, event in _item_events(item)]
    events.append((body["status"], {"response": body}))
    for number, (name, event) in enumerate(events):
        yield streams.named_event({"type": f"response.{name}", "sequence_number": number, **event})


def _item_events(item: Json) -> Iterator[tuple[str, Json]]:
    at = {"item_id": item["id"]}
    if item["type"] == "message":
        part, at = item["content"][0], {**at, "content_index": 0}
        yield "output_item.added", {"item": {**item, "status": "in_progress", "content": []}}
        yield "content_part.added", {**at, "part": {**part, "text": ""}}
        for piece in streams.pieces(part["text"]):
            yield "output_text.delta", {**at, "delta": piece, "logprobs": []}
        yield "output_text.done", {**at, "text": part["text"], "logprobs": []}
        yield "content_part.done", {**at, "part": part}
    elif item["type"] == "reasoning":
        yield "output_item.added", {"item": {**item, "summary": []}}
        for part in item["summary"]:
            at = {**at, "summary_index": 0}
            yield "reasoning_summary_part.added", {**at, "part": {**part, "text": ""}}
            yield "reasoning_summary_text.delta", {**at, "delta": part["text"]}
            yield "reasoning_summary_text.done", {**at, "text": part["text"]}
            yield "reasoning_summary_part.done", {**at, "part": part}
    elif item["type"] in openai_actions.CALLS:
        yield "output_item.added", {"item": {**item, "status": "in_progress"}}
    else:
        field = "arguments" if "arguments" in item else "input"
        yield "output_item.added", {"item": {**item, "status": "in_progress", field: ""}}
        for piece in streams.pieces(item[field]):
            yield f"{item['type']}_{field}.delta", {**at, "delta": piece}
        yield f"{item['type']}_{field}.done", {**at, "name": item["name"], field: item[field]}
    yield "output_item.done", {"item": item}


def set_system(fields: Json, text: str) -> None:
    items = as_list(fields.get(HISTORY))
    if any(map(wire.is_system, items)) and not fields.get("instructions"):
        wire.set_system_item(items, text, {"type": "input_text"})
        return
    fields["instructions"] = text
    while items and wire.is_system(items[0]):
        del items[0]


def tool_definitions(fields: Json) -> list[Json]:
    tools = objects(fields.get("tools"))
    return tools + [member for tool in tools for member in objects(tool.get("tools"))]


def set_text(item: Json, text: str) -> None:
    item["content"] = wire.with_text(item.get("content"), text, {"type": "input_text"})


def set_result(item: Json, index: int, edit: ReplaceResult) -> None:
    if item.get("type") in openai_actions.RESULTS:
        openai_actions.set_result(item, edit)
    else:
        item["output"] = edit.text
