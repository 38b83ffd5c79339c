"""A run's prompts and requests for the exported page, each built on the one that it continues.

Writing each one out, only to find that it starts as the last did, would take the square of the
run's length.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from playhead.inspector.documents import message_document, prompt_document
from playhead.model.body import Body
from playhead.model.history import shared_start
from playhead.model.http import Request
from playhead.model.messages import Message, Prompt
from playhead.model.tails import Tails
from playhead.server.packing import Copy, Pack, Piece, dump


class Prompts:
    """As `prompt_document` has them."""

    def __init__(self, pack: Pack) -> None:
        self._pack = pack
        self._written: dict[int, tuple[Message, str]] = {}  # Holding one keeps its id its own.
        self._packed: dict[int, tuple[Sequence[Message], Copy]] = {}

    def pieces(self, prompt: Prompt, before: Prompt | None) -> list[Piece]:
        messages = prompt.messages
        old, base = self._packed.get(id(before.messages) if before else 0, ((), None))
        kept = shared_start(old, messages)
        if base and 2 * kept > len(messages):
            start = (*base[:2], base[2] - len(self._text(old[kept:])))
            copy = self._pack.joined([start, self._text(messages[kept:])])
        else:
            copy = self._pack.shared(self._text(messages), ("model", "messages"))
        self._packed[id(messages)] = messages, copy
        others = dict(prompt_document(replace(prompt, messages=())))
        del others["messages"]
        settings = self._pack.shared(dump(others)[1:], ("model", "settings"))
        listed = [(copy[0], 1, copy[2] - 1)] if messages else []  # Each has a comma in front.
        return ['{"messages":[', *listed, "],", settings]

    def _text(self, messages: Sequence[Message]) -> str:
        for message in messages:
            if id(message) not in self._written:
                self._written[id(message)] = message, f",{dump(message_document(message))}"
        return "".join([self._written[id(message)][1] for message in messages])


class Requests:
    """As the `raw` of `step_document` has them."""

    def __init__(self, pack: Pack) -> None:
        self._pack = pack
        self._tails = Tails()
        self._packed: dict[Body, Copy] = {}

    def pieces(self, request: Request) -> list[Piece]:
        head = dump({"method": request.method, "url": request.url, "body": ""})
        return [head[:-2], self._body(request.body), head[-2:]]

    def _body(self, body: Body) -> Copy:
        base, kept = self._tails.continued(body) or (None, 0)
        if base and 2 * kept > body.size:
            text, _, size = self._packed[base]
            start = (text, 0, size - len(self._escaped(base, kept)))
            rest = self._pack.shared(self._escaped(body, kept), ("request", "rest"))
            self._packed[body] = self._pack.joined([start, rest])
        else:
            self._packed[body] = self._pack.shared(self._escaped(body, 0), ("request", "body"))
        return self._packed[body]

    def _escaped(self, body: Body, start: int) -> str:
        return dump(self._tails.read(body, start).decode(errors="backslashreplace"))[1:-1]
