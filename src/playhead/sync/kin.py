"""Which runs belong together."""

from __future__ import annotations

from playhead.importers.own import is_run_id
from playhead.model.runs import Run


def start_up_of(run: Run) -> str | None:
    """Only if it is an id: the run may have come from anywhere."""
    host = run.program and run.program.start_up
    return host if host and is_run_id(host) else None
