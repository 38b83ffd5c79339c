"""Lets a trace imported from another tool serve as the tape.

Such a trace has the messages, but not the bytes or the Python values.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from playhead.model.errors import PlayheadError
from playhead.model.messages import Image, Message, Prompt, ToolCall
from playhead.model.steps import EXCHANGES, Invocation, Step
from playhead.model.values import as_text, parse_value, plain, tagged

_NEEDED = {"reply": "the model's reply", "result": "its result"}


def is_foreign(step: Step) -> bool:
    """Return whether the step comes from another tool's trace."""
    return step.origin == "imported"


def lacks(step: Step) -> list[str]:
    """Return the names of the parts that an imported step is missing, such as `reply`."""
    return list(step.extra.get("lacks", ())) if is_foreign(step) else []


def comparable(recorded: Step, prompt: Prompt) -> dict[str, Any]:
    """Reduce a prompt to the parts that can be compared with an imported step."""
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
    """Return the recorded step as the answer to `call`. Raise if the trace lacks its result."""
    if missing := [_NEEDED[part] for part in lacks(recorded) if part in _NEEDED]:
        raise PlayheadError(
            f"The trace lacks {missing[0]} at step {recorded.n}, which the program needs.",
            "Fork at that step and supply it, with --reply or --result.",
        )
    return with_its_value(recorded, call)


def with_its_value(recorded: Step, call: Step) -> Step:
    """Return an imported step with its value as the program's function would have returned it.

    A trace often has only the text that went to the model, which most loops make with `json.dumps`.
    That text is parsed, unless the runtime says that the function itself returns text.
    """
    if not (is_foreign(recorded) and recorded.kind not in EXCHANGES):
        return recorded
    value = plain(recorded.detail.value)
    if call.extra.get("gives_text"):
        value = as_text(value)
    elif isinstance(value, str):
        parsed = parse_value(value)
        # A number only if it would be written the same again, which `1.10` would not.
        if value[:1] in ('"', "[", "{") or as_text(parsed) == value:
            value = parsed
    return replace(recorded, detail=replace(recorded.detail, value=tagged(value)))


def serves_same_request(recorded: Step, call: Step, asker: Step | None) -> bool:
    """Return whether an imported tool step and a call answer the same request from the model.

    Arguments are not compared: a trace has the model's, which the program may convert or add to.
    """
    before, now = recorded.detail, call.detail
    if not (
        is_foreign(recorded) and isinstance(before, Invocation) and isinstance(now, Invocation)
    ):
        return False
    same_id = before.call_id is None or before.call_id == now.call_id
    return asker is not None and before.asked_by == asker.id and same_id
