"""Write and read the HTTP bodies in a case, in a form that is fit for review.

A request is written as what it adds to an earlier one. A response loses the fields that change on
every call. A long text is written once, line by line.

`"like_step": 3` is step 3's request, with the fields in `json` changed and those in `without` gone.
`{"$earlier": [0, 4]}` is items 0 to 3 of the same list in that request. `$same_as` names a text
elsewhere in the file, and `$json_of` a tool's value as JSON text. `$lines` is a text line by line,
and `$literal` a value that has one of these keys itself.

`stream` is a streamed reply as its text and tool calls, and is replayed in other chunks than it
came in. A reply that holds more than that is kept whole.
"""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import repeat
from operator import contains
from typing import Any

from playhead import dialects
from playhead.model.http import Body, Request, Response
from playhead.model.messages import Part, Reply, Text, ToolCall, Usage
from playhead.model.paths import Path, format_path, parse_path
from playhead.model.values import exact_key, plain

_EARLIER = "$earlier"
_MOST_COMPARED = 32
_ENOUGH = 0.8  # Of a request's bytes. With so many found in one, no older one is looked at.


class RequestWriter:
    def __init__(self) -> None:
        self._earlier: list[tuple[int, dict[str, Any]]] = []

    def write(self, n: int, body: Any) -> dict[str, Any]:
        """Return a request as a case holds it."""
        if not isinstance(body, dict):
            return {"json": body}
        dumped = {key: _dumped(value) for key, value in body.items()}
        parts = [p for v in dumped.values() for p in (v if isinstance(v, list) else [v])]
        if _EARLIER in body or any(map(contains, parts, repeat(exact_key(_EARLIER)))):
            return {"json": body}
        size, most, like, base = sum(map(len, parts)), 0, 0, {}
        for number, earlier in reversed(self._earlier):
            if (shared := _shared(earlier, dumped)) > most:
                most, like, base = shared, number, earlier
            if most > _ENOUGH * size:
                break
        self._earlier = [*self._earlier[-_MOST_COMPARED:], (n, dumped)]
        if not most:
            return {"json": body}
        changed = {
            key: _spliced(value, dumped[key], base.get(key))
            for key, value in body.items()
            if dumped[key] != base.get(key)
        }
        without = [key for key in base if key not in body]
        return {"like_step": like, **({"without": without} if without else {}), "json": changed}


class RequestReader:
    """Rebuilds a case's JSON requests in their order, and encodes what they share only once."""

    def __init__(self) -> None:
        self._earlier: dict[int, Any] = {}  # By step number.
        self._encoded: dict[int, bytes] = {}  # By the id of a part, which `_earlier` keeps alive.

    def read(self, n: int, written: dict[str, Any]) -> bytes:
        """Return the bytes of the request that `RequestWriter` wrote."""
        body = written["json"]
        if "like_step" in written:
            base, without = self._earlier[written["like_step"]], written.get("without", ())
            body = {key: value for key, value in base.items() if key not in without}
            for key, value in written["json"].items():
                body[key] = _whole(value, base.get(key)) if isinstance(value, list) else value
        self._earlier[n] = body
        if not isinstance(body, dict):
            return json_bytes(body)
        fields = (b"%b:%b" % (json_bytes(key), self._field(value)) for key, value in body.items())
        return b"{%b}" % b",".join(fields)

    def _field(self, value: Any) -> bytes:
        if not isinstance(value, list):
            return json_bytes(value)
        known = self._encoded
        items = [known.get(id(v)) or known.setdefault(id(v), json_bytes(v)) for v in value]
        return b"[%b]" % b",".join(items)


def _dumped(value: Any) -> Any:
    return list(map(exact_key, value)) if isinstance(value, list) else exact_key(value)


def _shared(base: dict[str, Any], now: dict[str, Any]) -> int:
    size = 0
    for key, value in now.items():
        if isinstance(value, list) and isinstance(base.get(key), list):
            size += sum(map(len, set(value) & set(base[key])))
        elif value == base.get(key):
            size += len(value)
    return size


def _spliced(value: Any, dumped: Any, base: Any) -> Any:
    if not (isinstance(value, list) and isinstance(base, list)):
        return value
    places = dict(zip(base[::-1], reversed(range(len(base))), strict=True))
    items: list[Any] = []
    span: list[int] = []
    for item, text in zip(value, dumped, strict=True):
        if span and span[1] < len(base) and base[span[1]] == text:
            span[1] += 1
        elif text in places:
            span = [places[text], places[text] + 1]
            items.append({_EARLIER: span})
        else:
            span = []
            items.append(item)
    return items


def _whole(items: list[Any], base: Any) -> list[Any]:
    whole: list[Any] = []
    for item in items:
        is_span = isinstance(item, dict) and _EARLIER in item
        whole += base[slice(*item[_EARLIER])] if is_span else [item]
    return whole


# Bodies and responses as a case holds them: readable, and without what changes on every call.

_JSON = "application/json"
_MODEL_HEADERS = ("content-type", "x-should-retry")
_PASSING_HEADER = re.compile(
    r"date|age|expires|server|via|connection|keep-alive|content-length|transfer-encoding|alt-svc"
    r"|set-cookie|server-timing|cf-.*|.*(?:request|trace)-?id"
)
_PASSING_FIELDS = ("created", "created_at", "completed_at", "system_fingerprint", "createTime")
# What a stream may hold that its text and tool calls do not.
_BEYOND_TEXT = re.compile(
    rb'(?i)signature"|"(?:logprobs|citations?|annotations?|groundingMetadata)":\s*(?:\{|\[\s*\{)'
)


def write_bytes(data: bytes) -> dict[str, Any]:
    """Return bytes as `text` if they are UTF-8, and otherwise as `base64`."""
    try:
        return {"text": data.decode()} if data else {}
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(data).decode()}


def read_bytes(written: dict[str, Any]) -> bytes:
    """Return the bytes that a case holds as `json`, `base64` or `text`."""
    if "json" in written:
        return json_bytes(written["json"])
    if "base64" in written:
        return base64.b64decode(written["base64"])
    return str.encode(written.get("text", ""))


def json_bytes(value: Any) -> bytes:
    """Encode a value as JSON."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace")


def json_in(data: bytes) -> Any:
    """Return the JSON object or list in the bytes, or None if they hold neither."""
    try:
        value = json.loads(data)
    except ValueError:
        return None
    return value if isinstance(value, dict | list) else None


def write_response(request: Request, response: Response, *, exact: bool) -> dict[str, Any]:
    """Return a response as a case holds it: unless `exact`, without what changes on every call."""
    data, is_tidied = response.body.read(), request.dialect and not exact
    parsed = json_in(data) if is_tidied else None  # Any other text may be quoted exactly.
    if is_tidied and parsed is None and (reply := _plain_stream(request, response)):
        return {"stream": reply}
    if isinstance(parsed, dict):
        parsed |= {
            k: type(parsed[k])() for k in _PASSING_FIELDS if type(parsed.get(k)) in (int, str)
        }
    headers = [
        [name, value]
        for name, value in response.headers
        if exact
        or (name in _MODEL_HEADERS if request.dialect else not _PASSING_HEADER.fullmatch(name))
    ]
    return {
        **({"status": response.status} if response.status != 200 else {}),
        **({"headers": headers} if headers != [["content-type", _JSON]] else {}),
        **({"chunks": list(response.chunks)} if exact and response.chunks else {}),
        **({"partial": True} if response.partial else {}),
        **(write_bytes(data) if parsed is None else {"json": parsed}),
    }


def read_response(request: Request, written: dict[str, Any]) -> Response:
    """Rebuild the response that `write_response` wrote."""
    if "stream" in written:
        return dialects.write_reply(request, _read_reply(written["stream"]))
    headers = written.get("headers", [["content-type", _JSON]])
    return Response(
        status=int(written.get("status", 200)),
        headers=tuple((name, value) for name, value in headers),
        body=Body(read_bytes(written)),
        chunks=tuple(map(int, written.get("chunks", ()))),
        partial=written.get("partial", False),
    )


def _plain_stream(request: Request, response: Response) -> dict[str, Any] | None:
    """A stream is a hundred times its text, and is cut up anew each time. So keep what it says."""
    reply = dialects.read_reply(request.dialect or "", response)
    if (
        response.status != 200
        or response.partial
        or reply.error
        or reply.finish not in ("stop", "tool_calls", "length")
        or not all(isinstance(part, Text | ToolCall) for part in reply.parts)
        or _BEYOND_TEXT.search(response.body.read())
        or dialects.read_prompt(request).params.get("n") not in (None, 1)
    ):
        return None
    return {
        "id": reply.id,
        "model": reply.model,
        "parts": [asdict(part) for part in reply.parts],
        "finish": reply.finish,
        "usage": {name: count for name, count in asdict(reply.usage).items() if count is not None},
    }


def _read_reply(written: dict[str, Any]) -> Reply:
    parts: list[Part] = [Text(**p) if "text" in p else ToolCall(**p) for p in written["parts"]]
    return Reply(**{**written, "parts": tuple(parts), "usage": Usage(**written["usage"])})


# Makes JSON fit for review: a long text is written once, and line by line.

_SAME, _JSON_OF, _LINES, _LITERAL = _MARKS = ("$same_as", "$json_of", "$lines", "$literal")
_WORTH_NAMING, _WIDTH = 48, 100
_dump = json.JSONEncoder(ensure_ascii=False).encode


def folded(steps: list[Any]) -> list[Any]:
    """Return the steps with each repeat of a long text replaced by a reference to the first."""
    known: dict[str, dict[str, str]] = {}

    def fold(value: Any, path: Path) -> Any:
        if isinstance(value, list):
            return [fold(item, (*path, index)) for index, item in enumerate(value)]
        if isinstance(value, dict):
            if value.keys() & set(_MARKS):
                return {_LITERAL: value}
            done = {key: fold(item, (*path, key)) for key, item in value.items()}
            if path[2:] == ("value",):
                remember(json.dumps(plain(value)), _JSON_OF, path)
            return done
        if not isinstance(value, str) or len(value) < _WORTH_NAMING:
            return value
        if value in known:
            return known[value]
        remember(value, _SAME, path)
        is_long = len(value) > _WIDTH and "\n" in value
        return {_LINES: value.split("\n")} if is_long else value

    def remember(text: str, mark: str, path: Path) -> None:
        if all(isinstance(key, int) or key.isidentifier() for key in path):
            known.setdefault(text, {mark: format_path(path)})

    done = []
    for index, step in enumerate(steps):
        done.append(fold(step, ("steps", index)))
        if isinstance(step.get("value"), list):
            remember(json.dumps(plain(step["value"])), _JSON_OF, ("steps", index, "value"))
    return done


def unfolded(value: Any, steps: list[Any]) -> Any:
    """Undo `folded` for one value. References point into `steps`, the folded steps."""
    match value:
        case list():
            return [unfolded(item, steps) for item in value]
        case {"$literal": literal}:
            return literal
        case {"$lines": lines}:
            return "\n".join(lines)
        case {"$same_as": place}:
            return unfolded(_at(place, steps), steps)
        case {"$json_of": place}:
            return json.dumps(plain(unfolded(_at(place, steps), steps)))
        case dict():
            return {key: unfolded(item, steps) for key, item in value.items()}
    return value


def _at(place: str, steps: list[Any]) -> Any:
    found: Any = {"steps": steps}
    for key in parse_path(place):
        found = found[key]
    return found


@dataclass(frozen=True, slots=True)
class Field:
    """The text of a top-level field's value, which `laid_out` takes as it is."""

    text: str

    @classmethod
    def of(cls, key: str, value: Any) -> Field:
        return cls("".join(_pieces(value, 2, len(f"{_dump(key)}: "))))


def laid_out(document: dict[str, Any]) -> str:
    """Format a document as JSON, keeping on one line each value that fits there."""
    pieces = ["{"]
    for key, value in document.items():
        field = value if isinstance(value, Field) else Field.of(key, value)
        pieces += (f"\n  {_dump(key)}: ", field.text, ",")
    return "".join((*pieces[:-1], "\n}\n"))


def _pieces(value: Any, indent: int, used: int) -> Iterator[str]:
    room = _WIDTH - indent - used
    is_nested = value and isinstance(value, list | dict)
    flat = _dump(value) if not is_nested or _room_after(value, room) > 0 else ""
    if flat and (len(flat) < room or not is_nested):
        yield flat
        return
    is_list, pad = isinstance(value, list), " " * (indent + 2)
    if is_list and set(map(type, value)) == {str}:  # As the many lines of a long text are.
        lines = json.dumps(value, ensure_ascii=False, separators=(f",\n{pad}", ":"))
        yield from (f"[\n{pad}", lines[1:-1], f"\n{' ' * indent}]")
        return
    keyed = (("", v) for v in value) if is_list else ((f"{_dump(k)}: ", value[k]) for k in value)
    before = "[" if is_list else "{"
    for key, item in keyed:
        yield f"{before}\n{pad}{key}"
        yield from _pieces(item, indent + 2, len(key))
        before = ","
    yield f"\n{' ' * indent}{']' if is_list else '}'}"


def _room_after(value: Any, room: int) -> int:
    """Return at most how much of a line a value leaves, without reading all of a long one."""
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            if (room := _room_after(item, room - 1)) <= 0:
                break
    return room - len(value) if isinstance(value, str) else room
