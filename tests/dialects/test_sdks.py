"""Written replies, as the providers' own SDKs read them."""

import io
import json

import anthropic
import botocore.session
import httpx
import httpx2
import ollama
import openai
import pytest
from botocore.awsrequest import AWSResponse
from dialects.samples import conversation, request
from google import genai
from urllib3 import HTTPResponse

from playhead.dialects import read_reply, recognize, write_reply
from playhead.model.messages import Reasoning, Reply, Text, ToolCall, Usage

TEXT = "Voilà,\n two  orders. "
CALLS = [("lookup", {"id": 1, "note": "a b"}), ("refund", {})]
USAGE = Usage(input_tokens=910, output_tokens=7, cache_read_tokens=900)
REPLY = Reply(
    parts=(Reasoning("Hm."), Text(TEXT), *(ToolCall(None, *call) for call in CALLS)), usage=USAGE
)
HI = [{"role": "user", "content": "Hi"}]
STREAMED = pytest.mark.parametrize("streamed", [False, True])


def answer(url, body, reply=REPLY):
    response = write_reply(request(recognize("POST", url, body), body, url), reply)
    assert sum(response.chunks) in (0, response.body.size)
    return response


def transport(library, reply=REPLY):
    def handle(sent):
        got = answer(str(sent.url), sent.read(), reply)
        return library.Response(got.status, headers=got.headers, content=got.body.read())

    return library.MockTransport(handle)


def client(sdk, reply=REPLY, **options):
    http = httpx2.Client(transport=transport(httpx2, reply))
    return sdk(http_client=http, _strict_response_validation=True, **(options or {"api_key": "k"}))


@STREAMED
def test_openai_reads_a_chat_completion(streamed):
    completions = client(openai.OpenAI).chat.completions
    if streamed:
        with completions.stream(
            model="m", messages=HI, stream_options={"include_usage": True}
        ) as s:
            got = s.get_final_completion()
    else:
        got = completions.create(model="m", messages=HI)
    message = got.choices[0].message
    assert (message.content, got.choices[0].finish_reason) == (TEXT, "tool_calls")
    assert [
        (c.function.name, json.loads(c.function.arguments)) for c in message.tool_calls
    ] == CALLS
    assert len({call.id for call in message.tool_calls}) == 2
    assert (got.usage.prompt_tokens, got.usage.prompt_tokens_details.cached_tokens) == (910, 900)


@STREAMED
def test_a_program_that_uses_legacy_functions_gets_a_function_call(streamed):
    create = client(openai.OpenAI).chat.completions.create
    got = create(model="m", messages=HI, functions=[{"name": "lookup"}], stream=streamed)
    said = [chunk.choices[0].delta for chunk in got] if streamed else [got.choices[0].message]
    assert [part.function_call.name for part in said if part.function_call] == ["lookup"]


@STREAMED
def test_openai_reads_a_response(streamed):
    responses = client(openai.OpenAI).responses
    asked = {"model": "m", "input": "Hi", "reasoning": {"summary": "auto"}}
    if streamed:
        with responses.stream(**asked) as stream:
            deltas = [e.delta for e in stream if e.type == "response.output_text.delta"]
            got = stream.get_final_response()
        assert "".join(deltas) == TEXT
    else:
        got = responses.create(**asked)
    assert (got.output[0].summary[0].text, got.output_text) == ("Hm.", TEXT)
    assert [(item.name, json.loads(item.arguments)) for item in got.output[2:]] == CALLS
    assert got.usage.total_tokens == 917


@STREAMED
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_openai_reads_a_legacy_completion(streamed):
    http = httpx2.Client(transport=transport(httpx2, Reply(parts=(Text(TEXT),))))
    got = openai.OpenAI(api_key="k", http_client=http).completions.create(
        model="m", prompt="Hi", stream=streamed
    )
    assert "".join(each.choices[0].text for each in (got if streamed else [got])) == TEXT


@STREAMED
@pytest.mark.parametrize(
    ("sdk", "options"),
    [
        (anthropic.Anthropic, {}),
        (anthropic.AnthropicVertex, {"region": "global", "project_id": "p", "access_token": "t"}),
        (
            anthropic.AnthropicBedrock,
            {"aws_region": "us-east-1", "aws_access_key": "a", "aws_secret_key": "s"},
        ),
    ],
)
def test_anthropic_reads_a_message(sdk, options, streamed):
    messages = client(sdk, **options).messages
    if streamed:
        with messages.stream(model="m", max_tokens=9, messages=HI) as stream:
            got = stream.get_final_message()
    else:
        got = messages.create(model="m", max_tokens=9, messages=HI)
    assert (got.content[0].text, got.stop_reason, got.model) == (TEXT, "tool_use", "m")
    assert [(block.name, block.input) for block in got.content[1:]] == CALLS
    assert (got.usage.input_tokens, got.usage.output_tokens) == (10, 7)


@STREAMED
def test_google_reads_generated_content(streamed):
    options = {"httpx_client": httpx.Client(transport=transport(httpx))}
    with genai.Client(api_key="k", vertexai=False, http_options=options) as google:
        asked, models = {"model": "m", "contents": "Hi"}, google.models
        got = (
            [*models.generate_content_stream(**asked)]
            if streamed
            else [models.generate_content(**asked)]
        )
    assert "".join(part.text or "" for each in got for part in each.parts) == TEXT
    assert [(call.name, call.args) for call in got[-1].function_calls] == CALLS
    assert got[-1].usage_metadata.total_token_count == 917


@STREAMED
def test_ollama_reads_a_chat_and_a_generation(streamed):
    server = ollama.Client(transport=transport(httpx))
    chat = server.chat(model="m", messages=HI, stream=streamed)
    said = [each.message for each in (chat if streamed else [chat])]
    assert "".join(message.content for message in said) == TEXT
    assert [
        (c.function.name, c.function.arguments) for m in said for c in m.tool_calls or ()
    ] == CALLS
    generated = server.generate(model="m", prompt="Hi", stream=streamed)
    assert "".join(each.response for each in (generated if streamed else [generated])) == TEXT


@pytest.fixture(scope="module")
def bedrock():
    def send(request, **_):
        got = answer(request.url, request.body)
        raw = HTTPResponse(io.BytesIO(got.body.read()), preload_content=False)
        return AWSResponse(request.url, got.status, dict(got.headers), raw)

    keys = {"aws_access_key_id": "a", "aws_secret_access_key": "s"}
    runtime = botocore.session.Session().create_client("bedrock-runtime", "us-east-1", **keys)
    runtime.meta.events.register("before-send", send)
    return runtime


def test_botocore_reads_a_conversation_and_its_event_stream(bedrock):
    asked = {"modelId": "us.a/b:0", "messages": [{"role": "user", "content": [{"text": "Hi"}]}]}
    text, *calls = bedrock.converse(**asked)["output"]["message"]["content"]
    assert text == {"text": TEXT}
    assert [(call["toolUse"]["name"], call["toolUse"]["input"]) for call in calls] == CALLS

    events = list(bedrock.converse_stream(**asked)["stream"])
    deltas = [
        event["contentBlockDelta"]["delta"] for event in events if "contentBlockDelta" in event
    ]
    assert "".join(delta.get("text", "") for delta in deltas) == TEXT
    assert events[-1]["metadata"]["usage"]["totalTokens"] == 917


def test_an_error_is_raised_by_the_sdk_with_its_message():
    failing = client(openai.OpenAI, Reply(error="No such model."))
    with pytest.raises(openai.BadRequestError, match="No such model"):
        failing.chat.completions.create(model="m", messages=HI, stream=True)


@pytest.mark.parametrize("dialect", ["openai_chat", "openai_responses", "gemini", "ollama"])
def test_unknown_usage_is_not_written_as_zero(dialect):
    written = write_reply(conversation(dialect), Reply(parts=(Text("Hi"),)))
    assert read_reply(dialect, written).usage == Usage()


def test_made_up_ids_repeat_for_one_request_and_differ_between_requests():
    requests = [conversation("openai_chat", seed=seed) for seed in (1, 1, 2)]
    first, again, other = (read_reply("openai_chat", write_reply(r, REPLY)) for r in requests)
    assert first == again
    assert first.tool_calls[0].id != other.tool_calls[0].id


@STREAMED
def test_google_reads_an_interaction(streamed):
    options = {"httpx_client": httpx.Client(transport=transport(httpx))}
    google = genai.Client(api_key="k", http_options=options)
    got = google.interactions.create(model="gemini-3.8-flash", input="Hi", stream=streamed)
    if streamed:
        events = list(got)
        deltas = [event.delta for event in events if event.event_type == "step.delta"]
        assert "".join(delta.text for delta in deltas if delta.type == "text") == TEXT
        got = events[-1].interaction
    else:
        assert [(s.name, s.arguments) for s in got.steps if s.type == "function_call"] == CALLS
    assert (got.status, got.usage.total_input_tokens) == ("requires_action", 910)
