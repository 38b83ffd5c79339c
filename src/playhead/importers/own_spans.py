"""A trace that Playhead exported. Beside the GenAI attributes, its spans hold the exact run."""

from __future__ import annotations

import json
from collections.abc import Iterable

from playhead.importers.lines import from_lines
from playhead.importers.spans import TraceSpan
from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording

RUN_ATTRIBUTE, STEP_ATTRIBUTE = "playhead.run", "playhead.step"
ID_ATTRIBUTE = "playhead.run.id"  # Of the resource, so that every span has it.


def exact_recording(spans: Iterable[TraceSpan], format: str) -> Recording | None:
    """Rebuild the exact run from a trace that Playhead exported.

    Return None for any other trace, and if a backend dropped a span or shortened a value.
    """
    said = [span.attributes for span in spans]
    try:
        (run,) = {each[RUN_ATTRIBUTE] for each in said if RUN_ATTRIBUTE in each}
        head, *rest = json.loads(run)
        steps = map(json.loads, {each[STEP_ATTRIBUTE] for each in said if STEP_ATTRIBUTE in each})
        return from_lines(head, [*sorted(steps, key=lambda step: step["n"]), *rest], format)
    except (PlayheadError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
