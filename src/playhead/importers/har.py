"""HAR: captured HTTP. Model calls keep their real bodies, and so their real dialect."""

from __future__ import annotations

import base64
import re
from typing import Any

from playhead import dialects
from playhead.dialects.wire import Json, as_list, as_object, objects, string
from playhead.importers import build
from playhead.importers.build import first_count, seconds
from playhead.importers.compressed import decompressed
from playhead.importers.source import Source, unpacked
from playhead.importers.traces import with_tool_steps
from playhead.model.errors import PlayheadError
from playhead.model.http import Body, Request, Response
from playhead.model.messages import Prompt, Reply
from playhead.model.runs import Recording
from playhead.model.steps import Exchange, Raised, Step
from playhead.redact.credentials import is_secret_header
from playhead.redact.imported import without_credentials
from playhead.redact.secrets import Secrets

MOST_UNPACKED_BYTES = 512 << 20  # Of all of a file's bodies together.

_ASSET = re.compile(r"(image|font|audio|video)/|text/css|(text|application)/(x-)?javascript")
_NOT_OF_THE_BODY = ("content-encoding", "content-length", "transfer-encoding", "connection")


def recognizes(source: Source) -> bool:
    """Say whether the file holds a HAR capture."""
    return _fits(source.first)


def _fits(record: Json) -> bool:
    return isinstance(as_object(record.get("log")).get("entries"), list)


def read(source: Source) -> list[Recording]:
    """Return the runs in the file."""
    logs = [_entries(record) for record in source.raw_records(_fits, "a HAR log")]
    return [_recording(entries, source.name) for entries in logs if entries]


def _entries(record: Json) -> list[Json]:
    """Bodies are decoded first, so that the credentials in them are found too."""
    entries, room = [], MOST_UNPACKED_BYTES
    for entry in objects(record["log"]["entries"]):
        request, response = as_object(entry.get("request")), as_object(entry.get("response"))
        content = as_object(response.get("content"))
        is_asset = request.get("method") == "GET" and _ASSET.match(str(content.get("mimeType")))
        if is_asset or request.get("method") == "OPTIONS":
            continue
        body = _decoded(content, room)
        room -= len(body or b"")
        text = None if body is None else body.decode(errors="surrogateescape")
        response = {**response, "content": {**content, "text": text}}
        entries.append({**entry, "request": request, "response": response})
    entries.sort(key=lambda entry: seconds(entry.get("startedDateTime")) or 0)
    return without_credentials(entries)


def _decoded(content: Json, room: int) -> bytes | None:
    """None if the body was not kept, or cannot be read."""
    if not isinstance(text := content.get("text"), str):
        return None
    chunks = as_list(unpacked(text))  # Polly.JS keeps the chunks that came, still compressed.
    try:
        if content.get("encoding") == "base64":
            data = b"".join(map(base64.b64decode, chunks))
        elif text.startswith('["1f8b'):
            data = b"".join(map(bytes.fromhex, chunks))
        else:
            return _bytes(text)
    except (ValueError, TypeError):
        return None
    return decompressed(data, max(room, 0))


def _bytes(text: Any) -> bytes:
    try:
        return (string(text) or "").encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return str(text).encode(errors="backslashreplace")


def _recording(entries: list[Json], name: str) -> Recording:
    steps = []
    calls: dict[str, tuple[Prompt, Reply]] = {}
    reader = dialects.PromptReader()
    for number, entry in enumerate(entries, 1):
        exchange = Exchange(asked=_request(entry["request"]), response=_response(entry["response"]))
        id, reply = f"{number:016x}", None
        if dialect := exchange.asked.dialect:
            reply = (
                dialects.read_reply(dialect, exchange.response) if exchange.response else Reply()
            )
            calls[id] = (reader.read(exchange.asked), reply)
        steps.append(_step(id, entry, exchange, reply))
    steps, problems = with_tool_steps(steps, calls)
    return build.recording("har", build.run_id(entries), name, steps, problems)


def _request(request: Json) -> Request:
    sent = as_object(request.get("postData"))
    if not (url := string(request.get("url"))):
        raise PlayheadError("An entry has no request URL.", "Export the HAR file again.")
    method, body = string(request.get("method")) or "GET", _bytes(sent.get("text"))
    return Request(
        method=method,
        url=Secrets.of_elsewhere().clean_url(url),
        body=Body(body),
        content_type=string(sent.get("mimeType")) or "",
        dialect=dialects.recognize(method, url, body),
    )


def _response(response: Json) -> Response | None:
    if not (status := first_count(response, "status")):
        return None
    content = response["content"]
    pairs = (
        (str(h.get("name")).lower(), str(h.get("value"))) for h in objects(response.get("headers"))
    )
    headers = {"content-type": string(content.get("mimeType")) or "", **dict(pairs)}
    kept = (
        (k, v) for k, v in headers.items() if not (is_secret_header(k) or k in _NOT_OF_THE_BODY)
    )
    return Response(status=status, headers=tuple(kept), body=Body(_bytes(content["text"])))


def _step(id: str, entry: Json, exchange: Exchange, reply: Reply | None) -> Step:
    start, took = seconds(entry.get("startedDateTime")), entry.get("time")
    fields: Json = {"started_at": start}
    if start is not None and isinstance(took, int | float) and 0 <= took < 1e12:
        fields["ended_at"] = start + took / 1000
    if exchange.response is None:
        cause = string(entry["response"].get("_error")) or "No response came."
        fields["error"] = Raised(type="ConnectionError", message=cause)
    elif exchange.response.status >= 400:
        fields["status"] = "error"
    if reply is None:
        address = re.sub(r"^\w+://|[?#].*", "", exchange.asked.url)
        return build.step(id, "http", f"{exchange.asked.method} {address}", exchange, **fields)
    lacks = ["reply"] if exchange.response and reply == Reply() else []
    return build.step(id, "model", "", exchange, lacks, **fields)
