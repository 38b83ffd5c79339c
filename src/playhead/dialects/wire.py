"""Helpers for reading JSON of any shape, and for the parts that the wire formats share."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from typing import Any

from playhead.model.messages import (
    Image,
    Message,
    Opaque,
    Part,
    Prompt,
    Reasoning,
    Reply,
    Role,
    Text,
    ToolResult,
    Usage,
)

Json = dict[str, Any]

# The type of the Opaque part that holds a message's or a part's fields that have no neutral form.
FIELDS = "fields"

# The time on a written reply. It is fixed, and not 0, which clients take for a missing value.
CREATED = 1_700_000_000

OWN_ID = "playhead_"  # What marks an id that no provider gave.

# Hints to the provider's cache. They move from turn to turn, and the model never sees them.
_CACHE_HINTS = ("cache_control", "prompt_cache_breakpoint")


def dump(value: Any) -> bytes:
    """Encode a value as compact JSON in UTF-8."""
    # A lone surrogate becomes its own JSON escape.
    return dump_text(value).encode("utf-8", "backslashreplace")


def dump_text(value: Any) -> str:
    """Encode a value as compact JSON text. What JSON cannot hold is written with `str`."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)


def parse(data: bytes | str) -> Any:
    """Parse JSON, or return None if it is not valid."""
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None


def as_object(value: Any) -> Json:
    """Return the value if it is a dict, and otherwise an empty one."""
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    """Return a list unchanged, None as an empty list, and any other value as a list of one."""
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def objects(value: Any) -> list[Json]:
    """Return the dicts in `as_list(value)`."""
    return [item for item in as_list(value) if isinstance(item, dict)]


def string(value: Any) -> str | None:
    """Return the value if it is a non-empty string, and otherwise None."""
    return value if isinstance(value, str) and value else None


def count(value: Any) -> int | None:
    """Return the value if it is an integer, and otherwise None."""
    return value if type(value) is int else None


def total(*counts: Any) -> int | None:
    """Add up the counts that are integers, or return None if none is."""
    known = [n for n in counts if type(n) is int]
    return sum(known) if known else None


def without(fields: Json, *names: str) -> Json:
    return {name: value for name, value in fields.items() if name not in names}


def present(**fields: Any) -> Json:
    """Return the keyword arguments that are not None, as a dict."""
    return {name: value for name, value in fields.items() if value is not None}


def other_fields(fields: Json, *known: str) -> Json:
    """Return the non-empty fields other than `known` and cache hints."""
    return {
        name: value
        for name, value in fields.items()
        if name not in known and name not in _CACHE_HINTS and value not in (None, [], {}, "")
    }


def leftovers(fields: Json, *known: str) -> list[Opaque]:
    """Return `other_fields` as an `Opaque` part, so that a change to them changes the prompt."""
    rest = other_fields(fields, *known)
    return [Opaque(FIELDS, rest)] if rest else []


def opaque(value: Any) -> Opaque:
    """Wrap a value that has no neutral form, naming it by its `type` or its first key."""
    if not isinstance(value, dict):
        return Opaque("unknown", value)
    kind = string(value.get("type")) or next(iter(value), "unknown")
    return Opaque(kind, without(value, *_CACHE_HINTS))


def unknown_item(item: Any) -> list[Message]:
    """Wrap an unreadable item of a history as a user message."""
    return [Message("user", (opaque(item),))]


def read_content(content: Any, read_part: Callable[[Any], Iterable[Part]]) -> list[Part]:
    """Read content that is a string or a list of blocks, using `read_part` for each block."""
    if isinstance(content, str):
        return [Text(content)] if content else []
    return [part for block in as_list(content) for part in read_part(block)]


def read_arguments(value: Any) -> Any:
    """Parse a tool call's arguments. Empty ones become `{}`, and invalid JSON stays as text."""
    if not isinstance(value, str):
        return {} if value is None else value
    try:
        return json.loads(value) if value.strip() else {}
    except (ValueError, RecursionError):
        return value


def arguments_text(arguments: Any) -> str:
    return arguments if isinstance(arguments, str) else dump_text(arguments)


def tool_result(
    call_id: Any, name: Any, parts: Iterable[Part], is_error: bool = False
) -> ToolResult:
    """Build a tool result. The text parts are joined, and the others become attachments."""
    parts = list(parts)
    text = "\n".join(p.text for p in parts if isinstance(p, Text))
    attachments = tuple(
        p if isinstance(p, Image | Opaque) else Opaque("unknown", repr(p))
        for p in parts
        if not isinstance(p, Text)
    )
    return ToolResult(string(call_id), string(name), text, is_error, attachments)


def split_results(role: Role, parts: Iterable[Part]) -> list[Message]:
    """Split one turn's parts into messages, so that each tool result is a message of its own."""
    messages: list[Message] = []
    others: list[Part] = []
    for part in parts:
        if not isinstance(part, ToolResult):
            others.append(part)
            continue
        if others:
            messages.append(Message(role, tuple(others)))
            others = []
        messages.append(Message("tool", (part,)))
    if others or not messages:
        messages.append(Message(role, tuple(others)))
    return messages


def system_message(parts: list[Part]) -> tuple[Message, ...]:
    return (Message("system", tuple(parts)),) if parts else ()


def inline_image(media_type: Any, data: str) -> Image:
    return Image(f"data:{media_type};base64,{data}")


def with_text(content: Any, text: str, block: Json) -> Any:
    """Return content with `text` in place of all its text. A new text part starts as `block`."""
    if not isinstance(content, list):
        return text
    places = [i for i, part in enumerate(content) if isinstance(as_object(part).get("text"), str)]
    if not places:
        return [{**block, "text": text}, *content]
    kept = [part for i, part in enumerate(content) if i not in places[1:]]
    kept[places[0]] = {**content[places[0]], "text": text}
    return kept


def is_system(item: Any) -> bool:
    return as_object(item).get("role") in ("system", "developer")


def set_system_item(items: list[Any], text: str, block: Json) -> None:
    """Replace the first run of system messages. Later ones are part of the conversation."""
    first = next((index for index, item in enumerate(items) if is_system(item)), None)
    if first is None:
        items.insert(0, {"role": "system", "content": text})
        return
    items[first]["content"] = with_text(items[first].get("content"), text, block)
    while first + 1 < len(items) and is_system(items[first + 1]):
        del items[first + 1]


def added_tools(item: Any) -> list[Json]:
    """Return the definitions of the tools that an item of a history offers from there on."""
    match item:
        case {"type": "additional_tools" | "tool_search_output", "tools": list(tools)}:
            return objects(tools)
        case {"type": "system_input", "added_tools": list(tools)}:
            return objects(tools)
        case {"type": "tool_addition", "tool": {"definition": dict(tool)}}:
            return [tool]
        case {"content": list(inner)} | {"tool_changes": list(inner)}:
            return [tool for each in inner for tool in added_tools(each)]
    return []


def error_text(error: Any) -> str | None:
    """Return the message in a provider's `error` field, or None if the field is empty."""
    if not error:
        return None
    if isinstance(error, str):
        return error
    return string(as_object(error).get("message")) or dump_text(error)


def reasoning_text(reply: Reply) -> str:
    return "".join(part.text for part in reply.parts if isinstance(part, Reasoning))


def fresh_tokens(usage: Usage) -> int:
    """Return the number of input tokens that were neither read from a cache nor written to one."""
    cached = total(usage.cache_read_tokens, usage.cache_write_tokens) or 0
    return max((usage.input_tokens or 0) - cached, 0)


def takes_free_text(prompt: Prompt, name: str) -> bool:
    """Return whether the named tool is one of OpenAI's custom tools, whose input is not JSON."""
    return any(
        t.name == name and as_object(t.options).get("type") == "custom" for t in prompt.tools
    )


def shown(reply: Reply, asked_for_reasoning: bool) -> list[Part]:
    """Return the parts of a reply to write, leaving out reasoning unless it was asked for.

    A program that asked for no reasoning expects the text to come first.
    """
    return [p for p in reply.parts if asked_for_reasoning or not isinstance(p, Reasoning)]
