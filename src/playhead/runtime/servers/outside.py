"""Handles what happens around a replayed request: start-up, background work and shutdown.

Its records are marked, so that the executor answers them from the server's own recording.
"""

from __future__ import annotations

import socket
from typing import TYPE_CHECKING, Any

from playhead.runtime import audit
from playhead.runtime.context import Where, current, move_to, process
from playhead.runtime.runs import ActiveRun
from playhead.runtime.sinks import PendingAnswer
from playhead.runtime.stack import source_line
from playhead.workspace.location import Workspace

if TYPE_CHECKING:
    from playhead.protocol import Message

_OUTSIDE = "outside"
_INTERNET = (socket.AF_INET, socket.AF_INET6)


class _OutsideRun(ActiveRun):
    def send(self, record: Message, payload: bytes = b"") -> PendingAnswer:
        marked = record.copy()
        marked["outside"] = True
        if number := self.id.partition("/")[2]:
            marked["earlier"] = int(number)
        return super().send(marked, payload)


def outside_run(earlier: int | None = None) -> ActiveRun:
    """Return a run for what is outside the replayed one, or for the earlier unit of that number."""
    return _open(_OUTSIDE if earlier is None else f"{_OUTSIDE}/{earlier}")


def _open(run_id: str) -> ActiveRun:
    handshake = process.handshake
    return _OutsideRun(run_id, Workspace(handshake["workspace"]), handshake["channel"])


def install() -> None:
    """Mark this process's records as outside the request, and report each port that it binds."""
    handshake = process.handshake
    run_id = handshake["run"] if handshake.get("child") else _OUTSIDE
    if run_id.startswith(_OUTSIDE) and not handshake.get("quiet"):
        run = _open(run_id)
        process.root = Where(run, strand=handshake.get("strand", ""))
        move_to(process.root)
    audit.on(["socket.bind"], _bind)


def _bind(event: str, args: tuple[Any, ...]) -> None:
    """Report a bind outside the request.

    Port 0 is ignored: libraries use it to probe the machine.
    """
    (connection, address), where = args, current()
    is_outside = where and isinstance(where.run, _OutsideRun) and where.access != "live"
    if where and is_outside and connection.family in _INTERNET and address[1]:
        action = f"listen on port {address[1]}"
        where.run.send({"t": "change", "action": action, "source": source_line()}).wait()
