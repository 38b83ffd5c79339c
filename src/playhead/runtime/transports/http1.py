"""Writes a response as HTTP/1.1 bytes, for a library's own parser to build its objects from."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from http.client import responses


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
