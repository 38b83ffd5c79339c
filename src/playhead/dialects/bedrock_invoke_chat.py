"""Chat Completions through Bedrock's invoke, as gpt-oss, Qwen, Mistral and others are served."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from playhead.dialects import eventstream, streams
from playhead.dialects import openai_chat as chat
from playhead.dialects.wire import Json, objects
from playhead.model.messages import Prompt, Reply

HISTORY = chat.HISTORY
STREAM_TYPE = eventstream.CONTENT_TYPE


def read_settings(url: str, fields: Json) -> Prompt:
    return replace(chat.read_settings(url, fields), stream=eventstream.is_invoked(url))


def join_stream(events: list[Json]) -> Json:
    chunks = eventstream.read_chunks(events)
    body = chat.join_stream(list(map(_as_chat, chunks)))
    return {"usage": eventstream.invocation_usage(chunks), **body}


def read_reply(body: Json) -> Reply:
    return chat.read_reply(_as_chat(body))


def _as_chat(body: Json) -> Json:
    """Give OpenAI's names to Mistral's `stop_reason`, and to the `message` that it streams."""
    choices = [
        {"finish_reason": choice.get("stop_reason"), "delta": choice.get("message"), **choice}
        for choice in objects(body.get("choices"))
    ]
    return {**body, "choices": choices}


def write_stream(reply: Reply, asked: Prompt) -> Iterator[bytes]:
    return map(
        eventstream.write_chunk, streams.read_events(b"".join(chat.write_stream(reply, asked)))
    )


read_item = chat.read_item
write_reply = chat.write_reply
set_system = chat.set_system
tool_definitions = chat.tool_definitions
set_text = chat.set_text
set_result = chat.set_result
