"""Puts a conversation in the shape that every provider accepts.

Each call gets an id that is valid everywhere and used once. Each result gets its call's id and
name, and results come in the order of their calls, which is how Gemini pairs them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from playhead.dialects.translation.request import Uncarried
from playhead.dialects.wire import FIELDS, as_object
from playhead.model.messages import Image, Message, Opaque, Part, Text, ToolCall, ToolResult

_VALID_ID = re.compile(r"[a-zA-Z0-9_-]{1,40}")
_DROPPED_FIELDS = ("detail", "mediaResolution")


def read_history(messages: tuple[Message, ...]) -> list[Message]:
    """Return the messages in that shape. Raise `Uncarried` for a part that cannot be translated."""
    calls = _Calls()
    kept: list[Message] = []
    for message in messages:
        parts = tuple(map(calls.linked, _portable(message.parts, message)))
        if not parts:
            continue
        # Responses makes an item of each call, and the others want a turn's calls together.
        if kept and message.role == kept[-1].role == "assistant" and _calls(kept[-1].parts + parts):
            kept[-1] = replace(kept[-1], parts=kept[-1].parts + parts)
        else:
            kept.append(replace(message, parts=parts))
    if not kept:
        raise Uncarried("a request with no messages")
    return [
        message
        for role, run in groupby(kept, lambda message: message.role)
        for message in (sorted(run, key=calls.position) if role == "tool" else run)
    ]


def _calls(parts: tuple[Part, ...]) -> bool:
    return any(isinstance(part, ToolCall) for part in parts)


def _portable(parts: tuple[Part, ...], message: Message) -> Iterator[Part]:
    for part in parts:
        match part:
            case Text(text) if text.strip():
                yield part
            case Image(url):
                yield _checked_image(url, message)
            case ToolCall():
                yield part
            case ToolResult(attachments=attachments):
                images = (p for p in _portable(attachments, message) if isinstance(p, Image))
                yield replace(part, attachments=tuple(images))
            case Opaque("refusal", raw):
                yield Text(str(as_object(raw).get("refusal", raw)))
            case Opaque(kind, raw) if kind == FIELDS:
                if names := [name for name in raw if raw[name] and name not in _DROPPED_FIELDS]:
                    raise Uncarried(f"the field {names[0]} in the {message.role}'s message")
            case Opaque("additional_tools"):  # They are among the request's tools.
                pass
            case Opaque(kind):
                raise Uncarried(f"the {kind} part of the {message.role}'s message")


def _checked_image(url: str, message: Message) -> Image:
    if message.role not in ("user", "tool"):
        raise Uncarried(f"an image in the {message.role}'s message")
    stored = "generativelanguage.googleapis.com/" in url[:60]
    if stored or not re.match(r"https?://|data:[^;,]+;base64,", url):
        raise Uncarried(f"the image at {url[:80]}")
    return Image(url)


class _Calls:
    def __init__(self) -> None:
        self._positions: dict[str | None, int] = {}
        self._unanswered: list[tuple[str | None, ToolCall]] = []  # With the id that each came with.

    def linked(self, part: Part) -> Part:
        """Give a tool call its new id, or a result its call's id and name.

        Other parts are unchanged.
        """
        if isinstance(part, ToolCall):
            return self._made(part)
        return self._answered(part) if isinstance(part, ToolResult) else part

    def position(self, message: Message) -> int:
        """Return the position of the call that a tool message answers, to sort results by."""
        result = message.parts[0]
        return self._positions[result.call_id] if isinstance(result, ToolResult) else 0

    def _made(self, call: ToolCall) -> ToolCall:
        call_id, number = call.id or "", len(self._positions)
        while call_id in self._positions or not _VALID_ID.fullmatch(call_id):
            number += 1
            call_id = f"call_{number}"
        self._positions[call_id] = len(self._positions)
        self._unanswered.append((call.id, replace(call, id=call_id)))
        return self._unanswered[-1][1]

    def _answered(self, result: ToolResult) -> ToolResult:
        waiting = self._unanswered
        fitting = [entry for entry in waiting if result.call_id and entry[0] == result.call_id]
        fitting = fitting or [
            entry
            for entry in waiting
            if result.name in (entry[1].name, None) and not (entry[0] and result.call_id)
        ]
        if not fitting:
            named = result.name or result.call_id or "a tool"
            raise Uncarried(f"the result of {named}, which has no call before it,")
        waiting.remove(fitting[0])
        return replace(result, call_id=fitting[0][1].id, name=fitting[0][1].name)
