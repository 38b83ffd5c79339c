"""OTLP: files of its JSON, and the bodies that an exporter posts."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from playhead.dialects.wire import Json, as_list, as_object, objects, string
from playhead.importers.build import first, seconds
from playhead.importers.compressed import ENCODINGS, decompressed
from playhead.importers.source import Source, read_json
from playhead.importers.spans import SPAN_DIGITS, TRACE_DIGITS, TraceSpan, dropped, failure, read_id
from playhead.importers.traces import recording_from_spans, recordings_from_spans
from playhead.model.errors import PlayheadError, TooLarge, installing
from playhead.model.runs import Recording
from playhead.redact.imported import without_credentials

__all__ = [
    "MOST_REQUEST_BYTES",
    "TraceSpan",
    "Unsupported",
    "check_size",
    "recording_from_spans",
    "spans_from_request",
]

MOST_REQUEST_BYTES = 64 << 20  # Both as it is sent and as it is unpacked.

Refuse = Callable[[PlayheadError], object]

_SCOPES = ("scope_spans", "instrumentation_library_spans")


class Unsupported(PlayheadError):
    """A content type or encoding that cannot be read."""


def recognizes(source: Source) -> bool:
    """Say whether the file holds OTLP."""
    return _fits(source.first)


def _fits(record: Json) -> bool:
    return isinstance(_resources(record), list)


def _resources(record: Json) -> Any:
    """Jaeger's newer API wraps the document in `result`."""
    return _get(as_object(record.get("result")) or record, "resource_spans")


def read(source: Source) -> list[Recording]:
    """Return the runs in the file."""
    records = source.records(_fits, "an OTLP document with resourceSpans")
    return recordings_from_spans((s for r in records for s in spans_in(_resources(r))), "otlp")


def check_size(request_bytes: int) -> None:
    """Raise an error if a request's body is too large."""
    if request_bytes > MOST_REQUEST_BYTES:
        raise TooLarge(
            f"The request is over {MOST_REQUEST_BYTES >> 20} MiB.",
            "Lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE.",
        )


def spans_from_request(
    body: bytes, content_type: str, content_encoding: str, refuse: Refuse | None = None
) -> list[TraceSpan]:
    """Return the spans of a POST to /v1/traces, of any number of traces, without credentials.

    With `refuse`, a span that cannot be read is left out, and its error is given to that.
    """
    check_size(len(body))
    match content_encoding.strip().lower():
        case encoding if encoding in ENCODINGS:
            body = decompressed(body, MOST_REQUEST_BYTES, encoding)
        case "" | "identity":
            pass
        case other:
            raise Unsupported(
                f"The encoding {other!r} is not supported.", "Use gzip, deflate, zstd or none."
            )
    match content_type.partition(";")[0].strip().lower():
        case "application/x-protobuf" | "application/protobuf":
            documents = [_from_protobuf(body)]
        case "application/json":
            documents = [document for _, document in read_json(body)]
        case other:
            raise Unsupported(
                f"The content type {other!r} is not OTLP's.",
                "Send application/x-protobuf or application/json.",
            )
    if not all(each == {} or _fits(as_object(each)) for each in documents):
        raise PlayheadError(
            "The request has no resourceSpans.", "Send traces, not logs or metrics."
        )
    resources = map(_resources, without_credentials(documents))
    return [span for each in resources for span in spans_in(each, refuse)]


def _from_protobuf(body: bytes) -> Any:
    try:
        from google.protobuf.json_format import MessageToDict
        from google.protobuf.message import DecodeError
        from opentelemetry.proto.trace.v1.trace_pb2 import TracesData
    except ImportError:
        raise Unsupported(
            "OTLP as protobuf needs the opentelemetry-proto package. JSON does not.",
            installing("otel"),
        ) from None
    try:
        return MessageToDict(TracesData.FromString(body))  # The same bytes as an export request.
    except DecodeError:
        raise PlayheadError(
            "The request is not OTLP's protobuf, or is cut off.", "Check its content type."
        ) from None


def spans_in(resources: Any, refuse: Refuse | None = None) -> Iterator[TraceSpan]:
    """Yield the spans in OTLP's list of resources."""
    for resource in objects(resources):
        about = _attributes(as_object(resource.get("resource")).get("attributes"))
        for group in (each for name in _SCOPES for each in objects(_get(resource, name))):
            scope = as_object(group.get("scope") or _get(group, "instrumentation_library"))
            for span in as_list(group.get("spans")):
                try:
                    yield _span(as_object(span), about, string(scope.get("name")) or "")
                except PlayheadError as error:
                    if refuse is None:
                        raise
                    refuse(error)


def _span(span: Json, resource: Json, scope: str) -> TraceSpan:
    return TraceSpan(
        trace_id=read_id(_get(span, "trace_id"), TRACE_DIGITS),
        id=read_id(_get(span, "span_id"), SPAN_DIGITS),
        parent=read_id(_get(span, "parent_span_id"), SPAN_DIGITS) or None,
        name=string(span.get("name")) or "",
        started_at=seconds(_get(span, "start_time_unix_nano")),
        ended_at=seconds(_get(span, "end_time_unix_nano")),
        error=failure(as_object(span.get("status"))),
        attributes=_attributes(span.get("attributes")) | dropped(span),
        events=[
            {"name": str(event.get("name")), "attributes": _attributes(event.get("attributes"))}
            for event in objects(span.get("events"))
        ],
        resource=resource,
        scope=scope,
    )


def _get(fields: Json, name: str) -> Any:
    """The specification asks for camel case. Protobuf's own printers may keep the snake case."""
    head, *rest = name.split("_")
    return first(fields, head + "".join(map(str.capitalize, rest)), name)


def _attributes(pairs: Any) -> Json:
    return {str(pair.get("key")): _value(pair.get("value")) for pair in objects(pairs)}


def _value(wrapped: Any) -> Any:
    if not isinstance(wrapped, dict):
        return wrapped
    kind, value = next(((k, v) for k, v in wrapped.items() if v is not None), ("", None))
    if kind.startswith("array"):
        return [_value(item) for item in as_list(as_object(value).get("values"))]
    if kind.startswith("kvlist"):
        return _attributes(as_object(value).get("values"))
    if kind.startswith("int") and isinstance(value, str) and len(value) <= 20:
        return int(value) if value.removeprefix("-").isdecimal() else value
    return value
