"""Hooks the transports of httpx and httpx2, below every client, auth flow and redirect."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator, Iterator
from types import ModuleType
from typing import Any

from playhead.runtime.context import contained, current, unrecorded
from playhead.runtime.patch import patch, patch_async
from playhead.runtime.stack import hide_frames
from playhead.runtime.transports.exchange import Exchange, start_exchange


def install(httpx: ModuleType) -> None:
    hook = _Hook(httpx)
    patch(httpx.HTTPTransport, "handle_request", hook.handle)
    patch_async(httpx.AsyncHTTPTransport, "handle_async_request", hook.handle_async)


def _headers(message: Any) -> list[tuple[str, str]]:
    return [(k.decode("latin-1").lower(), v.decode("latin-1")) for k, v in message.headers.raw]


class _Hook:
    def __init__(self, httpx: Any) -> None:
        self._httpx = httpx
        bases = (httpx.SyncByteStream, httpx.AsyncByteStream)  # Clients check for them.
        self._tee = type("Tee", (_Tee, *bases), {})

    def handle(self, send: Any, transport: Any, request: Any) -> Any:
        if current():
            request.read()
        exchange = self._start(request)
        if not isinstance(exchange, Exchange):
            with unrecorded():
                return self._canned(exchange) if exchange else send(transport, request)
        try:
            exchange.effect.answer.wait()
            if exchange.effect.given:
                return self._given(exchange)
            with unrecorded():
                return self._watched(exchange, send(transport, self._edited(exchange, request)))
        except BaseException as error:
            exchange.finish(error=error)
            exchange.effect.answer.wait()
            raise

    async def handle_async(self, send: Any, transport: Any, request: Any) -> Any:
        if current():
            await request.aread()
        exchange = self._start(request)
        if not isinstance(exchange, Exchange):
            with unrecorded():
                return self._canned(exchange) if exchange else await send(transport, request)
        try:
            await exchange.effect.answer.waited()
            if exchange.effect.given:
                if exchange.given_response() is None:
                    await exchange.effect.await_cancellation()
                return self._given(exchange)
            with unrecorded():
                response = await send(transport, self._edited(exchange, request))
            return self._watched(exchange, response)
        except BaseException as error:
            exchange.finish(error=error)
            if isinstance(error, Exception):
                await exchange.effect.answer.waited()
            raise

    @contained
    def _start(self, request: Any) -> Exchange | bytes | None:
        if current() is None:
            return None
        return start_exchange(request.method, str(request.url), _headers(request), request.content)

    def _canned(self, body: bytes) -> Any:
        return self._httpx.Response(200, stream=self._httpx.ByteStream(body))

    def _edited(self, exchange: Exchange, request: Any) -> Any:
        edited = exchange.effect.where.run.steered and exchange.edited(
            str(request.url), _headers(request)
        )
        if not edited:
            return request
        url, headers, body = edited
        return self._httpx.Request(
            request.method, url, headers=headers, content=body, extensions=request.extensions
        )

    def _given(self, exchange: Exchange) -> Any:
        given = exchange.given_response()
        if given is None:
            raise exchange.given_error()
        status, headers, chunks = given
        raw = [
            (name.encode("latin-1"), value.encode("latin-1", "replace")) for name, value in headers
        ]
        response = self._httpx.Response(status, headers=raw, stream=self._httpx.ByteStream(b""))
        response.stream = _Given(exchange, chunks)
        return self._watched(exchange, response)

    def _watched(self, exchange: Exchange, response: Any) -> Any:
        self._watch(exchange, response)
        return response

    @contained
    def _watch(self, exchange: Exchange, response: Any) -> None:
        exchange.respond(response.status_code, _headers(response), self._decompress)
        response.stream = self._tee(exchange, response.stream)

    def _decompress(self, encoding: str, data: bytes) -> bytes:
        stream = self._httpx.ByteStream(data)
        response = self._httpx.Response(200, headers={"content-encoding": encoding}, stream=stream)
        parts: list[bytes] = []
        with contextlib.suppress(self._httpx.DecodingError):  # A stream that was cut short.
            parts.extend(response.iter_bytes())
        return b"".join(parts)


class _Given:
    def __init__(self, exchange: Exchange, chunks: list[bytes]) -> None:
        # As from a socket, a second reader gets only the rest. OpenAI's SDK drains a stream so.
        self._exchange, self._chunks = exchange, iter(chunks)

    def __iter__(self) -> Iterator[bytes]:
        yield from self._chunks
        self._exchange.after_given_chunks()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for chunk in self._chunks:
            yield chunk
        await self._exchange.effect.await_cancellation()
        self._exchange.after_given_chunks()

    def close(self) -> None:
        pass

    async def aclose(self) -> None:
        pass


class _Tee:
    """Passes each chunk on as it arrives, and saves the response when it ends or is closed."""

    def __init__(self, exchange: Exchange, stream: Any) -> None:
        self._exchange, self._stream = exchange, stream

    def __iter__(self) -> Iterator[bytes]:
        try:
            for chunk in self._stream:
                self._exchange.feed(chunk)
                yield chunk
        except GeneratorExit:
            self._exchange.finish()
            raise
        except BaseException as error:
            self._exchange.finish(error=error)
            hide_frames(error)
            raise
        self._exchange.finish(complete=True)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            async for chunk in self._stream:
                self._exchange.feed(chunk)
                yield chunk
        except GeneratorExit:
            self._exchange.finish()
            raise
        except BaseException as error:
            self._exchange.finish(error=error)
            hide_frames(error)
            raise
        self._exchange.finish(complete=True)

    def close(self) -> None:
        self._stream.close()
        self._exchange.finish()
        self._exchange.effect.answer.wait()

    async def aclose(self) -> None:
        self._exchange.finish()
        await self._stream.aclose()
        await self._exchange.effect.answer.waited()
