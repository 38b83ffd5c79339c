"""Spans whose attributes are a map: the SDK's console output, Phoenix, Strands, any-agent."""

from __future__ import annotations

from typing import Any

from playhead.dialects.wire import Json, as_list, as_object, objects, present, string
from playhead.importers.build import first, first_text, seconds
from playhead.importers.source import Source, unpacked
from playhead.importers.spans import (
    SPAN_DIGITS,
    TRACE_DIGITS,
    TRACE_OUTPUT,
    TraceSpan,
    dropped,
    failure,
    read_id,
    score_event,
)
from playhead.importers.traces import recordings_from_spans
from playhead.model.runs import Recording

_SPAN_ID = ("span_id", "spanId", "context.span_id")
_PARENT = ("parent_span_id", "parent_id", "parentSpanId", "parentId")
_NAMESPACES = ("gen_ai", "llm", "openinference", "input", "output", "tool", "retrieval", "session")
_VALUES = ("value", "arguments", "result", "parameters", "invocation_parameters")


def recognizes(source: Source) -> bool:
    """Say whether the file holds a list of spans."""
    return _fits(source.first)


def _fits(record: Json) -> bool:
    return all(first(_ids(span), *_SPAN_ID) is not None for span in _spans(record))


def _spans(record: Json) -> list[Json]:
    listed = record.get("spans", record.get("data") or None)
    return list(map(as_object, listed)) if isinstance(listed, list) else [record]


def _ids(span: Json) -> Json:
    return {**as_object(first(span, "context", "spanContext")), **span}


def read(source: Source) -> list[Recording]:
    """Return the runs in the file."""
    records = source.records(_fits, "a span with a span_id")
    spans = (read_span(span, record) for record in records for span in _spans(record))
    return recordings_from_spans(spans, "spans")


def read_span(span: Json, record: Json) -> TraceSpan:
    """Read one span. `record` is what the file has around it."""
    ids, events = _ids(span), objects(first(span, "events", "span_events"))
    columns = {
        k.removeprefix("attributes."): v for k, v in span.items() if k.startswith("attributes.")
    }
    attributes = _flattened(as_object(unpacked(span.get("attributes"))))
    attributes |= {key: value for key, value in columns.items() if value is not None}
    if kind := string(span.get("span_kind")):
        attributes.setdefault("openinference.span.kind", kind)
    for event in events:
        attributes = _from_log_record(as_object(event.get("body"))) | attributes
    parent = first(as_object(first(span, "parent", "parentSpanContext")), *_SPAN_ID)
    status = {"code": span.get("status_code"), "message": span.get("status_message")}
    resource = as_object(span.get("resource"))
    return TraceSpan(
        trace_id=read_id(first(ids, "trace_id", "traceId", "context.trace_id"), TRACE_DIGITS),
        id=read_id(first(ids, *_SPAN_ID), SPAN_DIGITS),
        parent=read_id(parent or first(span, *_PARENT), SPAN_DIGITS) or None,
        name=string(span.get("name")) or "",
        started_at=seconds(
            first(span, "start_time", "startTime", "startTimeUnixNano", "start_time_unix_nano")
        ),
        ended_at=seconds(
            first(span, "end_time", "endTime", "endTimeUnixNano", "end_time_unix_nano")
        ),
        error=failure(as_object(span.get("status")) or status),
        attributes=attributes | dropped(span),
        events=[
            {
                "name": first_text(event, "name", "event_name") or "",
                "attributes": as_object(event.get("attributes")) | as_object(event.get("body")),
            }
            for event in events
        ]
        + list(map(_annotation, objects(span.get("annotations")))),
        resource={"session.id": record.get("session_id")}
        | present(**{TRACE_OUTPUT: record.get("final_output")})
        | as_object(resource.get("attributes", resource)),
        scope=string(as_object(first(span, "scope", "instrumentationScope")).get("name")) or "",
    )


def _annotation(annotation: Json) -> Json:
    """Phoenix's have a score, a label or both."""
    result = as_object(annotation.get("result"))
    event = score_event(annotation.get("name"), result.get("score"), result.get("explanation"))
    event["attributes"]["gen_ai.evaluation.score.label"] = result.get("label")
    return event


def _flattened(attributes: Json, prefix: str = "") -> Json:
    """Phoenix nests what the conventions join with dots."""
    flat: Json = {}
    for key, value in attributes.items():
        if isinstance(value, dict) and (key not in _VALUES if prefix else key in _NAMESPACES):
            flat |= _flattened(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def _from_log_record(body: Json) -> Json:
    """AWS's distribution moves a span's content to a log record, and may drop its kind."""
    asked = as_list(as_object(body.get("input")).get("messages"))
    answered = as_list(as_object(body.get("output")).get("messages"))
    if not (asked and answered):
        return {}
    given: Any = as_object(asked[-1]).get("content")
    output = as_object(answered[-1]).get("content")
    match unpacked(output):
        case {"generations": _}:
            return {"openinference.span.kind": "LLM", "input.value": asked, "output.value": output}
        case {"tool_call_id": _}:
            return {"openinference.span.kind": "TOOL", "input.value": given, "output.value": output}
    return {"input.value": given, "output.value": output}
