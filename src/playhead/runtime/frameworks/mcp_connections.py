"""An MCP session's connection, which is below the run: its process and its HTTP are no steps.

A server that the client starts is started in a replay too, and answers the handshake and the
listings. A remote one is not contacted: those requests are steps. If a fork then makes a live
call, the handshake that was skipped is made first.
"""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from playhead.runtime import reach
from playhead.runtime.context import unrecorded
from playhead.runtime.frameworks.adapter import Tool
from playhead.runtime.frameworks.calling import by_name
from playhead.runtime.hooking import Hook, find

SESSION = "mcp.client.session:ClientSession"
_TRANSPORT = "mcp.client.streamable_http:StreamableHTTPTransport"
_HARMLESS = ("initialize", "ping", "/list", "/get", "/discover", "/complete", "/setLevel")

Send = Callable[[], Awaitable[Any]]


class _Remote:
    def __init__(self) -> None:
        self.skipped: list[Send] = []
        self._turn = find("anyio:Lock")()

    async def send(self, request: Send) -> Any:
        reach.note("net")
        with unrecorded():
            if self.skipped:
                async with self._turn:
                    while self.skipped:
                        await self.skipped[0]()
                        del self.skipped[0]
            return await request()


_remotes: dict[int, _Remote] = {}  # By the `id` of the stream that a session writes to.


def hooks() -> list[Hook]:
    session = find(SESSION)
    find(f"{_TRANSPORT}.post_writer")
    return [
        Hook("mcp.client.stdio:_create_platform_compatible_process", _outside_the_run),
        Hook("mcp.client.sse:sse_client", _connect_by_sse),
        Hook(f"{_TRANSPORT}.__init__", _make_transport),
        Hook(f"{_TRANSPORT}.terminate_session", _outside_the_run),
        Hook(f"{SESSION}.send_request", _request, "request result_type"),
        Hook(f"{SESSION}.send_notification", _notify, "notification"),
        *([Hook(f"{SESSION}.send_discover", _discover)] * hasattr(session, "send_discover")),
    ]


def as_json(model: Any) -> Any:
    return model.model_dump(by_alias=True, mode="json", exclude_unset=True)


async def _outside_the_run(work: Any, /, *args: Any, **kwargs: Any) -> Any:
    reach.note("net")
    with unrecorded():
        return await work(*args, **kwargs)


@contextlib.asynccontextmanager
async def _connect_by_sse(connect: Any, /, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
    """This older transport connects before any request, so it is treated as a started server."""
    async with contextlib.AsyncExitStack() as stack:
        with unrecorded():
            streams = await stack.enter_async_context(connect(*args, **kwargs))
        yield streams


def _make_transport(make: Any, transport: Any, /, *args: Any, **kwargs: Any) -> None:
    make(transport, *args, **kwargs)
    post = transport.post_writer

    def start(*args: Any) -> Any:
        """Not async: the session may make its first request before the task has begun."""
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
