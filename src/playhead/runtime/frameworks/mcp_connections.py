"""Hooks an MCP session's connection. Its process and its HTTP calls are not steps.

The handshake and the listings are steps, so a replay neither starts a server nor contacts one.
If a fork makes a live call, the server is started then, and the skipped handshake is made first.
"""

from __future__ import annotations

import contextlib
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from playhead.runtime import guard, reach
from playhead.runtime.context import unrecorded
from playhead.runtime.frameworks.adapter import Tool
from playhead.runtime.frameworks.calling import by_name
from playhead.runtime.frameworks.mcp_stdio import ServerProcess
from playhead.runtime.hooking import Hook, find
from playhead.runtime.tools import discovery

SESSION = "mcp.client.session:ClientSession"
_TRANSPORT = "mcp.client.streamable_http:StreamableHTTPTransport"
_HARMLESS = ("initialize", "ping", "/list", "/get", "/discover", "/complete", "/setLevel")

Send = Callable[[], Awaitable[Any]]


class _Remote:
    """A server whose requests are steps. It has a `process` if the client starts it."""

    def __init__(self, process: ServerProcess | None = None) -> None:
        self.process = process
        self.skipped: list[Send] = []
        self._turn = find("anyio:Lock")()

    async def send(self, request: Send) -> Any:
        reach.note("net")
        with unrecorded():
            if self.skipped or self.process:
                async with self._turn:
                    if self.process:
                        await self.process.before_request()
                    while self.skipped:
                        await self.skipped[0]()
                        del self.skipped[0]
            return await request()


_remotes: dict[int, _Remote] = {}  # By the `id` of the stream that a session writes to.


def hooks() -> list[Hook]:
    """Return the hooks for MCP's transports and for a session's requests and notifications."""
    session = find(SESSION)
    find(f"{_TRANSPORT}.post_writer")
    stdio = find("mcp.client.stdio:stdio_client")
    importers = [
        name
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] == "mcp" and vars(module).get("stdio_client") is stdio
    ]
    return [
        *(Hook(f"{name}:stdio_client", _connect_by_stdio, "server") for name in importers),
        Hook("mcp.client.stdio:_create_platform_compatible_process", _outside_the_run),
        Hook("mcp.client.sse:sse_client", _connect_by_sse),
        Hook(f"{_TRANSPORT}.__init__", _make_transport),
        Hook(f"{_TRANSPORT}.terminate_session", _outside_the_run),
        Hook(f"{SESSION}.send_request", _request, "request result_type"),
        Hook(f"{SESSION}.send_notification", _notify, "notification"),
        *([Hook(f"{SESSION}.send_discover", _discover)] * hasattr(session, "send_discover")),
    ]


def as_json(model: Any) -> Any:
    """Dump an MCP model as JSON, with only the fields that were set."""
    return model.model_dump(by_alias=True, mode="json", exclude_unset=True)


async def _outside_the_run(work: Any, /, *args: Any, **kwargs: Any) -> Any:
    reach.note("net")
    with unrecorded():
        return await work(*args, **kwargs)


@contextlib.asynccontextmanager
async def _connect_by_stdio(
    connect: Any, /, server: Any, *args: Any, **kwargs: Any
) -> AsyncIterator[Any]:
    """Connect to a server over stdio. In the sandbox, put off its start until a live request.

    An older recording has no handshake in it, so it needs the server at once to answer that.
    """
    process = ServerProcess(lambda: connect(server, *args, **kwargs), server)
    has_steps = not discovery.is_older()
    async with process.deferred() if has_steps and guard.level() else process.started() as streams:
        if has_steps:
            _remotes[id(streams[1])] = _Remote(process)
        try:
            yield streams
        finally:
            _remotes.pop(id(streams[1]), None)


@contextlib.asynccontextmanager
async def _connect_by_sse(connect: Any, /, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
    """Connect over SSE unrecorded.

    It connects before any request, so its handshake is not a step.
    """
    async with contextlib.AsyncExitStack() as stack:
        with unrecorded():
            streams = await stack.enter_async_context(connect(*args, **kwargs))
        yield streams


def _make_transport(make: Any, transport: Any, /, *args: Any, **kwargs: Any) -> None:
    make(transport, *args, **kwargs)
    post = transport.post_writer

    def start(*args: Any) -> Any:
        """Register the connection, and return the coroutine that serves it.

        This is not async, since the session may make its first request before the task has begun.
        """
        key = id(by_name(post, args, {}).get("write_stream"))
        _remotes[key] = _Remote()

        async def run() -> None:
            try:
                await _outside_the_run(post, *args)
            finally:
                _remotes.pop(key, None)

        return run()

    transport.post_writer = start


def _remote(session: Any) -> _Remote | None:
    stream = getattr(getattr(session, "_dispatcher", session), "_write_stream", None)
    return _remotes.get(id(stream))


async def _request(
    send: Any, session: Any, /, request: Any, result_type: Any, *args: Any, **kwargs: Any
) -> Any:
    sent = request.model_dump(by_alias=True, mode="json", exclude_none=True)
    rebuild = getattr(result_type, "model_validate", None) or result_type.validate_python
    return await _exchange(
        session,
        sent,
        lambda: send(session, request, result_type, *args, **kwargs),
        as_json,
        rebuild,
    )


async def _discover(send: Any, session: Any, /, *args: Any, **kwargs: Any) -> Any:
    request = {"method": "server/discover"}
    return await _exchange(session, request, lambda: send(session, *args, **kwargs), dict, dict)


async def _exchange(session: Any, request: Any, send: Send, unwrap: Any, wrap: Any) -> Any:
    if (remote := _remote(session)) is None:
        return await _outside_the_run(send)
    method = request["method"]

    def given(value: Any) -> Any:
        if method == "initialize":
            remote.skipped.append(send)
        return wrap(value)

    parameters = {} if method == "initialize" else request.get("params", {})
    if remote.process:  # Servers that start side by side answer in any order.
        parameters = {"server": remote.process.name, **parameters}
    step = Tool(
        method,
        {name: value for name, value in parameters.items() if name != "_meta"},
        effect="read" if method.endswith(_HARMLESS) else None,
        unwrap=unwrap,
        wrap=given,
    )
    return await step.call_async(lambda _: remote.send(send))


async def _notify(send: Any, session: Any, /, *args: Any, **kwargs: Any) -> None:
    if (remote := _remote(session)) and remote.skipped:
        remote.skipped.append(lambda: send(session, *args, **kwargs))
    else:
        await _outside_the_run(send, session, *args, **kwargs)
