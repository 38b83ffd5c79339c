import base64
import gzip
import json
import random
import sys

import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from traces import (
    ARGUMENTS,
    CALL,
    FILES,
    FUNCTION,
    MESSAGES,
    SCHEMA,
    START,
    TOOL,
    TRACE,
    model_attributes,
    otlp,
    otlp_span,
)

from playhead.importers.otlp import (
    MOST_REQUEST_BYTES,
    TraceSpan,
    recording_from_spans,
    spans_from_request,
)
from playhead.journal.recordings import write_recording
from playhead.model.errors import PlayheadError
from playhead.model.messages import ToolCall, ToolSpec


def assert_is_the_exchange(run):
    first, second = run.model_steps
    prompt, tool = run.prompt(second), run.step("tool:weather")
    call = ToolCall("c1", "weather", {"city": "Tromsø"})
    assert [(m.role, m.text) for m in prompt.messages] == [
        (m["role"], m["content"] or "") for m in MESSAGES[:4]
    ]
    assert prompt.messages[2].parts == run.reply(first).tool_calls == (call,)
    assert (prompt.model, prompt.params) == ("gpt-4o", {"temperature": 0.5})
    assert prompt.tools == (ToolSpec("weather", "Look it up.", SCHEMA),)
    assert (tool.detail.asked, tool.detail.value) == (call.arguments, "snow")
    assert (tool.detail.call_id, tool.detail.asked_by, tool.controlled) == ("c1", first.id, True)
    assert first.n < tool.n < second.n
    assert (run.output, run.input_tokens, run.output_tokens) == ("It snows.", 60, 6)
    assert run.run.problems == ()


@pytest.mark.parametrize("name", FILES)
def test_every_format_keeps_what_a_fork_needs(imported, name):
    (run,) = imported(FILES[name])

    assert run.run.imported == name.partition(",")[0]
    assert_is_the_exchange(run)


def gen_ai(turn):
    return {
        "gen_ai.request.model": "gpt-4o",
        "gen_ai.request.temperature": 0.5,
        "gen_ai.tool.definitions": [{"type": "function", **FUNCTION}],
        "gen_ai.usage.input_tokens": 10 * turn,
        "gen_ai.usage.output_tokens": turn,
    }


def current(turn):
    parts = {
        2: {"type": "tool_call", "id": "c1", "name": "weather", "arguments": {"city": "Tromsø"}},
        3: {"type": "tool_call_response", "id": "c1", "response": "snow"},
    }
    said = [
        {"role": m["role"], "parts": [parts.get(i, {"type": "text", "content": m["content"]})]}
        for i, m in enumerate(MESSAGES)
    ]
    content = {
        "gen_ai.operation.name": "chat",
        "gen_ai.system_instructions": said[0]["parts"],
        "gen_ai.input.messages": said[1:turn],
        "gen_ai.output.messages": [said[turn]],
    }
    return otlp_span(turn, gen_ai(turn) | content)


def message_events(turn):
    bodies = [{"id": "c1", **m} if m["role"] == "tool" else m for m in MESSAGES[:turn]]
    events = [(f"gen_ai.{m['role']}.message", {"gen_ai.event.content": m}) for m in bodies]
    choice = ("gen_ai.choice", {"finish_reason": "stop", "message": MESSAGES[turn]})
    return otlp_span(turn, gen_ai(turn), events=[*events, choice])


def content_events(turn):
    events = [
        ("gen_ai.content.prompt", {"gen_ai.prompt": MESSAGES[:turn]}),
        ("gen_ai.content.completion", {"gen_ai.completion": [MESSAGES[turn]]}),
    ]
    return otlp_span(turn, gen_ai(turn), events=events)


def flattened(prefix, messages, call):
    flat = {}
    for index, message in enumerate(messages):
        fields = {key: value for key, value in message.items() if isinstance(value, str)}
        fields |= call if "tool_calls" in message else {}
        flat |= {prefix.format(index) + key: value for key, value in fields.items()}
    return flat


def openinference(turn):
    call = {"id": CALL["id"], "function.name": "weather", "function.arguments": ARGUMENTS}
    call = {f"tool_calls.0.tool_call.{key}": value for key, value in call.items()}
    attributes = {
        "openinference.span.kind": "LLM",
        "llm.invocation_parameters": {"model": "gpt-4o", "temperature": 0.5},
        "llm.tools.0.tool.json_schema": TOOL,
        "llm.token_count.prompt": 10 * turn,
        "llm.token_count.completion": turn,
        **flattened("llm.input_messages.{}.message.", MESSAGES[:turn], call),
        **flattened("llm.output_messages.{}.message.", [MESSAGES[turn]], call),
    }
    return otlp_span(turn, attributes)


def openllmetry(turn):
    call = {f"tool_calls.0.{k}": v for k, v in {"id": "c1", **CALL["function"]}.items()}
    attributes = {
        "llm.request.type": "chat",
        "gen_ai.request.model": "gpt-4o",
        "gen_ai.request.temperature": 0.5,
        "gen_ai.usage.prompt_tokens": 10 * turn,
        "gen_ai.usage.completion_tokens": turn,
        **{f"llm.request.functions.0.{key}": value for key, value in FUNCTION.items()},
        **flattened("gen_ai.prompt.{}.", MESSAGES[:turn], call),
        **flattened("gen_ai.completion.{}.", [MESSAGES[turn]], call),
    }
    return otlp_span(turn, attributes)


@pytest.mark.parametrize(
    "span", [current, message_events, content_events, openinference, openllmetry]
)
def test_every_convention_keeps_what_a_fork_needs(imported, span):
    assert_is_the_exchange(*imported(otlp(span(2), span(4))))


@pytest.mark.parametrize(
    "tool",
    [
        {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "weather"},
        {"openinference.span.kind": "TOOL", "tool.name": "weather", "input.value": "Tromsø"},
        {
            "traceloop.span.kind": "tool",
            "traceloop.entity.name": "weather",
            "traceloop.entity.input": {"args": ["Tromsø"], "kwargs": {}},
        },
    ],
)
def test_a_tool_span_is_completed_from_the_messages(imported, tool):
    (run,) = imported(otlp(current(2), otlp_span(3, tool), current(4)))

    assert [int(step.id, 16) for step in run.steps] == [2, 3, 4]
    assert_is_the_exchange(run)


@pytest.mark.parametrize("parent", [1, None])
def test_a_call_that_two_instrumentations_saw_counts_once(imported, parent):
    outer = otlp_span(1, gen_ai(2), endTimeUnixNano=str((START + 3) * 10**9))
    inner = otlp_span(2, model_attributes(2), parent)
    outer["attributes"] += current(2)["attributes"]

    assert_is_the_exchange(*imported(otlp(outer, scope="framework"), otlp(inner, current(4))))


def test_equal_calls_made_at_once_both_count(imported):
    (run,) = imported(otlp(current(4), {**current(4), "spanId": "b" * 16}))

    assert (len(run.model_steps), run.input_tokens) == (2, 80)


def test_hidden_content_is_said_to_be_missing(imported):
    hidden = {"input.value": "__REDACTED__", "output.value": "__REDACTED__"}
    (run,) = imported(otlp(otlp_span(1, gen_ai(2) | hidden)))

    assert run.steps[0].extra["lacks"] == ["prompt", "reply"]
    assert run.run.problems[0] == "The trace lacks the prompt of its model call."


def test_a_reply_that_is_json_stays_text(imported):
    (run,) = imported(otlp(otlp_span(1, gen_ai(2) | {"output.value": '[{"name": "Ann"}]'})))

    assert run.output == '[{"name": "Ann"}]'


def test_a_failed_call_has_its_exception(imported):
    raised = {"exception.type": "openai.RateLimitError", "exception.message": "Slow down."}
    (run,) = imported(
        otlp(otlp_span(1, gen_ai(2), None, [("exception", raised)], status={"code": 2}))
    )

    assert (run.run.status, run.run.reason) == ("error", "RateLimitError: Slow down.")
    assert run.steps[0].status == "error"


def test_a_retrieval_has_its_documents(imported):
    attributes = {
        "openinference.span.kind": "RETRIEVER",
        "input.value": "snow",
        "retrieval.documents.0.document.content": "It is cold.",
        "retrieval.documents.0.document.score": 0.5,
    }
    (run,) = imported(otlp(otlp_span(1, attributes)))

    assert run.step("retrieval").detail.value == [{"content": "It is cold.", "score": 0.5}]


def as_base64(document):
    document = json.loads(json.dumps(document))
    for span in document["resourceSpans"][0]["scopeSpans"][0]["spans"]:
        for key in ("traceId", "spanId", "parentSpanId"):
            span[key] = base64.b64encode(bytes.fromhex(span[key])).decode()
    return document


TREE = otlp(otlp_span(1, {}), *({**current(n), "parentSpanId": f"{1:016x}"} for n in (2, 4)))


def received(document):
    return spans_from_request(json.dumps(document).encode(), "application/json; charset=utf-8", "")


def test_every_encoding_of_a_request_gives_the_same_spans():
    protobuf = ParseDict(as_base64(TREE), ExportTraceServiceRequest()).SerializeToString()
    spans = received(TREE)

    assert [(s.trace_id, int(s.id, 16)) for s in spans] == [(TRACE, 1), (TRACE, 2), (TRACE, 4)]
    assert received(as_base64(TREE)) == spans
    assert spans_from_request(protobuf, "application/x-protobuf", "") == spans
    assert spans_from_request(gzip.compress(protobuf), "application/x-protobuf", "gzip") == spans
    assert [TraceSpan.from_json(json.loads(json.dumps(s.to_json()))) for s in spans] == spans
    assert spans_from_request(b"", "application/x-protobuf", "") == []


def test_order_and_repetition_do_not_change_a_run():
    spans = received(TREE)
    mixed = random.Random(1).sample(spans * 3, 9)

    assert write_recording(recording_from_spans(mixed)) == write_recording(
        recording_from_spans(spans)
    )


def test_a_late_parent_takes_in_its_children():
    root, *children = received(TREE)
    early, late = recording_from_spans(children), recording_from_spans([*children, root])

    assert early.run.id == late.run.id == TRACE
    assert "parents of 2 spans" in early.run.problems[0] and not late.run.problems
    assert [step.id for step in early.steps] == [step.id for step in late.steps[1:]]
    assert {step.parent for step in late.steps[1:]} == {root.id}


def test_spans_that_are_each_others_parents_still_make_a_tree():
    recording = recording_from_spans(received(otlp(otlp_span(1, {}, 2), otlp_span(2, {}, 1))))

    assert [step.parent for step in recording.steps] == [None, f"{1:016x}"]


@pytest.mark.parametrize(
    ("body", "content_type", "encoding", "cause"),
    [
        (b"\x0a\xff", "application/x-protobuf", "", "not OTLP's protobuf"),
        (b"{}", "text/plain", "", "content type 'text/plain'"),
        (b"{}", "application/json", "br", "encoding 'br'"),
        (b"{}", "application/json", "gzip", "gzip data is damaged"),
        (b'{"resourceLogs": []}', "application/json", "", "no resourceSpans"),
        (json.dumps(otlp({"name": "x"})).encode(), "application/json", "", "has no trace id"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(body, content_type, encoding, cause):
    with pytest.raises(PlayheadError, match=cause):
        spans_from_request(body, content_type, encoding)


def test_a_request_that_unpacks_past_the_limit_is_refused():
    with pytest.raises(PlayheadError, match="unpacks to over 64 MiB"):
        spans_from_request(
            gzip.compress(bytes(MOST_REQUEST_BYTES + 1), 1), "application/json", "gzip"
        )


def test_protobuf_without_its_package_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "opentelemetry.proto.trace.v1.trace_pb2", None)
    with pytest.raises(PlayheadError, match=r"\.\[otel\]"):
        spans_from_request(b"", "application/x-protobuf", "")


@pytest.mark.parametrize(("status", "raised"), [(503, "HTTP 503"), (200, "Error"), ("", "Error")])
def test_a_failed_span_is_named_by_its_http_status_only_if_that_is_a_failure(status, raised):
    span = TraceSpan(trace_id=TRACE, id="1", error="No.", attributes={"http.status_code": status})

    assert recording_from_spans([span]).steps[0].error.type == raised
