"""How streamed replies are framed: server-sent events, and JSON values one after another."""

from __future__ import annotations

import json
import re
from typing import Any

from playhead.dialects.wire import Json, dump, objects, parse

SSE = "text/event-stream; charset=utf-8"

_DATA = re.compile(rb"^data: ?(.*)", re.MULTILINE)
_BETWEEN_VALUES = re.compile(r"[\s,\[]*")
_WORDS = re.compile(r"\s*\S+|\s+")
_MOST_PIECES = 64


def read_events(body: bytes) -> list[Json]:
    """Return the complete events of a stream, which may have been cut off anywhere."""
    if body.startswith(b"\0"):
        from playhead.dialects import eventstream

        return eventstream.read_events(body)
    if body[:64].lstrip()[:1] in (b"{", b"["):
        return _json_values(body.decode("utf-8", "replace"))
    lines = [line for line in _DATA.findall(body) if line.strip() not in (b"[DONE]", b"")]
    # One call to the parser is several times faster than one for each event.
    events = parse(b"[" + b",".join(lines) + b"]")
    if events is None:
        events = [event for block in re.split(rb"\r?\n\r?\n", body) for event in _block(block)]
    return objects(events)


def _block(block: bytes) -> list[Any]:
    lines = _DATA.findall(block)
    event = parse(b"\n".join(lines))
    return [parse(line) for line in lines] if event is None else [event]


def _json_values(text: str) -> list[Json]:
    decoder = json.JSONDecoder()
    values = []
    at = 0
    while gap := _BETWEEN_VALUES.match(text, at):
        try:
            value, at = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError):
            break
        values.append(value)
    return objects(values)


def data_event(value: Json) -> bytes:
    """Encode a value as a server-sent event."""
    return b"data: " + dump(value) + b"\n\n"


def named_event(value: Json) -> bytes:
    """Encode a value as a server-sent event that is named after its `type`."""
    return f"event: {value['type']}\n".encode() + data_event(value)


def pieces(text: str) -> list[str]:
    """Split text into the pieces to stream: single words, or groups of words if it is long."""
    words = _WORDS.findall(text)
    size = len(words) // _MOST_PIECES + 1
    return ["".join(words[at : at + size]) for at in range(0, len(words), size)]
