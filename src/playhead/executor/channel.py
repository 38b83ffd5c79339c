"""The executor's end of the control channel: a Unix socket in a private directory."""

from __future__ import annotations

import contextlib
import os
import socket
import struct
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from playhead.executor.controller import Controller
from playhead.hosts import stalls
from playhead.journal.frames import pack_frame
from playhead.journal.wire import Shortener, receive_frame
from playhead.replay.plan import Refuse

if TYPE_CHECKING:
    from playhead.protocol import Message


@contextmanager
def private_directory() -> Iterator[str]:
    """Make a temporary directory for a run's socket and layer.

    A socket's path may be only about 100 bytes, and a deep $TMPDIR leaves no room.
    """
    is_deep = len(os.fsencode(tempfile.gettempdir())) > 70
    path = tempfile.mkdtemp(prefix="playhead-", dir="/tmp" if is_deep else None)
    try:
        yield path
    finally:  # A `TemporaryDirectory` from the start would go at exit, before its job is stopped.
        with tempfile.TemporaryDirectory(dir=os.path.dirname(path)) as trash:
            os.rename(path, os.path.join(trash, "run"))


class Channel:
    """Accepts the runtime's connections, and has the controller answer each on its own thread."""

    def __init__(self, directory: str, controller: Controller) -> None:
        self.address = os.path.join(directory, "channel")
        self.was_reached = False
        self._controller = controller
        self._closed, self._heard_at = threading.Event(), time.monotonic()
        self._asking: set[socket.socket] = set()  # Those that wait for an answer.
        self._connections: set[socket.socket] = set()
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(self.address)
        self._listener.listen(1024)
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        """Shut the socket and every connection.

        Any process of the run that is still there stops at its next call.
        """
        self._closed.set()
        for each in (self._listener, *self._connections):
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def watch(self, notify: Callable[[str], None]) -> None:
        """Start watching for a program that has gone quiet, to say so or to stop it."""
        threading.Thread(target=self._watch, args=(notify,), daemon=True).start()

    def _watch(self, notify: Callable[[str], None]) -> None:
        run, has_told = self._controller, False
        while not (self._closed.wait(1) or run.verdict):
            if self._asking or run.is_calling:
                self._heard_at = time.monotonic()
            quiet, port = time.monotonic() - self._heard_at, run.guard.port if run.guard else None
            with run.lock:
                if refusal := stalls.refusal(run.plan, run.progress, quiet, port):
                    run.stop(refusal)
            if quiet > stalls.NOTICE_SECONDS and not (has_told or run.verdict):
                has_told = True
                notify(stalls.NOTICE)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                connection, _ = self._listener.accept()
                self.was_reached = True
                self._connections.add(connection)
                if sys.platform == "linux":
                    peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
                    self._controller.connected(struct.unpack("3i", peer)[0])
                threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        shortener = Shortener()
        with connection, contextlib.suppress(OSError):
            while True:
                record, payload = shortener.restore(*receive_frame(connection))
                if record["t"] == "released":
                    self._controller.released(record["id"])
                    continue
                if record["t"] in ("begin", "end", "serves"):
                    self._heard_at = time.monotonic()
                self._answer(connection, record, payload)
        self._connections.discard(connection)

    def _answer(self, connection: socket.socket, record: Message, payload: bytes) -> None:
        held = False

        def hold(**meanwhile: str) -> None:
            nonlocal held
            if meanwhile or not held:
                held = True
                with contextlib.suppress(OSError):
                    connection.sendall(pack_frame({"do": "hold", **meanwhile}))

        self._asking.add(connection)
        try:
            answer, data = self._controller.answer(record, payload, hold)
        except Exception:  # Whatever went wrong, the call must not go ahead undecided.
            reason = f"Playhead failed while it answered the program:\n{traceback.format_exc()}"
            answer, data = self._controller.stop(Refuse(verdict="misuse", reason=reason))
        self._asking.discard(connection)
        try:
            connection.sendall(pack_frame(answer, data))
        except OSError:  # The task that asked was cancelled.
            self._controller.released(answer.get("acknowledge", ""))
            raise
