"""POST /v1/traces. Each `connect` is a new start of the server."""

import gzip
import json
import random
import time
import zlib

import pytest
import recordings as made
from fastapi.testclient import TestClient
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2

from playhead.archive import ingest, received
from playhead.exporters import otlp as exporter
from playhead.importers import otlp
from playhead.server.access import Access
from playhead.server.app import create_app
from playhead.server.local import token_gate
from playhead.server.otlp import receiver

TRACE = "ab" * 16
PROTOBUF = {"content-type": "application/x-protobuf"}
JSON = {"content-type": "application/json"}


def connect(desk, warn=pytest.fail):
    app = create_app(token_gate("t", Access(archive=desk.archive)), routers=[receiver(warn)])
    return TestClient(app, base_url="http://localhost", headers={"authorization": "Bearer t"})


def span(n, parent=None, **attributes):
    pairs = [{"key": k, "value": {"stringValue": v}} for k, v in attributes.items()]
    return {
        "traceId": TRACE,
        "spanId": f"{n:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": f"span{n}",
        "startTimeUnixNano": str((1_700_000_000 + n) * 10**9),
        "endTimeUnixNano": str((1_700_000_000 + n) * 10**9 + 10**8),
        "attributes": pairs,
    }


def chat(n, said, answer):
    messages = {"gen_ai.input.messages": said, "gen_ai.output.messages": [answer]}
    texts = {name: json.dumps(value) for name, value in messages.items()}
    return span(n, 1, **{"gen_ai.operation.name": "chat"}, **texts)


def message(role, **part):
    return {"role": role, "parts": [part]}


QUESTION = message("user", type="text", content="Where is the xylophone?")
ASKS = message("assistant", type="tool_call", id="c1", name="find", arguments={})
RESULT = message("tool", type="tool_call_response", id="c1", response="attic")
FIND = {"operation.name": "execute_tool", "tool.name": "find", "tool.call.id": "c1"}
ROOT, FIRST, TOOL, SECOND = SPANS = (
    span(1),
    chat(2, [QUESTION], ASKS),
    span(3, 1, **{f"gen_ai.{name}": value for name, value in FIND.items()}),
    chat(4, [QUESTION, ASKS, RESULT], message("assistant", type="text", content="Upstairs.")),
)


def document(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def send(client, *spans):
    assert client.post("/v1/traces", json=document(*spans)).json() == {}


def test_order_and_repeats_change_nothing(here, there):
    send(connect(there), *SPANS)
    client = connect(here)
    for each in random.Random(1).sample(SPANS * 2, 8):
        send(client, each)

    assert here("show", TRACE, "--json").json == there("show", TRACE, "--json").json
    assert [s.kind for s in here.archive.load(TRACE).steps] == ["span", "model", "tool", "model"]


def test_a_run_is_live_until_its_root_comes_and_keeps_its_labels(here):
    client = connect(here)
    send(client, FIRST, SECOND)
    run = client.get(f"/api/runs/{TRACE}").json()["run"]
    assert (run["status"], run["step_count"]) == ("running", 3)
    here.archive.label(TRACE, None, {"verdict": "slow"})
    here.archive.label(TRACE, here.archive.load(TRACE).steps[1].id, {"cause": True})

    send(connect(here), ROOT, TOOL)

    run = client.get(f"/api/runs/{TRACE}").json()["run"]
    assert (run["status"], run["step_count"], run["labels"]) == ("ok", 4, {"verdict": "slow"})
    assert here.archive.stored(TRACE).step_labels == {TOOL["spanId"]: {"cause": True}}


def test_a_trace_whose_root_never_comes_ends_and_gc_takes_its_spans(here, monkeypatch):
    send(connect(here), FIRST, SECOND)
    later = time.time() + ingest.SPAN_PATIENCE_S + 1
    monkeypatch.setattr(ingest.time, "time", lambda: later)
    assert here.archive.summary(TRACE).status == "ok"

    here("gc", "--older-than", "1d")
    send(connect(here), ROOT)

    assert here.archive.summary(TRACE).step_count == 1


def test_a_run_that_playhead_sends_in_parts_is_one_run_under_its_own_id(here):
    original, client = made.refund("refund01"), connect(here)
    *steps, root = exporter.spans(original)

    def post(spans):
        body = json.dumps({"resourceSpans": [exporter.resource_spans(original.run, spans)]})
        packed = {**JSON, "content-encoding": "gzip"}
        sent = client.post("/v1/traces", content=gzip.compress(body.encode()), headers=packed)
        assert sent.status_code == 200

    post(steps)
    here.archive.label("refund01", steps[1]["spanId"], {"cause": True})
    post([root])

    stored = here.archive.stored("refund01")
    assert here.ids() == ["refund01"]
    assert [s.id for s in stored.recording.steps] == [s.id for s in original.steps]
    assert stored.step_labels == {original.steps[1].id: {"cause": True}}


def test_a_run_that_came_another_way_is_not_replaced(here):
    here.archive.add(made.refund(TRACE))
    before, heard = here.archive.summary(TRACE), []

    send(connect(here, heard.append), *SPANS)

    assert here.archive.summary(TRACE) == before
    assert "stays as it is" in heard[0]


@pytest.mark.parametrize(
    ("status", "cause", "body", "headers"),
    [
        (401, "token", b"{}", {"authorization": ""}),
        (401, "token", b"", {"authorization": "", **PROTOBUF}),
        (413, "is over", b"{}", {"content-length": str(1 << 40)}),
        (413, "is over", iter([b" " * 9000] * 2), {}),
        (413, "unpacks", gzip.compress(b" " * 20_000, mtime=0), {"content-encoding": "gzip"}),
        (413, "3 spans", json.dumps(document(*SPANS)), {}),
        (415, "text/plain", b"{}", {"content-type": "text/plain"}),
        (400, "protobuf", b"\xff\xff", {"content-type": "application/x-protobuf"}),
        (400, "resourceSpans", b'{"resourceLogs": []}', {}),
    ],
    ids=[
        "token",
        "token, in protobuf",
        "stated",
        "chunked",
        "packed",
        "trace",
        "type",
        "cut",
        "logs",
    ],
)
def test_a_refusal_names_its_cause_and_stores_nothing(
    here, monkeypatch, status, cause, body, headers
):
    monkeypatch.setattr(otlp, "MOST_REQUEST_BYTES", 10_000)
    monkeypatch.setattr(received, "MOST_SPANS", 3)

    answer = connect(here, print).post("/v1/traces", content=body, headers=JSON | headers)

    assert (answer.status_code, here.ids()) == (status, [])
    if headers.items() >= PROTOBUF.items():
        assert answer.headers["content-type"] == PROTOBUF["content-type"]
        assert cause in Status.FromString(answer.content).message
    else:
        assert cause in answer.json()["message"]


def test_a_batch_with_a_bad_trace_is_a_partial_success(here, monkeypatch):
    monkeypatch.setattr(received, "MOST_SPANS", 3)
    good, nameless = ROOT | {"traceId": "cd" * 16}, ROOT | {"spanId": ""}
    client = connect(here, print)
    request = trace_service_pb2.ExportTraceServiceRequest()
    spans = request.resource_spans.add().scope_spans.add().spans
    spans.add(trace_id=b"\xef" * 16, span_id=b"\x01" * 8)
    spans.add(name="nameless")
    packed = zlib.compress(request.SerializeToString())

    in_json = client.post("/v1/traces", json=document(*SPANS, good, nameless))
    headers = PROTOBUF | {"content-encoding": "deflate"}
    in_protobuf = client.post("/v1/traces", content=packed, headers=headers)

    said = trace_service_pb2.ExportTraceServiceResponse.FromString(in_protobuf.content)
    assert (in_json.status_code, in_json.json()["partialSuccess"]["rejectedSpans"]) == (200, "5")
    assert (in_protobuf.status_code, said.partial_success.rejected_spans) == (200, 1)
    assert "'nameless' has no trace id" in said.partial_success.error_message
    assert sorted(here.ids()) == ["cd" * 16, "ef" * 16]


def test_show_folds_plain_spans_and_list_does_not_call_a_trace_incomplete(here):
    failed = {**span(30, 1, **{"http.status_code": "404"}), "status": {"code": 2}}
    send(connect(here), *SPANS, span(9, 1), *(span(n, 9) for n in range(10, 15)), failed)

    folded = here("show", TRACE).stdout
    assert "├ 6 plain spans" in folded and "span30 → HTTP 404" in folded and "span12" not in folded
    assert "span12" in here("show", TRACE, "--full").stdout
    assert "[has gaps]" in here("list", COLUMNS="160").stdout
