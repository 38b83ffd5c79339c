import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from formats.sample import sample
from formats.test_samples import comparable
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from recordings import chat_request, model, reading, recording, refund, user

from harness import Raw
from playhead.archive.usage import ParsedRun
from playhead.exporters import otlp, sending
from playhead.importers import read_file
from playhead.importers.otlp import spans_from_request
from playhead.importers.traces import recording_from_spans


def attributes(span):
    return {each["key"]: next(iter(each["value"].values())) for each in span["attributes"]}


def received(provider):
    return [
        span
        for hit in provider.hits("/v1/traces")
        for span in spans_from_request(
            hit.body, hit.headers["content-type"], hit.headers["content-encoding"]
        )
    ]


def test_spans_follow_the_gen_ai_conventions():
    asking, tool, answering, root = otlp.spans(refund(session="s1"))

    names = ["invoke_workflow agent.py", "chat gpt-4o", "execute_tool lookup_order"]
    assert [span["name"] for span in (root, asking, tool)] == names
    assert {span["parentSpanId"] for span in (asking, tool, answering)} == {root["spanId"]}
    assert (len(root["traceId"]), root["traceId"][:12]) == (32, "7f3a9c01b2d4")
    assert (tool["startTimeUnixNano"], tool["endTimeUnixNano"]) == (
        "1780000002000000000",
        "1780000002250000000",
    )
    said = attributes(answering)
    assert (
        said.items()
        >= {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": "openai",
            "gen_ai.request.model": "gpt-4o",
            "gen_ai.conversation.id": "s1",
            "gen_ai.usage.input_tokens": "100",
            "gen_ai.usage.output_tokens": "10",
        }.items()
    )
    asked = {
        "type": "tool_call",
        "id": "c1",
        "name": "lookup_order",
        "arguments": {"order_id": 1042},
    }
    result = {"type": "tool_call_response", "id": "c1", "response": '{"status": "lost"}'}
    assert json.loads(said["gen_ai.input.messages"])[2:] == [
        {"role": "assistant", "parts": [asked]},
        {"role": "tool", "parts": [result]},
    ]
    text = {"type": "text", "content": "Sorry, it went missing."}
    assert json.loads(said["gen_ai.output.messages"]) == [
        {"role": "assistant", "parts": [text], "finish_reason": "stop"}
    ]
    assert attributes(tool)["gen_ai.tool.call.result"] == '{"status": "lost"}'


def test_a_trace_that_lost_a_span_is_read_from_its_gen_ai_attributes():
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    tools = [{"type": "function", "function": {"name": "look", "parameters": {"type": "object"}}}]
    request = chat_request([user([picture])], tools=tools, temperature=0.5, max_tokens=9)
    looking = model([])
    looking = replace(looking, detail=replace(looking.detail, asked=request))
    made = recording("abc", looking, *(replace(s, id="") for s in refund().steps))
    spans = [span for span in otlp.spans(made) if not span["name"].startswith("execute_tool")]
    body = json.dumps({"resourceSpans": [otlp.resource_spans(made.run, spans)]}).encode()

    back = recording_from_spans(spans_from_request(body, "application/json", ""))

    before, after = ParsedRun(made), ParsedRun(back)
    assert [p for _, p in after.prompts()] == [p for _, p in before.prompts()]
    assert list(map(after.reply, after.model_steps)) == list(map(before.reply, before.model_steps))
    assert [s.detail.value for s in back.steps if s.kind == "tool"] == [{"status": "lost"}]


def test_requests_that_share_a_history_come_back_exact(here):
    made = reading("abc", [f"Seite {n} " + "äöü€" * 50 * n + "\ud800" for n in range(1, 9)])
    here.archive.add(made)
    here("export", "last", "-o", "run.otlp.json")

    assert r"\"shares\"" in Path("run.otlp.json").read_text()
    assert comparable(read_file("run.otlp.json")[0].steps) == comparable(made.steps)


@pytest.mark.parametrize("content_type", ["application/x-protobuf", "application/json"])
def test_a_run_is_sent_in_batches_to_the_named_endpoint(here, provider, monkeypatch, content_type):
    monkeypatch.setattr(sending, "_BATCH_BYTES", 8000)
    if "json" in content_type:
        monkeypatch.setitem(sys.modules, "google.protobuf.json_format", None)
    busy = [Raw(status=503, headers={"retry-after": "0"})]
    provider.services["/v1/traces"] = lambda _: busy.pop() if busy else Raw(b"{}")
    here.archive.add(sample())

    said = here("export", "last", "--endpoint", provider.url, "--header", "x-team=a=b").stderr

    assert f"to {provider.url}/v1/traces (13 spans)" in said
    assert len(provider.received) > 3
    sent = {(hit.headers["x-team"], hit.headers["content-type"]) for hit in provider.received}
    assert sent == {("a=b", content_type)}
    assert comparable(recording_from_spans(received(provider)).steps) == comparable(sample().steps)


SOME_REJECTED = ExportTraceServiceResponse(
    partial_success={"rejected_spans": 2, "error_message": "too old"}
).SerializeToString()


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Raw(b"no such key", 401), "answered 401: no such key"),
        (
            Raw(b"\x12\x03Bad", 400, {"content-type": "application/x-protobuf"}),
            "answered 400: Bad.",
        ),
        (Raw(status=307, headers={"location": "/elsewhere"}), "answered 307"),
        (Raw(b"<html>", headers={"content-type": "text/html"}), "no OTLP endpoint"),
        (Raw(SOME_REJECTED, headers={"content-type": "application/x-protobuf"}), "2 of the spans"),
    ],
)
def test_a_send_that_was_not_taken_whole_is_an_error(here, provider, answer, cause):
    provider.services["/v1/traces"] = answer
    here.archive.add(refund())

    said = here("export", "last", "--endpoint", f"{provider.url}/v1/traces", exit=2).stderr

    assert cause in said
    assert [hit.path for hit in provider.received] == ["/v1/traces"]


def test_a_connection_that_is_lost_is_tried_again(provider):
    def hang_up(_):
        provider.services["/v1/traces"] = Raw(b"{}")
        raise ConnectionResetError

    provider.services["/v1/traces"] = hang_up

    assert sending.send([refund()], sending.traces_url(provider.url), {}) == 4
    assert len(provider.received) == 2
