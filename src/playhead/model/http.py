"""An HTTP request and its response, as they are stored: decoded, and with no credentials."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

# Bytes that share their content with earlier bytes.
#
# An agent resends its whole history on every call, so the requests of a run add up to the square
# of its length. A `Body` holds only what is new, and is expanded when somebody reads it.


class Body:
    """A sequence of literal bytes and `(earlier body, start, length)` copies. Never changed."""

    __slots__ = ("pieces", "size")

    def __init__(self, *pieces: bytes | tuple[Body, int, int]) -> None:
        self.pieces = pieces
        self.size = 0
        for piece in pieces:
            self.size += len(piece) if isinstance(piece, bytes) else piece[2]

    def __repr__(self) -> str:
        return f"<Body of {self.size} bytes>"

    def read(self, expanded: Mapping[Body, bytes] | None = None) -> bytes:
        """Return the bytes. `expanded` holds bodies that were already read, to copy from."""
        if len(self.pieces) == 1 and isinstance(self.pieces[0], bytes):
            return self.pieces[0]
        parts: list[memoryview] = []
        # A stack and not recursion: a chain of copies is as deep as the run is long.
        todo: list[tuple[bytes | Body, int, int]] = [(self, 0, self.size)]
        while todo:
            source, start, length = todo.pop()
            if expanded and isinstance(source, Body):
                source = expanded.get(source, source)
            if isinstance(source, bytes):
                parts.append(memoryview(source)[start : start + length])
            else:
                todo.extend(reversed(source._within(start, start + length)))
        return b"".join(parts)

    def _within(self, start: int, end: int) -> list[tuple[bytes | Body, int, int]]:
        found: list[tuple[bytes | Body, int, int]] = []
        at = 0
        for piece in self.pieces:
            source, offset, size = (piece, 0, len(piece)) if isinstance(piece, bytes) else piece
            low, high = max(start, at), min(end, at + size)
            if low < high:
                found.append((source, offset + low - at, high - low))
            at += size
        return found


class BodyReader:
    """Reads many bodies of one run, oldest first, without walking each one's whole chain."""

    _KEPT = 8

    def __init__(self) -> None:
        self._expanded: dict[Body, bytes] = {}

    def read(self, body: Body) -> bytes:
        """Return a body's bytes, and keep them for the bodies that copy from it."""
        data = self._expanded.pop(body, None) or body.read(self._expanded)
        self._expanded[body] = data
        if len(self._expanded) > self._KEPT:
            del self._expanded[next(iter(self._expanded))]
        return data


# An HTTP request and its response, as they are stored: decoded, and with no credentials.


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    """A stored HTTP request."""

    method: str = "POST"
    url: str
    body: Body
    content_type: str = "application/json"  # The only request header that is kept.
    dialect: str | None = None  # The wire format, if this is a model call.


@dataclass(frozen=True, slots=True, kw_only=True)
class Response:
    """A stored HTTP response, with its body decoded."""

    status: int = 200
    headers: tuple[tuple[str, str], ...] = ()  # Names are in lower case.
    body: Body
    chunks: tuple[int, ...] = ()  # The size of each chunk, if it came in several.
    partial: bool = False  # The program stopped reading before the end.

    @property
    def content_type(self) -> str:
        return next((value for name, value in self.headers if name == "content-type"), "")
