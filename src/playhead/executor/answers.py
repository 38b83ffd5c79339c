"""What the executor says to the runtime. An answer is a record whose `do` is one of:

| `do` | the runtime is to |
|---|---|
| `live` | go ahead. A payload holds other arguments, or another body for the `path` |
| `give` | hand the program the outcome in the answer, which has the fields of an `end` record |
| `hold` | wait for a second answer |
| `halt` | stop the program |

A debugger may answer a tool's `end` with `live` or `give` and `amend`, which decides the call anew.
"""

from __future__ import annotations

from collections.abc import Callable
from urllib.parse import urlsplit

from playhead.journal.frames import Record, dump_json
from playhead.journal.steps import outcome_entry
from playhead.model.steps import Exchange, Step
from playhead.replay.decisions import Live, Reuse, Substitute
from playhead.replay.policy import is_local

Answer = tuple[Record, bytes]
Hold = Callable[..., None]  # Tells the runtime that the answer will take a while.

GO: Answer = ({"do": "live"}, b"")
HALT: Answer = ({"do": "halt"}, b"")
ABANDON: Answer = ({"do": "live", "abandon": True}, b"")


def giving(step: Step, decision: Reuse | Substitute) -> Answer:
    record, body = outcome_entry(decision.outcome)
    if record.get("form") == "value":
        del record["form"]  # The function's own kind then decides.
    is_reused = isinstance(decision, Reuse)
    if record.get("form", "").endswith("generator"):
        record["as_recorded"] = is_reused and decision.outcome.origin in ("live", "recorded")
    if is_reused and decision.outcome.extra.get("timed_out"):
        record["hangs"] = True
    also_run = decision.body == "repeat" if isinstance(decision, Reuse) else is_local(step)
    seconds = (decision.outcome.duration_ms or 0) / 1000
    return {**record, "do": "give", "also_run": also_run, "seconds": seconds}, body.read()


def going_live(step: Step, live: Live) -> Answer:
    if isinstance(step.detail, Exchange):
        if live.request is None:
            return GO
        return {"do": "live", "path": urlsplit(live.request.url).path}, live.request.body.read()
    arguments = b"" if live.arguments is None else dump_json(live.arguments)
    return {"do": "live", "access": "guarded" if live.access == "sandbox" else "live"}, arguments
