"""Turns a decision into what the runtime is told: a `Directive` of the protocol, and a payload."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast
from urllib.parse import urlsplit

from playhead.journal.frames import dump_json
from playhead.journal.steps import outcome_entry
from playhead.model.steps import EXCHANGES, Step
from playhead.replay.plan import Decision, Live, Reuse, Substitute
from playhead.replay.policy import is_local

if TYPE_CHECKING:
    from playhead.protocol import Directive, StateChange

Answer = tuple["Directive", bytes]

GO: Answer = ({"do": "live"}, b"")
HALT: Answer = ({"do": "halt"}, b"")
ABANDON: Answer = ({"do": "live", "abandon": True}, b"")


def given(outcome: Step) -> Answer:
    """Tell the runtime to hand the program this step's outcome."""
    fields, body = outcome_entry(outcome)
    return cast("Directive", {**fields, "do": "give"}), body.read()


def giving(step: Step, decision: Reuse | Substitute) -> Answer:
    """Tell the runtime to answer a call with the decision's outcome, and how to act it out."""
    outcome, is_reused = decision.outcome, isinstance(decision, Reuse)
    directive, payload = given(outcome)
    if directive.get("form") == "value":
        del directive["form"]  # The function's own kind then decides.
    if directive.get("form", "").endswith("generator"):
        directive["as_recorded"] = is_reused and outcome.origin in ("live", "recorded")
    if is_reused and outcome.extra.get("timed_out"):
        directive["hangs"] = True
    if outcome.extra.get("leaves"):
        directive["leave"] = True
    if isinstance(decision, Reuse):
        directive["also_run"] = decision.body == "repeat"
    else:
        directive["also_run"] = is_local(step)
    if (change := _state_change(decision, directive["also_run"])) is not None:
        directive["state"] = change
    directive["seconds"] = (outcome.duration_ms or 0) / 1000
    return directive, payload


def giving_result(outcome: Step, decision: Decision) -> Answer:
    """Tell the proxy what the model is to get in place of an unskippable tool's own result."""
    directive, payload = given(outcome)
    origin = decision.origin if isinstance(decision, Substitute) else outcome.origin
    directive["failed"] = outcome.status == "error"
    directive["is_edit"] = origin in ("edited", "stubbed")
    return directive, payload


def _state_change(decision: Reuse | Substitute, also_runs: bool) -> StateChange | None:
    """Return the change to a framework's state that goes with a tool's given outcome.

    A body that runs on other state than in the recording makes its own.
    """
    if isinstance(decision, Reuse):
        return None if also_runs and decision.stale else decision.outcome.extra.get("state")
    if also_runs or decision.outcome.error or not decision.recorded or decision.recorded.error:
        return None
    return decision.recorded.extra.get("state")


def going_live(step: Step, live: Live) -> Answer:
    """Tell the runtime to make the call, with any edited request or arguments."""
    if step.kind in EXCHANGES:
        if live.request is None:
            return GO
        return {"do": "live", "path": urlsplit(live.request.url).path}, live.request.body.read()
    arguments = b"" if live.arguments is None else dump_json(live.arguments)
    return {"do": "live", "access": "guarded" if live.access == "sandbox" else "live"}, arguments
