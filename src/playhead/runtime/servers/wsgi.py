"""Records a WSGI app's requests, and sends it a recorded one in place of its server."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from playhead.runtime.context import contained, inside
from playhead.runtime.servers.messages import Headers, Request, Response
from playhead.runtime.servers.recording import RequestRun
from playhead.runtime.servers.units import host
from playhead.runtime.stack import hide_frames

Environ = dict[str, Any]
_UNPREFIXED = ("CONTENT_TYPE", "CONTENT_LENGTH")


def recorded(app: Any) -> Any:
    """Wrap a WSGI app so that its requests are recorded."""
    start_up = host()

    def recording(environ: Environ, start_response: Any) -> Iterable[bytes]:
        if (run := _begin(environ, start_up)) is None:
            unrecorded: Iterable[bytes] = app(environ, start_response)
            return unrecorded
        environ["wsgi.input"] = _Input(environ["wsgi.input"], run)
        reply = _Reply(run, start_response)
        try:
            return reply.of(app, environ)
        except BaseException as error:
            run.end(error)
            hide_frames(error)
            raise

    return recording if start_up else app


@contained
def _begin(environ: Environ, start_up: Any) -> RequestRun:
    return RequestRun(_request(environ), "wsgi", start_up)


class _Input:
    """Wraps `wsgi.input`, and keeps the body as the app reads it."""

    def __init__(self, stream: Any, run: RequestRun) -> None:
        self._stream, self._run = stream, run

    def read(self, *size: Any) -> bytes:
        return self._kept(self._stream.read(*size))

    def readline(self, *size: Any) -> bytes:
        return self._kept(self._stream.readline(*size))

    def readlines(self, *_: Any) -> list[bytes]:
        return list(self)

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.readline, b"")

    def _kept(self, chunk: bytes) -> bytes:
        self._run.received(chunk)
        return chunk


class _Reply:
    """Relays and records a response. Its headers wait for the app to return.

    By then it is known whether the app called a model.
    """

    def __init__(self, run: RequestRun, start_response: Any) -> None:
        self._run, self._start_response = run, start_response
        self._waiting: tuple[Any, ...] | None = None
        self._chunks: Any = None
        self._write: Any = None
        self._is_complete = False

    def of(self, app: Any, environ: Environ) -> _Reply:
        with inside(self._run.where):
            self._chunks = app(environ, self._start)
        is_django_page = getattr(self._chunks, "streaming", None) is False
        self._send_headers(is_whole=is_django_page or isinstance(self._chunks, list | tuple))
        return self

    def _start(self, status: str, headers: Headers, exc_info: Any = None) -> Callable[..., None]:
        self._waiting = (status, list(headers), *([exc_info] if exc_info else []))
        if self._chunks is not None:
            self._send_headers()
        return self._write_now

    def _send_headers(self, *, is_whole: bool = False) -> None:
        if self._waiting:
            (status, headers, *rest), self._waiting = self._waiting, None
            added = self._run.responds(int(status[:3]), _lowered(headers), is_whole=is_whole)
            self._write = self._start_response(status, headers + added, *rest)

    def _write_now(self, chunk: bytes) -> None:
        self._send_headers()
        self._run.response.add(chunk)
        self._write(chunk)

    def __iter__(self) -> Iterator[bytes]:
        try:
            with inside(self._run.where):
                chunks = iter(self._chunks)
            while True:
                with inside(self._run.where):
                    chunk = next(chunks, None)
                if chunk is None:
                    break
                self._run.response.add(chunk)
                yield chunk
        except Exception as error:
            self._run.end(error)
            hide_frames(error)
            raise
        self._is_complete = True

    def close(self) -> None:
        if not self._is_complete:
            self._run.abandoned()
        try:
            with inside(self._run.where):
                getattr(self._chunks, "close", lambda: None)()
        finally:
            self._run.end()


def _lowered(headers: Headers) -> Headers:
    return [(name.lower(), value) for name, value in headers]


def _request(environ: Environ) -> Request:
    root, rest = (
        environ.get(name, "").encode("latin-1", "replace").decode(errors="replace")
        for name in ("SCRIPT_NAME", "PATH_INFO")
    )
    return Request(
        method=environ["REQUEST_METHOD"],
        path=root + rest,
        query=environ.get("QUERY_STRING", ""),
        headers=[
            (key.removeprefix("HTTP_").replace("_", "-").lower(), value)
            for key, value in environ.items()
            if key.startswith("HTTP_") or (key in _UNPREFIXED and value)
        ],
        scheme=environ.get("wsgi.url_scheme", "http"),
        root=root,
        client=environ.get("REMOTE_ADDR", ""),
    )


def send_request(app: Any, request: Request, response: Response) -> None:
    """Call a WSGI app with a request, and fill in `response`."""

    def start_response(status: str, headers: Headers, exc_info: Any = None) -> Any:
        response.status, response.headers = int(status[:3]), _lowered(headers)
        return response.add

    chunks = app(_environ(request), start_response)
    try:
        for chunk in chunks:
            response.add(chunk)
    finally:
        getattr(chunks, "close", lambda: None)()


def _environ(request: Request) -> Environ:
    keys = {name.upper().replace("-", "_"): value for name, value in request.headers}
    return {
        **{key if key in _UNPREFIXED else f"HTTP_{key}": value for key, value in keys.items()},
        "REQUEST_METHOD": request.method,
        "SCRIPT_NAME": request.root.encode().decode("latin-1"),
        "PATH_INFO": request.path.removeprefix(request.root).encode().decode("latin-1"),
        "QUERY_STRING": request.query,
        "REMOTE_ADDR": request.client,
        "SERVER_NAME": "127.0.0.1",
        "SERVER_PORT": "80",
        "SERVER_PROTOCOL": "HTTP/1.1",
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": request.scheme,
        "wsgi.input": io.BytesIO(request.body),
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": False,
        "wsgi.run_once": False,
    }
