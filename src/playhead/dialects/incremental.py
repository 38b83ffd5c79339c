"""Reads all the requests of a run without parsing any item of a history twice."""

from __future__ import annotations

import json
import re
from collections import deque
from dataclasses import replace
from typing import NamedTuple

from playhead.dialects.calls import read_item, read_whole, settings_of
from playhead.dialects.outline import Dialect, dialect_named
from playhead.dialects.wire import added_tools, as_object, parse
from playhead.model.errors import PlayheadError
from playhead.model.history import History
from playhead.model.http import Body, BodyReader, Request
from playhead.model.messages import Message, Prompt

_KEPT = 32  # Conversations whose places are held.
_UNSETTLED = 6  # Programs alter their last few items, as when they move a cache hint.
_STRIDE, _STRIDE_BYTES = 16, 1 << 16  # So many known items are compared at once, if they are small.
_USUAL_ITEM = 1 << 14  # Bytes.


class PromptReader:
    """Reads the requests of one run, oldest first, with the same results as `read_prompt`.

    Items of a history that have the same bytes give the same `Message` objects, in one prompt as
    well as from one to the next. Prompts share their parts, so callers must not change them.
    """

    def __init__(self) -> None:
        self._bodies = BodyReader()
        self._readers: dict[str | None, _DialectReader] = {}

    def read(self, request: Request) -> Prompt:
        """Return a request in the neutral form."""
        try:
            if request.dialect not in self._readers:
                dialect = dialect_named(request.dialect)
                self._readers[request.dialect] = _DialectReader(dialect, self._bodies)
            return self._readers[request.dialect].read(request)
        except (ValueError, RecursionError, PlayheadError):
            return read_whole(request, self._bodies.read(request.body))


class _Item:
    """One item of a history, and the one that came after it when it was last seen."""

    __slots__ = ("following", "messages", "raw", "stride")

    def __init__(self, raw: bytes, messages: list[Message]) -> None:
        self.raw = raw
        self.messages = messages
        self.following: _Item | None = None
        self.stride: _Stride | None = None


class _Stride(NamedTuple):
    """Several items that came after one, by which a history that has slid is read quickly."""

    raw: bytes  # From the end of that item to the end of the last of these.
    messages: list[Message]
    last: _Item


class _Place(NamedTuple):
    """A place in a body's history, and what has been read up to it."""

    head: bytes  # The body up to the history's opening bracket.
    at: int
    rest: bytes  # The body from here on.
    messages: History
    last: _Item | None
    passed: memoryview | None  # From `start` up to here, if the body was ever expanded.
    start: int  # Where the history goes on after its system message, if it opens with one.


class _DialectReader:
    """Finds known items in a body by comparing bytes. Raises ValueError on what is not JSON."""

    def __init__(self, dialect: Dialect, bodies: BodyReader) -> None:
        self._dialect = dialect
        self._bodies = bodies
        self._opening = re.compile(rb'"%s"\s*:\s*\[[ \t\r\n]*' % dialect.HISTORY.encode())
        self._after_item = re.compile(rb"[ \t\r\n]*(?:(\])|,[ \t\r\n]*)")
        self._decoder = json.JSONDecoder()
        self._items: dict[bytes, _Item] = {}
        self._places: dict[Body, _Place] = {}
        self._settings: dict[tuple[str, bytes], Prompt] = {}
        self._systems: dict[str, Message] = {}

    def read(self, request: Request) -> Prompt:
        data = b""
        place = self._place_in_copy(request.body)
        if place is None:
            data = self._bodies.read(request.body)
            place = self._place_in(data)
        messages, end, settled = self._read_on(place)
        settings = self._read_settings(request.url, place.head + place.rest[end:])
        if settled.last:
            if data:
                settled = settled._replace(passed=memoryview(data)[place.start : settled.at])
            self._places[request.body] = settled
            if len(self._places) > _KEPT:
                del self._places[next(iter(self._places))]
        return Prompt(
            model=settings.model,
            messages=messages.with_front((*settings.messages, *messages.front)),
            tools=settings.tools,
            params=settings.params,
            stream=settings.stream,
            forced_tool=settings.forced_tool,
        )

    def _place_in_copy(self, body: Body) -> _Place | None:
        """Return where to resume in a body that starts as a copy of an earlier one, or None.

        The body is not expanded.
        """
        first = body.pieces[0] if body.pieces else b""
        if isinstance(first, bytes):
            return None
        base, start, length = first
        place = self._places.get(base)
        if place is None or start or length < place.at:
            return None
        del self._places[base]
        parts = [place.rest[: length - place.at]]
        for piece in body.pieces[1:]:
            if isinstance(piece, bytes):
                parts.append(piece)
            elif piece[0] is base and (start := piece[1] - place.at) >= 0:
                parts.append(place.rest[start : start + piece[2]])
            else:
                parts.append(Body(piece).read())
        return place._replace(rest=b"".join(parts), passed=None)

    def _place_in(self, data: bytes) -> _Place:
        head = self._head(data)
        # A system message is set apart, so that one which holds the time hides no known history.
        system = self._system_item(data, len(head))
        start = len(head) + (len(system.raw) if system else 0)
        front = tuple(system.messages) if system else ()
        for body, place in reversed(self._places.items()):
            if place.passed and data.startswith(place.passed, start):
                del self._places[body]
                at, known = start + len(place.passed), place.messages.with_front(front)
                return _Place(head, at, data[at:], known, place.last, None, start)
        return _Place(head, start, data[start:], History(front, [], 0), system, None, start)

    def _system_item(self, data: bytes, at: int) -> _Item | None:
        if data.startswith(b"]", at):
            return None
        item = self._parse_item(data, at)
        return item if {message.role for message in item.messages} == {"system"} else None

    def _head(self, data: bytes) -> bytes:
        for found in self._opening.finditer(data):
            # Only the top level's own array is closed by these two brackets.
            if self._dialect.HISTORY in as_object(parse(data[: found.end()] + b"]}")):
                return data[: found.end()]
        raise ValueError("no history")

    def _read_on(self, place: _Place) -> tuple[History, int, _Place]:
        """Read the rest of a history from a place.

        Return all the messages, the position of the closing bracket in the rest, and the place to
        remember.
        """
        data, item = place.rest, place.last
        if item is None and data.startswith(b"]"):
            return place.messages, 0, place
        at = 0
        messages: list[Message] = []  # Those after the place.
        marks = deque([(at, 0, item)], maxlen=_UNSETTLED)
        since, singles = marks[0], 0  # Where a new stride would start, and its items so far.
        while True:
            if item and item.stride and data.startswith(item.stride.raw, at):
                raw, passed, item = item.stride
                at += len(raw)
                messages += passed
                marks.append(since := (at, len(messages), item))
                singles = 0
                continue
            if item:
                gap = self._after_item.match(data, at)
                if not gap:
                    raise ValueError("not an array")
                if gap[1]:
                    break
                at = gap.end()
            following = item.following if item else None
            if following and data.startswith(following.raw, at):
                singles += 1
            else:
                following, singles = self._parse_item(data, at), 0
                if item:
                    item.following = following
            item = following
            at += len(item.raw)
            messages += item.messages
            marks.append((at, len(messages), item))
            if singles == _STRIDE:
                start, size, first = since
                if first and at - start < _STRIDE_BYTES:
                    first.stride = _Stride(data[start:at], messages[size:], item)
                singles = 0
            if not singles:
                since = marks[-1]
        at, size, item = marks[0]
        history = place.messages.extended(messages[:size])
        settled = _Place(place.head, place.at + at, data[at:], history, item, None, place.start)
        return history.with_front(history.front, tuple(messages[size:])), gap.start(1), settled

    def _parse_item(self, data: bytes, at: int) -> _Item:
        # In Latin-1, a character's place is its byte's.
        try:
            value, size = self._decoder.raw_decode(data[at : at + _USUAL_ITEM].decode("latin-1"))
        except ValueError:
            value, size = self._decoder.raw_decode(data[at:].decode("latin-1"))
        raw = data[at : at + size]
        if raw not in self._items:
            if not raw.isascii():
                del value  # It may be large.
                value = json.loads(raw)
            if added_tools(value):
                raise ValueError("the history adds to the tools")
            self._items[raw] = _Item(raw, read_item(self._dialect, value))
        return self._items[raw]

    def _read_settings(self, url: str, data: bytes) -> Prompt:
        if (url, data) not in self._settings:
            fields = json.loads(data)
            if fields[self._dialect.HISTORY] != []:
                raise ValueError("the history is given twice")
            settings = settings_of(self._dialect, url, fields)
            if len(self._settings) >= _KEPT:
                del self._settings[next(iter(self._settings))]
            systems = tuple(self._systems.setdefault(repr(m), m) for m in settings.messages)
            self._settings[url, data] = replace(settings, messages=systems)
        return self._settings[url, data]
