"""The steps at which a run could have gone another way."""

from __future__ import annotations

from playhead.executor.plan import ForkSpec, parse_policy
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.steps import EXCHANGES, TOOLS, Step
from playhead.workspace.settings import Settings


def decision_steps(view: RunView, fork: ForkSpec, settings: Settings) -> list[Step]:
    """Return the model calls that can be asked again, or raise PlayheadError if there is none.

    One inside a tool counts only if that tool may run.
    """
    policy = parse_policy((*settings.texts("allow"), *fork.allow), fork.rerun, fork.stub)
    found: list[Step] = [
        step
        for step in view.model_steps
        if step.kind in EXCHANGES
        and "embed" not in (step.detail.asked.dialect or "")
        and all(
            policy.may_run(outer) or not outer.controlled
            for outer in view.ancestors(step)
            if outer.kind in TOOLS
        )
    ]
    if not found:
        raise PlayheadError(
            f"Run {view.run.id} has no model call that can be asked again.",
            "If its calls are inside a tool, let that tool run: --allow TOOL."
            if view.model_steps
            else None,
        )
    return found
