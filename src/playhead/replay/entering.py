"""Steps that are entered: they run in the sandbox, and the tape answers the steps inside them.

They are hand-offs, tools that run an agent, and processes that make steps or are kept open.
"""

from __future__ import annotations

from playhead.model.steps import Step
from playhead.model.values import plain
from playhead.replay.decisions import Live
from playhead.replay.plan import Plan
from playhead.replay.progress import Progress
from playhead.replay.tape import may_be_entered


def enter_past(plan: Plan, step: Step, recorded: Step) -> Live | None:
    """Decide to enter a step before the fork point. Return None if it is not to be entered."""
    if recorded.id not in plan.tape.entered or not may_be_entered(step):
        return None
    if step.name in plan.policy.rerun:
        return None
    return Live(recorded=recorded, entered=True, access="sandbox")


def enter_after_fork(
    plan: Plan, progress: Progress, step: Step, scope: str | None, recorded: Step | None
) -> Live | None:
    """Decide to enter a step after the fork point. Return None if it is not to be entered."""
    tape, policy = plan.tape, plan.policy
    if not may_be_entered(step) or step.name in policy.rerun or step.name in policy.stubs:
        return None
    if not step.extra.get("entered"):
        like = [recorded] if recorded else (s for s in tape.steps if _is_like(s, step))
        if not any(each.id in tape.entered for each in like):
            return None
    # A model words its request anew each time, and the sub-agent may still make the same calls.
    later = (
        each
        for each in tape.unused(step, scope, progress.used)
        if plan.anchor is None or each.id not in plan.past
    )
    return Live(recorded=recorded or next(later, None), entered=True, access="sandbox")


def _is_like(recorded: Step, step: Step) -> bool:
    """Return whether two steps call the same tool, or run commands that start alike."""
    if step.kind != "process" or recorded.kind != "process":
        return recorded.name == step.name and recorded.kind == step.kind
    return _start_of(recorded) == _start_of(step)


def _start_of(process: Step) -> list[str]:
    command = plain(process.detail.asked).get("command") or []
    words = command.split() if isinstance(command, str) else command
    count = 3 if words[1:2] in (["-m"], ["-c"]) else 2
    return list(words[:count])
