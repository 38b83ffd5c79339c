"""Reads a model call's request and reply into the neutral form, and writes a reply back."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from playhead.dialects import streams
from playhead.dialects.outline import Dialect, dialect_named
from playhead.dialects.wire import (
    OWN_ID,
    Json,
    added_tools,
    as_object,
    dump,
    error_text,
    objects,
    parse,
    unknown_item,
    without,
)
from playhead.model.errors import PlayheadError
from playhead.model.http import Body, Request, Response
from playhead.model.messages import Message, Opaque, Prompt, Reply, ToolCall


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
    tools = settings.tools
    if added := [tool for item in items for tool in added_tools(item)]:
        names = {tool.name for tool in tools if tool.hosted is None}
        more = settings_of(dialect, request.url, {"tools": added}).tools
        tools += tuple(tool for tool in more if tool.hosted is not None or tool.name not in names)
    return replace(settings, messages=(*settings.messages, *messages), tools=tools)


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


# Reads a provider's response, and writes the one that it would have sent for a reply.

_LONGEST_ERROR = 500
_WITHOUT_CALL_IDS = ("gemini", "ollama", "neutral")


def read_reply(dialect: str, response: Response) -> Reply:
    """Return a response in the neutral form. It may be streamed, cut off or an error.

    This never raises.
    """
    if response.status >= 400:
        return Reply(finish="error", error=_failure(response))
    try:
        body = whole_body(dialect, response)
        reply = dialect_named(dialect).read_reply(body)
    except Exception:  # A reply of a shape that nobody foresaw must not break the program.
        return Reply()
    if error := error_text(body.get("error")):
        return replace(reply, finish="error", error=error)
    if reply.finish == "stop" and reply.tool_calls:
        return replace(reply, finish="tool_calls")
    return reply


def whole_body(dialect: str, response: Response) -> Json:
    """Return a response's JSON, joined from its events if it was streamed. Unreadable is `{}`."""
    data = response.body.read()
    body = parse(data) if data[:64].lstrip().startswith(b"{") else None
    if isinstance(body, dict):
        return body
    join, events = dialect_named(dialect).join_stream, streams.read_events(data)
    try:
        return join(events)
    except Exception:  # As in read_reply.
        return {}


def _failure(response: Response) -> str:
    data = response.body.read()
    body = as_object(next(iter(objects(parse(data))), None))
    for name in ("error", "message", "Message", "detail"):
        if said := error_text(body.get(name)):
            return said
    text = " ".join(data[:_LONGEST_ERROR].decode("utf-8", "replace").split())
    return f"HTTP {response.status}: {text}" if text else f"HTTP {response.status}"


def write_reply(request: Request, reply: Reply) -> Response:
    """Build the response that the provider would have sent, streamed if the request asks for it."""
    dialect = dialect_named(request.dialect)
    if reply.error:
        return _error_response(request, reply.error)
    asked = replace(read_settings(request), tools=read_prompt(request).tools)
    reply = _completed(reply, request, asked.model)
    if not asked.stream:
        return json_response(dialect.write_reply(reply, asked))
    if request.dialect == "gemini" and "alt=sse" not in request.url:
        return json_response([dialect.write_reply(reply, asked)])
    chunks = list(dialect.write_stream(reply, asked))
    if asked.params.get("background"):
        # A stream that the program left early would count as unfinished, and be polled for.
        chunks = [b"".join(chunks)]
    return Response(
        headers=(("content-type", dialect.STREAM_TYPE),),
        body=Body(b"".join(chunks)),
        chunks=tuple(map(len, chunks)),
    )


def json_response(body: Json | list[Json], status: int = 200) -> Response:
    return Response(
        status=status, headers=(("content-type", "application/json"),), body=Body(dump(body))
    )


def _error_response(request: Request, message: str) -> Response:
    body: Json
    match request.dialect:
        case "ollama" | "neutral":
            body = {"error": message}
        case "gemini" | "gemini_interactions":
            body = {"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}
        case str(name) if name.startswith("bedrock"):
            body = {"__type": "ValidationException", "message": message}
        case _:
            body = {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
    return json_response(body, 400)  # A status that SDKs do not retry.


def _completed(reply: Reply, request: Request, model: str | None) -> Reply:
    from hashlib import sha256

    # The request is part of the seed, so that the same call made in two turns gets two ids.
    seed = sha256(request.body.read() + ascii(reply.parts).encode()).hexdigest()
    parts = tuple(
        replace(part, id=f"call_{seed[:20]}{index:02}")
        if isinstance(part, ToolCall) and not part.id and request.dialect not in _WITHOUT_CALL_IDS
        else part
        for index, part in enumerate(reply.parts)
    )
    finish = reply.finish or "stop"
    if finish in ("stop", "tool_calls", "paused"):
        finish = "tool_calls" if reply.tool_calls else "stop"
    return replace(
        reply,
        parts=parts,
        id=reply.id or OWN_ID + seed[:24],
        model=reply.model or model or "unknown",
        finish=finish,
    )
