"""Another tool's trace as the tape. It has the messages, and not the bytes or Python values."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from playhead.model.errors import PlayheadError
from playhead.model.messages import Image, Message, Prompt, ToolCall
from playhead.model.steps import Invocation, Step
from playhead.model.values import as_text, parse_value, plain, tagged

_NEEDED = {"reply": "the model's reply", "result": "its result"}


def is_foreign(step: Step) -> bool:
    return step.origin == "imported"


def lacks(step: Step) -> list[str]:
    return list(step.extra.get("lacks", ())) if is_foreign(step) else []


def comparable(recorded: Step, prompt: Prompt) -> dict[str, Any]:
    """As much of a prompt as the trace has of the recorded one, with nothing that tracers drop."""
    missing = lacks(recorded)
    if "prompt" in missing or "history" in missing:
        return {}
    return {"messages": [said for said in map(_said, prompt.messages) if len(said) > 1]}


def _said(message: Message) -> dict[str, Any]:
    content = parse_value(message.text) if message.role == "tool" else message.text.strip()
    calls = [
        {"name": p.name, "arguments": p.arguments} for p in message.parts if isinstance(p, ToolCall)
    ]
    images = sum(isinstance(part, Image) for part in message.parts)
    fields = {"content": content, "tool_calls": calls, "images": images}
    return {"role": message.role, **{name: value for name, value in fields.items() if value}}


def for_call(recorded: Step, call: Step) -> Step:
    """The step, with its value as this program's function would have returned it.

    A trace often has only the text that went to the model. Most loops make that with `json.dumps`;
    where the function does so itself, the runtime says that it gives text.
    """
    if missing := [_NEEDED[part] for part in lacks(recorded) if part in _NEEDED]:
        raise PlayheadError(
            f"The trace lacks {missing[0]} at step {recorded.n}, which the program needs.",
            "Fork at that step and supply it, with --reply or --result.",
        )
    return with_its_value(recorded, call)


def with_its_value(recorded: Step, call: Step) -> Step:
    if not (is_foreign(recorded) and isinstance(recorded.detail, Invocation)):
        return recorded
    value = plain(recorded.detail.value)
    if call.extra.get("gives_text"):
        value = as_text(value)
    elif isinstance(value, str):
        parsed = parse_value(value)
        # A number only if it would be written the same again, which `1.10` would not.
        value = parsed if value[:1] in ('"', "[", "{") or as_text(parsed) == value else value
    return replace(recorded, detail=replace(recorded.detail, value=tagged(value)))


def serves_same_request(recorded: Step, call: Step, asker: Step | None) -> bool:
    """A trace has the model's arguments, which the program may convert or add to."""
    before, now = recorded.detail, call.detail
    if not (
        is_foreign(recorded) and isinstance(before, Invocation) and isinstance(now, Invocation)
    ):
        return False
    same_id = before.call_id is None or before.call_id == now.call_id
    return asker is not None and before.asked_by == asker.id and same_id
