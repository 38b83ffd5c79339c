"""Where a chat's program waits for the next message. A replay or fork of a chat ends there."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any

from playhead.executor.transcript import Transcript
from playhead.model.steps import EXCHANGES, Step
from playhead.replay.directives import Answer
from playhead.replay.plan import Plan
from playhead.replay.progress import Progress

if TYPE_CHECKING:
    from playhead.protocol import Begin

LEAVE: Answer = ({"do": "live", "leave": True}, b"")


def _pause_at(step: Step, transcript: Transcript) -> dict[str, Any]:
    """Return how much has been printed, and the reply that this turn of a chat gave.

    The reply is kept apart, since printed text has no times, and redaction moves it about.
    """
    assert step.kind not in EXCHANGES
    printed = b"".join(each.data for each in transcript.printed)
    said = printed[transcript.turn_start :].decode(errors="replace")
    prompt = step.detail.asked.get("prompt", "")
    if "?" not in prompt and len(prompt.split()) < 3:  # As `You: `, which says nothing.
        said = said.removesuffix(prompt)
    returned = transcript.fields.get("extra", {}).get("returned")  # By `module:function`.
    return {"printed": len(printed), "said": returned or said}


def note_pause(step: Step, transcript: Transcript) -> None:
    """Store the chat's last reply in the run's `extra`, the first time only.

    A program that asks again as it exits adds nothing to its reply.
    """
    if not transcript.fields.get("extra", {}).get("pause"):
        transcript.note(extra={"pause": _pause_at(step, transcript)})


def end_pause(step: Step, begin: Begin, transcript: Transcript) -> None:
    """Start a chat's next turn, now that its message has come.

    The step's start moves to now, since the wait for a person is no part of the agent's work.
    """
    pause, now = _pause_at(step, transcript), time.time()
    transcript.turn_start = pause["printed"]
    transcript.note(extra={"returned": None})
    begin.update({"at": now, "extra": {"pause": pause, "waited": now - begin["at"]}})


def is_of_a_later_turn(plan: Plan, step: Step) -> bool:
    """Return whether a fork of a chat ends before it comes to this recorded step."""
    tape, anchor = plan.tape, plan.anchor
    if anchor is None or not tape.recording.run.extra.get("chat"):
        return False
    return any(s.kind == "input" and not tape.tree.scope(s) for s in tape.steps[anchor.n : step.n])


def is_unanswered(plan: Plan, progress: Progress, step: Step) -> bool:
    """Return whether a fork of a chat has no message for this input.

    The later messages answered another reply, so a fork does not send them again.
    """
    tool = progress.tree.scope(step)
    if tool is None:
        return bool(progress.anchored) or not any(plan.tape.unused(step, None, progress.used))
    recorded = progress.matched.get(tool)
    return not (recorded and any(plan.tape.unused(step, recorded.id, progress.used)))
