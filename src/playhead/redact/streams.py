"""Redacts a reply that came in events, where a value may be spread over several of them."""

from __future__ import annotations

import json
import re
import struct
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from zlib import crc32

from playhead.redact.pieces import JOINED
from playhead.redact.text import Redactor, edited_pieces
from playhead.redact.values import redact_bytes, redact_value

_CONTENT = ""
_JOINED = JOINED | {_CONTENT}
# The fields that say which text a piece belongs to.
_PLACES = ("index", "output_index", "content_index", "summary_index", "contentBlockIndex")
_DATA_LINE = re.compile(rb"^(data: ?)([^\r\n]*)", re.MULTILINE)
_BETWEEN_VALUES = re.compile(r"[\s,\[]*")

_Leaf = tuple[Any, Any]  # A list or dict, and the key of a text in it.


@dataclass
class _Event:
    before: bytes  # What lies between the last event and this one.
    raw: bytes
    holder: dict[str, Any]  # Its content, under `_CONTENT`.
    write: Callable[[Any], bytes]


def redact_events(redactor: Redactor, data: bytes, *, of_model: bool) -> list[bytes]:
    """Redact a streamed body. Return one chunk for each event, and one for what follows them."""
    read = _frames if data.startswith(b"\0") else _lines
    if data[:64].lstrip()[:1] in (b"{", b"["):
        read = _values
    events = list(read(data))
    rest = data[sum(len(event.before) + len(event.raw) for event in events) :]
    originals = [json.dumps(event.holder) for event in events]
    texts: dict[object, list[_Leaf]] = {}
    for event in events:
        _gather(redactor, event.holder, (), texts)
    for leaves in texts.values():
        pieces = [holder[key] for holder, key in leaves]
        pieces = edited_pieces(pieces, redactor.edits("".join(pieces)))
        for (holder, key), piece in zip(leaves, pieces, strict=True):
            # Another service's events may be whole records, which only look like pieces.
            holder[key] = piece if of_model else redactor.text(piece)
    if [json.dumps(event.holder) for event in events] != originals:
        for event in events:
            _drop_tokens(event.holder)
    chunks = [
        redact_bytes(redactor, event.before)
        + (
            event.raw
            if json.dumps(event.holder) == original
            else event.write(event.holder[_CONTENT])
        )
        for event, original in zip(events, originals, strict=True)
    ]
    return [*chunks, redact_bytes(redactor, rest)]


def _gather(
    redactor: Redactor, node: Any, path: tuple[object, ...], texts: dict[object, list[_Leaf]]
) -> None:
    """Collect the pieces of streamed text in `texts`, and redact everything else in place."""
    if isinstance(node, dict):
        path += tuple(str(node.get(name)) for name in (*_PLACES, "type", "thought"))
        for name in [name for name in node if redactor.text(name) != name]:
            node[redactor.text(name)] = node.pop(name)
    for key, item in list(node.items() if isinstance(node, dict) else enumerate(node)):
        kind = redactor.rules.kind_under(key, item)
        is_piece = isinstance(item, str) and key in _JOINED and kind != "field"
        if kind is None and isinstance(item, dict | list):
            numbered = isinstance(key, int) and isinstance(item, dict) and "index" in item
            _gather(redactor, item, path if numbered else (*path, key), texts)
        elif is_piece:
            texts.setdefault((*path, key), []).append((node, key))
        else:
            node[key] = redact_value(redactor, item, kind)


def _drop_tokens(node: Any) -> None:
    """Empty log probabilities and Ollama's context, which repeat the reply token by token."""
    if isinstance(node, dict):
        for name in node.keys() & {"logprobs", "logprobsResult", "context"}:
            if name != "context" or "done" in node:
                node[name] = [] if isinstance(node[name], list) else None
        node = list(node.values())
    for item in node if isinstance(node, list) else ():
        _drop_tokens(item)


def _dump(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _event(before: bytes, raw: bytes) -> _Event:
    try:
        if raw.lstrip()[:1] in (b"{", b"[", b'"'):
            return _Event(before, raw, {_CONTENT: json.loads(raw)}, _dump)
    except ValueError:
        pass
    text = raw.decode(errors="surrogateescape")
    return _Event(before, raw, {_CONTENT: text}, lambda new: new.encode(errors="surrogateescape"))


def _lines(data: bytes) -> Iterator[_Event]:
    """Yield the events of a server-sent event stream."""
    at = 0
    for line in _DATA_LINE.finditer(data):
        yield _event(data[at : line.end(1)], line[2])
        at = line.end()


def _values(data: bytes) -> Iterator[_Event]:
    """Yield the events of a body that is one JSON value, an array of them, or one on each line."""
    text, decoder, at = data.decode("latin-1"), json.JSONDecoder(), 0
    while gap := _BETWEEN_VALUES.match(text, at):
        try:
            end = decoder.raw_decode(text, gap.end())[1]
        except ValueError:
            return
        yield _event(data[at : gap.end()], data[gap.end() : end])
        at = end


def _frames(data: bytes) -> Iterator[_Event]:
    """Yield the events of AWS's binary event stream."""
    at = 0
    while at + 12 <= len(data):
        size, headers_size = struct.unpack_from(">II", data, at)
        if size < headers_size + 16 or at + size > len(data):
            return
        yield _frame(data[at : at + size], headers_size)
        at += size


def _frame(frame: bytes, headers_size: int) -> _Event:
    headers = frame[12 : 12 + headers_size]
    inner = _event(b"", frame[12 + headers_size : -4])
    content = inner.holder[_CONTENT]
    wrapped = isinstance(content, dict) and isinstance(content.get("bytes"), str)
    if wrapped:
        inner = _event(b"", b64decode(content["bytes"]))

    def write(value: Any) -> bytes:
        payload = inner.write(value)
        if wrapped:
            payload = _dump({"bytes": b64encode(payload).decode()})
        sizes = struct.pack(">II", len(headers) + len(payload) + 16, len(headers))
        written = sizes + struct.pack(">I", crc32(sizes)) + headers + payload
        return written + struct.pack(">I", crc32(written))

    return _Event(b"", frame, inner.holder, write)
