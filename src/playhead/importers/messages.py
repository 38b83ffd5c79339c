"""Messages in any of the shapes that frameworks log, read into the neutral form."""

from __future__ import annotations

import ast
import re
from dataclasses import replace
from typing import Any

from playhead.dialects import calls as prompts
from playhead.dialects import wire
from playhead.dialects.outline import dialect_named
from playhead.dialects.wire import Json, as_list, as_object, string
from playhead.importers.build import first, first_text
from playhead.importers.source import unpacked
from playhead.model.messages import (
    Image,
    Message,
    Part,
    Reasoning,
    Role,
    Text,
    ToolCall,
    ToolResult,
)
from playhead.model.values import as_text

ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "gpt", "aimessagechunk"), "assistant"),
    **dict.fromkeys(("tool", "function", "ipython", "observation"), "tool"),
}
_CALLS = ("tool_call", "tool-call", "tool_use", "function", "function_call")
_GEMINI = {"functionCall", "functionResponse", "inlineData", "fileData", "thought"}
_GEMINI |= {"function_call", "function_response", "inline_data", "file_data"}
_BEDROCK = {"toolUse", "toolResult", "reasoningContent", "json"}
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# One instrumentation of the OpenAI Agents SDK logs the repr() of a call as the reply's text.
_CALL_REPR = re.compile(
    rf"ResponseFunctionToolCall\(arguments=({_QUOTED}), call_id='([^']*)', name='([^']*)'"
)


def read_messages(value: Any) -> list[Message]:
    """Read one message or a list of them. Return an empty list for anything else."""
    items = [item for batch in as_list(unpacked(value)) for item in as_list(batch)]
    read = [read_message(item) for item in items]
    return [message for each in read for message in each] if all(read) else []


def read_message(item: Any) -> list[Message]:
    """Read one item: several messages if it packs in tool results, none if it is no message."""
    fields = unwrapped(item)
    kind = string(fields.get("type")) or ""
    if "role" not in fields and (kind == "reasoning" or kind.endswith(("_call", "_call_output"))):
        return _by_dialect("openai_responses", fields) if kind != "tool_call" else []
    role = ROLES.get((role_of(fields) or "").lower())
    if role is None and not ("parts" in fields or ("role" in fields and "content" in fields)):
        return []
    role = role or "user"
    parts = _said(fields)
    if role == "tool" and not any(isinstance(part, ToolResult) for part in parts):
        if isinstance(content := fields.get("content"), dict | list) and not _are_parts(content):
            parts = [Text(as_text(content))]
        call_id = first(fields, "tool_call_id", "toolCallId", "id")
        failed = fields.get("status") == "error" or fields.get("is_error") is True
        return [Message("tool", (wire.tool_result(call_id, fields.get("name"), parts, failed),))]
    name = string(fields.get("name"))
    return [
        m if m.role == "tool" else replace(m, name=name) for m in wire.split_results(role, parts)
    ]


def role_of(fields: Json) -> str | None:
    """Return a message's role, which LangChain calls `type` and ShareGPT `from`."""
    named = first_text(fields, "type", "from") or ""
    is_turn = named.lower() in ROLES and ("content" in fields or "value" in fields)
    return (string(fields.get("role")) or "").strip() or (named if is_turn else None)


def unwrapped(item: Any) -> Json:
    """Return the message inside a choice, or inside one of LangChain's envelopes."""
    match item:
        case {"kwargs": dict(fields), "id": [*_, str(name)]}:
            return {"type": name.partition("Message")[0], **fields}
        case {"kwargs": dict(fields)}:
            return fields
        case {"type": str(kind), "data": dict(fields)}:
            return {"type": kind, **fields}
        case {"message": dict(fields)} if "role" not in item:
            return unwrapped(fields)
    return as_object(item)


def _said(fields: Json) -> list[Part]:
    thought = first_text(fields, "reasoning_content", "reasoning")
    parts: list[Part] = [Reasoning(thought)] if thought else []
    content = next(filter(None, map(fields.get, ("parts", "contents", "content", "value"))), None)
    parts += read_parts(content)
    calls = as_list(unpacked(fields.get("tool_calls") or fields.get("toolCalls")))
    calls = calls or as_list(as_object(fields.get("additional_kwargs")).get("tool_calls"))
    if name := fields.get("function_call_name"):
        calls = [{"name": name, "arguments": fields.get("function_call_arguments_json")}]
    # Some frameworks give a call twice: as a part, and in the list of calls.
    known = {part.id for part in parts if isinstance(part, ToolCall) and part.id}
    for call in map(read_call, calls or as_list(fields.get("function_call"))):
        if call and call.id not in known:
            parts.append(call)
    return parts


def read_parts(content: Any) -> list[Part]:
    """Read a message's content as parts."""
    return wire.read_content(content, _read_part)


def parts_in_text(content: Any) -> Any:
    """Parse a list of parts that was written as JSON, since an attribute holds only text."""
    parsed = unpacked(content)
    return parsed if isinstance(parsed, list) and _are_parts(parsed) else content


def _are_parts(content: Any) -> bool:
    return bool(content) and isinstance(content, list) and all(map(_is_part, content))


def _is_part(part: Any) -> bool:
    fields = as_object(part)
    kinds = (*_CALLS, "text", "image", "image_url", "thinking", "tool_result", "tool-result")
    return fields.get("type") in kinds or (
        len(fields) == 1 and fields.keys() <= _BEDROCK | {"text"}
    )


def _read_part(part: Any) -> list[Part]:
    if not isinstance(part, dict):
        return [Text(as_text(part))]
    kind = part.get("type")
    match part:
        case {"message_content": inner}:
            return _read_part(inner)
        case {"type": "reasoning" | "thinking"}:
            return [Reasoning(first_text(part, "content", "text", "thinking", "reasoning") or "")]
        case {"type": "tool_call_response" | "tool-result"}:
            return [_read_result(part)]
        case {"type": "tool_result" | "redacted_thinking"} | {"type": "image", "source": _}:
            return _part_by_dialect("anthropic_messages", "content", part)
        case (
            {"image_url": {"url": str(url)} | str(url)}
            | {"image": {"image": {"url": str(url)}} | {"url": str(url)} | str(url)}
            | {"type": "uri", "modality": "image", "uri": str(url)}
        ):
            return [Image(url)]
        case {"type": "blob", "modality": "image", "content": str(data)}:
            return [wire.inline_image(part.get("mime_type") or "image/png", data)]
        case {"type": "text", "content": str(text)}:
            return [_call_in_repr(text) or Text(text)] if text else []
    if kind is None and any(part.get(key) for key in _GEMINI):
        return _part_by_dialect("gemini", "parts", wire.present(**part))
    if kind is None and part.keys() & _BEDROCK:
        return _part_by_dialect("bedrock_converse", "content", part)
    if (kind in _CALLS or part.keys() & {"tool_call", "toolName"}) and (call := read_call(part)):
        return [call]
    if kind in (None, "text", "input_text", "output_text") and isinstance(part.get("text"), str):
        return [Text(part["text"])] if part["text"] else []
    return [wire.opaque(part)]


def read_call(call: Any) -> ToolCall | None:
    """Read one tool call, or return None if the value is not one."""
    outer = as_object(as_object(call).get("tool_call") or call)
    fields = {**outer, **as_object(outer.get("function") or outer.get("custom"))}
    name = first_text(fields, "name", "toolName", "tool.name", "function_name")
    arguments = unpacked(first(fields, "arguments", "args", "input", "tool.args"))
    call_id = _call_id(first(outer, "call_id", "toolCallId", "tool_call_id", "id"))
    return ToolCall(call_id, name, {} if arguments in (None, "") else arguments) if name else None


def _read_result(part: Json) -> ToolResult:
    value = first(part, "response", "result", "output")
    failed = False
    match value:
        case {
            "type": "text" | "json" | "content" | "error-text" | "error-json" as kind,
            "value": v,
        }:
            value, failed = v, kind.startswith("error")
    parts = read_parts(value) if _are_parts(value) else [Text(as_text(value))]
    call_id = _call_id(first(part, "id", "toolCallId"))
    return wire.tool_result(call_id, first(part, "name", "toolName"), parts, failed)


def _call_id(value: Any) -> str | None:
    """Microsoft's Agent Framework pairs the id with that of its run."""
    return string(next(reversed(as_list(unpacked(value))), None))


def _call_in_repr(text: str) -> ToolCall | None:
    if not (found := _CALL_REPR.match(text)):
        return None
    try:
        return ToolCall(found[2], found[3], unpacked(ast.literal_eval(found[1])))
    except (ValueError, SyntaxError):
        return None


def _by_dialect(dialect: str, item: Json) -> list[Message]:
    return prompts.read_item(dialect_named(dialect), item)


def _part_by_dialect(dialect: str, key: str, part: Json) -> list[Part]:
    messages = _by_dialect(dialect, {"role": "user", key: [part]})
    return [each for message in messages for each in message.parts]
