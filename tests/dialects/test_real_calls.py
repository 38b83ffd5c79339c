"""Calls that other projects recorded from the real providers."""

import json
from dataclasses import replace

from playhead.dialects import (
    PromptReader,
    neutral_request,
    neutral_response,
    read_prompt,
    read_reply,
    recognize,
    write_reply,
)
from playhead.model.http import Body


def test_every_call_is_recognised(wire_calls):
    assert len(wire_calls) >= 420
    for name, request, *_ in wire_calls:
        assert recognize("POST", request.url, request.body.read()) == request.dialect, name


def test_tokens_text_and_tool_calls_are_as_expected(wire_calls):
    for name, request, response, expect, tags in wire_calls:
        reply = read_reply(request.dialect, response)
        assert bool(reply.error) == (expect is None or "error_in_200" in tags), name
        if name.startswith("test_compatible_api_with_tool_calls_without_id"):
            # Gemini's reasoning is only in the total, and the data has `completion_tokens`.
            total = json.loads(response.body.read())["usage"]["total_tokens"]
            expect = {**expect, "output_tokens": total - expect["input_tokens"]}
        if expect:
            assert expect == {
                "input_tokens": reply.usage.input_tokens,
                "output_tokens": reply.usage.output_tokens,
                "tool_calls": [call.name for call in reply.tool_calls],
                "text": reply.text,
            }, name


def test_every_prompt_has_a_model_and_messages_and_survives_the_neutral_dialect(wire_calls):
    reader = PromptReader()
    for name, request, response, *_ in wire_calls:
        prompt, reply = read_prompt(request), read_reply(request.dialect, response)
        assert prompt.model and prompt.messages, name
        assert reader.read(request) == prompt == read_prompt(neutral_request(prompt)), name
        assert read_reply("neutral", neutral_response(reply)) == reply, name


def test_a_written_reply_reads_as_the_real_one_did(wire_calls):
    for name, request, response, *_ in wire_calls:
        real = read_reply(request.dialect, response)
        if request.dialect == "embeddings":
            continue
        written = read_reply(request.dialect, write_reply(request, real))
        assert written.error == real.error, name
        if not real.error:
            assert written.text == real.text, name
            for got, call in zip(written.tool_calls, real.tool_calls, strict=True):
                assert got == replace(call, id=call.id or got.id), name


def test_a_stream_cut_anywhere_gives_the_start_of_its_text(wire_calls):
    for name, request, response, expect, tags in wire_calls:
        if "stream" not in tags or not expect:
            continue
        data = response.body.read()
        cuts = [data[: len(data) * seventh // 7] for seventh in range(7)]
        replies = [read_reply(request.dialect, replace(response, body=Body(cut))) for cut in cuts]
        assert all(expect["text"].startswith(reply.text) for reply in replies), name
        assert replies[1].finish is None, name
        lengths = [len(reply.text) for reply in replies]
        assert lengths == sorted(lengths), name
