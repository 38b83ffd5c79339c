"""Google's Interactions API, whose history and replies are lists of steps."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from playhead.dialects import gemini, streams, wire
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

HISTORY = "input"
STREAM_TYPE = gemini.STREAM_TYPE

_CONTENT = ("text", "image", "audio", "video", "document")
_INPUTS = ("user_input", "system_input", "function_result")
_FINISHES: dict[str | None, Finish] = {
    "completed": "stop",
    "requires_action": "stop",
    "requires_continuation": "paused",
    "incomplete": "length",
    "budget_exceeded": "length",
    "failed": "error",
}
_STATUSES = {"tool_calls": "requires_action", "length": "incomplete"}


def read_item(item: Any) -> list[Message]:
    match item:
        case str():
            return [Message("user", tuple(wire.read_content(item, _read_part)))]
        case {"type": "user_input" | "system_input" as kind}:
            parts = wire.read_content(item.get("content"), _read_part)
            parts += leftovers(item, "type", "content")
            return [Message("user" if kind == "user_input" else "system", tuple(parts))]
        case {"type": "function_result"}:
            result = item.get("result")
            said = wire.dump_text(result) if isinstance(result, dict) else result
            parts, failed = wire.read_content(said, _read_part), bool(item.get("is_error"))
            parts += leftovers(item, "type", "call_id", "name", "result", "is_error", "signature")
            answer = wire.tool_result(item.get("call_id"), item.get("name"), parts, failed)
            return [Message("tool", (answer,))]
        case {"type": str(kind)} if kind in _CONTENT:
            return [Message("user", tuple(_read_part(item)))]
        case {"type": "function_call", "name": str()}:
            rest = leftovers(item, "type", "id", "name", "arguments", "signature")
            return [Message("assistant", (*_read_step(item), *rest))]
        case {"type": str()}:
            return [Message("assistant", tuple(_read_step(item)))]
    return wire.unknown_item(item)


def _read_part(part: Any) -> list[Part]:
    match part:
        case {"type": "text", "text": str(text)}:
            return [Text(text), *leftovers(part, "type", "text", "annotations")]
        case {"type": "image", "data": str(data)}:
            image = wire.inline_image(part.get("mime_type"), data)
            return [image, *leftovers(part, "type", "data", "mime_type")]
        case {"type": "image", "uri": str(url)}:
            return [Image(url), *leftovers(part, "type", "uri", "mime_type")]
    return [wire.opaque(part)]


def _read_step(step: Json) -> list[Part]:
    match step:
        case {"type": "model_output"}:
            return wire.read_content(step.get("content"), _read_part)
        case {"type": "function_call", "name": str(name)}:
            arguments = wire.read_arguments(step.get("arguments"))
            return [ToolCall(string(step.get("id")), name, arguments)]
        case {"type": "thought"}:
            summary = objects(step.get("summary"))
            return [Reasoning("".join(string(part.get("text")) or "" for part in summary))]
    return [wire.opaque(wire.without(step, "signature"))]


def read_settings(url: str, fields: Json) -> Prompt:
    choice = as_object(as_object(fields.get("generation_config")).get("tool_choice"))
    allowed = as_object(choice.get("allowed_tools"))
    names = as_list(allowed.get("tools"))
    system = wire.read_content(fields.get("system_instruction"), _read_part)
    return Prompt(
        model=string(fields.get("model")),
        messages=wire.system_message(system),
        tools=tuple(map(_read_tool, as_list(fields.get("tools")))),
        params=wire.without(fields, "model", "system_instruction", "tools", "stream"),
        stream=bool(fields.get("stream")),
        forced_tool=string(names[0]) if allowed.get("mode") == "any" and len(names) == 1 else None,
    )


def _read_tool(tool: Any) -> ToolSpec:
    match tool:
        case {"type": "function", "name": str(name)}:
            options = wire.other_fields(tool, "type", "name", "description", "parameters")
            description = string(tool.get("description")) or ""
            return ToolSpec(name, description, tool.get("parameters"), options=options or None)
    return ToolSpec(string(as_object(tool).get("name")) or wire.opaque(tool).type, hosted=tool)


def join_stream(events: list[Json]) -> Json:
    body: Json = {}
    steps: dict[Any, Json] = {}
    for event in events:
        match event:
            case {"interaction": dict(interaction)}:
                body.update(interaction)
            case {"event_type": "interaction.status_update"}:
                body.update(wire.present(status=event.get("status"), usage=event.get("usage")))
            case {"step": dict(step)}:
                steps[event.get("index")] = step
            case {"delta": dict(delta)}:
                _join_delta(steps.setdefault(event.get("index"), {"type": "model_output"}), delta)
            case {"error": error}:
                body["error"] = error
    for step in steps.values():
        if step.get("type") == "function_call":
            step["arguments"] = wire.read_arguments(step.get("arguments"))
    return {**body, "steps": body.get("steps") or list(steps.values())}


def _join_delta(step: Json, delta: Json) -> None:
    match delta:
        case {"type": "arguments_delta", "arguments": str(text)}:
            step["arguments"] = (string(step.get("arguments")) or "") + text
        case {"type": "thought_summary", "content": dict(content)}:
            step.setdefault("summary", []).append(content)
        case {"type": str(kind)} if kind in _CONTENT:
            content = step.setdefault("content", [])
            if kind == "text" and content and content[-1].get("type") == "text":
                content[-1]["text"] += delta.get("text", "")
            else:
                content.append(delta)
        case _:
            step.update(wire.without(delta, "type"))


def output_of(body: Json) -> list[Json]:
    """Return the steps that the model made. A fetched interaction starts with its input."""
    steps = objects(body.get("steps"))
    inputs = [index for index, step in enumerate(steps) if step.get("type") in _INPUTS]
    return steps[inputs[-1] + 1 :] if inputs else steps


def input_of(fields: Json) -> list[Any]:
    """Return a request's input as steps, whichever of its four forms it has."""
    value = fields.get(HISTORY)
    items = [{"type": "text", "text": value}] if isinstance(value, str) else as_list(value)
    is_content = bool(items) and as_object(items[0]).get("type") in _CONTENT
    return [{"type": "user_input", "content": items}] if is_content else items


def read_reply(body: Json) -> Reply:
    usage = as_object(body.get("usage"))
    thoughts = usage.get("total_thought_tokens")
    finish = _FINISHES.get(body.get("status"))
    errors = objects(body.get("errors")) or [{"message": "The interaction failed."}]
    return Reply(
        parts=tuple(part for step in output_of(body) for part in _read_step(step)),
        id=string(body.get("id")),
        model=string(body.get("model")),
        usage=Usage(
            input_tokens=wire.total(
                usage.get("total_input_tokens"), usage.get("total_tool_use_tokens")
            ),
            output_tokens=wire.total(usage.get("total_output_tokens"), thoughts),
            cache_read_tokens=count(usage.get("total_cached_tokens")),
            reasoning_tokens=count(thoughts),
        ),
        finish=finish,
        error=wire.error_text(errors[0]) if finish == "error" else None,
    )


def write_reply(reply: Reply, asked: Prompt) -> Json:
    usage = reply.usage
    steps: list[Json] = []
    if reply.tool_calls:  # A call that is sent back needs a signed thought before it.
        steps.append({"type": "thought", "signature": gemini.NO_SIGNATURE})
    if reply.text or not reply.tool_calls:
        steps.append({"type": "model_output", "content": [{"type": "text", "text": reply.text}]})
    steps += [
        {"type": "function_call", "id": call.id, "name": call.name, "arguments": call.arguments}
        for call in reply.tool_calls
    ]
    said = usage.output_tokens and usage.output_tokens - (usage.reasoning_tokens or 0)
    counts = wire.present(
        total_input_tokens=usage.input_tokens,
        total_output_tokens=said,
        total_thought_tokens=usage.reasoning_tokens,
        total_cached_tokens=usage.cache_read_tokens,
        total_tokens=wire.total(usage.input_tokens, usage.output_tokens),
    )
    return {
        "id": reply.id,
        "object": "interaction",
        "model": reply.model,
        "status": _STATUSES.get(reply.finish or "", "completed"),
        "steps": steps,
        **wire.present(usage=counts or None),
    }


def write_stream(reply: Reply, asked: Prompt) -> Iterator[bytes]:
    def event(kind: str, **fields: Any) -> bytes:
        return f"event: {kind}\n".encode() + streams.data_event({"event_type": kind, **fields})

    body = write_reply(reply, asked)
    begun = {**wire.without(body, "steps", "usage"), "status": "in_progress"}
    yield event("interaction.created", interaction=begun)
    for index, step in enumerate(body["steps"]):
        start, deltas = _start_and_deltas(step)
        yield event("step.start", index=index, step=start)
        yield from (event("step.delta", index=index, delta=delta) for delta in deltas)
        yield event("step.stop", index=index)
    yield event("interaction.completed", interaction=wire.without(body, "steps"))


def _start_and_deltas(step: Json) -> tuple[Json, list[Json]]:
    if step["type"] == "thought":
        return {"type": "thought"}, [{**step, "type": "thought_signature"}]
    if step["type"] == "function_call":
        pieces = streams.pieces(wire.arguments_text(step["arguments"]))
        deltas = [{"type": "arguments_delta", "arguments": piece} for piece in pieces]
        return {**step, "arguments": {}}, deltas
    pieces = streams.pieces(step["content"][0]["text"])
    return {"type": "model_output"}, [{"type": "text", "text": piece} for piece in pieces]


def set_system(fields: Json, text: str) -> None:
    fields["system_instruction"] = text


def tool_definitions(fields: Json) -> list[Json]:
    return [tool for tool in objects(fields.get("tools")) if tool.get("type") == "function"]


def set_text(item: Json, text: str) -> None:
    if item.get("type") == "text":
        item["text"] = text
    else:
        item["content"] = wire.with_text(item.get("content"), text, {"type": "text"})


def set_result(item: Json, index: int, edit: ReplaceResult) -> None:
    item["result"] = edit.text
    if edit.is_error or "is_error" in item:
        item["is_error"] = edit.is_error
