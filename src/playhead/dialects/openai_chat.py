"""OpenAI Chat Completions, as served by OpenAI, Azure and the many compatible servers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from playhead.dialects import streams, wire
from playhead.dialects.urls import maker_and_name, model_in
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
    Role,
    Text,
    ToolCall,
    ToolSpec,
    Usage,
)

if TYPE_CHECKING:
    from playhead.model.edits import ReplaceResult

HISTORY = "messages"
STREAM_TYPE = streams.SSE

ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
}
_FINISHES: dict[str | None, Finish] = {
    "length": "length",
    "model_length": "length",
    "content_filter": "refusal",
    "error": "error",
}
FINISH_NAMES = {"tool_calls": "tool_calls", "length": "length", "refusal": "content_filter"}

_TOOL_TYPES = ("function", "custom", "", None)
_SAID = ("content", "refusal", "reasoning", "reasoning_content", "tool_calls", "function_call")
# What programs copy back from a reply, and the model does not read.
_ECHOED = (
    "annotations",
    "parsed",
    "reasoning_details",
    "extra_content",
    "provider_specific_fields",
)


def read_item(item: Any) -> list[Message]:
    match item:
        case {"role": "tool" | "function"}:
            parts = wire.read_content(item.get("content"), _read_part)
            parts += leftovers(item, "role", "content", "tool_call_id", "name")
            result = wire.tool_result(item.get("tool_call_id"), item.get("name"), parts)
            return [Message("tool", (result,))]
        case {"role": str(role)} if role in ROLES:
            parts = _read_parts(item) + leftovers(item, "role", "name", *_SAID, *_ECHOED)
            return [Message(ROLES[role], tuple(parts), string(item.get("name")))]
    return wire.unknown_item(item)


def _read_parts(message: Json) -> list[Part]:
    parts: list[Part] = []
    if thought := string(message.get("reasoning_content")) or string(message.get("reasoning")):
        parts.append(Reasoning(thought))
    parts += wire.read_content(message.get("content"), _read_part)
    if message.get("refusal"):
        parts.append(Opaque("refusal", message["refusal"]))
    parts += map(read_call, as_list(message.get("tool_calls")))
    if message.get("function_call"):
        parts.append(read_call({"function": message["function_call"]}))
    return parts


def _read_part(part: Any) -> list[Part]:
    match part:
        case {"type": "text", "text": str(text)}:
            return [Text(text), *leftovers(part, "type", "text")]
        case {"type": "image_url", "image_url": {"url": str(url)} as image}:
            rest = {**part, **image}
            default = ("detail",) if rest.get("detail") == "auto" else ()
            return [Image(url), *leftovers(rest, "type", "image_url", "url", *default)]
        case {"type": "image_url", "image_url": str(url)}:
            return [Image(url), *leftovers(part, "type", "image_url")]
        case {"type": "thinking", "thinking": str() | list() as thought}:
            return [Reasoning(Message("user", tuple(wire.read_content(thought, _read_part))).text)]
    return [wire.opaque(part)]


def read_call(call: Any) -> Part:
    """Read one entry of `tool_calls`. A call of an unknown type becomes an `Opaque` part."""
    match call:
        case {"type": kind} if kind not in _TOOL_TYPES:
            pass
        case {"function": {"name": str(name)} as function} if name:
            arguments = wire.read_arguments(function.get("arguments"))
            return ToolCall(string(call.get("id")), name, arguments)
        case {"custom": {"name": str(name)} as custom}:
            return ToolCall(string(call.get("id")), name, custom.get("input", ""))
    return wire.opaque(call)


def read_settings(url: str, fields: Json) -> Prompt:
    model, params = model_and_params(url, wire.without(fields, "tools", "functions", "stream"))
    choice = as_object(fields.get("tool_choice") or fields.get("function_call"))
    functions = [{"function": each, "legacy": True} for each in as_list(fields.get("functions"))]
    return Prompt(
        model=model,
        messages=(),
        tools=tuple(map(read_tool, as_list(fields.get("tools")) + functions)),
        params=params,
        stream=bool(fields.get("stream")),
        forced_tool=string(_definition(choice).get("name")),
    )


def model_and_params(url: str, fields: Json) -> tuple[str | None, Json]:
    """Return a request's model and its other fields.

    On Azure the URL's deployment is the model, and a different name in the body is only a field.
    """
    model = model_in(url) or string(fields.get("model"))
    named = fields.get("model") in (model, f"models/{model}")
    return model, wire.without(fields, "model") if named else fields


def read_tool(tool: Any) -> ToolSpec:
    match tool:
        case {"type": kind} if kind not in _TOOL_TYPES:
            pass
        case {"function": {"name": str(name)} as inner} | {"custom": {"name": str(name)} as inner}:
            known = ("type", "function", "custom", "name", "description", "parameters")
            options = wire.other_fields({**tool, **inner}, *known)
            if "custom" in tool:
                options["type"] = "custom"
            description = string(inner.get("description")) or ""
            return ToolSpec(name, description, inner.get("parameters"), options=options or None)
    return ToolSpec(wire.opaque(tool).type, hosted=tool)


def _definition(tool: Json) -> Json:
    return as_object(tool.get("function") or tool.get("custom") or tool)


def join_stream(events: list[Json]) -> Json:
    body = join_envelope(events)
    texts: dict[str, list[str]] = {"reasoning": [], "content": [], "refusal": []}
    calls: list[Json] = []
    finish = None
    for choice in first_choices(events):
        finish = choice.get("finish_reason") or finish
        delta = as_object(choice.get("delta"))
        if isinstance(content := delta.get("content"), str):
            texts["content"].append(content)
        elif content:
            for part in wire.read_content(content, _read_part):
                if isinstance(part, Text | Reasoning):
                    texts["content" if isinstance(part, Text) else "reasoning"].append(part.text)
        if thought := string(delta.get("reasoning_content") or delta.get("reasoning")):
            texts["reasoning"].append(thought)
        if refusal := string(delta.get("refusal")):
            texts["refusal"].append(refusal)
        for piece in delta.get("tool_calls") or ():
            _join_call(calls, piece)
        if delta.get("function_call"):
            _join_call(calls, {"function": delta["function_call"], "index": 0})
    calls = [call for call in calls if any(_definition(call).values())]
    message = {name: "".join(pieces) for name, pieces in texts.items()}
    choice = {"message": {**message, "tool_calls": calls}, "finish_reason": finish}
    return {**body, "choices": [choice]}


def join_envelope(events: list[Json]) -> Json:
    """Collect the id, model, usage, error and the like from a stream's events."""
    body: Json = {}
    for event in events:
        for name in ("id", "model", "usage", "error", "service_tier", "system_fingerprint"):
            if event.get(name):
                body[name] = event[name]
        if "x_groq" in event and (usage := as_object(event["x_groq"]).get("usage")):
            body["usage"] = usage
    return body


def first_choices(events: list[Json]) -> Iterator[Json]:
    """Yield the choice with index 0 from each event. Other choices are ignored."""
    for event in events:
        for choice in event.get("choices") or ():
            if not choice.get("index"):
                yield choice


def _join_call(calls: list[Json], piece: Json) -> None:
    kind, text = ("custom", "input") if piece.get("custom") else ("function", "arguments")
    index, call_id, said = piece.get("index"), piece.get("id"), as_object(piece.get(kind))
    call = next((call for call in reversed(calls) if call["index"] == index), None)
    # Some servers give all calls one index, or none. Then a second name starts a new call.
    if call is None or (
        said.get("name")
        and call[kind]["name"]
        and (index is None or call_id)
        and (not call_id or call_id != call["id"])
    ):
        call = {"index": index, "id": None, kind: {"name": "", text: ""}}
        calls.append(call)
    call["id"] = call["id"] or call_id
    call[kind]["name"] = call[kind]["name"] or said.get("name") or ""
    call[kind][text] += wire.arguments_text(said.get(text) or "")


def read_reply(body: Json) -> Reply:
    choice = next(first_choices([body]), {})
    message = as_object(choice.get("message"))
    # A body that came whole has its `object`, and some servers then give no reason.
    reason = string(choice.get("finish_reason")) or (message and body.get("object") and "stop")
    finish = _FINISHES.get(reason, "stop") if reason else None
    return Reply(
        parts=tuple(_read_parts(message)),
        id=string(body.get("id")),
        model=string(body.get("model")),
        usage=read_usage(as_object(body.get("usage"))),
        finish="refusal" if finish and message.get("refusal") else finish,
    )


def read_usage(usage: Json) -> Usage:
    asked = as_object(usage.get("prompt_tokens_details"))
    answered = as_object(usage.get("completion_tokens_details"))
    read, written = count(usage.get("prompt_tokens")), count(usage.get("completion_tokens"))
    reasoning = count(answered.get("reasoning_tokens", usage.get("reasoning_tokens")))
    if read is not None and written is not None:
        # Grok, Gemini and Perplexity count reasoning apart. A gateway may count its cache so.
        apart = (count(usage.get("total_tokens")) or 0) - read - written
        is_totalled = "total_tokens" in usage and "reasoning_tokens" not in usage
        if reasoning and (reasoning == apart or (reasoning > written and not is_totalled)):
            written += reasoning
        elif apart > 0 and not any("cache" in name for name in usage):
            written, reasoning = written + apart, reasoning or apart
    # Then come the names of DeepSeek, Kimi and Mistral, and of gateways in front of Claude.
    hits = (
        "prompt_cache_hit_tokens",
        "cached_tokens",
        "num_cached_tokens",
        "cache_read_input_tokens",
    )
    cached = _first_count(asked.get("cached_tokens"), *map(usage.get, hits))
    stored = _first_count(asked.get("cache_write_tokens"), usage.get("cache_creation_input_tokens"))
    if read is not None and "cache_creation_input_tokens" in usage:
        # A gateway may leave either out of the prompt's count, as Anthropic does.
        read += cached if cached and cached > read else 0
        read += stored if stored and stored + (cached or 0) > read else 0
    return Usage(
        input_tokens=read,
        output_tokens=written,
        cache_read_tokens=cached,
        cache_write_tokens=stored,
        reasoning_tokens=reasoning,
    )


def _first_count(*values: object) -> int | None:
    return next((n for n in map(count, values) if n is not None), None)


def write_reply(reply: Reply, asked: Prompt) -> Json:
    calls = [_write_call(call, asked) for call in reply.tool_calls]
    message: Json = {
        "role": "assistant",
        "content": reply.text or (None if calls else ""),
        **wire.present(reasoning_content=wire.reasoning_text(reply) or None),
        **wire.present(tool_calls=calls or None),
    }
    add_stand_ins(message, asked.model)
    finish = FINISH_NAMES.get(reply.finish or "", "stop")
    if calls and _uses_legacy_functions(asked):
        message["function_call"], finish = message.pop("tool_calls")[0]["function"], "function_call"
    return {
        **write_envelope(reply, "chat.completion"),
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        **wire.present(usage=write_usage(reply.usage)),
    }


def add_stand_ins(message: Json, model: str | None) -> None:
    """Add what Gemini and DeepSeek demand of tool calls that have none of their reasoning."""
    calls, maker = objects(message.get("tool_calls")), maker_and_name(model or "")[0]
    if calls and maker == "google" and not calls[0].get("extra_content"):
        signature = {"thought_signature": "skip_thought_signature_validator"}
        calls[0]["extra_content"] = {"google": signature}
    elif calls and maker == "deepseek" and message.get("reasoning_content") is None:
        message["reasoning_content"] = ""


def write_stream(reply: Reply, asked: Prompt) -> Iterator[bytes]:
    envelope = write_envelope(reply, "chat.completion.chunk")

    def chunk(delta: Json, finish: str | None = None) -> bytes:
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return streams.data_event({**envelope, "choices": [choice]})

    yield chunk({"role": "assistant", "content": None if reply.tool_calls else ""})
    for piece in streams.pieces(wire.reasoning_text(reply)):
        yield chunk({"reasoning_content": piece})
    for piece in streams.pieces(reply.text):
        yield chunk({"content": piece})
    if reply.tool_calls and _uses_legacy_functions(asked):
        yield chunk({"function_call": _write_call(reply.tool_calls[0], asked)["function"]})
        yield chunk({}, "function_call")
    else:
        yield from map(chunk, _call_deltas(reply, asked))
        yield chunk({}, FINISH_NAMES.get(reply.finish or "", "stop"))
    yield from end_stream(envelope, reply, asked)


def _uses_legacy_functions(asked: Prompt) -> bool:
    return any("legacy" in as_object(tool.options) for tool in asked.tools)


def _call_deltas(reply: Reply, asked: Prompt) -> Iterator[Json]:
    message = write_reply(reply, asked)["choices"][0]["message"]
    if message.get("reasoning_content") == "":
        yield {"reasoning_content": ""}
    for index, whole in enumerate(message.get("tool_calls", ())):
        kind = whole["type"]
        text = "input" if kind == "custom" else "arguments"
        yield {"tool_calls": [{"index": index, **whole, kind: {**whole[kind], text: ""}}]}
        for piece in streams.pieces(whole[kind][text]):
            yield {"tool_calls": [{"index": index, kind: {text: piece}}]}


def end_stream(envelope: Json, reply: Reply, asked: Prompt) -> Iterator[bytes]:
    """Yield the last events of a stream: the usage, if it was asked for, and `[DONE]`."""
    # Unasked, the chunk with no choices would break a program that reads `choices[0]`.
    usage = write_usage(reply.usage)
    if usage and as_object(asked.params.get("stream_options")).get("include_usage"):
        yield streams.data_event({**envelope, "choices": [], "usage": usage})
    yield b"data: [DONE]\n\n"


def write_envelope(reply: Reply, kind: str) -> Json:
    """Return the fields that a reply and each of its chunks share. `kind` is their `object`."""
    return {"id": reply.id, "object": kind, "created": wire.CREATED, "model": reply.model}


def _write_call(call: ToolCall, asked: Prompt) -> Json:
    text = wire.arguments_text(call.arguments)
    if wire.takes_free_text(asked, call.name):
        return {"id": call.id, "type": "custom", "custom": {"name": call.name, "input": text}}
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": text}}


def write_usage(usage: Usage) -> Json | None:
    """Return the `usage` object, or None if neither token count is known."""
    if usage.input_tokens is None and usage.output_tokens is None:
        return None
    cache = wire.present(
        cached_tokens=usage.cache_read_tokens, cache_write_tokens=usage.cache_write_tokens
    )
    return wire.present(
        prompt_tokens=usage.input_tokens or 0,
        completion_tokens=usage.output_tokens or 0,
        total_tokens=wire.total(usage.input_tokens, usage.output_tokens),
        prompt_tokens_details=cache or None,
        completion_tokens_details=wire.present(reasoning_tokens=usage.reasoning_tokens) or None,
    )


def set_system(fields: Json, text: str) -> None:
    fields[HISTORY] = as_list(fields.get(HISTORY))
    wire.set_system_item(fields[HISTORY], text, {"type": "text"})


def tool_definitions(fields: Json) -> list[Json]:
    return list(map(_definition, objects(fields.get("tools")) + objects(fields.get("functions"))))


def set_text(item: Json, text: str) -> None:
    item["content"] = wire.with_text(item.get("content"), text, {"type": "text"})


def set_result(item: Json, index: int, edit: ReplaceResult) -> None:
    item["content"] = edit.text
