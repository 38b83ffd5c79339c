import json

from harness import Raw
from harness.cli import wait_until

SSE = {"content-type": "text/event-stream"}


def event(finish=None, **delta):
    chunk = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "gpt-4o"}
    choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
    return f"data: {json.dumps({**chunk, 'choices': choices})}\n\n".encode()


def ten_chunks(*pause):
    words = [event(content=f"w{n}") for n in range(10)]
    return Raw(
        [words[0], *pause, *words[1:], event("stop", content=""), b"data: [DONE]\n\n"], headers=SSE
    )


def test_a_stream_that_is_left_early_is_partial_and_replays_the_same(playhead, provider):
    provider.script(ten_chunks(), ten_chunks())
    recorded = playhead.record("sdk_calls.py", "closes", "abandons")
    assert recorded.stdout == "['w0', 'w1']\n" * 2

    for n in (1, 2):
        step = playhead.show(step=n)
        assert (step["partial"], step["output"]["text"]) == (True, "w0w1")
    assert playhead.replay().stdout == recorded.stdout
    playhead.change("sdk_calls.py", "chunks, 2", "chunks, 3")
    assert "reads more of the response than it did" in playhead.replay(exit=3).stderr


def test_chunks_arrive_as_they_are_sent_and_usage_is_not_asked_for(playhead, provider):
    def seen(name):
        return lambda: wait_until((playhead.directory / name).exists, 20)

    provider.script(ten_chunks(seen("first")), ten_chunks(seen("first_async")))
    recorded = playhead.record("sdk_calls.py", "follows", "follows_async")

    assert recorded.stdout.split() == [f"w{n}" for n in range(10)] * 2
    assert "stream_options" not in provider.model_calls[0].json
    run = playhead.show()
    assert (run["input_tokens"], run["cost_usd"]) == (None, None)
    assert [step["partial"] for step in run["steps"]] == [False, False]
    assert playhead.replay().stdout == recorded.stdout


def test_interleaved_tool_calls_are_caught_even_before_the_stream_ends(playhead, provider):
    def piece(index, arguments, **more):
        named = {"name": "send"} if more else {}
        return event(
            tool_calls=[{"index": index, "function": {**named, "arguments": arguments}, **more}]
        )

    pieces = [
        piece(0, '{"to"', id="a"),
        piece(1, '{"to": ', id="b"),
        piece(0, ': "ann"}'),
        piece(1, '"bo"}'),
    ]
    provider.script(Raw([*pieces, event("tool_calls"), b"data: [DONE]\n\n"], headers=SSE))
    playhead.record("sdk_calls.py", "calls_early")

    assert playhead.show(step=1)["output"]["tool_calls"] == [
        {"id": "a", "name": "send", "arguments": {"to": "ann"}},
        {"id": "b", "name": "send", "arguments": {"to": "bo"}},
    ]
    playhead.replay()
    assert playhead.lines() == ["ann", "bo"]
