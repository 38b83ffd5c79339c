"""Jaeger's JSON, as its UI downloads it and its query API answers."""

from __future__ import annotations

from typing import Any

from playhead.dialects.wire import Json, as_object, objects, string
from playhead.importers.build import first_count, first_text, seconds
from playhead.importers.source import Source
from playhead.importers.spans import SPAN_DIGITS, TRACE_DIGITS, TraceSpan, read_id
from playhead.importers.traces import recordings_from_spans
from playhead.model.runs import Recording


def recognizes(source: Source) -> bool:
    """Say whether the file holds Jaeger's JSON."""
    return _fits(source.first)


def _fits(record: Json) -> bool:
    traces = _traces(record)
    return bool(traces) and all("traceID" in trace and "spans" in trace for trace in traces)


def _traces(record: Json) -> list[Json]:
    return objects(record.get("data", record))


def read(source: Source) -> list[Recording]:
    """Return the runs in the file."""
    traces = [t for record in source.records(_fits, "a Jaeger trace") for t in _traces(record)]
    spans = (_span(span, trace) for trace in traces for span in objects(trace["spans"]))
    return recordings_from_spans(spans, "jaeger")


def _span(span: Json, trace: Json) -> TraceSpan:
    tags = _pairs(span.get("tags"))
    processes = as_object(trace.get("processes"))
    process = as_object(span.get("process") or processes.get(str(span.get("processID"))))
    # A reference to another trace is a link, and not a parent.
    references = [
        r for r in objects(span.get("references")) if r.get("traceID") == trace["traceID"]
    ]
    references.sort(key=lambda reference: reference.get("refType") != "CHILD_OF")
    parent = references[0].get("spanID") if references else span.get("parentSpanID")
    start, micros = seconds(span.get("startTime")), first_count(span, "duration")
    failed = tags.get("error") in (True, "true") or tags.get("otel.status_code") == "ERROR"
    logs = [_pairs(log.get("fields")) for log in objects(span.get("logs"))]
    return TraceSpan(
        trace_id=read_id(trace["traceID"], TRACE_DIGITS),
        id=read_id(span.get("spanID"), SPAN_DIGITS),
        parent=read_id(parent, SPAN_DIGITS) or None,
        name=string(span.get("operationName")) or "",
        started_at=start,
        ended_at=None if start is None or micros is None else start + micros / 1e6,
        error=(string(tags.get("otel.status_description")) or "") if failed else None,
        attributes=tags,
        events=[{"name": str(log.get("event")), "attributes": log} for log in logs],
        resource={**_pairs(process.get("tags")), "service.name": process.get("serviceName")},
        scope=first_text(tags, "otel.scope.name", "otel.library.name") or "",
    )


def _pairs(pairs: Any) -> Json:
    return {str(pair.get("key")): pair.get("value") for pair in objects(pairs)}
