import copy
import json
from pathlib import Path

import pytest
from dialects import samples
from dialects.samples import BODIES, CHATS, conversation, parts_of, request, response
from hypothesis import given
from hypothesis import strategies as st

from playhead.dialects import PromptReader, read_prompt, read_reply
from playhead.dialects.outline import DIALECTS
from playhead.model.messages import Image, Reasoning, Reply, ToolCall, ToolResult, ToolSpec, Usage


@pytest.mark.parametrize("dialect", CHATS)
def test_every_format_reads_into_the_same_conversation(dialect):
    prompt = read_prompt(conversation(dialect))

    assert (prompt.model, prompt.system, prompt.stream) == ("m", samples.SYSTEM, False)
    assert prompt.messages[1].text == samples.QUESTION
    assert parts_of(prompt, Image) == [Image(samples.DATA_URL)]
    assert [call.arguments for call in parts_of(prompt, ToolCall)] == [{"id": 1}, {"id": 2}]
    assert [(m.role, m.text) for m in prompt.messages[-2:]] == [
        ("tool", r) for r in samples.RESULTS
    ]
    assert prompt.tools == (ToolSpec("lookup", "Find an order.", samples.SCHEMA),)
    assert prompt.forced_tool == (None if dialect == "ollama" else "lookup")


def changed_leaves(value):
    """Copies of the value, each with one leaf changed."""
    if not isinstance(value, dict | list):
        yield f"other{value}" if isinstance(value, str) else 7
        return
    for key in value if isinstance(value, dict) else range(len(value)):
        for changed in changed_leaves(value[key]):
            result = copy.copy(value)
            result[key] = changed
            yield result


@pytest.mark.parametrize("dialect", BODIES)
def test_a_change_to_any_value_changes_the_prompt(dialect):
    original = read_prompt(conversation(dialect))
    for body in changed_leaves(BODIES[dialect]):
        assert read_prompt(request(dialect, body)) != original, body


@pytest.mark.parametrize("dialect", BODIES)
def test_an_unknown_field_of_the_request_or_a_message_changes_the_prompt(dialect):
    original = read_prompt(conversation(dialect))
    assert read_prompt(conversation(dialect, novel=1)).params["novel"] == 1
    history = next(name for name in ("messages", "input", "contents") if name in BODIES[dialect])
    for index in range(len(BODIES[dialect][history])):
        body = copy.deepcopy(BODIES[dialect])
        body[history][index]["novel"] = 1
        assert read_prompt(request(dialect, body)) != original


def test_a_cache_hint_does_not_change_the_prompt():
    body = copy.deepcopy(BODIES["anthropic_messages"])
    body["messages"][-1]["content"][-1]["cache_control"] = {"type": "ephemeral"}
    hinted = read_prompt(request("anthropic_messages", body))
    assert hinted == read_prompt(conversation("anthropic_messages"))
    assert parts_of(hinted, ToolResult)[-1].attachments == ()


WORDS = st.sampled_from(
    [
        "messages",
        "input",
        "contents",
        "tools",
        "role",
        "user",
        "tool",
        "type",
        "content",
        "text",
        "parts",
        "function",
        "name",
        "choices",
        "output",
        "usage",
        "message",
        "error",
    ]
)
ODD_JSON = st.recursive(
    st.none() | st.integers(0, 2) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
)


@given(st.dictionaries(WORDS, ODD_JSON).map(lambda v: json.dumps(v).encode()) | st.binary())
def test_no_body_makes_a_reader_raise(data):
    for dialect in (*DIALECTS, "from_a_later_version"):
        asked = request(dialect, data, "http://localhost/")
        prompt = read_prompt(asked)
        assert PromptReader().read(asked) == prompt
        assert isinstance(prompt.system, str)
        for body in (data, b"data: " + data + b"\n\n", b"\0" + data):
            assert isinstance(read_reply(dialect, response(body)).text, str)
        assert read_reply(dialect, response(data, 500)).error


def test_broken_bodies_that_differ_give_prompts_that_differ():
    one, other = (
        read_prompt(request("openai_chat", b'{"messages":["' + x)) for x in (b"a", b"\xff")
    )
    assert one != other


def chat_stream(*deltas, separator="\n\n"):
    events = [json.dumps({"choices": [{"index": 0, "delta": delta}]}) for delta in deltas]
    body = "".join(f"data: {event}{separator}" for event in events)
    return read_reply("openai_chat", response(body.encode()))


def piece(index, arguments, call_id=None, name=None):
    function = {"name": name, "arguments": arguments}
    return {"tool_calls": [{"index": index, "id": call_id, "function": function}]}


@pytest.mark.parametrize(
    "pieces",
    [
        [piece(0, '{"a"', "x", "f"), piece(1, '{"b"', "y", "g"), piece(0, ":1}"), piece(1, ":2}")],
        [piece(0, '{"a":1}', "x", "f"), piece(0, '{"b":2}', "y", "g")],
        [
            piece(None, '{"a"', "x", "f"),
            piece(None, ":1}", "x", "f"),
            piece(None, '{"b":2}', "y", "g"),
        ],
    ],
    ids=["interleaved", "one index", "no index"],
)
def test_streamed_tool_calls_stay_apart(pieces):
    calls = (ToolCall("x", "f", {"a": 1}), ToolCall("y", "g", {"b": 2}))
    assert chat_stream(*pieces).tool_calls == calls


def test_a_stream_with_no_usage_and_no_end_says_neither():
    reply = chat_stream({"reasoning_content": "Hm"}, {"content": "Hi"}, separator="\r\n\r\n")
    assert (reply.parts[0], reply.text) == (Reasoning("Hm"), "Hi")
    assert (reply.usage, reply.finish) == (Usage(), None)


@pytest.mark.parametrize(
    ("dialect", "body"),
    [
        (
            "openai_chat",
            {"usage": {"prompt_tokens": 910, "prompt_tokens_details": {"cached_tokens": 900}}},
        ),
        (
            "openai_responses",
            {"usage": {"input_tokens": 910, "input_tokens_details": {"cached_tokens": 900}}},
        ),
        ("anthropic_messages", {"usage": {"input_tokens": 10, "cache_read_input_tokens": 900}}),
        ("bedrock_converse", {"usage": {"inputTokens": 10, "cacheReadInputTokens": 900}}),
        ("gemini", {"usageMetadata": {"promptTokenCount": 910, "cachedContentTokenCount": 900}}),
    ],
)
def test_input_tokens_include_cached_ones(dialect, body):
    usage = read_reply(dialect, response(body)).usage
    assert usage == Usage(input_tokens=910, cache_read_tokens=900)


def test_a_gateways_error_page_is_an_error_with_its_status():
    reply = read_reply("openai_chat", response(b"<h1>Bad\n Gateway</h1>", 502))
    assert (reply.finish, reply.error) == ("error", "HTTP 502: <h1>Bad Gateway</h1>")


def test_the_first_version_of_the_neutral_dialect_is_still_read():
    sample = Path(__file__).parents[1] / "formats" / "neutral-v1.jsonl"
    asked, answered = sample.read_bytes().splitlines()
    assert read_prompt(request("neutral", asked, "-")) == read_prompt(conversation("openai_chat"))
    assert read_reply("neutral", response(answered)) == Reply(
        parts=(Reasoning("Hm."), ToolCall("c", "refund", {"id": 1})),
        usage=Usage(input_tokens=9),
        finish="tool_calls",
    )
