"""The steps at which a run could have gone another way."""

from __future__ import annotations

from collections.abc import Sequence

from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.steps import TOOLS, Step, is_embedding
from playhead.replay.tape import Tape


def decision_steps(view: RunView, until: int | None = None) -> list[Step]:
    """Return the model calls up to a step, sub-agents' included. Raise PlayheadError if none."""
    found = [step for step in view.model_steps if not is_embedding(step)]
    if not found:
        raise PlayheadError(f"Run {view.run.id} has no model call that can be asked again.")
    if until is not None and until < found[0].n:
        raise PlayheadError(
            f"Run {view.run.id} fails the check before its first model call, so no reply is to "
            "blame.",
            f"To see the steps before that call: playhead show {view.run.id}",
        )
    return [step for step in found if until is None or step.n <= until]


def asked_from(view: RunView, decisions: Sequence[Step]) -> dict[int, int]:
    """Return, for each decision, the step from which on every fork up to it asks it anew.

    A fork reuses a later reply that was edited, that overlapped the fork's own step, or that is
    inside a tool which is answered whole.
    """
    tape, firsts, opening = Tape(view.recording), {}, dict[str, int]()
    latest_end = 0.0
    for place, step in enumerate(decisions):
        starts = [opening.setdefault(tool.id, place) for tool in whole_tools_around(tape, step)]
        began = step.started_at or 0
        if latest_end > began:
            starts += [i + 1 for i in range(place) if (decisions[i].ended_at or 0) > began]
        latest_end = max(latest_end, step.ended_at or 0)
        first = place if step.origin == "edited" else max(starts, default=0)
        firsts[step.n] = decisions[first].n
    return firsts


def whole_tools_around(tape: Tape, step: Step) -> list[Step]:
    """Return the tools around a step that a replay answers whole, and does not enter."""
    tools = (outer for outer in tape.tree.ancestors(step) if outer.kind in TOOLS)
    return [tool for tool in tools if tool.controlled and tool.id not in tape.entered]
