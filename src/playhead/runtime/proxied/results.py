"""Finds tools' results in a request, and puts recorded or edited ones in their place."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from playhead.dialects.calls import history_of, read_item
from playhead.dialects.outline import dialect_named
from playhead.dialects.wire import dump, parse
from playhead.model.edits import ReplaceResult
from playhead.model.messages import Image, Message, ToolCall, ToolResult


class Turn(NamedTuple):
    """The end of a request: the calls of the model's last reply, and the results since."""

    calls: list[ToolCall]
    results: list[ToolResult]

    def take(self, call: ToolCall, *, by_name: bool) -> ToolResult | None:
        """Remove and return the result of a call that a reply has asked for.

        A program may give the call another id. Then its copy in the history has to be found.
        """
        same = [c.id for c in self.calls if (c.name, c.arguments) == (call.name, call.arguments)]
        named = {c.id for c in self.calls if c.name == call.name}
        found = [r for r in self.results if call.id and r.call_id == call.id]
        if not found and (by_name or not call.id):
            found = [r for r in self.results if r.call_id in same and r.name in (None, call.name)]
        if not found and by_name:
            found = [r for r in self.results if call.name == r.name or r.call_id in named - {None}]
        if found:
            self.results.remove(found[0])
        return next(iter(found), None)


def last_turn(messages: Sequence[Message]) -> Turn:
    """Return the last turn of a history."""
    turn, has_reply = Turn([], []), False
    for message in reversed(messages):
        if has_reply and message.role != "assistant":
            break
        has_reply = message.role == "assistant"
        turn.calls[:0] = (part for part in message.parts if isinstance(part, ToolCall))
        turn.results[:0] = (part for part in message.parts if isinstance(part, ToolResult))
    return turn


class Given(NamedTuple):
    """What the model is to get in place of the result that a tool has really given."""

    real: ToolResult
    text: str
    is_error: bool
    is_edit: bool


class GivenResults:
    """The results that are replaced. A program sends each again with every later request."""

    def __init__(self) -> None:
        self._by_call: dict[str | None, list[Given]] = {}
        self._is_needed = False

    def add(self, given: Given) -> None:
        """Note a result. One that stays as it is still tells equal calls apart."""
        real = given.real
        self._by_call.setdefault(real.call_id or real.name, []).append(given)
        self._is_needed |= (real.text, real.is_error) != (given.text, given.is_error)

    def put_into(self, dialect_name: str, body: bytes) -> bytes:
        """Return a request's body with the given results."""
        if not self._is_needed or not isinstance(fields := parse(body), dict):
            return body
        dialect, has_changed = dialect_named(dialect_name), False
        left: dict[str | None, list[Given]] = {k: v[:] for k, v in self._by_call.items()}
        for item in history_of(dialect, fields):
            parts: Any = (part for message in read_item(dialect, item) for part in message.parts)
            for index, result in enumerate(p for p in parts if isinstance(p, ToolResult)):
                if edit := _replacement(result, left.get(result.call_id or result.name, [])):
                    dialect.set_result(item, index, edit)
                    has_changed = True
        return dump(fields) if has_changed else body


def _replacement(result: ToolResult, candidates: list[Given]) -> ReplaceResult | None:
    """Take the first candidate that is for this result, and return its edit if there is one."""
    given = next((each for each in candidates if each.real.text == result.text), None)
    if given is None and result.call_id and len(candidates) == 1:
        given = candidates[0]  # The program has added to the result, or has shortened it.
    if given is None:
        return None
    candidates.remove(given)
    text = given.text
    if not given.is_edit:
        has_picture = any(isinstance(each, Image) for each in result.attachments)
        if has_picture or given.real.text not in result.text:
            return None
        text = result.text.replace(given.real.text, text, 1)
    if (text, given.is_error) == (result.text, result.is_error):
        return None
    return ReplaceResult(result.call_id, result.name or "", text, given.is_error)
