"""The runtime's end of the control channel: in a replay or fork, the executor answers each record.

Each question has a connection to itself until it is answered, so threads, tasks and signal
handlers need no lock. The first answer always comes at once, which keeps calls in the order in
which the program made them. It may be `hold`, and then the real one follows.
"""

from __future__ import annotations

import json
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from playhead.journal.frames import dump_json, pack_frame
from playhead.journal.wire import Shortener, receive_frame
from playhead.redact.secrets import Secrets
from playhead.runtime.halt import halt
from playhead.runtime.sinks import PendingAnswer

if TYPE_CHECKING:
    from playhead.protocol import Message

_GEVENT_READ = 1
_later: ContextVar[ExitStack | None] = ContextVar("playhead_later", default=None)


@contextmanager
def handing_over() -> Iterator[None]:
    """Tell the executor only at the block's end that the program has the results that end in it."""
    with ExitStack() as later:
        later.callback(_later.reset, _later.set(later))
        yield


class _Connection(socket.socket):
    def __init__(self, address: str) -> None:
        super().__init__(socket.AF_UNIX)
        self.shortener = Shortener()
        self.settimeout(None)
        self.connect(address)


class ChannelSink:
    """A sink that sends each record to the executor, and halts the program if that has gone."""

    def __init__(self, address: str, secrets: Secrets) -> None:
        self._address, self._secrets = address, secrets
        self._idle: list[_Connection] = []

    def send(self, record: Message, payload: bytes) -> PendingAnswer:
        try:
            connection = self._connection()
            connection.sendall(connection.shortener.pack(record, payload, self._secrets))
        except OSError:
            halt()  # With nobody to decide, nothing may run.
        return _Pending(connection, self._idle, self._secrets)

    def _connection(self) -> _Connection:
        try:
            return self._idle.pop()
        except IndexError:
            return _Connection(self._address)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


class _Pending(PendingAnswer):
    def __init__(self, connection: _Connection, idle: list[_Connection], secrets: Secrets) -> None:
        self._connection, self._idle, self._secrets = connection, idle, secrets
        self._receive()

    def _receive(self) -> None:
        try:
            self.record, payload = receive_frame(self._connection)
            self.payload = self._secrets.restore(payload)
            if self.record.get("error") or "path" in self.record or "headers" in self.record:
                self.record = json.loads(self._secrets.restore(dump_json(self.record)))
            if step_id := self.record.get("acknowledge"):
                self._release(step_id)
        except (ConnectionError, ValueError):
            halt()
        if self.record["do"] != "hold" and not (
            self.record.get("acknowledge") and _later.get() is not None
        ):
            self._idle.append(self._connection)
        if self.record["do"] == "halt":
            halt()
        if step_id := self.record.get("pdb"):
            from playhead.runtime.debugging import look_at

            look_at(step_id)

    def _release(self, step_id: str) -> None:
        frame = pack_frame({"t": "released", "id": step_id})
        if (later := _later.get()) is None:
            self._connection.sendall(frame)
        else:
            later.callback(self._idle.append, self._connection)
            later.callback(self._connection.sendall, frame)

    def wait(self) -> None:
        while self.record["do"] == "hold":
            _let_greenlets_run(self._connection)
            self._receive()

    async def waited(self) -> None:
        while self.record["do"] == "hold":
            await _readable(self._connection)
            self._receive()


def _let_greenlets_run(connection: socket.socket) -> None:
    """Under gevent, wait in its hub: the answer may be held for another greenlet's call.

    The socket's class is the real one, from before any monkey-patching, and so never yields itself.
    """
    hubs = sys.modules.get("gevent._hub_local")
    hub = hubs and hubs.get_hub_if_exists()
    if hub is None or hub is sys.modules["greenlet"].getcurrent():
        return
    try:
        with hub.loop.io(connection.fileno(), _GEVENT_READ) as readable:
            hub.wait(readable)
    except BaseException:
        connection.shutdown(socket.SHUT_RDWR)  # Killed: nobody will read the answer.
        raise


async def _readable(connection: socket.socket) -> None:
    import asyncio

    try:
        loop = asyncio.get_running_loop()
    except RuntimeError:
        if trio := sys.modules.get("trio"):
            await trio.lowlevel.wait_readable(connection)
        return
    ready = asyncio.Event()
    loop.add_reader(connection, ready.set)
    try:
        await ready.wait()
    except BaseException:
        connection.shutdown(socket.SHUT_RDWR)  # Cancelled: nobody will read the answer.
        raise
    finally:
        loop.remove_reader(connection)
        connection.setblocking(True)  # uvloop has switched that off.
