"""Hooks `http.client`, which `urllib.request`, `xmlrpc` and httplib2 use.

What a connection is given to send is held until the request is whole, and is then one step.
"""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partialmethod
from types import ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any

from playhead.runtime.context import contained, current, process, unrecorded
from playhead.runtime.imports import when_imported
from playhead.runtime.patch import patch

if TYPE_CHECKING:
    from playhead.runtime.transports.exchange import Exchange

_HELD, _BEGUN = "_playhead_held", "_playhead_begun"
# These come while the response is awaited. urllib wraps only the others, which come while sending.
_OF_THE_RESPONSE = ("Timeout", "timeout", "http.client:", "ConnectionResetError")


def install(client: ModuleType) -> None:
    if process.handshake.get("older"):  # Such a recording has no steps for these calls.
        return
    hooks: dict[str, Callable[..., Any]] = {"putrequest": _putrequest, "send": _send}
    hooks |= {"request": _request, "getresponse": _getresponse}
    for name, wrapper in hooks.items():
        patch(client.HTTPConnection, name, wrapper)
    when_imported("httplib2", _install_httplib2)


def _install_httplib2(httplib2: ModuleType) -> None:
    """Put off its early `connect` until a call is known to be live."""

    def connect(connect: Any, connection: Any) -> None:
        if not ((where := current()) and where.run.controlled):
            connect(connection)

    for each in (httplib2.HTTPConnectionWithTimeout, httplib2.HTTPSConnectionWithTimeout):
        patch(each, "connect", connect)


def _putrequest(put: Any, connection: Any, *args: Any, **kwargs: Any) -> None:
    put(connection, *args, **kwargs)
    vars(connection).pop(_BEGUN, None)
    vars(connection)[_HELD] = [] if current() else None


def _send(send: Any, connection: Any, data: Any) -> None:
    held = vars(connection).get(_HELD)
    if held is None or current() is None:  # The second is a tunnel's own request.
        send(connection, data)
    else:
        from playhead.runtime.transports.http1 import whole_body

        held.append(whole_body(data))


def _request(request: Any, connection: Any, *args: Any, **kwargs: Any) -> None:
    request(connection, *args, **kwargs)
    _begin(connection)


def _begin(connection: Any) -> None:
    """Begin the step for the request that is held, and send it if it is live."""
    if not (held := vars(connection).pop(_HELD, None)):
        return
    data = b"".join(held)
    exchange = vars(connection)[_BEGUN] = _start(connection, data)
    if isinstance(exchange, bytes):
        return
    if exchange is None:
        with unrecorded():
            connection.send(data)
        return
    with _ended_by_errors(exchange):
        exchange.effect.answer.wait()
        if not exchange.effect.given:
            with unrecorded():
                connection.send(_edited(exchange, connection, data))
        elif exchange.given_response() is None:
            kind = (exchange.effect.decision.record.get("error") or {}).get("type", "")
            if not any(name in kind for name in _OF_THE_RESPONSE):
                exchange.after_given_chunks()


@contextmanager
def _ended_by_errors(exchange: Exchange) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        exchange.finish(error=error)
        exchange.effect.answer.wait()
        raise


def _parsed(connection: Any, data: bytes) -> tuple[str, str, list[tuple[str, str]], bytes]:
    """Return the method, URL, headers and body of a request's bytes."""
    head, _, body = data.partition(b"\r\n\r\n")
    first, *lines = head.decode("latin-1").split("\r\n")
    method, url, _ = first.split(" ")
    headers = [(n.lower(), v.strip()) for n, _, v in (line.partition(":") for line in lines)]
    if ("transfer-encoding", "chunked") in headers:
        chunks, parts = io.BytesIO(body), []
        while size := int(chunks.readline().partition(b";")[0] or b"0", 16):
            parts.append(chunks.read(size + 2)[:-2])
        body = b"".join(parts)
    if url.startswith("/"):  # Or it goes through a proxy.
        host = connection._tunnel_host or connection.host
        port = connection._tunnel_port or connection.port
        address = (f"[{host}]" if ":" in host else host) + f":{port}" * (port not in (80, 443))
        url = f"http{'s' * (connection.default_port == 443)}://{address}{url}"
    return method, url, headers, body


@contained
def _start(connection: Any, data: bytes) -> Exchange | bytes | None:
    from playhead.runtime.transports.exchange import start_exchange

    return start_exchange(*_parsed(connection, data))


def _edited(exchange: Exchange, connection: Any, data: bytes) -> bytes:
    if not exchange.effect.where.run.steered:
        return data
    method, url, headers, _ = _parsed(connection, data)
    if (edited := exchange.edited(url, headers)) is None:
        return data
    url, new_headers, body = edited
    target = "/" + url.split("/", 3)[3] if data.startswith(b" /", len(method)) else url
    lines = [f"{method} {target} HTTP/1.1", *map(": ".join, new_headers.items()), "", ""]
    return "\r\n".join(lines).encode("latin-1") + body


def _getresponse(get: Any, connection: Any) -> Any:
    _begin(connection)
    if (exchange := vars(connection).pop(_BEGUN, None)) is None:
        return get(connection)
    from playhead.runtime.transports.http1 import decompress

    if isinstance(exchange, bytes):
        return _built(get, connection, 200, [], [exchange])
    with _ended_by_errors(exchange):
        if not exchange.effect.given:
            response = get(connection)
        elif given := exchange.given_response():
            response = _built(get, connection, *given, exchange.after_given_chunks)
        else:
            raise exchange.given_error()
    headers = [(name.lower(), value) for name, value in response.getheaders()]
    exchange.respond(response.status, headers, decompress)
    response.__class__, response._playhead_exchange = _watched(response.__class__), exchange
    if response.length == 0:
        response._playhead_end()
    return response


def _built(get: Any, connection: Any, *response: Any) -> Any:
    """Have the connection read a response from bytes, so that its own state moves on too."""
    from playhead.runtime.transports.http1 import as_file

    real = connection.sock
    connection.sock = SimpleNamespace(makefile=lambda *_: as_file(*response), close=lambda: None)
    try:
        return get(connection)
    finally:
        connection.sock = real


class _Watched:
    """Mixed into a response's class, to keep what the program reads, and end the step with it."""

    length: int | None
    isclosed: Callable[[], bool]
    _playhead_exchange: Exchange
    _playhead_is_reading = False  # One way of reading calls another.

    def _playhead_read(self, name: str, *args: Any, **kwargs: Any) -> Any:
        read, exchange = getattr(super(), name), self._playhead_exchange
        if self._playhead_is_reading:
            return read(*args, **kwargs)
        self._playhead_is_reading = True
        try:
            with _ended_by_errors(exchange):
                got = read(*args, **kwargs)
        finally:
            self._playhead_is_reading = False
        if got:
            exchange.feed(bytes(memoryview(args[0])[:got]) if name == "readinto" else got)
        if self.isclosed() or self.length == 0:
            self._playhead_end()
        return got

    read, read1 = partialmethod(_playhead_read, "read"), partialmethod(_playhead_read, "read1")
    readinto = partialmethod(_playhead_read, "readinto")
    readline = partialmethod(_playhead_read, "readline")

    def close(self) -> None:
        if not self._playhead_is_reading:
            self._playhead_end()
        super().close()  # type: ignore[misc]

    def _playhead_end(self) -> None:
        self._playhead_exchange.finish(complete=self.isclosed() or self.length == 0)
        self._playhead_exchange.effect.answer.wait()


@cache
def _watched(kind: type) -> type:
    return type(kind.__name__, (_Watched, kind), {"__module__": kind.__module__})
