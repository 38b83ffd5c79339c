"""Whether a trial got as far as the program would have gone by itself."""

from __future__ import annotations

from dataclasses import dataclass

from playhead.inspector.view import RunView
from playhead.model.steps import Step, response_of
from playhead.replay.refusals import describe


@dataclass(frozen=True, slots=True)
class Cut:
    reason: str
    steps: int  # How many steps it made on its own merits.


def cut_short(view: RunView) -> Cut | None:
    """Return why and where a trial stopped early, or None if it ran to its end."""
    if lost := _lost_call(view):
        return Cut(f"lost to a provider error: {_trouble(view, lost)}", lost.n)
    run = view.run
    if run.status in ("ok", "error"):
        return None
    blocked = next((step for step in view.steps if step.status == "blocked"), None)
    if blocked:
        return Cut(f"blocked at {describe(blocked)}", len(view.steps))
    why = (run.reason or "").partition("\n")[0]
    return Cut(f"{run.status}: {why}" if why else run.status, len(view.steps))


def stale_step(view: RunView) -> str | None:
    """Say which step's result may be out of date, or return None if there is none."""
    if lost := next((step for step in view.steps if step.extra.get("lost_memory")), None):
        return f"lacks what {lost.name} changed in the program's memory: it could not run again"
    stale = next((step for step in view.steps if step.stale), None)
    if stale is None:
        return None
    return f"used a stale result of {stale.name}: what came before it went differently"


def _lost_call(view: RunView) -> Step | None:
    """A live model call that failed, and that no later call made up for."""
    answered = [step for step in view.model_steps if not _trouble(view, step)]
    last = max((step.started_at or 0 for step in answered if step.status == "ok"), default=0)
    for step in view.model_steps:
        if step.origin == "live" and (step.ended_at or 0) > last and _trouble(view, step):
            return step
    return None


def _trouble(view: RunView, step: Step) -> str | None:
    response = response_of(step)
    if response and response.status >= 400:
        return f"HTTP {response.status}"
    if step.error and step.status == "error":
        return None if "Cancelled" in step.error.type else str(step.error)
    return view.reply(step).error
