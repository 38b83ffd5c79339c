"""Takes OpenTelemetry traces over OTLP/HTTP, at /v1/traces. Each becomes a run as it comes.

A run is `running` until its root comes, or a minute passes with no span. Spans may come late, twice
or in any order, and a late one can renumber the steps. A run that was recorded here or imported
from a file is never changed by spans.
"""

from __future__ import annotations

from collections.abc import Callable, Coroutine, Iterable
from functools import lru_cache
from typing import Any
from urllib.parse import urljoin

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceResponse,
)
from starlette.concurrency import run_in_threadpool

from playhead.archive.database import DatabaseFailure
from playhead.archive.store import Archive
from playhead.exporters.otlp import trace_id
from playhead.importers import build, otlp
from playhead.importers.own_spans import ID_ATTRIBUTE
from playhead.importers.playhead_runs import is_run_id
from playhead.importers.spans import TraceSpan
from playhead.journal.frames import dump_json
from playhead.model.errors import PlayheadError, TooLarge
from playhead.model.runs import Run
from playhead.server.access import Granted, Refused
from playhead.server.routing import json_response
from playhead.service.refresh import run_from_spans

_PATH = "/v1/traces"
_PROTOBUF = "application/x-protobuf"
_STATUSES = ((TooLarge, 413), (otlp.Unsupported, 415))


def variables(address: str, token: str) -> dict[str, str]:
    """Return the environment variables that make an OpenTelemetry SDK send here."""
    return {
        "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": urljoin(address, _PATH),
        "OTEL_EXPORTER_OTLP_TRACES_HEADERS": f"Authorization=Bearer%20{token}",
    }


def receiver(warn: Callable[[str], object]) -> APIRouter:
    """Return the route that takes traces from anyone who passes the gate.

    `warn` is told of refusals, which SDKs tend to hide.
    """
    routes, warn_once = APIRouter(route_class=_OtlpRoute), lru_cache(1000)(warn)

    @routes.post(_PATH)
    async def traces(request: Request, access: Granted) -> Response:
        kind, encoding = (request.headers.get(f"content-{n}", "") for n in ("type", "encoding"))
        rejected: list[PlayheadError] = []  # The cause, once for each span.
        try:
            spans = await run_in_threadpool(
                otlp.spans_from_request, await _body(request), kind, encoding, rejected.append
            )
            count = len(spans) + len(rejected)
            for run_id in await run_in_threadpool(receive, access.archive, spans, rejected.append):
                warn_once(f"Run {run_id} was here before its spans came, and stays as it is.")
            if rejected and len(rejected) == count:
                raise rejected[0]
        except DatabaseFailure as error:  # An exporter tries again after a 503.
            warn_once(f"Spans were put off. {error}")
            raise Refused(503, "The database cannot be used just now.") from None
        except PlayheadError as error:
            warn_once(f"Spans were refused. {error}")
            status = next((code for cause, code in _STATUSES if isinstance(error, cause)), 400)
            raise Refused(status, error.message, error.hint) from None
        for cause in dict.fromkeys(rejected):
            warn_once(f"Spans were refused. {cause}")
        return _success(request, rejected)

    return routes


def _success(request: Request, rejected: list[PlayheadError]) -> Response:
    """Return OTLP's answer, which counts the spans that were left out, in the request's type."""
    answer = ExportTraceServiceResponse()
    if rejected:
        answer.partial_success.rejected_spans = len(rejected)
        answer.partial_success.error_message = _one_line(rejected[0])
    if _is_protobuf(request):
        return Response(answer.SerializeToString(), media_type=_PROTOBUF)
    return json_response(MessageToDict(answer))


class _OtlpRoute(APIRoute):
    """Answers a request in protobuf with an error in protobuf, also when the gate refuses it."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handled(request: Request) -> Response:
            try:
                return await handle(request)
            except Refused as error:
                if not _is_protobuf(request):
                    raise
                # A `google.rpc.Status` with only a message has the same bytes as this.
                status = ExportTracePartialSuccess(error_message=_one_line(error))
                return Response(status.SerializeToString(), error.status, error.headers, _PROTOBUF)

        return handled


def _is_protobuf(request: Request) -> bool:
    return "protobuf" in request.headers.get("content-type", "").lower()


def _one_line(error: PlayheadError) -> str:
    return " ".join(str(error).split()).encode(errors="replace").decode()


def receive(
    archive: Archive, spans: Iterable[TraceSpan], refuse: otlp.Refuse | None = None
) -> list[str]:
    """Store spans as runs. Return the ids of runs that came another way, and so take no spans.

    With `refuse`, a bad trace stops no other, and its error is given to that for each of its spans.
    """
    traces: dict[str, list[TraceSpan]] = {}
    for span in spans:
        traces.setdefault(span.trace_id, []).append(span)
    passed_over = []
    for trace in traces.values():
        run_id, parts = _run_id(trace[0]), [dump_json(span.to_json()) for span in trace]
        try:
            if not archive.receive(run_id, parts, run_from_spans):
                passed_over.append(run_id)
        except DatabaseFailure:
            raise
        except PlayheadError as error:
            if refuse is None:
                raise
            for _ in trace:
                refuse(error)
    return passed_over


async def _body(request: Request) -> bytes:
    otlp.check_size(int(request.headers.get("content-length", 0)))
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        otlp.check_size(len(body))
    return bytes(body)


def _run_id(span: TraceSpan) -> str:
    """Return the id of the run that a span belongs to.

    A run that Playhead sent has its own id from its first span on.
    """
    named = str(span.resource.get(ID_ATTRIBUTE, ""))
    if is_run_id(named) and trace_id(Run(id=named)) == span.trace_id:
        return named
    return build.run_id(span.trace_id)
