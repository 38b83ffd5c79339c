"""Records one web request as a run, which is dropped unless the request calls a model."""

from __future__ import annotations

import os
import threading
from typing import TYPE_CHECKING, Any

from playhead.journal.files import new_id
from playhead.runtime.context import Where, contained, position, process
from playhead.runtime.inner_runs import describe
from playhead.runtime.runs import ActiveRun, now
from playhead.runtime.servers.messages import MOST_BYTES, Headers, Request, Response
from playhead.runtime.sinks import GO_AHEAD, PendingAnswer
from playhead.runtime.values.encode import encode
from playhead.workspace.location import Workspace

if TYPE_CHECKING:
    from playhead.protocol import Message

HEADER = "x-playhead-run"
_RECORD_BYTES = 512  # About what a record takes in memory, without its payload.
_START = os.getcwd()


@contained
def host() -> dict[str, str] | None:
    """Mark the process's own run as a server's start-up, and return a reference to it or None.

    The replay of a request needs that run.
    """
    where = position()
    if where is None or where.own:
        return None
    if where.run.report_once("host"):
        where.run.note(extra={"host": True})
    return {"run": where.run.id, "strand": where.strand}


def note_response(run: ActiveRun, response: Response) -> None:
    """Save the response as the run's result, if the app has answered."""
    if response.status is not None:
        run.note(result=encode(response.result(), run.secrets))
        run.note(extra={"response_status": response.status})


class RequestRun(ActiveRun):
    """The run of one request. Its records stay in memory until its first model call."""

    def __init__(self, request: Request, protocol: str, host: dict[str, str]) -> None:
        super().__init__(new_id(), Workspace(process.handshake["workspace"]))
        self.where, self.response = Where(self), Response()
        self._request, self._body = request, bytearray()
        self._entry = {"kind": "request", "protocol": protocol, "start_up": host}
        self._held: list[tuple[Message, bytes]] | None = []  # None once the run is kept.
        self.is_request, self.is_saved = True, False
        self._held_bytes, self._problems = 0, set[str]()
        self._keeping = threading.RLock()
        self._started_at, self._noted_bytes = now(), 0
        self._ending: dict[str, Any] = {}

    def send(self, record: Message, payload: bytes = b"") -> PendingAnswer:
        if record.get("kind") == "model":
            self.keep()
        with self._keeping:
            if self._held is not None:
                self._held_bytes += len(payload) + _RECORD_BYTES
                if self._held_bytes <= 4 * MOST_BYTES:
                    self._held.append((record, payload))
                else:
                    self._problems.add("Too much came before the first model call to be saved.")
                return GO_AHEAD
        return super().send(record, payload)

    def keep(self) -> None:
        """Start saving the run, beginning with the records that were held in memory."""
        with self._keeping:
            held, self._held = self._held, None
            if held is None:
                return
            self._describe()  # First, so that the request's credentials are known.
            for record, payload in held:
                super().send(record, payload)
        self.is_saved = True
        if self.keeper:
            contained(self.keeper.save)()

    @contained
    def _describe(self) -> None:
        program, request = self._program(), self._request
        name = process.handshake["describe"].get("name") or f"{request.method} {request.path}"
        describe(self, program, name=name[:120], **self._named())
        self.note(started_at=self._started_at)
        if process.root and process.root.run.report_once("server"):
            process.root.run.note(extra={"server": True})

    def _program(self) -> dict[str, Any]:
        self._request.body, self._noted_bytes = bytes(self._body), len(self._body)
        entry = {**self._entry, "request": self._request.stored(self.secrets)}
        return {"command": process.handshake["command"], "cwd": _START, "entry": entry}

    def _named(self) -> dict[str, str]:
        """The session and user that the settings find in the request."""
        sources = process.settings.values.get("server", {})
        named = {n: self._request.value(sources[n]) for n in ("session", "user") if n in sources}
        return {name: value for name, value in named.items() if value}

    def received(self, chunk: bytes) -> None:
        """Keep a chunk of the request's body."""
        if len(self._body) + len(chunk) > MOST_BYTES:
            self._problems.add(f"The request's body is over {MOST_BYTES >> 20} MB.")
        else:
            self._body += chunk

    def responds(self, status: int, headers: Headers, *, is_whole: bool = False) -> Headers:
        """Note the response's status and headers, and return the headers to
        add, which name the run.

        A stream always gets them, since its headers go out before it is known to call a model.
        """
        self.response.status, self.response.headers = status, headers
        names = {name for name, _ in headers}
        is_whole = is_whole or "content-length" in names or status in (204, 304)
        return (
            [] if HEADER in names or (is_whole and self._held is not None) else [(HEADER, self.id)]
        )

    def abandoned(self) -> None:
        """Note that the client left before the response ended."""
        self._ending = {"status": "interrupted", "reason": "The client left before the end."}

    @contained
    def finish(self, error: BaseException | None = None) -> None:
        """End the run, saving its response and outcome if it is kept."""
        try:
            if self._held is None and not self.ended:
                self.save_unfinished()
                if len(self._body) > self._noted_bytes:
                    self.note(program=self._program())
                note_response(self, self.response)
                self.note(ended_at=now(), problems=sorted(self._problems), **self._outcome(error))
        finally:
            self._held, self._request.body = None, b""
            self._body.clear()
            self.response.body.clear()
            self.close()

    def _outcome(self, error: BaseException | None) -> dict[str, Any]:
        if self._ending:
            return self._ending
        if error is not None:
            status = "error" if isinstance(error, Exception) else "interrupted"
            return {"status": status, "reason": f"{type(error).__name__}: {error}"}
        if (self.response.status or 500) >= 500:
            return {"status": "error", "reason": f"The app answered {self.response.status}."}
        return {"status": "ok"}
