"""Put the spans of a trace together as a run.

Where several spans show one call, one stays the call and the rest become structure. Tool calls that
only the messages show become steps too.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from playhead import dialects
from playhead.dialects.wire import Json, as_object, dump
from playhead.importers import build
from playhead.importers.agent_spans import agent_turns, share_tokens
from playhead.importers.build import first_text
from playhead.importers.own_spans import exact_recording
from playhead.importers.payloads import fullest_prompt, fullest_reply, read_request, read_response
from playhead.importers.readings import Reading, read_span
from playhead.importers.spans import TRACE_NAME, TRACE_OUTPUT, TRACE_TAGS, TraceSpan
from playhead.importers.vendor_spans import restated
from playhead.model.errors import PlayheadError
from playhead.model.messages import Prompt, Reply, Text, ToolCall, ToolResult, Usage
from playhead.model.runs import Recording
from playhead.model.steps import EXCHANGES, TOOLS, Invocation, Step, with_detail
from playhead.model.values import plain

MOST_SPAN_DEPTH = 1000

_SESSION = (
    *("session.id", "gen_ai.conversation.id", "langfuse.session.id"),
    "traceloop.association.properties.session_id",
)
_USER = ("user.id", "enduser.id", "langfuse.user.id", "traceloop.association.properties.user_id")
_TAGS = {
    "service": ("service.name",),
    "version": ("service.version",),
    "environment": ("deployment.environment.name", "deployment.environment"),
}
_HTTP_NAME = re.compile(r"(GET|POST|PUT|PATCH|DELETE)\b")


def recordings_from_spans(spans: Iterable[TraceSpan], format: str) -> list[Recording]:
    """Return one run for each trace among the spans."""
    traces: dict[str, list[TraceSpan]] = {}
    for count, span in enumerate(spans, 1):
        build.check_count(count, "spans")
        traces.setdefault(span.trace_id, []).append(span)
    return [recording_from_spans(trace, format) for trace in traces.values()]


def recording_from_spans(spans: Iterable[TraceSpan], format: str = "otlp") -> Recording:
    """Return the run of one trace. Neither the spans' order nor their repetition changes it."""
    spans = _distinct(spans)
    if exact := exact_recording(spans, format):
        return exact
    readings = [read_span(restated(span)) for span in spans]
    if len({reading.span.trace_id for reading in readings}) != 1:
        raise ValueError("A recording is made from the spans of exactly one trace.")
    problems = _make_tree(readings)
    readings = _in_order(readings)
    fold_doubles(readings)
    if turns := agent_turns(readings):
        readings = _in_order([*turns, *readings])
    problems += _doubts([each for each in readings if each.kind == "model"])
    calls = {r.span.id: (r.prompt, r.reply) for r in readings if r.kind == "model"}
    steps, unanswered = with_tool_steps(list(map(_step, readings)), calls)
    head = next(span for span in spans if span.id == readings[0].span.id)
    # An id that is not hex, such as `trace-1`, is unlikely to be unique.
    own = head.trace_id if build.is_hex_id(head.trace_id) else head.to_json()
    return build.recording(
        format,
        build.run_id(own),
        _name(readings),
        steps,
        [*problems, *unanswered],
        **_outcome([step for step in steps if step.parent is None]),
        **_context(readings),
        result=build.result_value(_result(readings)),
        labels=build.score_labels(s for each in readings if _is_root(each) for s in each.scores),
    )


def _distinct(spans: Iterable[TraceSpan]) -> list[TraceSpan]:
    """Of a span that came twice, the fuller copy."""
    found: dict[str, TraceSpan] = {}
    for span in spans:
        known = found.setdefault(span.id, span)
        if known is not span and known != span:
            found[span.id] = max(known, span, key=_fullness)
    return sorted(found.values(), key=lambda span: (span.started_at or 0, span.id))


def _fullness(span: TraceSpan) -> tuple[float, int, bytes]:
    written = dump(span.to_json())
    return span.ended_at or 0, len(written), written


def _make_tree(readings: list[Reading]) -> list[str]:
    """A span whose parent is missing, or is inside it, goes to the top level."""
    by_id = {reading.span.id: reading for reading in readings}
    orphans = [each for each in readings if each.parent and each.parent not in by_id]
    reached_from: dict[str, Reading] = {}
    for start in readings:
        at: Reading | None = start
        while at and at.span.id not in reached_from:
            reached_from[at.span.id] = start
            at = by_id.get(at.parent or "")
        if at and reached_from[at.span.id] is start:
            orphans.append(at)
    for orphan in orphans:
        orphan.extra["missing_parent"], orphan.parent = orphan.parent, None
    if len(orphans) == 1:
        return ["The trace lacks the parent of 1 span, which is shown at the top level."]
    said = f"The trace lacks the parents of {len(orphans)} spans, which are shown at the top level."
    return [said] if orphans else []


def _in_order(readings: list[Reading]) -> list[Reading]:
    """By start. Clocks are coarse, so in a tie a parent comes before its children."""
    children: dict[str | None, list[Reading]] = {}
    for reading in readings:
        children.setdefault(reading.parent, []).append(reading)
    walked, todo = [], [(root, 1) for root in reversed(children[None])]
    while todo:
        reading, depth = todo.pop()
        if depth > MOST_SPAN_DEPTH:
            raise PlayheadError(
                f"The spans of trace {reading.span.trace_id} nest over {MOST_SPAN_DEPTH:,} deep.",
                "Check that the program ends each span before it starts the next.",
            )
        walked.append(reading)
        todo += [(child, depth + 1) for child in reversed(children.get(reading.span.id, []))]
    if all(reading.span.started_at is not None for reading in walked):
        walked.sort(key=lambda reading: reading.span.started_at or 0)
    return walked


def _step(reading: Reading) -> Step:
    span = reading.span
    fields: Json = {"parent": reading.parent, "error": reading.error, "extra": reading.extra}
    fields |= {"started_at": span.started_at, "ended_at": span.ended_at}
    if reading.scores and not _is_root(reading):
        labels = plain(build.score_labels(reading.scores))
        fields["extra"] = {**reading.extra, "labels": labels, "scores": list(labels)}
    came_out = reading.error or reading.output is not None or reading.reply.parts
    if reading.kind != "span" and span.started_at and not (span.ended_at or came_out):
        fields["status"] = "incomplete"
    if reading.kind == "model":
        return _model_step(reading, fields)
    lacks = []
    if reading.kind in TOOLS:
        lacks += ["arguments"] if reading.input is None else []
        lacks += ["result"] if reading.output is None and not reading.error else []
    detail = Invocation(
        asked=build.arguments_by_name(reading.input),
        value=build.result_value(reading.output),
        call_id=reading.call_id,
    )
    return build.step(span.id, reading.kind, reading.name, detail, lacks, **fields)


def _model_step(reading: Reading, fields: Json) -> Step:
    prompt, reply = reading.prompt, reading.reply
    if reading.embeds:
        reply = replace(reply, parts=(), usage=replace(reply.usage, output_tokens=0))
    roles = {message.role for message in prompt.messages} - {"system"}
    lacks = [] if roles else ["prompt"]
    if not roles and reading.input is not None:  # As the arguments of a function that asks a model.
        kept = {**fields["extra"].get("attributes", {}), "input": reading.input}
        fields["extra"] = {**fields["extra"], "attributes": kept}
    is_kept = "user" not in roles or "previous_response_id" in prompt.params  # By the provider.
    if roles and (is_kept or reading.is_cut):
        lacks.append("history")
    lacks += ["tools"] if reply.tool_calls and not prompt.tools else []
    if reading.error:
        reply = replace(reply, finish="error", error=str(reading.error))
    elif reply.parts:
        reply = replace(reply, finish=reply.finish or "stop")
    else:
        lacks.append("reply")
    request = dialects.neutral_request(prompt)
    return build.model_step(reading.span.id, request, reply, lacks, **fields)


def _name(readings: list[Reading]) -> str:
    root = next(reading for reading in readings if reading.parent is None)
    agents = (reading.name for reading in readings if reading.kind == "agent")
    if named := _find(readings, TRACE_NAME):
        return named
    return next(agents, root.name) if _HTTP_NAME.match(root.name) else root.name


def _outcome(top: list[Step]) -> dict[str, Any]:
    """The last step at the top decides. Earlier ones may be tries that were made good."""
    roots = [step for step in top if "missing_parent" not in step.extra] or top
    last = max(roots, key=lambda step: step.ended_at or 0)
    if last.error:
        return {"status": "error", "reason": str(last.error)}
    return {"status": "interrupted"} if last.status == "incomplete" else {}


def _is_root(reading: Reading) -> bool:
    return reading.parent is None


def _doubts(calls: list[Reading]) -> Iterator[str]:
    if cut := sum(each.is_cut for each in calls):
        yield (
            f"The prompt of {cut} of {len(calls)} model calls is cut, since the tracer dropped "
            "attributes. Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT."
        )
    if shared := sum(each.shares_tokens for each in calls):
        yield f"The tokens of {shared} model calls are known only in total, which the last has."


def _result(readings: list[Reading]) -> Any:
    """What the trace or its only root gave, unless that just holds the model's messages."""
    roots = [each for each in readings if each.span.parent is None]
    own = roots[0].output if len(roots) == 1 and roots[0].kind in ("agent", "span") else None
    stated = (place.get(TRACE_OUTPUT) for place in _places(readings))
    result = next((each for each in stated if each is not None), own)
    is_talk = read_response(result).parts or any(
        message.role == "assistant" for message in read_request(result).messages
    )
    return None if is_talk else result


def _places(readings: list[Reading]) -> Iterator[Json]:
    return (place for each in readings for place in (each.span.attributes, each.span.resource))


def _find(readings: list[Reading], *keys: str) -> str | None:
    return next(filter(None, (first_text(place, *keys) for place in _places(readings))), None)


def _context(readings: list[Reading]) -> dict[str, Any]:
    found = {name: _find(readings, *keys) or "" for name, keys in _TAGS.items()}
    tags = {k: v for k, v in found.items() if v and not v.startswith("unknown_service")}
    for place in _places(readings):
        tags |= {name: str(value) for name, value in as_object(place.get(TRACE_TAGS)).items()}
    return {"session": _find(readings, *_SESSION), "user": _find(readings, *_USER), "tags": tags}


# One call that a trace shows as several spans. One stays the call, and the rest are structure.

_BEEAI_EVENT = re.compile(r"((?:agent|backend|tool)\..+)\.([A-Za-z_]+)-[0-9]+")
_NEARBY = 16  # How many calls back a double is looked for.


def fold_doubles(readings: list[Reading]) -> None:
    """Keep one span for each call that shows as several.

    `readings` are in order of start, and their parents form a tree.
    """
    by_id = {reading.span.id: reading for reading in readings}
    _fold_events(readings)
    _fold_nested_models([each for each in readings if each.kind == "model"], by_id)
    _fold_parallel_models([each for each in readings if each.kind == "model"])
    for inner in reversed([each for each in readings if each.kind == "tool"]):
        outer = next((each for each in _ancestors(inner, by_id) if each.kind != "span"), None)
        if outer and (outer.kind, outer.name) == ("tool", inner.name):
            _fold(inner, into=outer)


def _ancestors(reading: Reading, by_id: dict[str, Reading]) -> Iterator[Reading]:
    while reading.parent is not None:
        yield (reading := by_id[reading.parent])


def _fold(double: Reading, into: Reading) -> None:
    into.prompt = fullest_prompt(into.prompt, double.prompt)
    into.reply = fullest_reply(into.reply, double.reply)
    into.input = double.input if into.input is None else into.input
    into.output = double.output if into.output is None else into.output
    into.is_cut = into.is_cut and (double.is_cut or into.prompt.messages != double.prompt.messages)
    if double.prompt.messages and double.prompt.messages == into.prompt.messages:
        double.input = None  # The call shows it.
    into.call_id = into.call_id or double.call_id
    _demote(double)


def _demote(reading: Reading) -> None:
    reading.kind, reading.name = "span", reading.span.name


def _fold_nested_models(models: list[Reading], by_id: dict[str, Reading]) -> None:
    """The innermost is the call. A framework's span may wrap one call, or a loop of them."""
    wrapped: dict[str, list[Reading]] = {}
    for inner in models:
        direct = True
        for outer in _ancestors(inner, by_id):
            # Google's ADK runs tools and sub-agents inside the call that asked for them.
            if outer.kind == "model" and (direct or outer.reply.usage == Usage()):
                wrapped.setdefault(outer.span.id, []).append(inner)
            direct = direct and outer.kind in ("span", "model")
    for outer_id, inside in wrapped.items():
        calls = [each for each in inside if each.span.id not in wrapped]
        if len(calls) == 1:
            _fold(by_id[outer_id], into=calls[0])
        else:
            _unwrap(by_id[outer_id], calls)


def _unwrap(outer: Reading, calls: list[Reading]) -> None:
    """A span around a loop of calls may be the only one that has the last reply, or the tokens."""
    for last in calls[-1:]:
        if outer.reply.text and not (last.reply.parts or last.error):
            last.reply = replace(last.reply, parts=(Text(outer.reply.text),))
    if all(each.reply.usage == Usage() for each in calls):
        share_tokens(outer.reply.usage, calls)
    _demote(outer)


def _fold_parallel_models(models: list[Reading]) -> None:
    """Two instrumentations that do not share a context put their spans side by side."""
    for index, later in enumerate(models):
        for earlier in models[max(0, index - _NEARBY) : index]:
            if earlier.kind == "model" and _same_call(earlier, later):
                _fold(earlier, into=later)
                break


def _same_call(earlier: Reading, later: Reading) -> bool:
    a, b = earlier.reply, later.reply
    overlap = (later.span.started_at or 0) < (earlier.span.ended_at or 0)
    if not overlap or earlier.span.scope == later.span.scope:
        return False
    if a.id and b.id:
        return a.id == b.id
    counts = [(each.usage.input_tokens, each.usage.output_tokens) for each in (a, b)]
    return None not in counts[0] and counts[0] == counts[1] and a.text == b.text


def _fold_events(readings: list[Reading]) -> None:
    """BeeAI makes a span of each event in a call."""
    started: dict[str, Reading] = {}
    for reading in readings:
        found = _BEEAI_EVENT.fullmatch(reading.span.name)
        if not found:
            continue
        if reading.kind not in ("model", "tool"):
            _demote(reading)
        elif found[2] == "start":
            started[found[1]] = reading
            reading.name = found[1].rpartition(".")[2]
            reading.input = reading.input or reading.span.attributes.get("tool.parameters")
        elif call := started.get(found[1]):
            call.error = call.error or reading.error
            _fold(reading, into=call)


# Joins tool steps to the model calls that asked for them, and adds those that have no span.
#
# A reply shows the call, and a later prompt shows its result.


@dataclass(slots=True, eq=False)
class _Asked:
    call: ToolCall
    by: Step
    index: int
    result: ToolResult | None = None
    heard_at: float | None = None
    has_step: bool = False


def with_tool_steps(
    steps: list[Step], calls: Mapping[str, tuple[Prompt, Reply]]
) -> tuple[list[Step], list[str]]:
    """Return the steps with those of the tools that the models called, and any problems.

    `steps` are in order of start, and `calls` is keyed by a model step's id.
    """
    asked = _asked_for(steps, calls)
    linked: list[Step] = []
    waiting: list[_Asked] = []
    for step in steps:
        waiting += asked.get(step.id, ())
        if step.kind in TOOLS and (found := _served_by(step, waiting)):
            waiting.remove(found)
            found.has_step = True
            step = _linked(step, found)
        linked.append(step)
    whole: list[Step] = []
    for step in linked:
        derived = (each for each in asked.get(step.id, ()) if not each.has_step)
        whole += [step, *(_derived(each, each.result) for each in derived if each.result)]
    return whole, build.unanswered([each.call for each in waiting if not each.result])


def _asked_for(
    steps: list[Step], calls: Mapping[str, tuple[Prompt, Reply]]
) -> dict[str, list[_Asked]]:
    asked: dict[str, list[_Asked]] = {}
    waiting: list[_Asked] = []
    for step in (each for each in steps if each.id in calls):
        prompt, reply = calls[step.id]
        # From the end, since ids are reused and calls repeated, and the last result is the new one.
        for call, result in reversed(list(_results(prompt))) if waiting else ():
            if found := next((a for a in reversed(waiting) if _is_same(a.call, call)), None):
                found.result, found.heard_at = result, step.started_at
                waiting.remove(found)
        asked[step.id] = [_Asked(call, step, i) for i, call in enumerate(reply.tool_calls)]
        waiting += asked[step.id]
    return asked


def _results(prompt: Prompt) -> Iterator[tuple[ToolCall, ToolResult]]:
    calls: list[ToolCall] = []
    for part in (part for message in prompt.messages for part in message.parts):
        if isinstance(part, ToolCall):
            calls.append(part)
        elif isinstance(part, ToolResult):
            fitting = [c for c in calls if part.call_id and c.id == part.call_id]
            fitting = fitting or [c for c in calls if not (c.id and part.call_id)]
            call = next((c for c in fitting if part.name in (None, c.name)), None)
            if call:
                calls.remove(call)
            yield call or ToolCall(part.call_id, part.name or "", None), part


def _is_same(asked: ToolCall, heard: ToolCall) -> bool:
    if asked.id and heard.id:
        return asked.id == heard.id
    return asked.name == heard.name and heard.arguments in (None, asked.arguments)


def _served_by(step: Step, waiting: list[_Asked]) -> _Asked | None:
    assert step.kind not in EXCHANGES
    by_id = [
        each for each in waiting if step.detail.call_id and each.call.id == step.detail.call_id
    ]
    named = [
        each
        for each in waiting
        if each.call.name == step.name
        and not (each.call.id and step.detail.call_id and each.call.id not in step.detail.call_id)
    ]
    alike = [a for a in named if build.arguments_by_name(a.call.arguments) == step.detail.asked]
    found = by_id or alike or named
    return next((each for each in found if each.by is found[-1].by), None)


def _linked(step: Step, asked: _Asked) -> Step:
    detail = step.detail
    assert isinstance(detail, Invocation)
    lacks = [each for each in step.extra.get("lacks", ()) if each != "arguments"]
    arguments = build.arguments_by_name(asked.call.arguments)
    # Arguments that were logged by position or as text get their names from the model's call.
    unnamed = not detail.asked or (detail.asked.keys() & {"input", "args"}) - arguments.keys()
    detail = replace(
        detail,
        asked=arguments if unnamed else detail.asked,
        call_id=asked.call.id or detail.call_id,
        asked_by=asked.by.id,
    )
    if "result" in lacks and asked.result:
        lacks.remove("result")
        detail = replace(detail, value=build.result_value(asked.result.text))
    extra = {key: value for key, value in {**step.extra, "lacks": lacks}.items() if value}
    return with_detail(step, detail, name=asked.call.name, extra=extra)


def _derived(asked: _Asked, result: ToolResult) -> Step:
    times = [at for at in (asked.by.ended_at, asked.heard_at) if at is not None]
    return build.tool_step(
        build.run_id(json.dumps([asked.by.id, asked.index]))[:16],
        asked.call,
        result,
        asked.by,
        started_at=min(times, default=asked.by.started_at),
    )
