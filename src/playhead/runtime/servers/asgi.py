"""Records an ASGI app's requests, and sends it a recorded one in place of its server."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator, Iterable
from typing import Any
from urllib.parse import quote

from playhead.runtime.context import contained, inside, unrecorded
from playhead.runtime.servers.messages import Headers, Request, Response
from playhead.runtime.servers.recording import RequestRun
from playhead.runtime.servers.units import host
from playhead.runtime.stack import hide_frames

Message = dict[str, Any]
_VERSIONS = {"version": "3.0", "spec_version": "2.3"}
_SHUTDOWN_SECONDS = 5


def recorded(app: Any) -> Any:
    """Wrap an ASGI app so that its HTTP requests are recorded."""
    start_up = host()

    async def recording(scope: Message, receive: Any, send: Any) -> None:
        try:
            if scope["type"] == "http" and start_up and (run := _begin(scope, start_up)):
                await _record(run, app, scope, receive, send)
            else:
                await app(scope, receive, send)
        except BaseException as error:
            hide_frames(error)
            raise

    return recording


@contained
def _begin(scope: Message, start_up: Any) -> RequestRun:
    return RequestRun(_request(scope), "asgi", start_up)


@contained
def _naming_the_run(run: RequestRun, start: Message, headers: list[Any]) -> Message:
    added = run.responds(start["status"], _decoded(headers))
    return {**start, "headers": headers + _encoded(added)}


async def _record(run: RequestRun, app: Any, scope: Message, receive: Any, send: Any) -> None:
    is_complete = False

    async def receiving() -> Message:
        message: Message = await receive()
        run.received(message.get("body", b""))
        if message["type"] == "http.disconnect" and not is_complete:
            run.abandoned()
        return message

    async def sending(message: Message) -> None:
        nonlocal is_complete
        if message["type"] == "http.response.start":
            headers = list(message.get("headers", ()))
            message = _naming_the_run(run, message, headers) or {**message, "headers": headers}
        else:
            run.response.add(message.get("body", b""))
            is_complete = not message.get("more_body")
        with unrecorded():  # The server writes its access log here.
            await send(message)

    try:
        with inside(run.where):
            await app(scope, receiving, sending)
    except BaseException as error:
        run.end(error)
        raise
    run.end()


def _request(scope: Message) -> Request:
    return Request(
        method=scope["method"],
        path=scope["path"],
        query=scope.get("query_string", b"").decode("latin-1"),
        headers=_decoded(scope["headers"]),
        scheme=scope.get("scheme", "http"),
        root=scope.get("root_path", ""),
        client=(scope.get("client") or [""])[0],
    )


def _decoded(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    return [(name.decode("latin-1").lower(), value.decode("latin-1")) for name, value in headers]


def _encoded(headers: Headers) -> list[tuple[bytes, bytes]]:
    return [(name.encode("latin-1"), value.encode("latin-1", "replace")) for name, value in headers]


async def send_request(app: Any, request: Request, response: Response, state: Message) -> None:
    """Call an ASGI app with a request, and fill in `response`. `state` comes from its lifespan."""
    import asyncio

    unread, complete = [request.body], asyncio.Event()

    async def receive() -> Message:
        if unread:
            return {"type": "http.request", "body": unread.pop(), "more_body": False}
        await complete.wait()
        return {"type": "http.disconnect"}

    async def send(message: Message) -> None:
        if message["type"] == "http.response.start":
            response.status = message["status"]
            response.headers = _decoded(message.get("headers", ()))
        else:
            response.add(message.get("body", b""))
            if not message.get("more_body"):
                complete.set()

    await app(scope_of(request, state), receive, send)


def scope_of(request: Request, state: Message) -> Message:
    """Return a request's ASGI scope."""
    return {
        "type": "http",
        "asgi": _VERSIONS,
        "http_version": "1.1",
        "method": request.method,
        "scheme": request.scheme,
        "path": request.path,
        "raw_path": quote(request.path).encode(),
        "root_path": request.root,
        "query_string": request.query.encode("latin-1"),
        "headers": _encoded(request.headers),
        "client": (request.client, 0),
        "server": ("127.0.0.1", 80),
        "state": dict(state),
    }


class StartUpFailed(Exception):
    """The app reported that its lifespan's start-up failed."""


@contextlib.asynccontextmanager
async def lifespan_of(app: Any) -> AsyncIterator[Message]:
    """Run an app's start-up, yield the state that it shares with requests, and run its shutdown."""
    import asyncio

    state: Message = {}
    questions: asyncio.Queue[Message] = asyncio.Queue()
    answers: asyncio.Queue[Message] = asyncio.Queue()

    async def live() -> None:
        try:
            with contextlib.suppress(Exception):  # That is how an app says that it has none.
                scope = {"type": "lifespan", "asgi": _VERSIONS, "state": state}
                await app(scope, questions.get, answers.put)
        finally:
            answers.put_nowait({"type": "ended"})

    task = asyncio.ensure_future(live())
    questions.put_nowait({"type": "lifespan.startup"})
    answer = await answers.get()
    if answer["type"] == "lifespan.startup.failed":
        raise StartUpFailed(answer.get("message", ""))
    yield state
    questions.put_nowait({"type": "lifespan.shutdown"})
    await asyncio.wait([task], timeout=_SHUTDOWN_SECONDS)
