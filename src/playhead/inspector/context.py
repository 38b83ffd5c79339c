"""What fills each model call's window, what came into it and what fell out."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal

from typing_extensions import TypedDict

from playhead.inspector.conversations import How, ModelCall, calls, result_of
from playhead.inspector.excerpts import excerpt
from playhead.inspector.uses import uses
from playhead.inspector.view import RunView
from playhead.model.messages import (
    Image,
    Message,
    Opaque,
    Part,
    Role,
    ToolCall,
    ToolResult,
    ToolSpec,
)
from playhead.model.steps import EXCHANGES, Step
from playhead.model.values import as_text, plain

Filling = Literal["system", "tools", "history", "tool_results"]

_BYTES_PER_TOKEN = 4
_FRAME = 4  # Tokens around each message.
_IMAGE = 1000
_LARGEST = 8
_FIXED: tuple[Filling, ...] = ("system", "tools", "tool_results")


class ContextPartsDocument(TypedDict):
    system: int
    tools: int
    history: int  # What the user and the model said.
    tool_results: int


class ContextItemDocument(TypedDict):
    role: Role
    name: str | None  # The tool, for a result.
    step: int | None  # The tool's step, or else the model step that first sent the message.
    tokens: int
    excerpt: str


class ContextLossDocument(ContextItemDocument):
    how: How  # `tokens` is how many were lost.


class ContextWindowDocument(TypedDict):
    step: int
    agent: str
    previous: int | None  # The call before it in its conversation.
    tokens: int
    tokens_estimated: bool  # False where the provider counted them.
    limit: int | None
    parts: ContextPartsDocument  # They add up to `tokens`.
    parts_estimated: bool  # Providers only count the whole, so this and every item is an estimate.
    hidden: bool  # The provider holds earlier context that the run never saw.
    results: list[ContextItemDocument]  # Largest first. For a whole run, only the largest few.
    result_count: int
    added: list[ContextItemDocument]
    lost: list[ContextLossDocument]


class ContextDocument(TypedDict):
    windows: list[ContextWindowDocument]  # One for each model step.


def context_windows(view: RunView) -> ContextDocument:
    """Return what fills the window of each model call in a run."""
    meter = _Meter(view)
    return {"windows": [meter.window(meter.take(call)) for call in calls(view)]}


def context_window(view: RunView, step: Step) -> ContextWindowDocument:
    """Return one model step's window, with every tool result in it."""
    meter = _Meter(view)
    call = next(call for call in map(meter.take, calls(view)) if call.step.id == step.id)
    return meter.window(call, every_result=True)


def estimated_tokens(text: str) -> int:
    """Estimate how many tokens a text takes."""
    return -(-len(text.encode(errors="replace")) // _BYTES_PER_TOKEN)


def message_tokens(message: Message) -> int:
    """Estimate how many tokens a message takes."""
    return _FRAME + sum(map(_tokens, message.parts))


def tool_tokens(tools: Iterable[ToolSpec]) -> int:
    """Estimate how many tokens the definitions of these tools take."""
    specs = ([tool.name, tool.description, tool.parameters, tool.hosted] for tool in tools)
    return sum(estimated_tokens(json.dumps(spec)) for spec in specs)


class _Meter:
    """Takes a run's calls in order, and measures each message once."""

    def __init__(self, view: RunView) -> None:
        self._view = view
        self._uses = {id(use.message): use for use in uses(view) if use.message}
        self._items: dict[int, ContextItemDocument] = {}
        self._sizes: dict[ModelCall | None, Counter[Filling]] = {None: Counter()}
        # How many results each window has, and the largest few.
        self._results: dict[ModelCall | None, tuple[int, list[ContextItemDocument]]] = {
            None: (0, [])
        }

    def take(self, call: ModelCall) -> ModelCall:
        added = [self._item(message, call) for message in call.added]
        grew = call.previous is not None and all(each.role == "system" for each in call.gone)
        before = call.previous if grew else None
        items = added if grew else [self._item(each, call) for each in call.prompt.messages]
        sizes = self._sizes[call] = self._sizes[before].copy()
        for item in items:
            sizes[_filling(item["role"])] += item["tokens"]
        if grew:
            sizes["system"] -= sum(self._item(each, call)["tokens"] for each in call.gone)
        if not (before and before.prompt.tools == call.prompt.tools):
            sizes["tools"] = tool_tokens(call.prompt.tools)
        (count, largest), results = self._results[before], [i for i in items if i["role"] == "tool"]
        self._results[call] = count + len(results), _largest_first(largest + results)[:_LARGEST]
        return call

    def window(self, call: ModelCall, *, every_result: bool = False) -> ContextWindowDocument:
        figures, sizes = self._view.figures(call.step), self._sizes[call]
        total = figures.context_tokens or sizes.total()
        scale = total / sizes.total() if sizes.total() else 0
        system, tools, results = (int(sizes[k] * scale) for k in _FIXED)
        count, largest = self._results[call]
        if every_result:
            largest = _largest_first([i for i in self._contents(call) if i["role"] == "tool"])
        return {
            "step": call.step.n,
            "agent": call.agent,
            "previous": call.previous.step.n if call.previous else None,
            "tokens": total,
            "tokens_estimated": not figures.context_tokens,
            "limit": figures.context_limit,
            "parts": {
                "system": system,
                "tools": tools,
                "history": total - system - tools - results,
                "tool_results": results,
            },
            "parts_estimated": True,
            "hidden": call.hidden,
            "results": [_scaled(item, scale) for item in largest],
            "result_count": count,
            "added": [_scaled(self._item(message, call), scale) for message in call.added],
            "lost": [
                {**_scaled({**item, "tokens": tokens}, scale), "how": how}
                for how, item, tokens in self._losses(call)
            ],
        }

    def _contents(self, call: ModelCall) -> list[ContextItemDocument]:
        """Each message as it was measured when it came in."""
        later = []
        while call.previous and not call.gone:
            later.append(call)
            call = call.previous
        first = [self._item(message, call) for message in call.prompt.messages]
        return first + [self._item(m, each) for each in reversed(later) for m in each.added]

    def _losses(self, call: ModelCall) -> Iterator[tuple[How, ContextItemDocument, int]]:
        for loss in call.losses:
            item = self._item(loss.message, call)
            shrunk = loss.remains if loss.how != "summarised" else None
            left = self._item(shrunk, call)["tokens"] if shrunk else 0
            yield loss.how, item, max(item["tokens"] - left, 0)
        for message in call.added:  # A result that the program cut before any model saw it.
            use = self._uses.get(id(message))
            if use and use.reader is call and use.step and use.step.kind not in EXCHANGES:
                whole, sent = as_text(plain(use.step.detail.value)), message.text
                if 20 <= len(sent) < 0.8 * len(whole) and whole.startswith(sent[: len(sent) // 2]):
                    lost = estimated_tokens(whole) - estimated_tokens(sent)
                    yield "cut", self._item(message, call), lost

    def _item(self, message: Message, call: ModelCall) -> ContextItemDocument:
        if id(message) not in self._items:
            use, result = self._uses.get(id(message)), result_of(message)
            self._items[id(message)] = {
                "role": message.role,
                "name": use.name if use else result.name if result else None,
                "step": use.step.n if use and use.step else call.step.n,
                "tokens": message_tokens(message),
                "excerpt": excerpt(message.text or " ".join(map(_written, message.parts))),
            }
        return self._items[id(message)]


def _largest_first(items: list[ContextItemDocument]) -> list[ContextItemDocument]:
    return sorted(items, key=lambda item: -item["tokens"])


def _filling(role: Role) -> Filling:
    return "system" if role == "system" else "tool_results" if role == "tool" else "history"


def _scaled(item: ContextItemDocument, scale: float) -> ContextItemDocument:
    return {**item, "tokens": round(item["tokens"] * scale)}


def _written(part: Part) -> str:
    if isinstance(part, ToolCall):
        return f"{part.name}({as_text(part.arguments)})"
    return f"[{type(part).__name__.lower()}]" if isinstance(part, Image | Opaque) else part.text


def _tokens(part: Part) -> int:
    if isinstance(part, Image):
        return _IMAGE
    if isinstance(part, Opaque):  # A file's bytes say little about its tokens.
        return min(estimated_tokens(as_text(part.raw)), 4 * _IMAGE)
    attached = part.attachments if isinstance(part, ToolResult) else ()
    return estimated_tokens(_written(part)) + sum(map(_tokens, attached))
