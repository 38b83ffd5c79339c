"""Applies a fork's edits to a request in its own wire format."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

from playhead.dialects.calls import history_of, read_item
from playhead.dialects.outline import Dialect, dialect_named
from playhead.dialects.passages import replace_text, restore
from playhead.dialects.urls import model_in, with_model
from playhead.dialects.wire import Json, added_tools, as_object, dump, objects, parse
from playhead.model.edits import (
    Describe,
    ReplaceInput,
    ReplaceResult,
    ReplaceText,
    RequestEdit,
    Restore,
    SetField,
    SetModel,
    SetSystem,
)
from playhead.model.errors import PlayheadError
from playhead.model.http import Body, Request
from playhead.model.messages import ToolCall, ToolResult
from playhead.model.paths import Path, parse_path, with_value


class NotEditable(PlayheadError):
    """A request's body is not a JSON object."""


def rewrite(request: Request, edit: RequestEdit) -> Request | None:
    """Return the request with one edit applied, or None if it holds nothing that the edit names."""
    dialect = dialect_named(request.dialect)
    fields = fields_of(request)
    found = True
    match edit:
        case SetModel(name):
            return _set_model(request, fields, name)
        case SetField(path, value):
            fields = _set_field(fields, parse_path(path), value)
        case SetSystem(text):
            dialect.set_system(fields, text)
        case Describe():
            found = _describe(dialect, fields, edit)
        case ReplaceInput():
            found = _replace_input(dialect, fields, edit)
        case ReplaceResult():
            found = _replace_result(dialect, fields, edit)
        case ReplaceText():
            found = request.dialect != "embeddings" and replace_text(dialect, fields, edit)
        case Restore():
            found = restore(request.dialect or "", fields, edit)
    return replace(request, body=Body(dump(fields))) if found else None


def fields_of(request: Request) -> Json:
    """Parse a request's body for editing. Raise if it is not a JSON object."""
    fields = parse(request.body.read())
    if not isinstance(fields, dict):
        raise NotEditable(
            "This model call cannot be changed, because its body is not a JSON object.",
            "Give its answer with --reply instead.",
        )
    return fields


def _set_field(fields: Json, path: Path, value: Any) -> Json:
    """Return the fields with one of them set. None takes it out, as most APIs refuse a null."""
    changed: Json = with_value(fields, path, value)
    if value is None and isinstance(path[-1], str):
        holder: Any = changed
        for key in path[:-1]:
            holder = holder[key if isinstance(holder, list) else str(key)]
        del holder[path[-1]]
    return changed


def _set_model(request: Request, fields: Json, name: str) -> Request:
    in_url = model_in(request.url) is not None
    if "model" in fields or not in_url:
        request = replace(request, body=Body(dump({**fields, "model": name})))
    elif request.dialect == "embeddings" and "requests" in fields:
        model = f"models/{name.removeprefix('models/')}"
        batch = [{**each, "model": model} for each in objects(fields["requests"])]
        request = replace(request, body=Body(dump({**fields, "requests": batch})))
    return replace(request, url=with_model(request.url, name))


def _describe(dialect: Dialect, fields: Json, edit: Describe) -> bool:
    added = [tool for item in history_of(dialect, fields) for tool in added_tools(item)]
    offered = dialect.tool_definitions(fields) + dialect.tool_definitions({"tools": added})
    tools = [tool for tool in offered if tool.get("name") == edit.tool]
    for tool in tools:
        tool["description"] = edit.text
        if not edit.text:  # Bedrock refuses an empty one.
            del tool["description"]
    return bool(tools)


def _replace_input(dialect: Dialect, fields: Json, edit: ReplaceInput) -> bool:
    items = history_of(dialect, fields)
    places = [
        index
        for index, item in enumerate(items)
        if any(
            m.role == "user" and edit.old in (m.text, m.own_words) for m in read_item(dialect, item)
        )
    ]
    if not places and fields.get("prompt") == edit.old:  # Ollama's generate has no history.
        fields["prompt"] = edit.new
        return True
    if not places:
        return False
    index = places[min(edit.occurrence, len(places) - 1)]
    blocks = objects(as_object(items[index]).get("content") or as_object(items[index]).get("parts"))
    if own := [each for each in blocks if str(each.get("text")).strip() == edit.old]:
        own[0]["text"] = edit.new  # The context that a coding CLI has put beside it stays.
    elif isinstance(items[index], dict):
        dialect.set_text(items[index], edit.new)
    elif isinstance(fields[dialect.HISTORY], list):
        items[index] = edit.new
    else:
        fields[dialect.HISTORY] = edit.new
    return True


class _Place(NamedTuple):
    item: Json
    position: int  # Among the item's results.
    call_id: str | None
    name: str | None


def _replace_result(dialect: Dialect, fields: Json, edit: ReplaceResult) -> bool:
    place = _choose(_results(dialect, fields), edit)
    if place:
        dialect.set_result(place.item, place.position, edit)
    return place is not None


def _results(dialect: Dialect, fields: Json) -> list[_Place]:
    names: dict[str | None, str] = {}
    places = []
    for item in history_of(dialect, fields):
        parts = [part for message in read_item(dialect, item) for part in message.parts]
        names.update((part.id, part.name) for part in parts if isinstance(part, ToolCall))
        results = [part for part in parts if isinstance(part, ToolResult)]
        for position, result in enumerate(results):
            name = result.name or names.get(result.call_id)
            places.append(_Place(item, position, result.call_id, name))
    return places


def _choose(places: list[_Place], edit: ReplaceResult) -> _Place | None:
    named = [place for place in places if place.name == edit.name]
    counted = named[edit.occurrence] if edit.occurrence < len(named) else None
    if edit.call_id is None:
        return counted
    same_id = [place for place in places if place.call_id == edit.call_id]
    # Some servers give every call the same id. A result with another id is another call's.
    if counted and (counted.call_id == edit.call_id or not (same_id or counted.call_id)):
        return counted
    return next((p for p in reversed(same_id) if p.name in (edit.name, None)), None) or next(
        reversed(same_id), None
    )
