"""A model call, reduced to what can pass from one provider to another."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from playhead.dialects.gemini import camel
from playhead.dialects.wire import (
    Json,
    as_list,
    as_object,
    dump_text,
    other_fields,
    present,
    without,
)
from playhead.model.messages import (
    Image,
    Message,
    Part,
    Prompt,
    Text,
    ToolCall,
    ToolResult,
    ToolSpec,
)


class Uncarried(Exception):
    """Something in the request has no counterpart in the target's format."""

    def __init__(self, what: str, hint: str | None = None) -> None:
        super().__init__(what)
        self.what = what
        self.hint = hint


@dataclass(frozen=True, slots=True)
class Tool:
    """A function tool, with its parameters as JSON Schema."""

    name: str
    description: str
    schema: Json
    strict: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class RequestSettings:
    """A request's limits, sampling, tool choice and output format, in no provider's spelling."""

    numbers: dict[str, Any]  # Limits and sampling, by their names in Chat Completions.
    paths: dict[str, str]  # Where the request had each option, for messages.
    tool_choice: str | None  # auto, required or none.
    forced_tool: str | None
    allowed_tools: list[str]  # Empty where all are.
    parallel_calls: bool | None
    wants_json: bool
    schema: Json | None
    schema_name: str
    strict: bool
    left_out: list[str]  # The paths of the settings that affect the reply, and are not carried.

    def refusal(self, option: str) -> Uncarried:
        """Return the error for an option that the target does not have."""
        return uncarried_field(self.paths[option])


@dataclass(frozen=True, slots=True)
class NeutralRequest:
    """A model request that is ready to be written in any target's format."""

    model: str
    messages: list[Message]
    tools: list[Tool]
    options: RequestSettings


def uncarried_field(path: str) -> Uncarried:
    """Return the error for a request field that cannot be translated."""
    return Uncarried(f"the field {path}", f"To go on without it, add --set {path}=null.")


# The tools that a translated call offers.

_NAMES = {"gemini": r"[a-zA-Z_][\w.:-]{0,127}", "anthropic_messages": r"[\w-]{1,128}"}
_OPENAI_NAME = r"[\w-]{1,64}"
_DROPPED = (
    "strict",
    "legacy",
    "defer_loading",
    "eager_input_streaming",
    "response",
    "responseJsonSchema",
    "output_schema",
)


def read_tools(prompt: Prompt, source: str | None, target: str) -> list[Tool]:
    """Return the tools to offer in the `target` dialect.

    Raise `Uncarried` for one that cannot be.
    """
    return [_read_tool(tool, source, target) for tool in prompt.tools]


def _read_tool(tool: ToolSpec, source: str | None, target: str) -> Tool:
    options = as_object(tool.options)
    if tool.hosted is not None:
        raise Uncarried(f"the provider's own tool {tool.name}")
    if "type" in options:
        raise Uncarried(f"the {options['type']} tool {tool.name}")
    if rest := other_fields(options, *_DROPPED):
        raise Uncarried(f"the field {', '.join(rest)} of the tool {tool.name}")
    if not re.fullmatch(_NAMES.get(target, _OPENAI_NAME), tool.name, re.ASCII):
        raise Uncarried(f"the tool name {tool.name!r}", "Rename the tool in the program.")
    schema = as_object(tool.parameters)
    schema = from_gemini(schema) if source == "gemini" else schema
    # Strict mode has other rules for schemas at each provider.
    strict = bool(options.get("strict")) and source in ("openai_chat", "openai_responses")
    return Tool(tool.name, tool.description, {"type": "object", "properties": {}, **schema}, strict)


# Differences between the providers' schemas.

_NUMBERED_TYPES = dict(enumerate(("string", "number", "integer", "boolean", "array", "object"), 1))
_SIZES = ("minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties")


def from_gemini(schema: Json) -> Json:
    """Convert Gemini's schema, with types in capitals and sizes as strings, to JSON Schema."""
    fields = {k: v for k, v in camel(schema).items() if v is not None or k in ("const", "default")}
    result = _mapped(without(fields, "type", "type_", "nullable", "propertyOrdering"), from_gemini)
    result.update({name: int(result[name]) for name in _SIZES if str(result.get(name)).isdigit()})
    kind = fields.get("type") or fields.get("type_")
    if isinstance(kind, int | str) and kind != "TYPE_UNSPECIFIED":
        kind = _NUMBERED_TYPES.get(kind, "null") if isinstance(kind, int) else kind.lower()
        result["type"] = [kind, "null"] if fields.get("nullable") and kind != "null" else kind
    elif isinstance(kind, list):
        result["type"] = kind
    elif fields.get("nullable") and "anyOf" in result:
        result["anyOf"] = [*result["anyOf"], {"type": "null"}]
    return result


_FORMATS = [
    "date-time",
    "time",
    "date",
    "duration",
    "email",
    "hostname",
    "uri",
    "ipv4",
    "ipv6",
    "uuid",
]
_STRUCTURE = ("type", "properties", "required", "items", "anyOf", "allOf", "$ref", "$defs")
_KEPT = (*_STRUCTURE, "definitions", "enum", "const", "title", "description")


def for_claude(schema: Json) -> Json:
    """Return an output schema as Anthropic takes it.

    Every object is closed, and the constraints that Claude lacks move into the description.
    """
    rest = _mapped(without(schema, "additionalProperties", "$schema"), for_claude)
    if "oneOf" in rest and "anyOf" not in rest:
        rest["anyOf"] = rest.pop("oneOf")
    kept = [*_KEPT, *["format"] * (rest.get("format") in _FORMATS)]
    kept += ["minItems"] * (rest.get("minItems") in (0, 1))
    result = {name: value for name, value in rest.items() if name in kept}
    if "properties" in result or "object" in as_list(result.get("type")):
        result = {"properties": {}, **result, "additionalProperties": False}
    if constraints := without(rest, *kept):
        said = (result.get("description"), dump_text(constraints))
        result["description"] = "\n\n".join(map(str, filter(None, said)))
    return result


def _mapped(schema: Json, change: Callable[[Json], Json]) -> Json:
    """Return the schema with `change` applied to each of its direct subschemas."""

    def changed(value: object) -> object:
        if isinstance(value, list):
            return list(map(changed, value))
        return change(value) if isinstance(value, dict) else value

    result = dict(schema)
    for name, value in schema.items():
        if name in ("properties", "$defs", "definitions"):
            result[name] = {key: changed(each) for key, each in as_object(value).items()}
        elif name in ("items", "prefixItems", "anyOf", "oneOf", "allOf", "additionalProperties"):
            result[name] = changed(value)
    return result


# What the writers of the four targets' requests have in common.


def write_numbers(options: RequestSettings, *same: str, **renamed: str) -> Json:
    """Return the limits and sampling options under the target's names.

    `same` lists the names that the target shares, and `renamed` maps the others. Raise `Uncarried`
    for an option that is in neither.
    """
    names = {**{name: name for name in same}, **renamed}
    for name in options.numbers:
        if name not in names:
            raise options.refusal(name)
    return {names[name]: value for name, value in options.numbers.items()}


def images_in(parts: tuple[Part, ...]) -> list[Image]:
    """Return the images among the parts, followed by those attached to tool results."""
    attached = [a for part in parts if isinstance(part, ToolResult) for a in part.attachments]
    return [part for part in (*parts, *attached) if isinstance(part, Image)]


def inline_data(image: Image) -> tuple[str, str] | None:
    """Return the media type and base64 data of an image in a `data:` URL, or else None."""
    if not image.url.startswith("data:"):
        return None
    media_type, _, data = image.url.removeprefix("data:").partition(";base64,")
    return media_type, data


def described(tool: Tool) -> Json:
    """Return a tool's `name` and, if it has one, its `description`."""
    return present(name=tool.name, description=tool.description or None)


def named_schema(options: RequestSettings) -> Json:
    """Return the output schema with its name and strictness, as OpenAI's APIs take it."""
    return {"name": options.schema_name, "schema": options.schema, "strict": options.strict}


def system_and_turns(messages: list[Message]) -> tuple[str, list[tuple[bool, list[Part]]]]:
    """Split messages into the system text and alternating turns, each as `(is_model, parts)`."""
    system = "\n\n".join(
        part.text
        for m in messages
        if m.role == "system"
        for part in m.parts
        if isinstance(part, Text)
    )
    others = [message for message in messages if message.role != "system"]
    if not others:  # There must be a turn to answer.
        return "", [(False, [Text(system)])]
    turns = []
    for is_model, run in groupby(others, lambda message: message.role == "assistant"):
        parts = [part for message in run for part in message.parts]
        for part in parts:
            if isinstance(part, ToolCall) and not isinstance(part.arguments, dict):
                raise Uncarried(f"the call to {part.name}, whose arguments are not a JSON object,")
        turns.append((is_model, sorted(parts, key=lambda part: not isinstance(part, ToolResult))))
    return system, turns
