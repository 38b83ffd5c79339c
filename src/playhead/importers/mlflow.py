"""MLflow: a trace as `Trace.to_json` writes it, with its assessments."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from playhead.dialects.wire import Json, as_object, objects, present
from playhead.importers.build import first
from playhead.importers.flat_spans import read_span
from playhead.importers.source import Source
from playhead.importers.spans import SPAN_DIGITS, TRACE_TAGS, TraceSpan, read_id, score_event
from playhead.importers.traces import recordings_from_spans
from playhead.model.runs import Recording


def recognizes(source: Source) -> bool:
    """Say whether the file holds an MLflow trace."""
    return _fits(source.first)


def _fits(record: Json) -> bool:
    return "info" in record and isinstance(as_object(record.get("data")).get("spans"), list)


def read(source: Source) -> list[Recording]:
    """Return the runs in the file."""
    records = source.records(_fits, "an MLflow trace")
    return recordings_from_spans((span for each in records for span in _spans(each)), "mlflow")


def _spans(trace: Json) -> Iterator[TraceSpan]:
    info = as_object(trace["info"])
    metadata = as_object(first(info, "trace_metadata", "request_metadata"))
    tags = {k: v for k, v in as_object(info.get("tags")).items() if not k.startswith("mlflow.")}
    about = {
        "session.id": metadata.get("mlflow.trace.session"),
        "user.id": metadata.get("mlflow.trace.user"),
        TRACE_TAGS: tags or None,
    }
    scores: dict[str, list[Json]] = {}
    for each in objects(info.get("assessments")):
        if each.get("valid") is not False:  # It was overridden by another.
            value = as_object(first(each, "feedback", "expectation")).get("value")
            score = score_event(each.get("assessment_name"), value, each.get("rationale"))
            scores.setdefault(read_id(each.get("span_id"), SPAN_DIGITS), []).append(score)
    spans = [read_span(each, {}) for each in objects(trace["data"]["spans"])]
    for span in sorted(spans, key=lambda span: span.parent is not None):
        events = [*span.events, *scores.pop(span.id, ()), *scores.pop("", ())]
        yield replace(span, events=events, resource=present(**about))
