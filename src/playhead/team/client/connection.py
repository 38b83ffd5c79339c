"""Posts JSON to the team's server, and retries while the server is unavailable."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from playhead.team.client.http import Away, Server, ServerError

_T = TypeVar("_T")
_LONGEST_PAUSE = 5
_BREAKDOWNS = 5  # A server that fails on the same request so often will go on doing so.


class GivenUp(Exception):
    """The caller stopped waiting for the server."""


def post(server: Server, path: str, body: object, timeout: float = 30) -> Any:
    """Post a JSON body, and return the JSON object in the answer."""
    headers = {"content-type": "application/json"}
    content = json.dumps(body)  # As ASCII, because recorded text may hold lone surrogates.
    return server.document("POST", path, content=content, headers=headers, timeout=timeout)


def explained(server: Server, error: ServerError) -> ServerError:
    """Turn a 404 or 405 from a queue route into an error that says the server has no queue."""
    if error.status not in (404, 405):
        return error
    hint = "Jobs need a server on PostgreSQL: playhead serve --db postgresql://..."
    return ServerError(f"{server.url} has no queue of jobs.", hint, error.status)


def persist(request: Callable[[], _T], give_up: threading.Event) -> _T:
    """Call `request` until the server answers, pausing longer each time.

    Raise `GivenUp` once `give_up` is set, and the server's error after repeated 500s.
    """
    pause, breakdowns = 0.1, 0
    while True:
        try:
            return request()
        except Away as away:
            if (breakdowns := breakdowns + (away.status == 500)) >= _BREAKDOWNS:
                raise
            if give_up.wait(away.retry_after or pause):
                raise GivenUp from None
        pause = min(2 * pause, _LONGEST_PAUSE)
