"""An HTTP request and its response, as they are stored: decoded, and with no credentials."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass


def asked_wait(headers: Mapping[str, str], otherwise: float) -> float:
    """Return the seconds that a response asks for before another try. Names are in lower case.

    `Retry-After` has seconds or a date, and some providers also say it in milliseconds.
    """
    from email.utils import parsedate_to_datetime

    try:
        if "retry-after-ms" in headers:
            wait = float(headers["retry-after-ms"]) / 1000
        elif (after := headers.get("retry-after", "").strip())[:1].isdigit():
            wait = float(after)
        else:
            wait = parsedate_to_datetime(after).timestamp() - time.time()
    except (ValueError, OverflowError):
        return otherwise
    return otherwise if math.isnan(wait) else max(wait, 0)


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

    def _from(self, start: int) -> tuple[bytes | tuple[Body, int, int], ...]:
        """Return the pieces that make up the bytes from `start` on."""
        for index, piece in enumerate(self.pieces):
            size = len(piece) if isinstance(piece, bytes) else piece[2]
            if start < size:
                if not isinstance(piece, bytes):
                    return ((piece[0], piece[1] + start, size - start), *self.pieces[index + 1 :])
                return (piece[start:], *self.pieces[index + 1 :])
            start -= size
        return ()

    def _within(self, start: int, end: int) -> list[tuple[bytes | Body, int, int]]:
        found: list[tuple[bytes | Body, int, int]] = []
        at = 0
        for piece in self.pieces:
            source, offset, size = (piece, 0, len(piece)) if isinstance(piece, bytes) else piece
            low, high = max(start, at), min(end, at + size)
            if low < high:
                found.append((source, offset + low - at, high - low))
            if (at := at + size) >= end:
                break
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


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    """A stored HTTP request."""

    method: str = "POST"
    url: str
    body: Body
    content_type: str = "application/json"
    betas: str = ""  # The `anthropic-beta` header. No other header is kept.
    dialect: str | None = None  # The wire format, if this is a model call.
    adapted: tuple[str, ...] = ()  # What a fork changed so that the model takes it.
    cut_at: tuple[str, ...] = ()  # Stop sequences at which to cut a translated reply. Not stored.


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


# Reads the ends of a run's requests, without expanding the history in front of them.

_KEPT = 32  # Conversations whose latest request is held.


class Tails:
    """Reads the ends of request bodies, keeping the latest ones.

    Read the oldest first: a request's end copies from the end of the one before it.
    """

    def __init__(self) -> None:
        self._read: dict[Body, tuple[int, Body]] = {}

    def read(self, body: Body, start: int = 0) -> bytes:
        """Return the bytes of a body from `start` on."""
        whole = self._nearest((body, start, body.size - start))
        if whole[0] is body:
            data = b"".join(
                [
                    piece if isinstance(piece, bytes) else Body(self._nearest(piece)).read()
                    for piece in body._from(start)
                ]
            )
            self._read.pop(body, None)
            self._read[body] = start, Body(data)
            if len(self._read) > _KEPT:
                del self._read[next(iter(self._read))]
            return data
        return Body(whole).read()

    def _nearest(self, copy: tuple[Body, int, int]) -> tuple[Body, int, int]:
        base, start, length = copy
        at, known = self._read.get(base, (0, base))
        return (known, start - at, length) if start >= at else copy

    def continued(self, body: Body) -> tuple[Body, int] | None:
        """Return the body, already read, that this one starts as, and the number of shared bytes.

        The count ends on a whole UTF-8 character. Return None if there is no such body.
        """
        first = body.pieces[0] if body.pieces else b""
        if isinstance(first, bytes) or first[1] or first[0] not in self._read:
            return None
        base, _, size = first
        low = max(size - 3, 0)
        edge = self.read(body, low)[: size - low + 1]
        while size > low and size - low < len(edge) and edge[size - low] & 0xC0 == 0x80:
            size -= 1
        return base, size
