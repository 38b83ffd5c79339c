"""The step that a job's checks are about, and the writes that only come after it.

An agent often ends by mailing or logging what it did. In a trial that went another way, such a
write is new or stale, which says nothing about the check. So it gets its recorded result.
"""

from __future__ import annotations

import json
from bisect import bisect_left
from collections.abc import Sequence, Set
from dataclasses import dataclass
from urllib.parse import urlsplit

from playhead.checks import Checks
from playhead.experiments.decisions import whole_tools_around
from playhead.inspector.view import RunView
from playhead.model.steps import CALLS, EXCHANGES, Step
from playhead.model.values import plain
from playhead.replay.tape import Tape, is_effect
from playhead.replay.writes import surely_writes

_LONGEST_RECEIPT = 300  # Characters. A longer result is data, which another call would not get.


@dataclass(frozen=True, slots=True)
class Focus:
    """Where in the recording the checks' verdict was settled."""

    step: int | None  # None if only the run's end settles it.
    receipts: dict[str, str]  # What each write after that step gave, by `_target`.

    def receipt_for(self, call: Step) -> str | None:
        """Return the recorded result of a write that only comes after the step, as a stub."""
        return self.receipts.get(_target(call)) if call.kind in (*CALLS, "http") else None


def focus_of(view: RunView, checks: Checks) -> Focus:
    """Find the step that the checks are about. No judge is asked."""
    step = _settled_at(view, checks)
    if step is None and not checks.tools_alone:
        return Focus(None, {})
    tape = Tape(view.recording)
    calls = [s for s in view.steps if s.kind in (*CALLS, "http") and is_effect(s)]
    calls = [s for s in calls if s.id not in tape.entered and not whole_tools_around(tape, s)]
    about = _last_counted(calls, checks.tools_alone) if step is None else step
    earlier = {_target(call) for call in calls if call.n <= about}
    receipts: dict[str, str] = {}
    for call in calls:
        if _target(call) not in earlier and (text := receipt_of(tape, call)) is not None:
            receipts.setdefault(_target(call), text)
    return Focus(step, receipts)


def receipt_of(tape: Tape, call: Step, *, is_write: bool = False) -> str | None:
    """Return a recorded write's result as a stub, or None if it may be data or is no write's.

    With `is_write`, the call is taken for one, whatever the recording shows.
    """
    if call.status != "ok" or not (is_write or surely_writes(tape, call)):
        return None
    text = _result(call)
    is_declared = call.kind not in EXCHANGES and call.detail.tool_class == "write"
    is_short = call.kind != "process" and len(text) <= _LONGEST_RECEIPT
    return text if is_declared or is_short else None


def _settled_at(view: RunView, checks: Checks) -> int | None:
    """Return the first step after which nothing could change the verdict, or None."""
    size = len(view.steps)
    step = bisect_left(range(size + 1), True, key=lambda n: checks.is_settled(view, n))
    return step if step <= size else None


def _last_counted(calls: Sequence[Step], tools: Set[str]) -> int:
    """Return the step that a check is about which fails for want of a call.

    That is the last call of a tool that it names. With none, only the run's last call is later.
    """
    named = [call for call in calls if call.name in tools] or calls[:-1]
    return named[-1].n if named else 0


def _target(call: Step) -> str:
    if call.kind not in EXCHANGES:
        return f"{call.kind} {call.name}"
    address = urlsplit(call.detail.asked.url)
    return f"{call.detail.asked.method} {address.netloc}{address.path}"


def _result(call: Step) -> str:
    if call.kind in EXCHANGES:
        response = call.detail.response
        return response.body.read().decode(errors="replace") if response else ""
    return json.dumps(plain(call.detail.value), ensure_ascii=False)
