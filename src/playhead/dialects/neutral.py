"""The neutral form as a wire format of its own, for imported calls whose bytes are not known."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import fields as fields_of
from functools import cache
from typing import Any, TypeVar, get_args

from playhead.dialects.calls import json_response
from playhead.dialects.wire import (
    Json,
    as_list,
    as_object,
    dump,
    objects,
    set_system_item,
    with_text,
    without,
)
from playhead.model.edits import ReplaceResult
from playhead.model.http import Body, Request, Response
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
    ToolResult,
    ToolSpec,
    Usage,
)

HISTORY = "messages"
STREAM_TYPE = "application/json"

_VERSION = 1
_PARTS: dict[str, type[Part]] = {
    "text": Text,
    "image": Image,
    "reasoning": Reasoning,
    "tool_call": ToolCall,
    "tool_result": ToolResult,
    "opaque": Opaque,
}
_KINDS = {part: kind for kind, part in _PARTS.items()}
_OWN_FIELDS = ("version", "model", "tools", "params", "stream", "forced_tool")
# By a field's annotation. A bundle or a file of runs may hold any JSON here.
_FITS: dict[str, Callable[[object], bool]] = {
    "str": lambda value: isinstance(value, str),
    "str | None": lambda value: isinstance(value, str | None),
    "int | None": lambda value: isinstance(value, int | None),
    "Role": get_args(Role).__contains__,
    "Finish | None": (*get_args(Finish), None).__contains__,
}

T = TypeVar("T")


def neutral_request(prompt: Prompt) -> Request:
    """Encode a prompt as a request in the `neutral` dialect."""
    # The history comes last, so that one request starts with the bytes of the one before.
    body = {
        "version": _VERSION,
        **without(_values(prompt), HISTORY),
        "tools": [_values(tool) for tool in prompt.tools],
        HISTORY: [
            {"role": m.role, "name": m.name, "content": [_write_part(p) for p in m.parts]}
            for m in prompt.messages
        ],
    }
    return Request(url="", body=Body(dump(body)), dialect="neutral")


def neutral_response(reply: Reply) -> Response:
    """Encode a reply as a response in the `neutral` dialect."""
    return json_response(_write(reply))


def read_item(item: Any) -> list[Message]:
    content = item["content"]
    parts = (Text(content),) if isinstance(content, str) else tuple(map(_read_part, content))
    return [_checked(Message(item["role"], parts, item.get("name")))]


def read_settings(url: str, fields: Json) -> Prompt:
    prompt = Prompt(
        model=fields.get("model"),
        messages=(),
        tools=tuple(_checked(ToolSpec(**tool)) for tool in as_list(fields.get("tools"))),
        # `--set temperature=0` puts a field at the top, as it does in the other formats.
        params={**as_object(fields.get("params")), **without(fields, *_OWN_FIELDS)},
        stream=bool(fields.get("stream")),
        forced_tool=fields.get("forced_tool"),
    )
    return _checked(prompt)


def _read_part(part: Json) -> Part:
    values = without(part, "kind")
    if "attachments" in values:
        values["attachments"] = tuple(map(_read_part, values["attachments"]))
    return _checked(_PARTS[part["kind"]](**values))


def _checked(record: T) -> T:
    kind: Any = type(record)
    for name, fits in _tests(kind):
        if not fits(getattr(record, name)):
            raise TypeError(f"{name} has the wrong type")
    return record


@cache
def _tests(kind: Any) -> list[tuple[str, Callable[[object], bool]]]:
    return [(f.name, _FITS[str(f.type)]) for f in fields_of(kind) if f.type in _FITS]


def join_stream(events: list[Json]) -> Json:
    return events[-1] if events else {}


def read_reply(body: Json) -> Reply:
    reply = Reply(
        **without(body, "version", "parts", "usage"),
        parts=tuple(map(_read_part, body["parts"])),
        usage=_checked(Usage(**body["usage"])),
    )
    return _checked(reply)


def write_reply(reply: Reply, asked: Prompt) -> Json:
    return _write(reply)


def write_stream(reply: Reply, asked: Prompt) -> Iterator[bytes]:
    yield dump(_write(reply))


def _write(reply: Reply) -> Json:
    parts = [_write_part(part) for part in reply.parts]
    return {"version": _VERSION, **_values(reply), "parts": parts, "usage": _values(reply.usage)}


def _write_part(part: Part) -> Json:
    values = {"kind": _KINDS[type(part)], **_values(part)}
    if isinstance(part, ToolResult):
        values["attachments"] = [_write_part(attachment) for attachment in part.attachments]
    return values


def _values(record: Any) -> Json:
    return {field.name: getattr(record, field.name) for field in fields_of(record)}


def set_system(fields: Json, text: str) -> None:
    set_system_item(fields.setdefault(HISTORY, []), text, {"kind": "text"})


def tool_definitions(fields: Json) -> list[Json]:
    return objects(fields.get("tools"))


def set_text(item: Json, text: str) -> None:
    item["content"] = with_text(item["content"], text, {"kind": "text"})


def set_result(item: Json, index: int, edit: ReplaceResult) -> None:
    results = [part for part in item["content"] if part["kind"] == "tool_result"]
    results[index].update(text=edit.text, is_error=edit.is_error, attachments=[])
