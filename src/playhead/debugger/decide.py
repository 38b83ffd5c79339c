"""Pure functions that adapt a fork's decisions to a debug session."""

from __future__ import annotations

from playhead.changes.ledger import Ledger, in_place_of, is_a_tools_own
from playhead.model.steps import Step
from playhead.replay.decide import decide
from playhead.replay.inference import skipping
from playhead.replay.plan import Call, Decision, Live, Plan, Refuse, Reuse
from playhead.replay.progress import Progress
from playhead.replay.tape import is_effect


def session_decision(
    plan: Plan, progress: Progress, call: Call, ledger: Ledger, *, is_live: bool
) -> Decision:
    """Decide a call as a fork would, but reuse a known outcome in place of running it again."""
    step, decision = call.step, decide(plan, progress, call)
    if is_live and not plan.tape.recording.run.id and not (step.kind == "model" and plan.rewrites):
        # What protects a recording, such as detaching a stored conversation, has no place here.
        return decision if isinstance(decision, Live) and step.kind != "model" else Live(forks=True)
    if is_live and step.kind == "input" and progress.forked_at:
        return Live(forks=True)
    may_run = isinstance(decision, Live) and decision.access != "sandbox"
    may_run = may_run and not (decision.recorded and decision.recorded.extra.get("sign_in"))
    is_blocked = isinstance(decision, Refuse) and decision.verdict == "blocked"
    is_call = step.kind != "model" and is_effect(step) and not is_a_tools_own(progress, step)
    if not ((may_run or is_blocked) and is_call):
        return decision
    if (recorded := decision.recorded) and recorded.status in ("ok", "error"):
        body = skipping(plan, progress, step, recorded)
        return Reuse(recorded=recorded, outcome=recorded, stale=True, body=body, forks=True)
    match = ledger.find(plan, call)
    return in_place_of(plan, progress, call, decision, match) if match else decision


def leaves_recording(step: Step, decision: Decision) -> bool:
    """Return whether the decision makes a real call, or refuses one."""
    if isinstance(decision, Live):
        return is_effect(step) and not decision.entered
    return isinstance(decision, Refuse)


def counterpart(plan: Plan, progress: Progress, call: Call) -> Step | None:
    """Return the recorded step that the call stands for, even if that has no outcome."""
    step, tape = call.step, plan.tape
    if step.id in progress.matched:
        return progress.matched[step.id]
    if not step.controlled:
        alike = [s for s in tape.steps if not s.controlled and s.name == step.name]
        turn = sum(not s.controlled and s.name == step.name for s in progress.tree.by_id.values())
        return alike[turn - 1] if turn <= len(alike) else None
    tool = progress.tree.scope(step)
    if tool and tool not in progress.matched:
        return None
    scope = tool and progress.matched[tool].id
    return tape.match(step, scope, progress.used, progress.bound) if is_effect(step) else None


def allowed(decision: Decision) -> Decision:
    """Turn a blocked call into a live one, once the user has confirmed it."""
    if isinstance(decision, Refuse) and decision.target:
        return Live(recorded=decision.recorded, forks=True)
    return decision
