"""The process of an MCP server over stdio, which a re-execution starts only for a live call."""

from __future__ import annotations

import contextlib
import math
import os
import re
from collections.abc import AsyncIterator, Callable
from typing import Any

from playhead.runtime import reach
from playhead.runtime.context import Where, inside, position
from playhead.runtime.hooking import find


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
        """A name that tells this server from the program's others, and is the
        same on any machine.
        """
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
