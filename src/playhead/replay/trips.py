"""Judges what the guard caught: a connection, a file write or a new process."""

from __future__ import annotations

import shlex
from typing import Any

from playhead import dialects
from playhead.model.steps import Exchange, Invocation
from playhead.replay.decide import may_run_uncontrolled
from playhead.replay.decisions import Refuse
from playhead.replay.plan import Plan
from playhead.replay.progress import Progress


def judge_trip(plan: Plan, progress: Progress, trip: dict[str, Any]) -> Refuse | None:
    """None if it may go ahead."""
    tool = progress.tree.by_id.get(trip["tool"] or "")
    above = (0, trip["parent"]) if trip.get("parent") else ()
    waiting = [*trip["during"], *(call for pid in above for call in progress.unserved.get(pid, ()))]
    during = [asked for asked in waiting if not _is_output(plan, progress, asked)]
    if tool and isinstance(tool.detail, Invocation):
        during = [{"name": tool.name, "arguments": tool.detail.asked, "tool_class": "local"}]
    suspects = [asked["name"] for asked in during if not may_run_uncontrolled(plan, asked)]
    host, action = trip["host"], trip["action"]
    if during and not suspects:
        return None
    if host:
        if plan.policy.allows(f"net:{host}", f"net:{host}:{trip['port']}"):
            return None
        target, why = f"net:{host}", "and that connection is not on the tape"
    elif suspects:
        target = suspects[0]
        why = (
            f"inside {target}, which is declared local"
            if tool
            else f"while it may be serving {target}, a tool that Playhead does not control"
        )
        if tool and tool.id in progress.entered:
            watched = tool.extra.get("watched")
            cause = "holds the agent's state" if watched else "leads to an agent"
            why = f"inside {target}, which runs again because it {cause}"
            if watched or not tool.extra.get("entered"):
                why += ' (class it as "write" under [tools] to have its recorded result reused)'
    else:
        return None
    return Refuse(
        verdict="blocked",
        reason=f"The program tried to {action}, {why}. It was stopped.",
        hint=f"To let it: --allow {shlex.quote(target)}",
        target=target,
    )


def _is_output(plan: Plan, progress: Progress, asked: dict[str, Any]) -> bool:
    """A tool that the model was made to call, and that never answers, only shapes its output."""
    model = progress.tree.by_id.get(asked["asked_by"])
    if model is None or not isinstance(model.detail, Exchange):
        return False
    answered = any(step.kind == "tool" and step.name == asked["name"] for step in plan.tape.steps)
    return not answered and dialects.read_prompt(model.detail.asked).forced_tool == asked["name"]
