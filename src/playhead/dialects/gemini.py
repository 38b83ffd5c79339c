"""Google's generateContent, on the Gemini API and on Vertex AI."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from playhead.dialects import streams, wire
from playhead.dialects.urls import model_in
from playhead.dialects.wire import Json, as_list, as_object, count, leftovers, objects, string
from playhead.model.errors import PlayheadError
from playhead.model.messages import (
    Finish,
    Image,
    Message,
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

HISTORY = "contents"
STREAM_TYPE = "text/event-stream"

# Gemini 3 refuses a history whose calls have no signature. Google documents this stand-in, here
# in base64, for calls that its models did not make.
NO_SIGNATURE = "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I="

_ROLES: dict[str | None, Role] = {
    **dict.fromkeys(("user", "function", "tool", "", None), "user"),
    "model": "assistant",
    "assistant": "assistant",
    "system": "system",
}
# Vertex AI's older client asks for enums as numbers.
_FINISHES: dict[str | int, Finish] = {
    **dict.fromkeys(("STOP", 1, "OTHER", 5), "stop"),
    **dict.fromkeys(("MAX_TOKENS", 2, "CONTINUATION"), "length"),
    **dict.fromkeys(("SAFETY", 3, "RECITATION", 4, "BLOCKLIST", 6, "SPII", 8), "refusal"),
    **dict.fromkeys(("PROHIBITED_CONTENT", 7, "MODEL_ARMOR", 10, "LANGUAGE"), "refusal"),
    **dict.fromkeys(("IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION"), "refusal"),
    **dict.fromkeys(("ESCALATION", "PUP_LIMITED_DISABLED"), "refusal"),
}
_FINISH_NAMES = {"length": "MAX_TOKENS", "refusal": "SAFETY"}
_SIGNED = ("thought", "thoughtSignature")
_VALUES = ("stringValue", "numberValue", "boolValue")
_PATH_KEYS = re.compile(r"""\.([^.\[]+)|\['([^']*)'\]|\["([^"]*)"\]|\[(\d+)\]""")
_SCHEMAS = ("parametersJsonSchema", "parameters")


def camel(value: Any) -> Json:
    """Return an object with its top-level keys in camel case. Google's SDKs mix both spellings."""
    return {_camel_name(name): field for name, field in as_object(value).items()}


@lru_cache(maxsize=512)
def _camel_name(name: str) -> str:
    return re.sub(r"_([a-z])", lambda found: found[1].upper(), name)


def read_item(item: Any) -> list[Message]:
    match item:
        case {"parts": parts} if item.get("role") in _ROLES:
            read = wire.read_content(parts, read_part) + leftovers(item, "role", "parts")
            return wire.split_results(_ROLES[item.get("role")], read)
    return wire.unknown_item(item)


def read_part(value: Any) -> list[Part]:
    """Convert one of Gemini's parts to neutral parts."""
    part = camel(value)
    match part:
        case {"text": str(text)}:
            said = Reasoning(text) if part.get("thought") else Text(text)
            return [*([said] if text else []), *leftovers(part, "text", *_SIGNED)]
        case {"functionCall": {"name": str(name)} as call}:
            made = ToolCall(string(call.get("id")), name, _read_arguments(call))
            return [made, *leftovers(part, "functionCall", *_SIGNED)]
        case {"functionResponse": dict(result)}:
            return [_read_result(result)]
        case {"inlineData": media} | {"fileData": media} if image := _read_image(camel(media)):
            return [image, *leftovers(part, "inlineData", "fileData", *_SIGNED)]
    if isinstance(value, dict) and not wire.other_fields(part, *_SIGNED):
        return []
    return [wire.opaque(wire.without(part, *_SIGNED) or value)]


def _read_result(result: Json) -> Part:
    response = result.get("response")
    # Sorted, because clients that go through protobuf give the keys in any order.
    text = json.dumps(response, ensure_ascii=False, sort_keys=True)
    parts = [Text(text), *wire.read_content(result.get("parts"), read_part)]
    parts += leftovers(result, "id", "name", "response", "parts")
    failed = list(as_object(response)) == ["error"] and bool(as_object(response)["error"])
    return wire.tool_result(result.get("id"), result.get("name"), parts, failed)


def _read_image(media: Json) -> Image | None:
    match media:
        case {"mimeType": str(kind), "data": str(data)} if kind.startswith("image/"):
            # The SDK uses base64's URL alphabet, which a data URL does not.
            return wire.inline_image(kind, data.replace("-", "+").replace("_", "/"))
        case {"mimeType": str(kind), "fileUri": str(url)} if kind.startswith("image/"):
            return Image(url)
    return None


def read_settings(url: str, fields: Json) -> Prompt:
    fields = camel(fields)
    system = fields.get("systemInstruction")
    calling = camel(camel(fields.get("toolConfig")).get("functionCallingConfig"))
    allowed = as_list(calling.get("allowedFunctionNames"))
    forced = calling.get("mode") in ("ANY", "any", 2) and len(allowed) == 1
    parts = wire.read_content(as_object(system).get("parts", system), read_part)
    return Prompt(
        model=model_in(url),
        messages=wire.system_message(parts),
        tools=tuple(spec for tool in as_list(fields.get("tools")) for spec in _read_tools(tool)),
        params=wire.without(fields, "systemInstruction", "tools"),
        stream="streamGenerateContent" in url,
        forced_tool=string(allowed[0]) if forced else None,
    )


def _read_tools(tool: Json) -> Iterator[ToolSpec]:
    for kind, value in tool.items():
        if _camel_name(kind) != "functionDeclarations":
            yield ToolSpec(_camel_name(kind), hosted={kind: value})
            continue
        for function in map(camel, as_list(value)):
            schema = next((name for name in _SCHEMAS if function.get(name)), "")
            yield ToolSpec(
                string(function.get("name")) or "",
                string(function.get("description")) or "",
                function.get(schema),
                options=wire.other_fields(function, "name", "description", schema) or None,
            )


def join_stream(events: list[Json]) -> Json:
    body: Json = {}
    parts: list[Json] = []
    ending: Json = {}
    for event in map(_opened, events):
        usage = {**as_object(body.get("usageMetadata")), **as_object(event.get("usageMetadata"))}
        body.update(event, usageMetadata=usage)
        candidate = _first_candidate(event)
        ending |= {
            k: candidate[k] for k in ("finishReason", "groundingMetadata") if candidate.get(k)
        }
        for part in objects(as_object(candidate.get("content")).get("parts")):
            last = parts[-1] if parts else {}
            if "text" in part and "text" in last and part.get("thought") == last.get("thought"):
                last["text"] += part["text"]
            elif "functionCall" in part and as_object(last.get("functionCall")).get("willContinue"):
                _join_call(last["functionCall"], as_object(part["functionCall"]))
            else:
                parts.append(part)
    return {**body, "candidates": [{"content": {"parts": parts}, **ending}]}


def _join_call(call: Json, piece: Json) -> None:
    partial = objects(call.get("partialArgs")) + objects(piece.get("partialArgs"))
    call.update(piece, partialArgs=partial, willContinue=piece.get("willContinue"))


def _read_arguments(call: Json) -> Any:
    """Return a call's arguments, which Vertex AI may stream as values with their JSON paths."""
    root: Json = {"$": call.get("args") or {}}
    unfinished = None
    for piece in objects(call.get("partialArgs")):
        path = str(piece.get("jsonPath"))
        keys: list[Any] = ["$"]
        keys += (int(n) if n else a or b or c for a, b, c, n in _PATH_KEYS.findall(path))
        holder: Any = root
        for key, following in zip(keys, [*keys[1:], None], strict=True):
            if isinstance(holder, list):
                holder.extend([None] * (key == len(holder)))
            held = holder[key] if isinstance(holder, list) else holder.get(key)
            if following is not None:
                empty: Any = [] if isinstance(following, int) else {}
                holder[key] = empty if held is None else held
                holder = holder[key]
            elif path == unfinished and isinstance(held, str):
                holder[key] = held + piece.get("stringValue", "")
            else:
                holder[key] = next((piece[name] for name in _VALUES if name in piece), None)
        unfinished = path if piece.get("willContinue") else None
    return root["$"]


def _first_candidate(body: Json) -> Json:
    return next((c for c in objects(body.get("candidates")) if not c.get("index")), {})


def _opened(body: Json) -> Json:
    """Return a reply without the envelope that Code Assist puts around it."""
    return as_object(body.get("response")) or body


def read_reply(body: Json) -> Reply:
    body = _opened(body)
    candidate = _first_candidate(body)
    usage = as_object(body.get("usageMetadata"))
    reason = candidate.get("finishReason")
    blocked = as_object(body.get("promptFeedback")).get("blockReason")
    finish: Finish | None = "refusal" if blocked else None
    if reason and reason != "FINISH_REASON_UNSPECIFIED":
        finish = _FINISHES.get(reason, "error")
    thoughts = usage.get("thoughtsTokenCount")
    none_said = 0 if finish and "totalTokenCount" in usage else None  # Gemini leaves out a 0.
    parts = wire.read_content(as_object(candidate.get("content")).get("parts"), read_part)
    if finish == "error" and any(isinstance(part, ToolCall) for part in parts):
        finish = "tool_calls"  # The program gets the call, whatever Gemini thinks of it.
    return Reply(
        parts=tuple(parts),
        id=string(body.get("responseId")),
        model=string(body.get("modelVersion")),
        usage=Usage(
            input_tokens=count(usage.get("promptTokenCount")),
            output_tokens=wire.total(usage.get("candidatesTokenCount", none_said), thoughts),
            cache_read_tokens=count(usage.get("cachedContentTokenCount")),
            reasoning_tokens=count(thoughts),
        ),
        finish=finish,
        error=str(candidate.get("finishMessage") or reason) if finish == "error" else None,
    )


def write_reply(reply: Reply, asked: Prompt) -> Json:
    usage = reply.usage
    thinking = camel(camel(asked.params.get("generationConfig")).get("thinkingConfig"))
    parts = write_parts(wire.shown(reply, bool(thinking.get("includeThoughts"))))
    said = usage.output_tokens and usage.output_tokens - (usage.reasoning_tokens or 0)
    counts = wire.present(
        promptTokenCount=usage.input_tokens,
        candidatesTokenCount=said,
        thoughtsTokenCount=usage.reasoning_tokens,
        cachedContentTokenCount=usage.cache_read_tokens,
        totalTokenCount=wire.total(usage.input_tokens, usage.output_tokens),
    )
    candidate = {
        "content": {"role": "model", "parts": parts or [{"text": ""}]},
        "finishReason": _FINISH_NAMES.get(reply.finish or "", "STOP"),
        "index": 0,
    }
    return {
        "candidates": [candidate],
        "modelVersion": reply.model,
        "responseId": reply.id,
        **wire.present(usageMetadata=counts or None),
    }


def write_parts(parts: list[Part]) -> list[Json]:
    """Convert the neutral parts of a model's turn to Gemini's."""
    written: list[Json] = []
    signature = {"thoughtSignature": NO_SIGNATURE}
    for part in parts:
        match part:
            case Text(text):
                written.append({"text": text})
            case Reasoning(text) if text:
                written.append({"text": text, "thought": True})
            case ToolCall(call_id, name, arguments):
                call = wire.present(id=call_id, name=name, args=arguments)
                written.append({"functionCall": call, **signature})
                signature = {}  # Only a turn's first call is signed.
    return written


def write_stream(reply: Reply, asked: Prompt) -> Iterator[bytes]:
    body = write_reply(reply, asked)
    candidate = body["candidates"][0]
    parts = candidate["content"]["parts"]
    texts = [
        [{**part, "text": piece}]
        for part in parts
        for piece in streams.pieces(part.get("text", ""))
    ]
    calls = [part for part in parts if "functionCall" in part]
    *earlier, last = [*texts, calls] if calls else texts or [parts]
    for group in earlier:
        begun = {"content": {"role": "model", "parts": group}, "index": 0}
        yield streams.data_event({**wire.without(body, "usageMetadata"), "candidates": [begun]})
    candidate["content"]["parts"] = last
    yield streams.data_event(body)


def set_system(fields: Json, text: str) -> None:
    if camel(fields).get("cachedContent"):
        raise PlayheadError(
            "This call's system prompt is in Gemini's cache, and cannot be changed from here.",
            "Change it where the program makes the cache, or replace the message with --input.",
        )
    name = "system_instruction" if "system_instruction" in fields else "systemInstruction"
    if text:
        fields[name] = {**as_object(fields.get(name)), "parts": [{"text": text}]}
    else:
        fields.pop(name, None)


def tool_definitions(fields: Json) -> list[Json]:
    tools = map(camel, objects(fields.get("tools")))
    return [function for tool in tools for function in objects(tool.get("functionDeclarations"))]


def set_text(item: Json, text: str) -> None:
    item["parts"] = wire.with_text(as_list(item.get("parts")), text, {})


def set_result(item: Json, index: int, edit: ReplaceResult) -> None:
    parts = map(camel, objects(item["parts"]))
    result = [part["functionResponse"] for part in parts if "functionResponse" in part][index]
    # The value goes in the wrapper that the program uses, unless it comes in that already.
    old = list(as_object(result.get("response")))
    wrapper = old[0] if old in (["result"], ["output"], ["return_value"]) else None
    result["response"] = write_response(edit.text, edit.is_error, wrapper)
    result.pop("parts", None)


def write_response(text: str, is_error: bool, wrapper: str | None = None) -> Json:
    """Convert a tool's result to the JSON object that Gemini requires, under `wrapper` if given."""
    value = wire.parse(text)
    wrapper = "error" if is_error else wrapper
    if isinstance(value, dict) and (wrapper is None or list(value) == [wrapper]):
        return value
    return {wrapper or "result": text if value is None else value}
