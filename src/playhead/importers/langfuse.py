"""Langfuse: a trace downloaded from its UI or read from its API, or rows of observations."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from playhead.dialects.wire import Json, as_list, as_object, objects, present, string
from playhead.importers.build import first, first_text, run_id, seconds
from playhead.importers.model_spans import USAGE
from playhead.importers.source import Source, unpacked
from playhead.importers.spans import (
    COST,
    SPAN_DIGITS,
    TRACE_DIGITS,
    TRACE_INPUT,
    TRACE_NAME,
    TRACE_OUTPUT,
    TRACE_TAGS,
    TraceSpan,
    read_id,
    score_event,
)
from playhead.importers.traces import recordings_from_spans
from playhead.importers.vendor_spans import (
    langfuse_parameters,
    langfuse_usage,
    named_tags,
)
from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording
from playhead.model.values import parse_value

_TYPES = (
    *("SPAN", "GENERATION", "EVENT", "AGENT", "TOOL", "CHAIN"),
    *("RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL"),
)
_OF_THE_TRACE = (
    *("traceId", "trace_id", "traceName", "trace_name", "userId", "user_id"),
    *("sessionId", "session_id", "environment", "release", "tags"),
)


def recognizes(source: Source) -> bool:
    """Say whether the file holds a Langfuse export."""
    return _fits(source.first)


def _fits(record: Json) -> bool:
    items = _items(record)
    return bool(items) and all(_is_trace(item) or _is_observation(item) for item in items)


def _items(record: Json) -> list[Json]:
    return objects(record["data"]) if isinstance(record.get("data"), list) else [record]


def _is_trace(item: Json) -> bool:
    trace = as_object(item.get("trace")) or item
    listed = item.get("observations", trace.get("observations"))
    return isinstance(listed, list) and {"id", "timestamp"} <= trace.keys()


def _is_observation(item: Json) -> bool:
    return (
        item.get("type") in _TYPES and "id" in item and bool(item.keys() & {"traceId", "trace_id"})
    )


def read(source: Source) -> list[Recording]:
    """Return the runs in the file."""
    records = source.records(_fits, "a Langfuse trace or observation")
    spans = (span for record in records for item in _items(record) for span in _spans(item))
    return recordings_from_spans(spans, "langfuse")


def trace_of(rows: list[Json]) -> Json:
    """Return the trace that rows of observations are from. Each may repeat some of its fields."""
    said = {key: row[key] for row in rows for key in _OF_THE_TRACE if row.get(key)}
    names = {
        "id": first(said, "traceId", "trace_id"),
        "name": first(said, "traceName", "trace_name"),
    }
    return {**said, **names, "timestamp": None, "observations": rows}


def _spans(item: Json) -> list[TraceSpan]:
    if not _is_trace(item):
        return [_span(item, trace_of([item]))]
    trace = as_object(item.get("trace")) or item
    observations = as_list(item.get("observations", trace.get("observations")))
    if not all(isinstance(each, dict) for each in observations):
        raise PlayheadError(
            "This list of Langfuse traces has only the ids of their observations.",
            "Download a trace from its page, or fetch it: playhead import --from langfuse ID",
        )
    spans = _with_root([_span(each, trace) for each in observations], trace)
    by_id = {span.id: span for span in spans}
    root = next((span for span in spans if span.parent not in by_id), spans[0])
    for about, event in _scores({**trace, **item}):
        by_id.get(read_id(about, SPAN_DIGITS), root).events.append(event)
    return spans


def _with_root(spans: list[TraceSpan], trace: Json) -> list[TraceSpan]:
    """A trace has an input and output of its own. Its root shows them, or else a new span does."""
    given, output = (_decoded(trace.get(key)) for key in ("input", "output"))
    roots = [span for span in spans if span.parent is None]
    seen = any(unpacked(span.attributes.get("input.value")) == given for span in spans)
    has_room = len(roots) == 1 and "input.value" not in roots[0].attributes
    if has_room and roots[0].attributes["langfuse.observation.type"] != "GENERATION":
        roots[0].attributes.update(present(**{TRACE_INPUT: given}))
    elif not spans or not (given is None or seen):
        own = {key: trace.get(key) for key in ("name", "input", "output")}
        starts = [seconds(trace["timestamp"]), *(span.started_at for span in spans)]
        outer = replace(
            _span(own | {"id": run_id(["trace", trace["id"]])[:16], "type": "SPAN"}, trace),
            started_at=min(filter(None, starts), default=None),
            ended_at=max((span.ended_at for span in spans if span.ended_at), default=None),
        )
        spans = [outer, *(replace(span, parent=span.parent or outer.id) for span in spans)]
    (roots or spans)[0].attributes.update(present(**{TRACE_OUTPUT: output}))
    return spans


def _scores(holder: Json) -> Iterator[tuple[Any, Json]]:
    """Yield each score and comment, oldest first, with the id of the observation that it is on."""
    for score in sorted(objects(holder.get("scores")), key=lambda s: str(s.get("timestamp"))):
        value = first_text(score, "stringValue", "longStringValue") or score.get("value")
        if score.get("dataType") == "BOOLEAN":
            value = bool(score.get("value"))
        about = score.get("observationId") or as_object(score.get("subject")).get("id")
        yield about, score_event(score.get("name"), value, score.get("comment"))
    for comment in objects(holder.get("comments")):
        yield comment.get("objectId"), score_event("comment", comment.get("content"))


def _span(observation: Json, trace: Json) -> TraceSpan:
    metadata = as_object(_decoded(observation.get("metadata")))
    parent = first(observation, "parentObservationId", "parent_observation_id")
    failed = observation.get("level") == "ERROR"
    about = {
        TRACE_NAME: trace.get("name"),
        TRACE_TAGS: named_tags(trace.get("tags")),
        "service.version": trace.get("release"),
        "session.id": first(trace, "sessionId", "session_id"),
        "user.id": first(trace, "userId", "user_id"),
        "deployment.environment": trace.get("environment"),
    }
    return TraceSpan(
        trace_id=read_id(
            trace.get("id") or first(observation, "traceId", "trace_id"), TRACE_DIGITS
        ),
        id=read_id(observation.get("id"), SPAN_DIGITS),
        parent=read_id(parent, SPAN_DIGITS) or None,
        name=string(observation.get("name")) or "",
        started_at=seconds(first(observation, "startTime", "start_time")),
        ended_at=seconds(first(observation, "endTime", "end_time")),
        error=(first_text(observation, "statusMessage", "status_message") or "")
        if failed
        else None,
        attributes=_attributes(observation, metadata),
        events=[event for _, event in _scores(observation)],
        resource=as_object(unpacked(metadata.get("resourceAttributes"))) | present(**about),
        scope=string(as_object(unpacked(metadata.get("scope"))).get("name")) or "",
    )


def _attributes(observation: Json, metadata: Json) -> Json:
    """A span that came by OpenTelemetry keeps its own attributes, and those are trusted first."""
    own = as_object(unpacked(metadata.get("attributes")))
    kind = str(observation.get("type"))
    found = {
        "langfuse.observation.type": kind,
        "input.value": _decoded(observation.get("input")),
        "output.value": _decoded(observation.get("output")),
    }
    if kind in ("GENERATION", "EMBEDDING"):
        found["llm.model_name"] = first(
            observation, "model", "providedModelName", "provided_model_name"
        )
        found[COST] = first(observation, "totalCost", "total_cost", "calculatedTotalCost")
        found["gen_ai.tool.definitions"] = metadata.get("tools")
        if not any(key.startswith("gen_ai.request.") for key in own):
            params = first(observation, "modelParameters", "model_parameters")
            found["llm.invocation_parameters"] = langfuse_parameters(params)
        if not own.keys() & set(USAGE["input_tokens"]):
            counts = as_object(unpacked(first(observation, "usageDetails", "usage_details")))
            found |= langfuse_usage(counts or as_object(observation.get("usage")))
        found |= _tools_among_messages(found["input.value"])
    return present(**found) | own


def _tools_among_messages(given: Any) -> Json:
    """Its LangChain handler appends each tool's definition to the prompt, as a tool message."""
    items = objects(given)
    tools = [m for m in items if m.get("role") == "tool" and "tool_call_id" not in m]
    tools = [m for m in tools if as_object(m.get("content")).keys() & {"function", "input_schema"}]
    if not tools:
        return {}
    messages = [item for item in items if item not in tools]
    return {"input.value": messages, "gen_ai.tool.definitions": [m["content"] for m in tools]}


def _decoded(value: Any) -> Any:
    """Values are often JSON inside a string, and text then has its quotes."""
    if isinstance(value, str) and value.startswith('"'):
        value = parse_value(value)
    return None if value == "null" else unpacked(value)
