"""A step as it is compared: its role, and its content without what differs in every run."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from playhead.archive.summary import StepUsage
from playhead.inspector.conversations import ModelCall, calls_by_step, is_echo, result_of
from playhead.inspector.diff.shapes import DiffFiguresDocument, DiffRoleDocument
from playhead.inspector.excerpts import arguments, excerpt
from playhead.inspector.listing import rounded_ms
from playhead.inspector.processes import ending, printed
from playhead.inspector.uses import Use, opened, uses
from playhead.inspector.view import RunView
from playhead.model.http import Body
from playhead.model.messages import Image, Message, Prompt, Text, ToolCall, ToolResult
from playhead.model.steps import EXCHANGES, SPANS, Exchange, Invocation, Step
from playhead.model.values import as_text, command_line, plain

LEVELS = 5
_CANONICAL = json.JSONEncoder(sort_keys=True, check_circular=False).encode
_NO_FIGURES = StepUsage()
_UNCOMPARED = ("previous_response_id", "conversation", "thread", "stream_options")


@dataclass(slots=True)
class Entry:
    step: Step
    role: DiffRoleDocument
    content: dict[str, Any]  # By the parts that a change can be in.
    keys: tuple[Hashable, ...]  # From the whole content down to the role alone.
    question: Hashable  # The role and the input.
    parallel: bool
    spans: tuple[str, ...]  # The plain spans around it.
    relays: bool  # A model step that was told just what its tools returned.
    is_asked: bool  # A tool that a model asked for.
    figures: DiffFiguresDocument
    call: ModelCall | None

    @property
    def answers(self) -> str | None:
        """The user's message, if this is a model's answer to it and calls no more tools."""
        if not (self.call and self.call.reply.text) or self.call.reply.tool_calls:
            return None
        said = (m.text for m in reversed(self.call.prompt.messages) if m.role == "user" and m.text)
        return next(said, None)

    @property
    def summary(self) -> str:
        given, output = self.content["input"], self.content["output"]
        return excerpt(_summary(self.step, self.call, given, output), room=200)


def entries(view: RunView) -> list[Entry]:
    """Return a run's steps for comparing, by start, with each reply's tools in a fixed order."""
    by_step = calls_by_step(view)
    batches: dict[ModelCall, list[int]] = {}
    for use in uses(view):
        if use.asker and use.step:
            batches.setdefault(use.asker, []).append(use.step.n)
    parallel = _overlapping(view).union(*(batch for batch in batches.values() if batch[1:]))
    altered = {use.reader for use in uses(view) if use.message and not _is_relayed(use)}
    asked = {use.step.n for use in uses(view) if use.asker and use.step}
    settings = _Settings()
    made = [
        _entry(view, step, by_step.get(step.id), settings, step.n in parallel, altered, asked)
        for step in view.steps
    ]
    for batch in (batch for batch in batches.values() if batch[1:]):
        ordered = sorted((made[n - 1] for n in batch), key=lambda entry: repr(entry.question))
        for n, entry in zip(sorted(batch), ordered, strict=True):
            made[n - 1] = entry
    return made


def _overlapping(view: RunView) -> set[int]:
    """Steps that ran at the same time as a sibling, and all that is inside those."""
    found: set[int] = set()
    for parent in (None, *view.steps):
        longest: Step | None = None
        for step in view.children(parent):
            if parent and parent.n in found:
                found.add(step.n)
            if longest and step.started_at and step.started_at < (longest.ended_at or 0):
                found |= {step.n, longest.n}
            if not longest or (step.ended_at or 0) > (longest.ended_at or 0):
                longest = step
    return found


class _Settings:
    """Most calls of a run have the settings of the call before."""

    def __init__(self) -> None:
        self._known: dict[ModelCall, dict[str, Any]] = {}

    def of(self, call: ModelCall) -> dict[str, Any]:
        prompt, before = call.prompt, call.previous
        known = self._known[before] if before else None
        moved = any(message.role == "system" for message in (*call.added, *call.gone))
        if before and not moved:
            old = before.prompt
            if (old.model, old.tools, old.params) == (prompt.model, prompt.tools, prompt.params):
                return self._known.setdefault(call, self._known[before])
        self._known[call] = {
            "model": prompt.model,
            "system": _system(call, known["system"]) if known else prompt.system,
            "tools": _tools(prompt),
            "params": {k: v for k, v in prompt.params.items() if k not in _UNCOMPARED},
        }
        return self._known[call]


def _system(call: ModelCall, before: str) -> str:
    """`Prompt.system` reads the whole history, which the usual cases have no need of."""
    gone, added = (
        [message.text for message in messages if message.role == "system"]
        for messages in (call.gone, call.added)
    )
    if not (gone or added):
        return before
    return "\n".join(added) if "\n".join(gone) == before else call.prompt.system


def _is_relayed(use: Use) -> bool:
    return bool(use.step and use.message and use.value == opened(use.message.text))


def _entry(
    view: RunView,
    step: Step,
    call: ModelCall | None,
    shared: _Settings,
    beside: bool,
    altered: set[ModelCall | None],
    requested: set[int],
) -> Entry:
    settings: dict[str, Any] = {}
    if call:
        settings, given, output = shared.of(call), _news(call), _reply(call)
    elif step.kind in EXCHANGES:
        given, output = _http(step.detail)
    else:
        given, output = _invocation(step.detail)
    if step.status != "ok" and not ending(step):  # A process's result has its status.
        output["status"] = step.status
    if error := (str(step.error) if step.error else call and call.reply.error):
        output["error"] = error
    # A model step's name is what a comparison of models changes, so it is no part of its role.
    role = (step.kind, "" if call else step.name, step.intent)
    asked, answered = _CANONICAL(given), _CANONICAL(output)
    middle: tuple[Hashable, Hashable] = (asked, asked)
    if call:
        names = tuple(sorted([each.name for each in call.reply.tool_calls]))
        middle = (_CANONICAL(output["tool_calls"]) if names else asked, names)
    figures = view.figures(step) if call else _NO_FIGURES
    read, written = view.cached(step) if call else (None, None)
    return Entry(
        step=step,
        role={
            "kind": step.kind,
            "name": view.name(step),
            "agent": call.agent if call else view.agent(step),
            "intent": step.intent,
        },
        content={"settings": settings, "input": given, "output": output},
        keys=((role, asked, answered), (role, middle[0]), (role, asked), (role, middle[1]), role),
        question=(role, asked),
        parallel=beside,
        spans=tuple([outer.name for outer in view.ancestors(step) if outer.kind == "span"]),
        relays=call is not None and call not in altered,
        is_asked=step.n in requested,
        figures={
            "input_tokens": figures.input_tokens,
            "output_tokens": figures.output_tokens,
            "cache_read_tokens": read,
            "cache_write_tokens": written,
            "cost_usd": figures.cost_usd,
            "duration_ms": rounded_ms(step.duration_ms),
        },
        call=call,
    )


def _tools(prompt: Prompt) -> dict[str, Any]:
    return {
        tool.name: {"description": tool.description, "parameters": tool.parameters}
        for tool in prompt.tools
    }


def _news(call: ModelCall) -> dict[str, Any]:
    """What is new to this call, by role. Results come in any order, so they go by their calls."""
    news: dict[str, Any] = {}
    results = []
    asked = {each.id: each for each in call.previous.reply.tool_calls} if call.previous else {}
    for message in call.added:
        if message.role == "tool":
            to = asked.get(result.call_id) if (result := result_of(message)) else None
            question = _CANONICAL([to.name, to.arguments]) if to and to.id else ""
            results.append((question, _message(message)))
        elif message.role != "system" and not is_echo(call, message):
            news.setdefault(message.role, []).append(_message(message))
    if results:
        results.sort(key=lambda each: (each[0], as_text(each[1])))
        news["tool_result"] = [opened(told) for _, told in results]
    news = {role: items[0] if len(items) == 1 else items for role, items in news.items()}
    if lost := sum(loss.message.role != "system" for loss in call.losses):
        news["messages_lost"] = lost
    return news


def _message(message: Message) -> Any:
    if len(message.parts) == 1 and isinstance(message.parts[0], Text | ToolResult):
        return message.parts[0].text
    asked = _asked(part for part in message.parts if isinstance(part, ToolCall))
    images = [_digest(part.url)[:12] for part in message.parts if isinstance(part, Image)]
    if asked or images:
        return {"text": message.text, "tool_calls": asked, "images": images}
    return message.text


def _reply(call: ModelCall) -> dict[str, Any]:
    return {"text": call.reply.text, "tool_calls": _asked(call.reply.tool_calls)}


def _asked(tool_calls: Iterable[ToolCall]) -> dict[str, Any]:
    by_name: dict[str, list[Any]] = {}
    for each in tool_calls:
        by_name.setdefault(each.name, []).append(each.arguments)
    return {
        name: sorted(all_, key=_CANONICAL) if all_[1:] else all_[0]
        for name, all_ in by_name.items()
    }


def _http(detail: Exchange) -> tuple[dict[str, Any], dict[str, Any]]:
    request, response = detail.request, detail.response
    given = {"method": request.method, "url": request.url, "body": _body(request.body)}
    return given, {"code": response.status, "response": _body(response.body)} if response else {}


def _body(body: Body) -> Any:
    return opened(body.read().decode(errors="backslashreplace"))


def _invocation(detail: Invocation) -> tuple[dict[str, Any], dict[str, Any]]:
    return {"arguments": plain(detail.arguments)}, {"result": opened(plain(detail.value))}


def _summary(
    step: Step, call: ModelCall | None, given: dict[str, Any], output: dict[str, Any]
) -> str:
    error = output.get("error")
    if call:
        asked = [f"{each.name}({arguments(each.arguments)})" for each in call.reply.tool_calls]
        return f"→ {error or ', '.join(asked) or '“' + call.reply.text.strip() + '”'}"
    if step.kind == "http":
        return f"{given['method']} {given['url']} → {error or output.get('code', step.status)}"
    if step.kind in SPANS:
        return step.intent or ""
    if step.kind == "process":
        outcome = ": ".join(filter(None, (ending(step), printed(step))))
        return f"{command_line(given['arguments'])} → {error or outcome or step.status}"
    result = error or output.get("status") or as_text(output["result"])
    return result if step.kind == "state" else f"({arguments(given['arguments'])}) → {result}"


def _digest(value: Any) -> str:
    return hashlib.sha1(_CANONICAL(value).encode()).hexdigest()
