"""Has the sandbox's guard judge uvloop's connections, which raise no audit events."""

from __future__ import annotations

import os
from types import ModuleType
from typing import Any

from playhead.runtime import guard
from playhead.runtime.context import position
from playhead.runtime.patch import patch, patch_async


def install(uvloop: ModuleType) -> None:
    for name, address_in in (
        ("create_connection", lambda _=None, host=None, port=None, **__: host and (host, port)),
        ("create_unix_connection", lambda _=None, path=None, **__: path),
        ("sock_connect", lambda sock, address: address),
    ):
        patch_async(uvloop.Loop, name, _judged(address_in))
    patch_async(uvloop.Loop, "getaddrinfo", _look_up)
    patch_async(uvloop.Loop, "create_server", _serve)
    if guard.level() == "in-process":
        for name in ("subprocess_exec", "subprocess_shell"):
            patch(uvloop.Loop, name, _start)
        patch(uvloop.Loop, "create_datagram_endpoint", _datagrams)


def _judged(address_in: Any) -> Any:
    async def connect(real: Any, loop: Any, *args: Any, **kwargs: Any) -> Any:
        if not (address := address_in(*args, **kwargs)):
            return await real(loop, *args, **kwargs)
        host, port = address[:2] if isinstance(address, tuple) else (address, None)
        guard.connecting(os.fsdecode(host), port, once=False)
        with guard.granted(), guard.granted(looks_up=True):
            return await real(loop, *args, **kwargs)

    return connect


async def _look_up(real: Any, *args: Any, **kwargs: Any) -> Any:
    with guard.granted(looks_up=True):
        return await real(*args, **kwargs)


async def _serve(real: Any, *args: Any, **kwargs: Any) -> Any:
    server = await _look_up(real, *args, **kwargs)
    for each in server.sockets if (where := position()) else ():
        where.run.send({"t": "serves", "host": "", "port": each.getsockname()[1]})  # type: ignore[union-attr]
    return server


def _start(real: Any, *args: Any, **kwargs: Any) -> Any:
    guard.ask("process", "start a process through uvloop", path=os.getcwd())
    return real(*args, **kwargs)


def _datagrams(real: Any, *args: Any, **kwargs: Any) -> Any:
    guard.ask("connect", "open a socket for datagrams")
    return real(*args, **kwargs)
