"""Build the steps and runs that every importer returns.

`Conversation` turns a log of messages into steps. The helpers at the end read single values, such
as times and counts, as different tools spell them.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from typing import Any

from playhead import dialects
from playhead.dialects.wire import Json, as_object, present, string, total
from playhead.importers.source import MOST_BYTES, unpacked
from playhead.model.errors import PlayheadError, TooLarge
from playhead.model.http import Body, Request
from playhead.model.messages import Message, Prompt, Reply, ToolCall, ToolResult
from playhead.model.runs import Recording, Run
from playhead.model.steps import (
    TOOLS,
    Exchange,
    Invocation,
    Kind,
    Raised,
    Step,
    new_step,
    response_of,
)
from playhead.model.values import tagged
from playhead.redact.credentials import is_secret_field, is_secret_header

MOST_ITEMS = 1_000_000  # Messages, spans or steps.

Score = tuple[Any, Any, Any]  # A name, a value and a comment. Any but the name may be None.

_CLOSING = b"]}"  # What ends a neutral request, whose history comes last.
_MOST_FACTS = 20
_LONGEST_FACT = 80


def is_hex_id(own: Any, shortest: int = 16) -> bool:
    """Say whether a trace's own id is hex that can serve as a run's id."""
    return isinstance(own, str) and re.fullmatch(f"[0-9a-f]{{{shortest},32}}", own) is not None


def run_id(own: Any) -> str:
    """Return a trace's own id if it is hex, and otherwise a digest of what is given."""
    if is_hex_id(own):
        return str(own)
    return hashlib.sha256(json.dumps(own, sort_keys=True).encode()).hexdigest()[:32]


def check_count(count: int, what: str) -> None:
    """Raise an error if there are too many messages, spans or steps."""
    if count > MOST_ITEMS:
        raise TooLarge(f"It has over {MOST_ITEMS:,} {what}.", "Split it into several files.")


def short_facts(fields: Json) -> Json:
    """Return a row's short facts, such as its score, as labels. No rule reads a run's labels."""
    short = [
        (name, value)
        for name, value in fields.items()
        if isinstance(value, str | int | float)
        and all(0 < len(text) <= _LONGEST_FACT for text in (name, str(value)))
        and not (is_secret_field(name) or is_secret_header(name) or "password" in name.lower())
    ]
    return dict(short[:_MOST_FACTS])


def score_labels(scores: Iterable[Score]) -> Json:
    """Return scores as labels: `NAME` and `NAME.comment`. A name that comes again is numbered."""
    labels: Json = {}
    times: Counter[str] = Counter()
    for given, value, comment in scores:
        times[name := string(given) or "score"] += 1
        name += f".{times[name]}" if times[name] > 1 else ""
        labels |= present(**{name: value, f"{name}.comment": string(comment)})
    return as_object(tagged(labels))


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


def elsewhere(file: str | None) -> str:
    """Return the problem to record for a sub-agent whose file was not read."""
    return f"A sub-agent's steps are in another file: {file}."


def unknown_type(name: Any) -> str:
    """Return the problem to record for messages that a newer version of a format may have."""
    return f"Messages of the type {str(name)[:40]!r} were not read. A newer Playhead may know it."


def recording(
    format: str,
    id: str,
    name: str,
    steps: Iterable[Step],
    problems: Iterable[str] = (),
    totals: tuple[int | None, int | None] = (None, None),
    **run: Any,
) -> Recording:
    """Build an imported run. Steps are numbered as the journal will: by time, if all have one.

    `totals` are the tokens in and out that the trace itself counts.
    """
    ordered = list(steps)
    if all(each.started_at is not None for each in ordered):
        ordered.sort(key=lambda each: each.started_at or 0)
    times = [at for s in ordered for at in (s.started_at, s.ended_at) if at is not None]
    if times:
        run = {"started_at": min(times), "ended_at": max(times), **run}
    run.setdefault("status", "ok")
    said = tuple(
        dict.fromkeys((*_what_is_lacking(ordered), *problems, *_uncounted(ordered, totals)))
    )
    return Recording(
        run=Run(id=id, name=name, imported=format, problems=said, **run),
        steps=tuple(replace(each, n=n) for n, each in enumerate(ordered, 1)),
    )


def _uncounted(steps: list[Step], totals: tuple[int | None, int | None]) -> Iterator[str]:
    asked, answered = (count or 0 for count in totals)
    if not (asked or answered):
        return
    responses = (response_of(each) for each in steps if each.kind == "model")
    usages = [dialects.read_reply("neutral", each).usage for each in responses if each]
    known = total(*(u.input_tokens for u in usages)), total(*(u.output_tokens for u in usages))
    if None in known:
        yield f"Tokens are known only in total: {asked:,} in and {answered:,} out."
    elif asked > (known[0] or 0) or answered > (known[1] or 0):
        yield (
            f"The trace counts {asked:,} tokens in and {answered:,} out, with calls that it has no "
            f"steps for. Its steps have {known[0]:,} and {known[1]:,}."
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


class _Requests:
    """Writes one conversation's requests. Each shares the bytes of the last, to save memory."""

    def __init__(self) -> None:
        self._settings: Prompt | None = None
        self._last = Body()
        self._start = 0  # Where its history starts.
        self._messages: list[Message] = []
        self._ends = [0]  # The history's length, with no message and after each.

    def write(self, settings: Prompt, messages: Sequence[Message], kept: int = 0) -> Request:
        """Return the request. The caller knows the first `kept` messages to be the last one's."""
        for old, new in zip(self._messages[kept:], messages[kept:], strict=False):
            if old is not new and old != new:
                break
            kept += 1
        del self._messages[kept:], self._ends[kept + 1 :]
        pieces: list[bytes | tuple[Body, int, int]]
        if settings == self._settings:
            pieces = [(self._last, 0, self._start + self._ends[-1])]
        else:
            head = _written(settings)[: -len(_CLOSING)]
            pieces = [head, (self._last, self._start, self._ends[-1])]
            self._settings, self._start = settings, len(head)
        for message in messages[kept:]:
            data = _written(Prompt(model=None, messages=(message,)))[_EMPTY : -len(_CLOSING)]
            pieces += [b",", data] if self._messages else [data]
            self._ends.append(self._ends[-1] + len(data) + bool(self._messages))
            self._messages.append(message)
            if self._ends[-1] > 2 * MOST_BYTES:  # A log may name one long message many times.
                raise TooLarge("A prompt unpacks to over 1 GiB.", "No model takes one so long.")
        self._last = Body(*pieces, _CLOSING)
        return Request(url="", body=self._last, dialect="neutral")


def _written(prompt: Prompt) -> bytes:
    return dialects.neutral_request(prompt).body.read()


_EMPTY = len(_written(Prompt(model=None, messages=()))) - len(_CLOSING)


@dataclass
class Conversation:
    """Several conversations of one run share its `steps`."""

    steps: list[Step] = field(default_factory=list)
    settings: Prompt = field(default_factory=lambda: Prompt(model=None, messages=()))
    parent: str | None = None
    history: list[Message] = field(default_factory=list)
    _asked: list[_Asked] = field(default_factory=list)
    _requests: _Requests = field(default_factory=_Requests)
    _at: float = 0  # When the last model call started.
    _sent: int = 0  # How much of the history the last request had.

    def next_id(self) -> str:
        return f"{len(self.steps) + 1:016x}"

    def hear(self, *messages: Message) -> None:
        self.history += messages

    def restart(self, kept: Iterable[Message]) -> None:
        """Replace the history, as when the agent summarises it."""
        self.history, self._sent = list(kept), 0

    def problems(self) -> list[str]:
        return unanswered([each.call for each in self._asked])

    def open(self, kind: Kind, name: str, **fields: Any) -> Step:
        """Add a step that only gives structure."""
        fields.setdefault("parent", self.parent)
        return self._add(step(self.next_id(), kind, name, **fields))

    def enter(self, name: str, parent: str | None, times: Iterable[Any], **fields: Any) -> None:
        """Go on inside a new agent step, which lasts from the first of `times` to the last."""
        known = list(filter(None, map(seconds, times)))
        fields |= {"started_at": min(known, default=None), "ended_at": max(known, default=None)}
        self.parent = self.open("agent", name, parent=parent, **fields).id

    def answer(
        self,
        reply: Reply,
        speaker: str | None = None,
        *,
        sent: Sequence[Message] | None = None,
        heard: bool = True,
        lacks: Iterable[str] = (),
        **fields: Any,
    ) -> Step:
        """Add the model's turn.

        `sent` is its prompt, where the log has that. `heard` is False if the agent threw it away.
        """
        reply = replace(reply, finish=reply.finish or "stop")
        lacks = [*lacks, *(["tools"] if reply.tool_calls and not self.settings.tools else [])]
        if fields.get("started_at"):  # A message may bear an older time than the turn before it.
            fields["started_at"] = self._at = max(fields["started_at"], self._at)
        if sent is None:
            request = self._requests.write(self.settings, self.history, self._sent)
        else:
            request = self._requests.write(self.settings, sent)
        self._sent = len(self.history) if sent is None else 0
        step = model_step(self.next_id(), request, reply, lacks, parent=self.parent, **fields)
        if heard and not reply.error:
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

    def _add(self, step: Step) -> Step:
        check_count(len(self.steps) + 1, "steps")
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


def stated_cost(value: Any) -> Json:
    """Return a step's `extra` for the cost that a trace gives. Some write a decimal as text."""
    is_number = re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?(e-[0-9]{1,2})?", str(value).lower())
    return {"cost_usd": float(value)} if is_number and float(value) else {}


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
