"""Hooks the connection pool of urllib3 1.26 and 2, which requests and botocore use."""

from __future__ import annotations

import contextlib
import http.client
import inspect
import io
from collections.abc import Callable, Iterator
from types import ModuleType, SimpleNamespace
from typing import Any

from playhead.runtime.context import contained, current, unrecorded
from playhead.runtime.patch import patch
from playhead.runtime.transports.exchange import Exchange, Headers, start_exchange
from playhead.runtime.transports.http1 import as_file, whole_body

_DEFAULT_PORTS = {"http": 80, "https": 443}


def install(urllib3: ModuleType) -> None:
    patch(urllib3.HTTPConnectionPool, "urlopen", _Hook(urllib3).urlopen)


class _Hook:
    def __init__(self, urllib3: Any) -> None:
        self._urllib3 = urllib3
        _, *self._parameters = inspect.signature(urllib3.HTTPConnectionPool.urlopen).parameters

    def urlopen(self, send: Any, pool: Any, *args: Any, **options: Any) -> Any:
        if not current():
            return send(pool, *args, **options)
        options.update(zip(self._parameters, args, strict=False))
        if not isinstance(options.get("body"), str | bytes | None):
            # What its reading raises is the program's.
            options["body"] = whole_body(options["body"])
        exchange = _start(pool, options)
        if not isinstance(exchange, Exchange):
            with unrecorded():
                return (
                    self._built(options, 200, [], [exchange]) if exchange else send(pool, **options)
                )
        try:
            exchange.effect.answer.wait()
            if exchange.effect.given:
                response = self._given(exchange, options)
            else:
                with unrecorded():  # Its own retries and redirects call `urlopen` again.
                    response = send(pool, **_edited(exchange, pool, options))
        except BaseException as error:
            _finish(exchange, error=error)
            raise
        self._watch(exchange, response, options)
        return response

    def _given(self, exchange: Exchange, options: dict[str, Any]) -> Any:
        given = exchange.given_response()
        if given is None:
            raise exchange.given_error()
        return self._built(options, *given, exchange.after_given_chunks)

    def _built(
        self,
        options: dict[str, Any],
        status: int,
        headers: list[tuple[str, str]],
        chunks: list[bytes],
        at_end: Callable[[], None] | None = None,
    ) -> Any:
        """Build a response that `http.client` really parsed, since callers reach into it."""
        wire = as_file(status, headers, chunks, at_end)
        connection: Any = SimpleNamespace(makefile=lambda *_: wire)
        parsed = http.client.HTTPResponse(connection, method=options["method"].upper())
        parsed.begin()
        return self._urllib3.HTTPResponse(
            body=parsed,
            headers=parsed.msg.items(),
            status=status,
            version=11,
            reason=parsed.reason,
            original_response=parsed,
            preload_content=options.get("preload_content", True),
            decode_content=options.get("decode_content", True),
            request_method=options["method"],
            request_url=options["url"],
        )

    @contained
    def _watch(self, exchange: Exchange, response: Any, options: dict[str, Any]) -> None:
        preloaded = options.get("preload_content", True)
        decoded = preloaded and options.get("decode_content", True)
        headers = [(name.lower(), value) for name, value in response.headers.items()]
        exchange.respond(response.status, headers, self._as_it_is if decoded else self._decompress)
        if preloaded or response.isclosed():
            exchange.feed(response.data if preloaded else b"")
            _finish(exchange, complete=True)
            return

        def tee(read: Any, *args: Any, **kwargs: Any) -> Any:
            if data := read(*args, **kwargs):
                exchange.feed(data)
            return data

        def read(read: Any, *args: Any, **kwargs: Any) -> Any:
            with _ending(exchange, response):
                return read(*args, **kwargs)

        def read_chunked(read: Any, *args: Any, **kwargs: Any) -> Iterator[bytes]:
            with _ending(exchange, response):
                yield from read(*args, **kwargs)

        def close(close: Any) -> None:
            complete = response.isclosed()
            close()
            _finish(exchange, complete=complete)

        wrappers: dict[str, Any] = {"_fp_read": tee, "_handle_chunk": tee, "close": close}
        wrappers |= {"read": read, "read1": read, "read_chunked": read_chunked}
        for name, wrapper in wrappers.items():
            if hasattr(response, name):
                patch(response, name, wrapper)

    @staticmethod
    def _as_it_is(encoding: str, data: bytes) -> bytes:
        return data

    def _decompress(self, encoding: str, data: bytes) -> bytes:
        response = self._urllib3.HTTPResponse(
            io.BytesIO(data), headers={"content-encoding": encoding}, preload_content=False
        )
        parts: list[bytes] = []
        with contextlib.suppress(self._urllib3.exceptions.DecodeError):  # It was cut short.
            parts.extend(response.stream(decode_content=True))
        return b"".join(parts)


@contained
def _start(pool: Any, options: dict[str, Any]) -> Exchange | bytes | None:
    if options.get("body") is not None:
        options["body"] = whole_body(options["body"])
    url, body = _absolute(pool, options["url"]), options.get("body") or b""
    return start_exchange(options["method"].upper(), url, _headers(pool, options), body)


def _headers(pool: Any, options: dict[str, Any]) -> Headers:
    given = options.get("headers") or pool.headers
    return [(_text(name).lower(), _text(value)) for name, value in given.items()]


def _finish(exchange: Exchange, **outcome: Any) -> None:
    exchange.finish(**outcome)
    exchange.effect.answer.wait()


@contextlib.contextmanager
def _ending(exchange: Exchange, response: Any) -> Iterator[None]:
    try:
        yield
    except GeneratorExit:
        exchange.finish()
        raise
    except BaseException as error:
        _finish(exchange, error=error)
        raise
    if response.isclosed():
        _finish(exchange, complete=True)


def _text(value: Any) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def _absolute(pool: Any, url: str) -> str:
    if not url.startswith("/"):  # Through a proxy.
        return url
    host = f"[{pool.host}]" if ":" in pool.host else pool.host
    port = "" if pool.port in (None, _DEFAULT_PORTS.get(pool.scheme)) else f":{pool.port}"
    return f"{pool.scheme}://{host}{port}{url}"


def _edited(exchange: Exchange, pool: Any, options: dict[str, Any]) -> dict[str, Any]:
    edited = exchange.effect.where.run.steered and exchange.edited(
        _absolute(pool, options["url"]), _headers(pool, options)
    )
    if not edited:
        return options
    url, new_headers, body = edited
    target = "/" + url.split("/", 3)[3] if options["url"].startswith("/") else url
    return {**options, "url": target, "body": body, "headers": new_headers, "chunked": False}
