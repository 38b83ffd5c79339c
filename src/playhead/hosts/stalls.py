"""Decides what to do about a program that has gone quiet in a replay or fork.

A server or a worker that Playhead does not hook is recorded as one run. Started again, it waits for
clients that never come.
"""

from __future__ import annotations

from itertools import pairwise

from playhead.replay.plan import Plan, Refuse
from playhead.replay.progress import Progress
from playhead.replay.refusals import left_over

NOTICE_SECONDS = 30
NOTICE = (
    f"the program has made no call for {NOTICE_SECONDS} s, and is still running. If it waits for a "
    "client or a message, none will come.\n  To stop it: Ctrl-C"
)
_LISTENING_SECONDS = 10
_SLACK_SECONDS = 60  # On top of the recording's longest pause.


def refusal(plan: Plan, progress: Progress, quiet: float, port: int | None) -> Refuse | None:
    """Return why to stop a program that has been quiet for so many seconds, or None to wait.

    `port` is where it listens. Only a program that had to be stopped by a signal is given up on.
    """
    run = plan.tape.recording.run
    if not (run.extra.get("signalled") or (run.exit_code or 0) < 0):
        return None
    due = next((step for step in left_over(plan, progress) if step.status != "incomplete"), None)
    if quiet < (_LISTENING_SECONDS if port else _longest_pause(plan) + _SLACK_SECONDS):
        return None
    if due is None and not plan.is_fork:
        return Refuse(verdict="ended", reason="The recording was stopped by a signal here.")
    waits = f"listens on port {port} for a client" if port else "seems to wait for work"
    return Refuse(
        verdict="misuse",
        reason=f"The program {waits}, and none comes when it is run again. It made no call for "
        f"{quiet:.0f} s, and was stopped.",
        hint="Playhead does not know this host. Put @playhead.record on the function that does "
        "one piece of its work, and record again.",
    )


def _longest_pause(plan: Plan) -> float:
    starts = (plan.tape.recording.run.started_at, *(step.started_at for step in plan.tape.steps))
    times = sorted(filter(None, starts))
    return max((later - time for time, later in pairwise(times)), default=0)
