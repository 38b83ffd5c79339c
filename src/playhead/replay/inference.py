"""Infers how to treat a tool with no declared class from what its recorded calls reached.

An inferred class never opens a way out. At most it lets a call run inside the sandbox.
"""

from __future__ import annotations

from typing import Literal

from playhead.model.steps import Step, is_unskippable
from playhead.replay.plan import Plan
from playhead.replay.policy import is_local
from playhead.replay.progress import Progress
from playhead.replay.writes import namesakes

# `repeat`: its body runs for its changes to the program's memory, and the program still gets the
# recorded result. `lose`: it made such changes, and cannot run.
Skipping = Literal["skip", "repeat", "lose"]


def is_harmless(plan: Plan, progress: Progress, call: Step) -> bool:
    """Return whether an unclassed tool is inferred to change nothing but the program's memory."""
    if not (progress.kernel_enforces and _is_unclassed(call)):
        return False
    if is_unskippable(call):  # Only a call by which an agent hands in its answer is known to be.
        like = namesakes(plan.tape, call)
        return bool(like) and all(map(_only_hands_in, like))
    reach = plan.tape.reach_by_name.get(call.name)
    return reach is not None and (
        reach <= {"memory"} or (reach == {"memory", "unseen"} and not plan.policy.opens_network)
    )


def skipping(plan: Plan, progress: Progress, call: Step, recorded: Step) -> Skipping:
    """Decide what becomes of a tool's body when its recorded result is reused."""
    if is_local(call):
        return "repeat"
    reach = plan.tape.reach_of(recorded)
    if reach is None or not _is_unclassed(call):
        return "skip"
    is_as_recorded = recorded.origin in ("live", "recorded")
    if "memory" not in reach:
        return "repeat" if is_as_recorded and is_harmless(plan, progress, call) else "skip"
    return "repeat" if is_as_recorded and stays_inside(plan, progress, recorded) else "lose"


def stays_inside(plan: Plan, progress: Progress, recorded: Step) -> bool:
    """Return whether a recorded call can be made again in the sandbox, with no real effect."""
    reach = plan.tape.reach_of(recorded)
    if reach is None or not progress.kernel_enforces:
        return False
    # A connection that an allowed call has opened would carry this one's writes too.
    return not ("net" in reach or ("unseen" in reach and plan.policy.opens_network))


def differing(
    plan: Plan, progress: Progress, call: Step, recorded: Step, memory: int | None
) -> Literal["stale", "lose"] | None:
    """Judge a reused result after the tool ran again and returned something else.

    Return `stale` if the fork has changed a file or the objects that the tool found. Otherwise the
    outside world has changed and the recorded result stands: return `lose` if the tool changed
    memory in the recording, or else None.
    """
    if not _is_unclassed(call) or recorded.stale:
        return None
    has_other_input = progress.changed_files or memory != recorded.extra.get("memory", memory)
    if progress.forked_at and has_other_input and (not plan.anchor or recorded.id not in plan.past):
        return "stale"
    return "lose" if "memory" in recorded.extra.get("reach", ()) else None


def _only_hands_in(recorded: Step) -> bool:
    return "unanswered" in recorded.extra and "changed" not in recorded.extra


def _is_unclassed(call: Step) -> bool:
    return call.kind == "tool" and call.detail.tool_class == "unknown"
