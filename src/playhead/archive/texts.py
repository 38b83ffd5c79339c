"""The texts of a run that are worth finding, each message once however often it was resent."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any

from playhead.archive.meaning import Meaning
from playhead.model.history import History, Recent
from playhead.model.messages import Message, Part, Reasoning, Text, ToolCall, ToolResult
from playhead.model.steps import Invocation
from playhead.model.values import plain


def run_texts(meaning: Meaning) -> Iterator[str]:
    run = meaning.run
    yield from (run.name, run.reason or "", flattened(plain(run.result)))
    for _, message in first_sent(meaning):
        yield from part_texts(message.parts)
    for step in meaning.steps:
        if isinstance(step.detail, Invocation):
            for value in (step.detail.asked, step.detail.sent, step.detail.value):
                yield flattened(plain(value))
        else:
            reply = meaning.reply(step)
            yield from (*part_texts(reply.parts), reply.error or "")
            if step.kind == "http":
                yield step.detail.request.url
        if step.error:
            yield str(step.error)
    yield from meaning.recording.stdout.splitlines()


def first_sent(meaning: Meaning) -> Iterator[tuple[int, Message]]:
    """Each message, with the number of the model step that first sent it."""
    seen: dict[int, Message] = {}  # Holding a message keeps its id from being used again.
    recent: Recent[int] = Recent()
    for step, prompt in meaning.prompts():
        front: tuple[Message, ...] = ()
        rest = prompt.messages
        if isinstance(rest, History):  # Its front may change on every call while the rest grows.
            front, rest = rest.front, rest.with_front(())
        _, known = recent.add(step.n, rest)
        for message in (*front, *rest[known:]):
            if id(message) not in seen:
                seen[id(message)] = message
                yield step.n, message


def part_texts(parts: Iterable[Part]) -> Iterator[str]:
    for part in parts:
        if isinstance(part, Text | Reasoning | ToolResult):
            yield flattened(part.text)
        elif isinstance(part, ToolCall):
            yield flattened(part.arguments)


def flattened(value: Any) -> str:
    """A value's keys and leaves in order. JSON in a string is opened, to undo its escapes."""
    leaves: list[str] = []
    todo = [value]  # A stack, because a model can nest its arguments deeper than Python's.
    while todo:
        item = todo.pop()
        if isinstance(item, dict):
            todo += [each for pair in reversed(item.items()) for each in reversed(pair)]
        elif isinstance(item, list):
            todo += reversed(item)
        elif isinstance(item, str) and item.startswith(("{", "[", '"')):
            try:
                todo.append(json.loads(item))
            except (ValueError, RecursionError):
                leaves.append(item)
        elif item is not None:
            leaves.append(str(item))
    return " ".join(leaves)
