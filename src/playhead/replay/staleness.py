"""Decides whether a result is stale: it may show a write that went differently in this run."""

from __future__ import annotations

import re

from playhead.model.steps import CALLS, Step, asker_of
from playhead.replay.plan import Live, Plan
from playhead.replay.progress import Progress
from playhead.replay.writes import (
    may_concern,
    namesakes,
    only_reads,
    surely_writes,
    was_made_outside,
)


def is_stale(plan: Plan, progress: Progress, step: Step, recorded: Step) -> bool:
    """Return whether a write, a changed file or other state may have outdated a recorded result."""
    before = recorded.extra.get("state_before")
    if "state" in recorded.extra and step.extra.get("state_before", before) != before:
        return True
    if progress.world_changed or _may_read(plan, recorded, progress.changed_files):
        return True
    reply = asker_of(recorded)
    for write in plan.later_writes:
        # Calls of one reply, and calls that overlapped, have no order between them.
        if write is recorded or (reply and asker_of(write) == reply):
            continue
        earlier, later = (write, recorded) if write.n < recorded.n else (recorded, write)
        overlapped = (later.started_at or 0) < (earlier.ended_at or 0)
        if not overlapped and (write.id in progress.used) != (write is earlier):
            return True
    return False


def _may_read(plan: Plan, recorded: Step, paths: set[str]) -> bool:
    """Return whether a call may read one of these files. A process may read any in the project."""
    if not paths or recorded.kind not in CALLS:
        return False
    has_process = recorded.kind == "process" or "process" in (plan.tape.reach_of(recorded) or ())
    words = set(re.findall(r"[\w.-]+", str(recorded.detail.asked)))
    return any(
        path.rpartition("/")[2] in words
        or (has_process and (path[0] != "/" or path.split("/")[-2] in words))
        for path in paths
    )


def sees_other_writes(plan: Plan, progress: Progress, step: Step, live: Live) -> bool:
    """Return whether a live call may see other writes than those that this run was told of.

    A payment that is made to say "declined" has still been made, so asking again does not help.
    """
    if step.kind not in (*CALLS, "http") or live.entered or not step.controlled:
        return False
    if progress.tree.scope(step) in progress.running:  # The tool around it has the mark.
        return False
    sees_files, sees_outside = step.kind != "http", live.access != "sandbox"
    lingering = progress.lingering
    if (sees_files and "files" in lingering) or (sees_outside and "outside" in lingering):
        return True
    is_read = plan.is_fork and sees_outside and only_reads(plan.tape, step)
    return is_read and _reads_past_a_write(plan, progress, step, live.recorded)


def _reads_past_a_write(plan: Plan, progress: Progress, step: Step, recorded: Step | None) -> bool:
    """Return whether a read may see a write that this run has skipped, or miss one that it stubbed.

    The server holds every write of the recording, also those that this run has yet to come to.
    """
    tape = plan.tape
    for write in plan.later_writes:
        if write.id in progress.as_recorded or not was_made_outside(tape, write):
            continue
        if recorded and write.n < recorded.n:
            # Calls of one reply have no order between them.
            if not asker_of(write) or asker_of(write) != asker_of(recorded):
                return True
        elif not recorded and surely_writes(tape, write) and may_concern(step, write):
            return True
    return any(
        may_concern(step, write)
        and any(surely_writes(tape, each) for each in (write, *namesakes(tape, write)))
        for write in progress.stubbed
    )
