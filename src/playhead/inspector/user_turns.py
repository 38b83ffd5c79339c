"""What a fork says of its user's turns: who spoke them, and which may not fit."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Literal

from playhead.inspector.shapes import SimulatedUserDocument
from playhead.inspector.view import RunView, SessionView
from playhead.model.steps import Step

QUESTION = re.compile("[?\uff1f\u061f]")
_OTHER_TURNS = (
    "To stop before it: --turns N. To give other turns: --say TEXT, --script FILE or "
    "--simulate-user MODEL."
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
    """Return the first recorded turn that this fork gave after a reply that had changed.

    One that is taken to fit is returned only if all are.
    """
    first = view.run.parent_step if isinstance(view, SessionView) else None
    own = view.steps[(first or 1) - 1 :]  # A session also shows the turns that it shares.
    marked = (step for step in own if step.extra.get("reply_changed"))
    return min(marked, key=lambda step: is_taken_to_fit(view, step), default=None)


def is_taken_to_fit(view: RunView, turn: Step) -> bool:
    """Return whether a failure counts although it comes after this marked turn.

    A turn that is written in the program may be its own next instruction, so it counts unless it
    ignores a question.
    """
    if "--recorded-turns" in view.run.edits:
        return True
    if turn.kind != "model":
        return False
    replies = (
        each.text for each in reversed(view.prompt(turn).messages) if each.role == "assistant"
    )
    return not QUESTION.search(next(replies, ""))


def way_around(turn: Step) -> str:
    """Return what the user can do about a turn that may not fit."""
    how = "It is written in the program, so change it there." if turn.kind == "model" else ""
    return f"{how or _OTHER_TURNS} If it fits all the same: --recorded-turns"


def simulated_user(view: RunView) -> SimulatedUserDocument | None:
    """Return the model that played this fork's user and what it cost, if one did."""
    runs = [turn.run for turn in view.turns] if isinstance(view, SessionView) else [view.run]
    own = (run.extra.get("simulated_user") for run in runs if run.session == view.run.session)
    if not (noted := [each for each in own if isinstance(each, dict)]):
        return None
    costs = [each.get("cost_usd") for each in noted]
    known = [cost for cost in costs if isinstance(cost, int | float)]
    return {"model": str(noted[0].get("model")), "cost_usd": sum(known) if known == costs else None}
