"""What a fork says of its user's turns: who spoke them, and which may not fit."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from playhead.inspector.shapes import SimulatedUserDocument
from playhead.inspector.view import RunView, SessionView
from playhead.model.steps import Step

OTHER_TURNS = (
    "To stop before it: --turns N. To give other turns: --say TEXT, --script FILE or "
    "--simulate-user MODEL. If it fits all the same: --recorded-turns"
)


def said_by(step: Step) -> Literal["script", "model"] | None:
    """Return who spoke a user's turn in place of the recorded user, if anybody did."""
    by = step.extra.get("said_by")
    return by if by in ("script", "model") else None


def turn_mark(extra: Mapping[str, object]) -> str | None:
    """Return the word for a user's turn that is not what a person said to this reply."""
    if extra.get("reply_changed"):
        return "reply changed"
    if extra.get("leaves"):
        return "ended here"
    return {"script": "scripted", "model": "simulated"}.get(str(extra.get("said_by")))


def first_after_changed_reply(view: RunView) -> Step | None:
    """Return the first recorded turn that this fork gave after a reply that had changed."""
    first = view.run.parent_step if isinstance(view, SessionView) else None
    own = view.steps[(first or 1) - 1 :]  # A session also shows the turns that it shares.
    return next((step for step in own if step.extra.get("reply_changed")), None)


def trusts_recorded_turns(view: RunView) -> bool:
    """Return whether the fork was told that the recorded turns fit any reply."""
    return "--recorded-turns" in view.run.edits


def simulated_user(view: RunView) -> SimulatedUserDocument | None:
    """Return the model that played this fork's user and what it cost, if one did."""
    runs = [turn.run for turn in view.turns] if isinstance(view, SessionView) else [view.run]
    own = (run.extra.get("simulated_user") for run in runs if run.session == view.run.session)
    if not (noted := [each for each in own if isinstance(each, dict)]):
        return None
    costs = [each.get("cost_usd") for each in noted]
    known = [cost for cost in costs if isinstance(cost, int | float)]
    return {"model": str(noted[0].get("model")), "cost_usd": sum(known) if known == costs else None}
