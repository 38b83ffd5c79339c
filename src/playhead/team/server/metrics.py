"""What Prometheus reads. It names no project, token or run, and so needs no token."""

from __future__ import annotations

import time

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics
from starlette.types import ASGIApp, Message, Receive, Scope, Send

disable_created_metrics()  # type: ignore[no-untyped-call]
_REQUESTS = Histogram(
    "playhead_request_seconds", "Time to the start of the response.", ["route", "status"]
)
PUSHED = Counter("playhead_pushed", "Pieces of runs that were pushed.", ["state"])
STEPS = Counter("playhead_steps_stored", "Steps in the copies of runs that were stored.")
DELETED = Counter("playhead_runs_deleted", "Runs that were deleted, by an admin or by retention.")
JOBS = Gauge("playhead_jobs", "Jobs in the queue, over all projects.", ["status"])
DATABASE_UP = Gauge("playhead_database_up", "Whether the database answered at the last upkeep.")


class Timing:
    """Middleware that measures the time to the start of each response."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        async def timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                # The route's pattern, since there is no end to the paths.
                route = getattr(scope.get("route"), "path", "") or "other"
                _REQUESTS.labels(route, message["status"]).observe(time.perf_counter() - began)
            await send(message)

        await self._app(scope, receive, timed)
