"""What a person is told before a replay or fork, and when it stops short."""

from __future__ import annotations

import difflib
from collections.abc import Iterator

from playhead.executor.controller import Verdict
from playhead.executor.plan import ForkSpec, parse_policy
from playhead.inspector.control import control_advice, seen_in, uncontrolled_tools
from playhead.inspector.view import RunView
from playhead.model.steps import value_of
from playhead.model.values import is_lossy

_KINDS = {"model": "model call", "http": "HTTP call", "input": "input"}


def gaps(view: RunView) -> list[str]:
    """Return a caution for each part of the run that could not be recorded."""
    return [f"run {view.run.id} is incomplete. {problem}" for problem in view.run.problems]


def cautions(view: RunView) -> Iterator[str]:
    """Yield a warning for each thing that may keep the run from replaying exactly."""
    yield from gaps(view)
    for name in uncontrolled_tools(view.steps):
        yield (
            f"{name} is not controlled, so its code runs again, in the sandbox.\n"
            f"  {control_advice(name, seen_in(view.steps, name))}"
        )
    lossy = (s for s in view.steps if s.kind != "state" and is_lossy(value_of(s)))
    for name in dict.fromkeys(step.name for step in lossy):
        yield (
            f"part of what {name} returned could not be stored. "
            "The program gets a stand-in that only prints the same."
        )


def likely_slips(view: RunView, spec: ForkSpec) -> Iterator[str]:
    """Yield a warning for an `--allow` that looks mistyped."""
    named = [permit.target for permit in parse_policy(spec.allow).permits]
    if tools := [name for name in named if ":" not in name and name not in ("all", "sandbox")]:
        known = {step.name for step in view.steps}
        known |= {tool.name for step in view.model_steps[-1:] for tool in view.prompt(step).tools}
        for name in (name for name in tools if name not in known):
            for close in difflib.get_close_matches(name, known, 1, 0.8):
                yield f"--allow names {name}, which this run does not have. Is it {close}?"


def place(verdict: Verdict, step_number: int | None) -> str:
    """Return where a verdict fell, as in ` at step 12 (model call, agent.py:48)`."""
    call = verdict.call or verdict.refusal.recorded
    details = verdict.source or ""
    if call:
        kind = _KINDS.get(call.kind, f"{call.kind} {call.name}")
        details = ", ".join(filter(None, (kind, details or call.source)))
    if step_number is None:
        return f" at {details}" if details else ""
    return f" at step {step_number}" + (f" ({details})" if details else "")


def report(subject: str, verdict: Verdict, step_number: int | None, hint: str | None = None) -> str:
    """Return the message for a replay or fork that stopped: place, reason and next step."""
    refusal = verdict.refusal
    verb = {"diverged": "diverged", "blocked": "was blocked"}.get(refusal.verdict, "stopped")
    lines = [f"{subject} {verb}{place(verdict, step_number)}", refusal.reason, refusal.hint or hint]
    return "\n  ".join(filter(None, lines))
