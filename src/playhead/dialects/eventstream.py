"""AWS's binary event stream, in which Bedrock streams its replies.

A frame is its length, its headers' length, a checksum, the headers, the payload and a checksum.
"""

from __future__ import annotations

import struct
from base64 import b64decode, b64encode
from zlib import crc32

from playhead.dialects.wire import Json, as_object, dump, parse, present

CONTENT_TYPE = "application/vnd.amazon.eventstream"

_PRELUDE = 12
_CHECKSUM = 4
_STRING = 7
_FIXED_SIZES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}  # By the type of a header.


def read_events(body: bytes) -> list[Json]:
    """Return each complete frame as `{type: payload}`. A failure has the type `error`."""
    events = []
    at = 0
    while at + _PRELUDE <= len(body):
        size, headers_size = struct.unpack_from(">II", body, at)
        if size < _PRELUDE + headers_size + _CHECKSUM or at + size > len(body):
            break
        payload_at = at + _PRELUDE + headers_size
        headers = _read_headers(body[at + _PRELUDE : payload_at])
        payload = as_object(parse(body[payload_at : at + size - _CHECKSUM]))
        if kind := headers.get(":event-type"):
            events.append({kind: payload})
        else:
            named = headers.get(":error-message") or headers.get(":exception-type")
            events.append({"error": {"message": named, **payload}})
        at += size
    return events


def _read_headers(data: bytes) -> dict[str, str]:
    headers = {}
    at = 0
    while at < len(data):
        type_at = at + 1 + data[at]
        if type_at >= len(data):
            break
        name, kind = data[at + 1 : type_at].decode("utf-8", "replace"), data[type_at]
        at = type_at + 1
        if kind in _FIXED_SIZES:
            at += _FIXED_SIZES[kind]
            continue
        end = at + 2 + int.from_bytes(data[at : at + 2], "big")
        headers[name], at = data[at + 2 : end].decode("utf-8", "replace"), end
    return headers


def write_event(kind: str, payload: Json) -> bytes:
    """Encode one event as a frame."""
    named = {":event-type": kind, ":content-type": "application/json", ":message-type": "event"}
    headers = b"".join(
        bytes([len(name)])
        + name.encode()
        + struct.pack(">BH", _STRING, len(value))
        + value.encode()
        for name, value in named.items()
    )
    data = dump(payload)
    lengths = struct.pack(">II", _PRELUDE + len(headers) + len(data) + _CHECKSUM, len(headers))
    frame = lengths + struct.pack(">I", crc32(lengths)) + headers + data
    return frame + struct.pack(">I", crc32(frame))


# Invoke wraps each of the model's own events in a chunk.


def is_invoked(url: str) -> bool:
    """Return whether a URL is that of invoke with a streamed reply."""
    return "/invoke-with-response-stream" in url


def read_chunks(events: list[Json]) -> list[Json]:
    """Return the model's events that the chunks hold. A failure has the type `error`."""
    return list(map(_unwrapped, events))


def _unwrapped(event: Json) -> Json:
    match event:
        case {"chunk": {"bytes": str(data)}}:
            return as_object(parse(b64decode(data)))
        case {"error": _}:
            return {"type": "error", **event}
    return event


def write_chunk(event: Json) -> bytes:
    """Encode one of the model's events as a frame."""
    return write_event("chunk", {"bytes": b64encode(dump(event)).decode()})


def invocation_usage(chunks: list[Json]) -> Json:
    """Return the token counts that Bedrock adds to the last chunk, under OpenAI's names."""
    metrics = as_object(chunks[-1].get("amazon-bedrock-invocationMetrics")) if chunks else {}
    return present(
        prompt_tokens=metrics.get("inputTokenCount"),
        completion_tokens=metrics.get("outputTokenCount"),
    )
