"""Keeps what a program prints that has neither the runtime nor Node's hook to report it."""

from __future__ import annotations

import contextlib
import os
import select
import threading
import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from playhead.proxy.launch import is_python
from playhead.workspace.handshake import stream_identity

if TYPE_CHECKING:
    from playhead.protocol import Handshake

STRAND = "|stdout"  # Of the one record that has it.
_MOST_BYTES = 8 << 20


def output_of(
    command: Sequence[str], environ: Mapping[str, str], cwd: str, target: int, message: Handshake
) -> Output | None:
    """Return the pipe for a program's stdout, or None if it needs none, and tell the handshake."""
    streams = message.get("streams")
    is_hooked = os.path.basename(command[0]) == "node" or is_python(command, environ, cwd)
    if is_hooked or not (streams and streams[1]):
        return None
    output = Output(target, message)
    message["streams"], message["relays_output"] = [streams[0], stream_identity(output.fd)], True
    return output


class Output:
    """A pipe for the program's stdout, which is passed on to `target` as it comes.

    If a Python or a Node below the program reports its own output, only that is to be stored: it
    says which tool printed what.
    """

    def __init__(self, target: int, message: Handshake) -> None:
        self._message = message
        self._reader, self.fd = os.pipe()
        self._is_over, self._end = os.pipe()
        self._target, self._kept = os.dup(target), bytearray()
        self._thread = threading.Thread(target=self._pass_on, daemon=True)

    def start(self) -> None:
        """Begin to read. Call it once the program has its copy of `fd`."""
        os.close(self.fd)
        self._thread.start()

    def finish(self) -> None:
        """Pass on the rest. Call it when the program has ended."""
        if self._thread.ident is None:
            self.start()
        os.write(self._end, b".")
        self._thread.join()
        for fd in (self._is_over, self._end, self._target):
            os.close(fd)

    def record(self) -> tuple[dict[str, Any], bytes]:
        """Return all that was printed, as a record with its payload."""
        from playhead.workspace.proxy_variables import without_proxy

        data = without_proxy(self._message["proxy"], bytes(self._kept))
        return {"t": "out", "scope": None, "strand": STRAND, "at": time.time()}, data

    def _pass_on(self) -> None:
        waiting = select.poll()
        for fd in (self._reader, self._is_over):
            waiting.register(fd, select.POLLIN)
        # If nobody reads the target, the program learns that from the pipe's closing.
        with contextlib.suppress(OSError), open(self._reader, "rb", buffering=0) as pipe:
            while self._is_over not in dict(waiting.poll()):
                if not self._take(pipe.read(1 << 20)):
                    return
            os.set_blocking(self._reader, False)
            if self._take(pipe.read(1 << 20)) and self._take(pipe.read(1 << 20)):
                self._leave_to_cat()

    def _take(self, data: bytes | None) -> bool:
        """Pass on what was read, and return whether more may come."""
        rest = memoryview(data or b"")
        self._kept += rest[: _MOST_BYTES - len(self._kept)]
        while rest:
            try:
                rest = rest[os.write(self._target, rest) :]
            except BlockingIOError:  # Another process that shares the target has set it so.
                select.select([], [self._target], [])
        return data != b""

    def _leave_to_cat(self) -> None:
        """Keep the pipe going for a process that the program has left running."""
        os.set_blocking(self._reader, True)
        streams = [(os.POSIX_SPAWN_DUP2, self._reader, 0), (os.POSIX_SPAWN_DUP2, self._target, 1)]
        actions = [*streams, (os.POSIX_SPAWN_CLOSE, 2)]
        os.posix_spawn("/bin/cat", ["cat"], {}, file_actions=actions, setsigmask=())
