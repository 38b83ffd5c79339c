"""How replies end, and the parts of requests and replies that come in unusual ways."""

import json

import pytest
from dialects.samples import BEDROCK, SCHEMA, conversation, fields_of, request, response

from playhead.dialects import (
    PromptReader,
    eventstream,
    read_prompt,
    read_reply,
    recognize,
    rewrite,
    write_reply,
)
from playhead.model.edits import Describe
from playhead.model.messages import Reply, Text, Usage


@pytest.mark.parametrize(
    ("reason", "finish"),
    [
        ("MALFORMED_RESPONSE", "error"),
        ("MISSING_THOUGHT_SIGNATURE", "error"),
        ("TOO_MANY_TOOL_CALLS", "error"),
        ("A_LATER_REASON", "error"),
        ("CONTINUATION", "length"),
        ("PROHIBITED_CONTENT", "refusal"),
        ("FINISH_REASON_UNSPECIFIED", None),
    ],
)
def test_gemini_refuses_only_where_it_says_so(reason, finish):
    reply = read_reply("gemini", response({"candidates": [{"finishReason": reason}]}))
    assert (reply.finish, reply.error) == (finish, reason if finish == "error" else None)


@pytest.mark.parametrize(
    ("reason", "finish"),
    [
        ("schema_enforcement_failed", "error"),
        ("server_timeout", "error"),
        ("pause_turn", "paused"),
        ("compaction", "paused"),
        ("stop_sequence", "stop"),
    ],
)
def test_claude_stops_normally_only_where_it_says_so(reason, finish):
    reply = read_reply("anthropic_messages", response({"content": [], "stop_reason": reason}))
    assert (reply.finish, reply.error) == (finish, reason if finish == "error" else None)


def test_arguments_that_vertex_streams_by_path_are_put_together():
    def piece(path, **value):
        return {"partialArgs": [{"jsonPath": path, **value}], "willContinue": True}

    calls = [
        {"name": "book", "willContinue": True},
        piece("$.city", stringValue="Lis", willContinue=True),
        piece("$.city", stringValue="bon"),
        piece("$.rooms[0].beds", numberValue=2),
        piece("$.rooms[1]['sea view']", boolValue=False),
        piece("$.note", nullValue="NULL_VALUE"),
        {},
        {"name": "pay", "args": {"sum": 5}},
    ]
    events = [{"candidates": [{"content": {"parts": [{"functionCall": call}]}}]} for call in calls]
    reply = read_reply("gemini", response(events))
    assert [(call.name, call.arguments) for call in reply.parts] == [
        ("book", {"city": "Lisbon", "rooms": [{"beds": 2}, {"sea view": False}], "note": None}),
        ("pay", {"sum": 5}),
    ]


FUNCTION = {"type": "function", "name": "late", "parameters": SCHEMA}
INLINE = {"type": "tool_definition", "definition": {"name": "late", "input_schema": SCHEMA}}


@pytest.mark.parametrize(
    ("dialect", "field", "item"),
    [
        ("openai_responses", "input", {"type": "additional_tools", "tools": [FUNCTION]}),
        ("gemini_interactions", "input", {"type": "system_input", "added_tools": [FUNCTION]}),
        (
            "anthropic_messages",
            "messages",
            {"role": "system", "content": [{"type": "tool_addition", "tool": INLINE}]},
        ),
    ],
)
def test_a_tool_that_the_history_offers_is_a_tool_like_any_other(dialect, field, item):
    asked = conversation(dialect, **{field: [*fields_of(conversation(dialect))[field], item]})
    prompt = read_prompt(rewrite(asked, Describe("late", "New.")))
    assert [(t.name, t.description) for t in prompt.tools] == [
        ("lookup", "Find an order."),
        ("late", "New."),
    ]
    assert PromptReader().read(asked) == read_prompt(asked)


def test_a_compaction_is_a_model_call_with_tokens_and_no_text():
    url, body = "https://api.openai.com/v1/responses/compact", {"model": "m", "input": "Hi"}
    kept = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Hi"}]}
    output = [kept, {"type": "compaction", "encrypted_content": "x"}]
    said = {"object": "response.compaction", "output": output, "usage": {"input_tokens": 900}}
    reply = read_reply(recognize("POST", url, json.dumps(body).encode()), response(said))
    assert (reply.text, reply.finish, reply.usage.input_tokens) == ("", "stop", 900)


METRICS = {"amazon-bedrock-invocationMetrics": {"inputTokenCount": 9, "outputTokenCount": 2}}
HI = [{"role": "user", "content": "Hi"}]


@pytest.mark.parametrize(
    ("model", "body", "whole", "chunks"),
    [
        (
            "us.amazon.nova-pro-v1%3A0",
            {"messages": [{"role": "user", "content": [{"text": "Hi"}]}]},
            {"output": {"message": {"content": [{"text": "Yes."}]}}, "stopReason": "end_turn"},
            [
                {"contentBlockDelta": {"delta": {"text": "Yes."}, "contentBlockIndex": 0}},
                {"messageStop": {"stopReason": "end_turn"}},
                {"metadata": {"usage": {"inputTokens": 9, "outputTokens": 2}}, **METRICS},
            ],
        ),
        (
            "openai.gpt-oss-120b-1%3A0",
            {"messages": HI},
            {"choices": [{"message": {"content": "Yes."}, "finish_reason": "stop"}]},
            [{"choices": [{"delta": {"content": "Yes."}, "finish_reason": "stop"}], **METRICS}],
        ),
        (
            "mistral.mistral-large-2407-v1%3A0",
            {"messages": HI},
            {"choices": [{"message": {"content": "Yes."}, "stop_reason": "stop"}]},
            [{"choices": [{"message": {"content": "Yes."}, "stop_reason": "stop"}], **METRICS}],
        ),
        (
            "us.meta.llama3-3-70b-instruct-v1%3A0",
            {"prompt": "Hi", "max_gen_len": 9},
            {"generation": "Yes.", "stop_reason": "stop"},
            [{"generation": "Yes"}, {"generation": ".", "stop_reason": "stop", **METRICS}],
        ),
        (
            "mistral.mistral-7b-instruct-v0%3A2",
            {"prompt": "Hi"},
            {"outputs": [{"text": "Yes.", "stop_reason": "stop"}]},
            [{"outputs": [{"text": "Yes.", "stop_reason": "stop"}], **METRICS}],
        ),
    ],
)
def test_bedrocks_other_invoke_bodies_are_read_and_written(model, body, whole, chunks):
    url = f"{BEDROCK.removesuffix('m')}{model}/invoke"
    dialect = recognize("POST", url, json.dumps(body).encode())
    prompt = read_prompt(request(dialect, body, url))
    assert (prompt.model, prompt.messages[0].text) == (model.replace("%3A", ":"), "Hi")
    said = Reply(parts=(Text("Yes."),), finish="stop")
    assert read_reply(dialect, response(whole)) == said
    streamed = read_reply(dialect, response(b"".join(map(eventstream.write_chunk, chunks))))
    assert (streamed.text, streamed.usage) == ("Yes.", Usage(input_tokens=9, output_tokens=2))
    assert fields_of(write_reply(request(dialect, body, url), said)).keys() >= whole.keys()
    written = write_reply(request(dialect, body, f"{url}-with-response-stream"), said)
    assert (read_reply(dialect, written).text, read_reply(dialect, written).finish) == (
        "Yes.",
        "stop",
    )
