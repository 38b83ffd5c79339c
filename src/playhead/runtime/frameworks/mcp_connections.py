"""Hooks an MCP session's connection. Its process and its HTTP calls are not steps.

The handshake and the listings are steps, so a replay neither starts a server nor contacts one.
If a fork makes a live call, the server is started then, and the skipped handshake is made first.
"""

from __future__ import annotations

import contextlib
import math
import os
import re
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from playhead.runtime import guard, reach
from playhead.runtime.context import Where, inside, position, unrecorded
from playhead.runtime.frameworks.adapter import Tool
from playhead.runtime.frameworks.calling import by_name
from playhead.runtime.hooking import Hook, find
from playhead.runtime.tools import discovery

SESSION = "mcp.client.session:ClientSession"
_TRANSPORT = "mcp.client.streamable_http:StreamableHTTPTransport"
_STDIO, _SUBSCRIPTIONS = "mcp.client.stdio:stdio_client", "mcp.client.subscriptions"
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
    listen = getattr(sys.modules.get(_SUBSCRIPTIONS), "listen", None)
    return [
        *(Hook(name, _connect_by_stdio, "server") for name in _names_of(find(_STDIO))),
        *(Hook(name, _listen, "session") for name in (_names_of(listen) if listen else ())),
        Hook("mcp.client.stdio:_create_platform_compatible_process", _outside_the_run),
        Hook("mcp.client.sse:sse_client", _connect_by_sse),
        Hook(f"{_TRANSPORT}.__init__", _make_transport),
        Hook(f"{_TRANSPORT}.terminate_session", _outside_the_run),
        Hook(f"{SESSION}.send_request", _request, "request result_type"),
        Hook(f"{SESSION}.send_notification", _notify, "notification"),
        *([Hook(f"{SESSION}.send_discover", _discover)] * hasattr(session, "send_discover")),
    ]


def _names_of(function: Any) -> list[str]:
    """Return every name that the SDK's modules have imported a function under."""
    modules = [each for each in list(sys.modules.items()) if each[0].partition(".")[0] == "mcp"]
    members = ((home, *member) for home, module in modules for member in vars(module).items())
    return [f"{home}:{name}" for home, name, value in members if value is function]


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


@contextlib.asynccontextmanager
async def _listen(listen: Any, /, session: Any, **options: Any) -> AsyncIterator[Any]:
    """Subscribe to a server's changes. In the sandbox there is no server, and none ever comes."""
    module = sys.modules[_SUBSCRIPTIONS]
    is_offered = session.protocol_version in module.MODERN_PROTOCOL_VERSIONS
    if not (is_offered and guard.level() and _remote(session)):
        async with listen(session, **options) as subscription:
            yield subscription
        return
    wanted = {name: value for name, value in options.items() if value and name != "on_event"}
    route, honored = module.ListenRoute(), find("mcp.types:SubscriptionFilter")(**wanted)
    try:
        yield module.Subscription(route, "listen-0", honored)
    finally:
        route.settle("local")


# The process of an MCP server over stdio, which a re-execution starts only for a live call.


class ServerProcess:
    """An MCP server's process. Enter `started` or `deferred` to get its streams.

    `connect` makes the SDK's own transport.
    """

    def __init__(self, connect: Callable[[], Any], parameters: Any) -> None:
        self._connect, self._anyio = connect, find("anyio")
        self._words = [os.fspath(word) for word in (parameters.command, *parameters.args)]
        self._directory = os.path.abspath(parameters.cwd or ".")
        self._tasks: Any = None  # Set for as long as the start is put off.
        self._stopped: Any = None

    @property
    def name(self) -> str:
        """A name that tells this server from the program's others, the same on any machine."""
        words = [os.path.basename(word) for word in self._words if not word.startswith("-")]
        return re.sub(r"^python[\d.]*", "python", " ".join(words[:2]))

    @contextlib.asynccontextmanager
    async def started(self) -> AsyncIterator[Any]:
        """Start the server now and yield its streams, watching for the files that it changes."""
        is_watched = self._watch(position())
        try:
            async with self._connect() as streams:
                yield streams
        finally:
            if is_watched:
                reach.unwatch()

    @contextlib.asynccontextmanager
    async def deferred(self) -> AsyncIterator[Any]:
        """Yield streams that lead to the server once `before_request` has started it."""
        self._to_session, incoming = self._anyio.create_memory_object_stream(0)
        outgoing, self._from_session = self._anyio.create_memory_object_stream(math.inf)
        with self._to_session, self._from_session, incoming:
            async with self._anyio.create_task_group() as self._tasks:
                try:
                    yield incoming, outgoing
                finally:
                    outgoing.close()
                    if self._stopped:
                        await self._stopped.wait()

    async def before_request(self) -> None:
        """Start the server if that was put off, with the permissions of the current call."""
        where = position()
        if where and (call := where.run.calls.get(where.tool or "")):
            call.watches += self._watch(where)  # A connection may outlive the run that made it.
        if self._tasks:
            await self._tasks.start(self._serve, where)
            self._tasks = None

    def _watch(self, where: Where | None) -> bool:
        return bool(where and reach.watch(where, self._directory, " ".join(self._words)))

    async def _serve(self, where: Where | None, *, task_status: Any) -> None:
        self._stopped = stopped = self._anyio.Event()
        try:
            with inside(where):
                async with self._connect() as streams, self._anyio.create_task_group() as pumps:
                    pumps.start_soon(self._pump, streams[0], self._to_session)
                    task_status.started()
                    await self._pump(self._from_session, streams[1])
                    pumps.cancel_scope.cancel()
        finally:
            stopped.set()

    async def _pump(self, source: Any, target: Any) -> None:
        gone = (self._anyio.BrokenResourceError, self._anyio.ClosedResourceError)
        with contextlib.suppress(*gone), contextlib.closing(target):
            async for message in source:
                await target.send(message)
