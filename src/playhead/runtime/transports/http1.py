"""HTTP/1.1 as bytes: a response for a library's own parser to read, and the bodies of both."""

from __future__ import annotations

import contextlib
import io
import zlib
from collections.abc import Callable, Iterator
from http.client import responses
from typing import Any


def on_the_wire(
    status: int,
    headers: list[tuple[str, str]],
    chunks: list[bytes],
    at_end: Callable[[], None] | None = None,
) -> Iterator[bytes]:
    """Yield a response's head and then its chunks. `at_end` is called after the last chunk."""
    chunked = all(name != "content-length" for name, _ in headers)
    lines = [f"HTTP/1.1 {status} {responses.get(status, '')}"]
    lines += [f"{name}: {' '.join(value.splitlines())}" for name, value in headers]
    lines += ["transfer-encoding: chunked"] * chunked
    yield "\r\n".join([*lines, "", ""]).encode("latin-1", "replace")
    for chunk in chunks:
        yield b"%x\r\n%b\r\n" % (len(chunk), chunk) if chunked else chunk
    if at_end:
        at_end()
    if chunked:
        yield b"0\r\n\r\n"


def as_file(*response: Any) -> io.BufferedReader:
    """Return a file with what `on_the_wire` yields, which is made only as it is read."""
    return io.BufferedReader(_Wire(on_the_wire(*response)))


class _Wire(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = pieces
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size


def whole_body(body: Any) -> bytes:
    """Read a request body into bytes. It may be text, a buffer, a file or an iterator."""
    if hasattr(body, "read"):
        body = body.read()
    if isinstance(body, str):
        return body.encode()
    if isinstance(body, bytes | bytearray | memoryview):
        return bytes(body)
    return b"".join(map(whole_body, body))


def decompress(encoding: str, data: bytes) -> bytes:
    """Return a body without its gzip or deflate encoding, or as it is if that cannot be undone."""
    with contextlib.suppress(zlib.error):
        if encoding in ("gzip", "deflate"):
            return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data)
    return data
