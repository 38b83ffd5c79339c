"""Build the steps and runs that every importer returns.

`Conversation` turns a log of messages into steps. The helpers at the end read single values, such
as times and counts, as different tools spell them.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from typing import Any

from playhead import dialects
from playhead.dialects.wire import as_object, string
from playhead.importers.source import unpacked
from playhead.model.errors import PlayheadError
from playhead.model.http import Body, Request
from playhead.model.messages import Message, Prompt, Reply, ToolCall, ToolResult
from playhead.model.runs import Recording, Run
from playhead.model.steps import TOOLS, Exchange, Invocation, Kind, Raised, Step, new_step
from playhead.model.values import tagged

_CLOSING = b"]}"  # What ends a neutral request, whose history comes last.


def is_hex_id(own: Any) -> bool:
    """Say whether a trace's own id is hex that can serve as a run's id."""
    return isinstance(own, str) and re.fullmatch("[0-9a-f]{16,32}", own) is not None


def run_id(own: Any) -> str:
    """Return a trace's own id if it is hex, and otherwise a digest of what is given."""
    if is_hex_id(own):
        return str(own)
    return hashlib.sha256(json.dumps(own, sort_keys=True).encode()).hexdigest()[:32]


def longer_request(earlier: Request, messages: Iterable[Message]) -> Request:
    """Return a request with more messages. It shares the earlier one's bytes, to save memory."""
    empty = dialects.neutral_request(Prompt(model=None, messages=())).body.size
    whole = dialects.neutral_request(Prompt(model=None, messages=tuple(messages))).body.read()
    if len(whole) == empty:
        return earlier
    kept = (earlier.body, 0, earlier.body.size - len(_CLOSING))
    return replace(earlier, body=Body(kept, b"," + whole[empty - len(_CLOSING) :]))


def model_step(
    id: str, request: Request, reply: Reply, lacks: Iterable[str] = (), **fields: Any
) -> Step:
    """Build an imported model step."""
    response = dialects.neutral_response(reply)
    if reply.error and not fields.get("error"):
        fields["error"] = Raised(type="Error", message=reply.error)
    return step(id, "model", "", Exchange(asked=request, response=response), lacks, **fields)


def step(
    id: str,
    kind: Kind,
    name: str,
    detail: Exchange | Invocation | None = None,
    lacks: Iterable[str] = (),
    **fields: Any,
) -> Step:
    """Build an imported step.

    `lacks` names what the trace left out: `prompt`, `history`, `reply`, `tools`, `arguments`,
    `result`.
    """
    extra = fields.pop("extra", {})
    if lacks := list(lacks):
        extra = {**extra, "lacks": lacks}
    fields.setdefault("status", "error" if fields.get("error") else "ok")
    detail = detail or Invocation()
    return new_step(
        id=id, kind=kind, name=name, detail=detail, origin="imported", extra=extra, **fields
    )


def arguments_by_name(arguments: Any) -> dict[str, Any]:
    """Return a tool's arguments as tagged JSON. Free text is given the name `input`."""
    arguments = unpacked(arguments)
    if not isinstance(arguments, dict):
        arguments = {} if arguments in (None, "") else {"input": arguments}
    return as_object(tagged(arguments))


def result_value(result: Any) -> Any:
    """Return a tool's result as tagged JSON. Text that spells an object or a list is parsed."""
    return tagged(unpacked(result))


def tool_step(id: str, call: ToolCall, result: ToolResult, by: Step | None, **fields: Any) -> Step:
    """Build a tool step known only from messages, beside the model step that asked for it."""
    detail = Invocation(
        asked=arguments_by_name(call.arguments),
        value=result_value(result.text),
        call_id=call.id,
        asked_by=by.id if by else None,
    )
    if by:
        fields["parent"] = by.parent
    if result.is_error:
        fields["error"] = Raised(type="ToolError", message=result.text)
    return step(id, "tool", call.name, detail, **fields)


def unanswered(calls: list[ToolCall]) -> list[str]:
    """Return the problem to record for tool calls that have no result, if there are any."""
    names = ", ".join(dict.fromkeys(call.name for call in calls))
    return [f"The trace has no result for the model's calls to {names}."] if calls else []


def recording(
    format: str, id: str, name: str, steps: Iterable[Step], problems: Iterable[str] = (), **run: Any
) -> Recording:
    """Build an imported run. Steps are numbered as the journal will: by time, if all have one."""
    ordered = list(steps)
    if all(each.started_at is not None for each in ordered):
        ordered.sort(key=lambda each: each.started_at or 0)
    times = [at for s in ordered for at in (s.started_at, s.ended_at) if at is not None]
    if times:
        run = {"started_at": min(times), "ended_at": max(times), **run}
    run.setdefault("status", "ok")
    said = tuple(dict.fromkeys((*_what_is_lacking(ordered), *problems)))
    return Recording(
        run=Run(id=id, name=name, imported=format, problems=said, **run),
        steps=tuple(replace(each, n=n) for n, each in enumerate(ordered, 1)),
    )


def _what_is_lacking(steps: list[Step]) -> Iterator[str]:
    models = [each for each in steps if each.kind == "model"]
    tools = [each for each in steps if each.kind in TOOLS]
    if not models:
        yield "The trace has no model call that Playhead recognises."
    for what, among, kind in (
        ("prompt", models, "model"),
        ("history", models, "model"),
        ("reply", models, "model"),
        ("arguments", tools, "tool"),
        ("result", tools, "tool"),
    ):
        if count := sum(what in each.extra.get("lacks", ()) for each in among):
            which = f"{count} of {len(among)} {kind} calls" if among[1:] else f"its {kind} call"
            yield f"The trace lacks the {what} of {which}."
    if any("tools" in each.extra.get("lacks", ()) for each in models):
        yield "The trace lacks the definitions of the tools that the model was given."


# Turns a log of messages into steps: a model call's prompt is all that was said before it.


@dataclass(frozen=True, slots=True)
class _Asked:
    call: ToolCall
    by: Step


@dataclass
class Conversation:
    """Several conversations of one run share its `steps`."""

    steps: list[Step] = field(default_factory=list)
    settings: Prompt = field(default_factory=lambda: Prompt(model=None, messages=()))
    parent: str | None = None
    history: list[Message] = field(default_factory=list)
    _asked: list[_Asked] = field(default_factory=list)
    _last: tuple[Prompt, int, Request] | None = None  # Settings, history length and request.

    def next_id(self) -> str:
        return f"{len(self.steps) + 1:016x}"

    def hear(self, *messages: Message) -> None:
        self.history += messages

    def restart(self, kept: Iterable[Message]) -> None:
        """Replace the history, as when the agent summarises it."""
        self.history, self._last = list(kept), None

    def problems(self) -> list[str]:
        return unanswered([each.call for each in self._asked])

    def open(self, kind: Kind, name: str, **fields: Any) -> Step:
        """Add a step that only gives structure."""
        fields.setdefault("parent", self.parent)
        return self._add(step(self.next_id(), kind, name, **fields))

    def answer(self, reply: Reply, speaker: str | None = None, **fields: Any) -> Step:
        """Add the model's turn."""
        reply = replace(reply, finish=reply.finish or "stop")
        lacks = ["tools"] if reply.tool_calls and not self.settings.tools else []
        step = model_step(
            self.next_id(), self._request(), reply, lacks, parent=self.parent, **fields
        )
        self.hear(Message("assistant", reply.parts, speaker))
        self._asked += [_Asked(call, step) for call in reply.tool_calls]
        return self._add(step)

    def result(self, result: ToolResult, *, heard: bool = True, **fields: Any) -> Step:
        """Add a tool's turn. `heard` is False if the model was told in another message."""
        if heard:
            self.hear(Message("tool", (result,)))
        if asked := self._take(result):
            return self.ran(asked.call, result, asked.by, **fields)
        call = ToolCall(result.call_id, result.name or "tool", {})
        return self.ran(call, result, None, lacks=["arguments"], **fields)

    def ran(self, call: ToolCall, result: ToolResult, by: Step | None, **fields: Any) -> Step:
        """Add a tool step that adds nothing to the history."""
        id = self.next_id()
        return self._add(tool_step(id, call, result, by, parent=self.parent, **fields))

    def _take(self, result: ToolResult) -> _Asked | None:
        """Logs reuse ids and leave them out, so the latest turn's calls come first."""
        if result.call_id:
            found = [each for each in self._asked if each.call.id == result.call_id]
            found = found or [each for each in self._asked if not each.call.id]
        else:
            found = self._asked
        found = [each for each in found if each.call.name == result.name] or found
        asked = next((each for each in found if each.by is found[-1].by), None)
        self._asked = [each for each in self._asked if each is not asked]
        return asked

    def _request(self) -> Request:
        if self._last and self._last[0] == self.settings and self._last[1]:
            request = longer_request(self._last[2], self.history[self._last[1] :])
        else:
            request = dialects.neutral_request(replace(self.settings, messages=tuple(self.history)))
        self._last = (self.settings, len(self.history), request)
        return request

    def _add(self, step: Step) -> Step:
        self.steps.append(step)
        return step


# Single values, as different tools spell them.

_YEAR_3000 = 32_503_680_000
_ISO = re.compile(r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)(\.\d+)? ?(?:Z|UTC|([+-]\d\d):?(\d\d))?")


def first(fields: Mapping[str, Any], *names: str) -> Any:
    """Return the first of these fields that is set."""
    return next((fields[name] for name in names if fields.get(name) is not None), None)


def first_text(fields: Mapping[str, Any], *names: str) -> str | None:
    """Return the first of these fields that holds text."""
    return next(filter(None, (string(fields.get(name)) for name in names)), None)


def first_count(fields: Mapping[str, Any], *names: str) -> int | None:
    """Return the first of these fields that holds a count."""
    for name in names:
        if found := re.fullmatch(r"([0-9]{1,12})(\.0)?", str(fields.get(name))):
            return int(found[1])
    return None


def seconds(value: Any) -> float | None:
    """Return a time as seconds since the epoch.

    A number's size tells its unit, and a date with no zone is in UTC.
    """
    text = str(value)
    if re.fullmatch(r"[0-9]{1,20}(\.[0-9]+)?(e\+?[0-9]{1,2})?", text):
        number = float(text)
        moments = (number / unit for unit in (1, 1e3, 1e6, 1e9))
        return next((at for at in moments if 0 < at < _YEAR_3000), None)
    if not (found := _ISO.fullmatch(text)):
        if isinstance(value, str) and re.search("[0-9]{2}", value):  # Not `NaT`, or the like.
            raise PlayheadError(
                f"{value[:40]!r} is not a time that can be read without guessing.",
                "Write it as 2025-01-31T09:30:00Z, or as a number since the epoch.",
            )
        return None
    try:
        moment = datetime.fromisoformat(found[1] + (f"{found[3]}:{found[4]}" if found[3] else ""))
    except ValueError:
        return None
    at = moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp() + float(found[2] or 0)
    return at if 0 < at < _YEAR_3000 else None
