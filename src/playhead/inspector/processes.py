"""A process step in words: how it ended, what it printed, and whether that is a failure."""

from __future__ import annotations

from typing import Any

from playhead.model.steps import Step
from playhead.model.values import as_text, plain

_MARKS = {"kept_open": "kept open", "timed_out": "timed out", "sign_in": "sign-in"}


def has_failed(step: Step) -> bool:
    """Say whether a step went wrong. An exit status is an answer, as when `grep` finds nothing."""
    has_answered = _exit_code(step) > 0 and not (step.error or step.extra.get("timed_out"))
    return step.status == "error" and not has_answered


def answered_with(step: Step) -> str | None:
    """Give `exit 1` where that, and no failure, is why a step has the status `error`."""
    return ending(step) if step.status == "error" and not has_failed(step) else None


def ending(step: Step) -> str:
    """Give `exit 0` or `signal 9`. It is empty for a process that has not ended."""
    if _result(step).get("exit_code") is None:
        return ""
    code = _exit_code(step)
    return f"exit {code}" if code >= 0 else f"signal {-code}"


def printed(step: Step) -> str:
    """Give the output that says most: its errors if it failed, and else its standard output."""
    streams = ("stderr", "stdout") if _exit_code(step) else ("stdout", "stderr")
    texts = (as_text(_result(step).get(name) or "").strip() for name in streams)
    return next(filter(None, texts), "")


def process_marks(step: Step) -> list[str]:
    """Return a process step's marks, such as `timed out` or `signal 9`."""
    marks = [word for name, word in _MARKS.items() if step.extra.get(name)]
    if _exit_code(step) < 0 and not marks:
        marks.append(ending(step))
    return marks


def _result(step: Step) -> dict[str, Any]:
    if step.kind != "process":
        return {}
    value = plain(step.detail.value)
    return value if isinstance(value, dict) else {}


def _exit_code(step: Step) -> int:
    code = _result(step).get("exit_code")
    return code if isinstance(code, int) else 0
