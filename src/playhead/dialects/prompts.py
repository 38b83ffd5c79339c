"""Reads a request into the neutral form."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from playhead.dialects.outline import Dialect, dialect_named
from playhead.dialects.wire import Json, as_object, parse, unknown_item, without
from playhead.model.errors import PlayheadError
from playhead.model.http import Request
from playhead.model.messages import Message, Opaque, Prompt


def read_prompt(request: Request) -> Prompt:
    """Return a request in the neutral form. It never raises: unreadable parts become `Opaque`."""
    return read_whole(request, request.body.read())


def read_settings(request: Request) -> Prompt:
    """Return a request's prompt without its history."""
    fields = as_object(parse(request.body.read()))
    return settings_of(dialect_named(request.dialect), request.url, fields)


def read_whole(request: Request, data: bytes) -> Prompt:
    """Do the same as `read_prompt`, given the request's body as bytes."""
    fields = parse(data)
    try:
        dialect = dialect_named(request.dialect)
    except PlayheadError:
        return _unreadable(data.decode("utf-8", "backslashreplace"))
    if not isinstance(fields, dict):
        return _unreadable(data.decode("utf-8", "backslashreplace"))
    settings = settings_of(dialect, request.url, fields)
    items = history_of(dialect, fields)
    messages = [message for item in items for message in read_item(dialect, item)]
    return replace(settings, messages=(*settings.messages, *messages))


def history_of(dialect: Dialect, fields: Json) -> list[Any]:
    """Return the items of a request's history. A single item becomes a list of one."""
    items = fields.get(dialect.HISTORY)
    if isinstance(items, list):
        return items
    return [] if items is None else [items]


def read_item(dialect: Dialect, item: Any) -> list[Message]:
    """Return the messages in one item of a history, or an `Opaque` one if it cannot be read."""
    try:
        return dialect.read_item(item)
    except Exception:  # The program may send anything, and the run must still be readable.
        return unknown_item(item)


def settings_of(dialect: Dialect, url: str, fields: Json) -> Prompt:
    """Read a parsed request without its history. If that fails, all its fields become `params`."""
    fields = without(fields, dialect.HISTORY)
    try:
        return dialect.read_settings(url, fields)
    except Exception:  # As in read_item.
        return Prompt(model=None, messages=(), params=fields)


def _unreadable(text: str) -> Prompt:
    return Prompt(model=None, messages=(Message("user", (Opaque("unreadable", text),)),))
