"""Hooks aiohttp 3.12 and later with an innermost middleware, which sees each hop of a redirect.

A given response is parsed by aiohttp itself, from a connection that is only memory.
"""

from __future__ import annotations

import asyncio
from collections.abc import Iterable
from types import ModuleType
from typing import Any

from playhead.runtime.context import contained, current, unrecorded
from playhead.runtime.patch import patch, patch_async
from playhead.runtime.transports.exchange import Exchange, start_exchange
from playhead.runtime.transports.http1 import on_the_wire
from playhead.runtime.transports.unseen import unseen

_GIVEN = "_playhead_response"  # On a request: the bytes that answer it.
_READS = ("read", "readany", "readline", "readuntil", "readexactly", "readchunk")
_ITERATORS = ("iter_any", "iter_chunked", "iter_chunks")
_start = contained(start_exchange)


def install(aiohttp: ModuleType) -> None:
    if not hasattr(aiohttp, "ClientMiddlewareType"):
        raise RuntimeError(f"aiohttp {aiohttp.__version__} is older than 3.12")

    async def connect(connect: Any, connector: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        if not hasattr(request, _GIVEN):
            return await connect(connector, request, *args, **kwargs)
        protocol = connector._factory()
        protocol.connection_made(_Memory())
        protocol.data_received(getattr(request, _GIVEN))
        protocol.force_close()  # It must never be pooled.
        loop = asyncio.get_running_loop()
        return aiohttp.connector.Connection(connector, request.connection_key, protocol, loop)

    patch_async(aiohttp.BaseConnector, "connect", connect)
    patch_async(aiohttp.ClientSession, "_request", _request)


async def _request(request: Any, session: Any, *args: Any, **options: Any) -> Any:
    if current():
        theirs = options.get("middlewares")
        options["middlewares"] = (
            *(session._middlewares or () if theirs is None else theirs),
            _step,
        )
    return await request(session, *args, **options)


async def _step(request: Any, send: Any) -> Any:
    url = str(request.url)
    if request.headers.get("upgrade", "").lower() == "websocket":
        unseen("WebSocket", url)
        return await send(request)
    body = await request.body.as_bytes() if request.body else b""
    headers = [(name.lower(), value) for name, value in request.headers.items()]
    exchange = _start(request.method, url, headers, body)
    if not isinstance(exchange, Exchange):
        if exchange:
            _answer(request, 200, [("content-type", "application/json")], [exchange])
        with unrecorded():
            return await send(request)
    try:
        await _prepare(exchange, request, url, headers)
        with unrecorded():
            response = await send(request)
    except BaseException as error:
        exchange.finish(error=error)
        if isinstance(error, Exception):
            await exchange.effect.answer.waited()
        raise
    _watch(exchange, response)
    return response


async def _prepare(exchange: Exchange, request: Any, url: str, headers: Any) -> None:
    await exchange.effect.answer.waited()
    if not exchange.effect.given:
        if edited := exchange.edited(url, headers):
            request.url = type(request.url)(edited[0], encoded=True)
            await request.update_body(edited[2])
            request.headers.update(edited[1])
    elif given := exchange.given_response():
        status, given_headers, chunks = given
        _answer(request, status, given_headers, chunks)
    else:
        await exchange.effect.await_cancellation()
        raise exchange.given_error()


def _answer(
    request: Any, status: int, headers: Iterable[tuple[str, str]], chunks: list[bytes]
) -> None:
    # With no length, a body that the program only began to read still ends.
    kept = [pair for pair in headers if pair[0] != "content-length" or request.method == "HEAD"]
    has_body = request.method != "HEAD" and status not in (204, 304)
    wire = list(on_the_wire(status, kept, chunks))
    setattr(request, _GIVEN, b"".join(wire if has_body else wire[:1]))


@contained
def _watch(exchange: Exchange, response: Any) -> None:
    headers = [(name.lower(), value) for name, value in response.headers.items()]
    exchange.respond(response.status, headers, lambda _, data: data)  # aiohttp has decoded it.
    response.content = _Tee(exchange, response.content)

    def ending(end: Any) -> Any:
        exchange.finish(complete=response.content.at_eof())
        return end()

    patch(response, "release", ending)
    patch(response, "close", ending)


class _Tee:
    """Stands in for the response's StreamReader, and keeps what the program reads from it."""

    def __init__(self, exchange: Exchange, reader: Any) -> None:
        self._exchange, self._reader = exchange, reader

    def __getattr__(self, name: str) -> Any:
        if name in _READS:
            return lambda *args, **kwargs: self._read(getattr(self._reader, name)(*args, **kwargs))
        if name in _ITERATORS:  # They are made of the reads above.
            return getattr(type(self._reader), name).__get__(self)
        return getattr(self._reader, name)

    def __aiter__(self) -> Any:
        return type(self._reader).__aiter__(self)

    async def _read(self, reading: Any) -> Any:
        exchange = self._exchange
        try:
            result = await reading
            data = result[0] if isinstance(result, tuple) else result
            if data:
                exchange.feed(data)
            elif exchange.effect.given and self._reader.at_eof():
                await exchange.effect.await_cancellation()
                exchange.after_given_chunks()
        except BaseException as error:
            exchange.finish(error=error)
            raise
        if self._reader.at_eof():
            exchange.finish(complete=True)
            await exchange.effect.answer.waited()
        return result


class _Memory(asyncio.Transport):
    """A transport that discards the request."""

    def _nothing(self, *args: Any) -> None:
        pass

    write = writelines = close = abort = pause_reading = resume_reading = _nothing  # type: ignore[assignment]

    def is_closing(self) -> bool:
        return False
