import base64
from collections.abc import Iterator
from functools import cache

import pytest
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from dialects import samples
from dialects.samples import CHATS, conversation, fields_of, parts_of, request
from google.genai import types as google
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from pydantic import TypeAdapter

from playhead.dialects import read_prompt, recognize, rewrite
from playhead.dialects.providers import DIALECT_CHOICES
from playhead.dialects.translation import translate
from playhead.model.edits import SetField
from playhead.model.errors import PlayheadError
from playhead.model.messages import Image, Text, ToolCall, ToolResult

PARAMS = {
    "openai_chat": CompletionCreateParamsNonStreaming,
    "openai_responses": ResponseCreateParamsNonStreaming,
    "anthropic_messages": MessageCreateParamsNonStreaming,
}
adapter = cache(lambda dialect: TypeAdapter(PARAMS[dialect]))


def unrolled(value):
    """pydantic checks an Iterable only as it is read."""
    if isinstance(value, dict):
        return {name: unrolled(field) for name, field in value.items()}
    return list(map(unrolled, value)) if isinstance(value, list | Iterator) else value


def assert_fits_the_sdk(sent):
    body = fields_of(sent)
    if sent.dialect == "gemini":
        # These models forbid unknown fields.
        config = {**body.pop("generationConfig", {}), **body}
        for content in config.pop("contents"):
            google.Content.model_validate(content)
        google.GenerateContentConfig.model_validate(config)
        return
    if sent.dialect == "anthropic_messages":
        # The API takes these for the models before Claude 4.7. The SDK no longer lists them.
        body = {k: v for k, v in body.items() if k not in ("temperature", "top_p", "top_k")}
    assert unrolled(adapter(sent.dialect).validate_python(body)) == body


def translated(asked, dialect, model="new"):
    sent = translate(asked, dialect=dialect, model=model)
    assert_fits_the_sdk(sent)
    return sent


@pytest.mark.parametrize(
    ("source", "target"), [(s, t) for s in CHATS for t in DIALECT_CHOICES if s != t]
)
def test_a_conversation_arrives_whole(source, target):
    streaming = {} if source == "gemini" or source.startswith("bedrock") else {"stream": True}
    sent = translated(conversation(source, **streaming), target)
    prompt = read_prompt(sent)

    assert recognize("POST", sent.url, sent.body.read()) == target
    assert (prompt.model, prompt.stream) == ("new", False)
    assert parts_of(prompt, Text) == [Text(samples.SYSTEM), Text(samples.QUESTION)]
    assert parts_of(prompt, Image) == [Image(samples.DATA_URL)]
    calls, results = parts_of(prompt, ToolCall), parts_of(prompt, ToolResult)
    assert [call.arguments for call in calls] == [{"id": 1}, {"id": 2}]
    assert [result.text for result in results] == samples.RESULTS
    assert [call.id for call in calls] == [result.call_id for result in results]
    assert [(tool.name, tool.parameters) for tool in prompt.tools] == [("lookup", samples.SCHEMA)]
    assert prompt.forced_tool == (None if source == "ollama" else "lookup")
    numbers = prompt.params.get("generationConfig", prompt.params)
    assert numbers["temperature"] == 0.5
    assert [value for name, value in numbers.items() if name.startswith("max")] == [100]


def test_real_requests_fit_the_sdks_types_or_are_refused_by_name(wire_calls):
    carried = 0
    for call in wire_calls:
        for target in set(DIALECT_CHOICES) - {call.request.dialect}:
            try:
                translated(call.request, target)
                carried += 1
            except PlayheadError as error:
                assert "cannot be carried" in error.message
    assert carried > 1000


def chat(*messages, **fields):
    said = [{"role": "user", "content": "Hi"}, *messages]
    return request("openai_chat", {"model": "m", "messages": said, **fields})


def calls(*ids, arguments="{}"):
    made = [
        {"id": i, "function": {"name": f"f{n}", "arguments": arguments}} for n, i in enumerate(ids)
    ]
    return {"role": "assistant", "content": "", "tool_calls": made}


def result(call_id, content="ok"):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def test_anthropic_gets_valid_unique_ids_one_turn_of_results_and_a_limit():
    asked = chat(
        calls("f.0:1", "x"),
        result("f.0:1"),
        result("x"),
        {"role": "user", "content": "Go"},
        calls("x"),
        result("x"),
    )
    body = fields_of(translated(asked, "anthropic_messages"))
    turns = [
        [b.get("id") or b.get("tool_use_id") or b["text"] for b in m["content"]]
        for m in body["messages"]
    ]
    assert turns == [["Hi"], ["call_1", "x"], ["call_1", "x", "Go"], ["call_3"], ["call_3"]]
    assert body["max_tokens"] == 8192


def test_gemini_gets_results_in_the_order_of_their_calls_and_a_signature():
    asked = chat(calls("a", "b"), result("b", "second"), result("a", "first"))
    _, made, answered = fields_of(translated(asked, "gemini"))["contents"]
    assert base64.b64decode(made["parts"][0]["thoughtSignature"]).startswith(b"skip_")
    assert [part["functionResponse"] for part in answered["parts"]] == [
        {"name": "f0", "response": {"result": "first"}},
        {"name": "f1", "response": {"result": "second"}},
    ]


@pytest.mark.parametrize("target", DIALECT_CHOICES)
def test_a_tools_image_reaches_the_model(target):
    image = {"type": "image_url", "image_url": {"url": samples.DATA_URL}}
    asked = samples.neutral_request(read_prompt(chat(calls("a"), result("a", [image]))))
    assert samples.PNG.encode() in translated(asked, target).body.read()


def test_an_output_schema_goes_round_all_four():
    schema = {**samples.SCHEMA, "additionalProperties": False}
    shape = {
        "type": "json_schema",
        "json_schema": {"name": "response", "schema": schema, "strict": False},
    }
    asked = chat(response_format=shape)
    for target in ("gemini", "anthropic_messages", "openai_responses", "openai_chat"):
        asked = translated(asked, target)
    assert fields_of(asked)["response_format"] == shape


def test_geminis_own_schemas_become_json_schema():
    fields = {"type": {"type": "STRING", "nullable": True}, "a_b": {"type": 5, "max_items": "2"}}
    tool = {
        "functionDeclarations": [
            {"name": "f", "parameters": {"type": "OBJECT", "properties": fields}}
        ]
    }
    sent = translated(conversation("gemini", tools=[tool], toolConfig=None), "openai_chat")
    assert read_prompt(sent).tools[0].parameters["properties"] == {
        "type": {"type": ["string", "null"]},
        "a_b": {"type": "array", "maxItems": 2},
    }


@pytest.mark.parametrize(
    ("asked", "target", "named"),
    [
        (chat(n=3), "gemini", "the field n"),
        (chat(temperature=1.5), "anthropic_messages", "a temperature above 1"),
        (chat(response_format={"type": "json_object"}), "anthropic_messages", "response_format"),
        (chat({"role": "user", "content": [{"type": "input_audio"}]}), "gemini", "input_audio"),
        (chat(calls("a", arguments="{oops"), result("a")), "gemini", "the call to f0"),
        (chat(result("a")), "gemini", "the result of a"),
        (conversation("openai_responses", tools=[{"type": "web_search"}]), "gemini", "web_search"),
        (conversation("gemini", cachedContent="c/1"), "openai_chat", "cachedContent"),
        (request("embeddings", {"input": "a"}), "gemini", "embedding"),
    ],
)
def test_what_cannot_be_carried_is_refused_by_name(asked, target, named):
    with pytest.raises(PlayheadError, match=named):
        translate(asked, dialect=target, model="new")


def test_the_hint_of_a_refused_field_mends_it():
    asked = conversation("gemini", generationConfig={"topK": 3})
    with pytest.raises(PlayheadError, match=r"--set generationConfig\.topK=null"):
        translate(asked, dialect="openai_chat", model="new")
    mended = rewrite(asked, SetField("generationConfig.topK", None))
    assert "top_k" not in fields_of(translated(mended, "openai_chat"))
