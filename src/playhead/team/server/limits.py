"""Turns away requests that are too large or too frequent, before any work is done for them."""

from __future__ import annotations

import math
import time

from limits import RateLimitItem, RateLimitItemPerMinute, RateLimitItemPerSecond
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from playhead.server.access import Refused
from playhead.server.routing import json_response

MOST_BYTES = 8 << 20
_TOO_LARGE = {
    "message": f"The request is over {MOST_BYTES >> 20} MiB.",
    "hint": "Send less at once. `playhead push` cuts a large run into pieces by itself.",
}
_FAILURES = RateLimitItemPerMinute(600)  # From one address.


class Rate:
    """Limits how often requests may come. Each process counts for itself."""

    def __init__(self, a_second: int) -> None:
        self._requests = RateLimitItemPerSecond(a_second)
        self._limiter = FixedWindowRateLimiter(MemoryStorage())

    def count(self, token: str) -> None:
        """Count a token's request, and refuse it if the token is over its rate."""
        self._hit(
            self._requests, token, f"This token is over {self._requests.amount} requests a second."
        )

    def count_failure(self, address: str) -> None:
        """Count a request with no valid token, and refuse it if its address sent too many."""
        self._hit(_FAILURES, address, "Too many requests from this address had no valid token.")

    def _hit(self, limit: RateLimitItem, key: str, message: str) -> None:
        if not self._limiter.hit(limit, key):
            until = self._limiter.get_window_stats(limit, key).reset_time
            wait = max(math.ceil(until - time.time()), 1)
            raise Refused(429, message, f"Try again in {wait} s.", retry_after=wait)


class BodyLimit:
    """Middleware that refuses a request whose body is over `MOST_BYTES`."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (
            scope["type"] == "http"
            and int(Headers(scope=scope).get("content-length", 0)) > MOST_BYTES
        ):
            await json_response(_TOO_LARGE, 413)(scope, receive, send)
            return
        size = 0

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > MOST_BYTES:
                # FastAPI would take any other exception for a body that it cannot parse.
                raise HTTPException(413, " ".join(_TOO_LARGE.values()))
            return message

        await self._app(scope, counted, send)
