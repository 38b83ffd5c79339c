"""Each use of a tool as a whole: who asked, the step that ran it, and what the model was told."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Any

from playhead.inspector.conversations import ModelCall, calls_by_step, result_of
from playhead.inspector.view import RunView, per_view
from playhead.model.messages import Message, ToolResult
from playhead.model.steps import EXCHANGES, TOOLS, Invocation, Step
from playhead.model.values import plain

_FAILURE = re.compile(
    r"\s*(\w*(error|exception)\b\s*[:(\-\d]|error\b|an error occurred|traceback \(most"
    r"|failed\b|fatal:|(\w+\.)+\w*(error|exception):"
    # As in `SQL Error: no such table`, and not in `Standard error: 0.02` or `Last error: none`.
    r"|(?!no |standard |last )\w+ (error|exception): *(?!none|null)[^\s\d.+-])",
    re.IGNORECASE,
)


@dataclass(slots=True, eq=False, repr=False)
class Use:
    name: str
    arguments: Any
    call_id: str | None = None
    asker: ModelCall | None = None  # None where the program called it unasked.
    step: Step | None = None  # None where nothing ran.
    message: Message | None = None  # Its result, as a model first saw it.
    reader: ModelCall | None = None  # That model's call.

    @property
    def told(self) -> ToolResult | None:
        return result_of(self.message) if self.message else None

    @property
    def value(self) -> Any:
        if self.step and self.step.kind not in EXCHANGES:
            return opened(plain(self.step.detail.value))
        return opened(self.message.text) if self.message else None

    @property
    def n(self) -> int:
        """The step that stands for it."""
        step = self.step or (self.asker.step if self.asker else None)
        return step.n if step else 0


@per_view
def uses(view: RunView) -> tuple[Use, ...]:
    """Return each use of a tool, in the order in which they were asked for."""
    found: list[Use] = []
    unrun: dict[str, list[Use]] = {}
    unread: dict[str, list[Use]] = {}
    by_step = calls_by_step(view)
    for step in view.steps:
        if call := by_step.get(step.id):
            _read_results(call, unread)
            for asked in call.reply.tool_calls:
                found.append(use := Use(asked.name, asked.arguments, asked.id, call))
                unrun.setdefault(use.name, []).append(use)
                unread.setdefault(use.call_id or use.name, []).append(use)
        elif step.kind in TOOLS:
            waiting = unrun.get(step.name, [])
            if ran := _asked_for(step.detail, waiting):
                ran.step = step
                waiting.remove(ran)
            else:
                found.append(Use(step.name, plain(step.detail.arguments), step=step))
    return tuple(found)


def opened(value: Any) -> Any:
    """Parse a string that holds JSON, as most tools' results do. Return other values unchanged."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return json.loads(value, parse_constant=str)
        except (ValueError, RecursionError):
            return value
    return value


def reads_as_error(value: Any) -> bool:
    """Say whether a tool's result reports an error, as `{"ok": false}` or `Error: ...` does."""
    value = opened(value)
    if isinstance(value, dict):
        denied = any(value.get(key) is False for key in ("ok", "success"))
        return denied or bool(value.get("error")) or value.get("status") == "error"
    return isinstance(value, str) and bool(_FAILURE.match(value))


def _asked_for(detail: Invocation, waiting: list[Use]) -> Use | None:
    if detail.call_id:
        return next((use for use in reversed(waiting) if use.call_id == detail.call_id), None)
    latest = [use for use in waiting if use.asker is waiting[-1].asker and use.message is None]
    arguments = plain(detail.asked)
    return next((use for use in latest if use.arguments == arguments), next(iter(latest), None))


def _read_results(call: ModelCall, unread: dict[str, list[Use]]) -> None:
    for message in call.added:
        result = result_of(message)
        if result and (waiting := unread.get(result.call_id or result.name or "")):
            use = next(use for use in waiting if use.asker is waiting[-1].asker)
            use.message, use.reader = message, call
            waiting.remove(use)
