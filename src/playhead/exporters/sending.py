"""Sends runs to an OTLP/HTTP endpoint that the user names."""

from __future__ import annotations

import gzip
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import httpx

from playhead.dialects.wire import Json, as_object, dump, parse
from playhead.exporters import otlp
from playhead.importers.remote import http_url, is_sendable, shown, with_retries
from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording

__all__ = ["send", "shown", "traces_url"]

_BATCH_BYTES = 3 << 20  # Under the 4 MiB at which many backends refuse a request.
_PROTOBUF = "application/x-protobuf"


def traces_url(endpoint: str) -> httpx.URL:
    """Return the `/v1/traces` URL of an endpoint. Raise if it is not an HTTP address."""
    if not (url := http_url(endpoint)):
        raise PlayheadError(
            f"{endpoint!r} is not an HTTP address.", "Write it like http://localhost:4318."
        )
    return url.copy_with(path=url.path.rstrip("/").removesuffix("/v1/traces") + "/v1/traces")


def send(recordings: Sequence[Recording], url: httpx.URL, headers: Mapping[str, str]) -> int:
    """Send the runs in batches, and return the number of spans sent. Redirects are not followed."""
    if not is_sendable(headers):
        raise PlayheadError("A header must be one line of ASCII text.", "Check each --header.")
    sent = 0
    with httpx.Client(headers=headers, timeout=60) as client:
        for recording in recordings:
            for batch in _batches(recording):
                document = {"resourceSpans": [otlp.resource_spans(recording.run, batch)]}
                if failure := _post(client, url, *_encoded(document)):
                    raise PlayheadError(
                        f"{shown(url)} {failure}. Spans that it had taken before: {sent:,}.",
                        "Check the address and --header. OTLP over HTTP is usually on port 4318.",
                    )
                sent += len(batch)
    return sent


def _batches(recording: Recording) -> Iterator[list[Json]]:
    batch: list[Json] = []
    size = 0
    for span in otlp.spans(recording):
        more = sum(len(each["value"].get("stringValue", "")) + 64 for each in span["attributes"])
        if batch and size + more > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(span)
        size += more
    yield batch


def _encoded(document: Json) -> tuple[bytes, str]:
    """Return a body and its content type: protobuf if the `otel` extra is installed, else JSON.

    Protobuf is preferred because every backend takes it.
    """
    try:
        from google.protobuf.json_format import ParseDict
        from opentelemetry.proto.trace.v1.trace_pb2 import TracesData
    except ImportError:
        return dump(document), "application/json"
    for span in document["resourceSpans"][0]["scopeSpans"][0]["spans"]:
        for name in span.keys() & {"traceId", "spanId", "parentSpanId"}:
            span[name] = b64encode(bytes.fromhex(span[name])).decode()  # OTLP's JSON alone has hex.
    return ParseDict(document, TracesData()).SerializeToString(), _PROTOBUF


def _post(client: httpx.Client, url: httpx.URL, body: bytes, content_type: str) -> str | None:
    """Post one batch, retrying temporary failures. Return what went wrong, or None."""
    headers = {"content-type": content_type, "content-encoding": "gzip"}
    body = gzip.compress(body, 1)
    try:
        answer = with_retries(lambda: client.post(url, content=body, headers=headers))
    except httpx.LocalProtocolError:  # Its message would quote the header.
        return "was sent nothing, since a header is not valid"
    except httpx.HTTPError as error:
        return f"did not answer: {error}"
    if not answer.is_success:
        said = " ".join(_cause(answer, content_type)[:200].split())
        return f"answered {answer.status_code}: {said}".rstrip(": .")
    if "html" in answer.headers.get("content-type", ""):
        return "answered with a web page, so it is no OTLP endpoint"
    count, why = _rejected(answer, content_type)
    return f"rejected {count} of the spans: {why[:200]}".rstrip(": .") if count else None


def _cause(answer: httpx.Response, sent_as: str) -> str:
    """Return the message of a failure, which OTLP gives as a `google.rpc.Status`."""
    if sent_as == _PROTOBUF == answer.headers.get("content-type"):
        from google.protobuf.message import DecodeError
        from opentelemetry.proto.collector.trace.v1 import trace_service_pb2

        with suppress(DecodeError):  # This message has its text in the same field.
            status = trace_service_pb2.ExportTracePartialSuccess.FromString(answer.content)
            return status.error_message
    return str(as_object(parse(answer.content)).get("message") or answer.text)


def _rejected(answer: httpx.Response, sent_as: str) -> tuple[object, str]:
    if sent_as == _PROTOBUF == answer.headers.get("content-type"):
        from google.protobuf.message import DecodeError
        from opentelemetry.proto.collector.trace.v1 import trace_service_pb2

        try:
            said = trace_service_pb2.ExportTraceServiceResponse.FromString(answer.content)
        except DecodeError:
            return 0, ""
        return said.partial_success.rejected_spans, said.partial_success.error_message
    partial = as_object(as_object(parse(answer.content)).get("partialSuccess"))
    count = partial.get("rejectedSpans")
    return 0 if count == "0" else count, str(partial.get("errorMessage", ""))
