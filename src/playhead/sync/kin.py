"""Which runs belong together."""

from __future__ import annotations

from playhead.dialects.wire import as_object
from playhead.executor.requests import request_of
from playhead.importers.own import is_run_id
from playhead.model.runs import Run


def start_up_of(run: Run) -> str | None:
    """For a request to a server, the run of that server's own process, which a replay needs."""
    host = as_object((request_of(run.program) or {}).get("start_up")).get("run")
    return host if isinstance(host, str) and is_run_id(host) else None
