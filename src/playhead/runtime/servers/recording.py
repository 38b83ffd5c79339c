"""Records one web request as a unit, with its body and its response."""

from __future__ import annotations

from typing import Any

from playhead.runtime.context import contained, process
from playhead.runtime.runs import ActiveRun
from playhead.runtime.servers.messages import MOST_BYTES, Headers, Request, Response
from playhead.runtime.servers.units import Unit, failure
from playhead.runtime.values.encode import encode

HEADER = "x-playhead-run"


def note_response(run: ActiveRun, response: Response) -> None:
    """Save the response as the run's result, if the app has answered."""
    if response.status is not None:
        run.note(result=encode(response.result(), run.secrets))
        run.note(extra={"response_status": response.status})


class RequestRun(Unit):
    """The run of one request."""

    def __init__(self, request: Request, protocol: str, start_up: dict[str, str]) -> None:
        super().__init__(protocol, start_up, {})
        self.response = Response()
        self._request, self._body = request, bytearray()
        self._ending: dict[str, Any] = {}

    def stored(self) -> dict[str, Any]:
        self._request.body = bytes(self._body)
        return self._request.stored(self.secrets)

    def fields(self) -> dict[str, str | None]:
        request, sources = self._request, process.settings.values.get("server", {})
        named = {n: request.value(sources[n]) for n in ("session", "user") if n in sources}
        return {"name": f"{request.method} {request.path}", **named}

    def received(self, chunk: bytes) -> None:
        """Keep a chunk of the request's body."""
        if len(self._body) + len(chunk) > MOST_BYTES:
            self.problems.add(f"The request's body is over {MOST_BYTES >> 20} MB.")
        else:
            self._body += chunk

    def responds(self, status: int, headers: Headers, *, is_whole: bool = False) -> Headers:
        """Note the response's status and headers, and return the headers that name the run.

        A stream always gets them, since its headers go out before it is known to call a model.
        """
        self.response.status, self.response.headers = status, headers
        names = {name for name, _ in headers}
        is_whole = is_whole or "content-length" in names or status in (204, 304)
        return [] if HEADER in names or (is_whole and not self.is_saved) else [(HEADER, self.id)]

    def abandoned(self) -> None:
        """Note that the client left before the response ended."""
        self._ending = {"status": "interrupted", "reason": "The client left before the end."}

    @contained
    def end(self, error: BaseException | None = None) -> None:
        """End the run, saving its response and outcome if it is kept."""
        try:
            if self.is_saved and not self.ended:
                note_response(self, self.response)
        finally:
            self.finish(**self._outcome(error))
            self._request.body = b""
            self._body.clear()
            self.response.body.clear()

    def _outcome(self, error: BaseException | None) -> dict[str, Any]:
        if error is None and not self._ending and (self.response.status or 500) >= 500:
            return {"status": "error", "reason": f"The app answered {self.response.status}."}
        return self._ending or failure(error)
