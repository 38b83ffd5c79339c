"""Anthropic's Messages API through Bedrock's invoke, which wraps each streamed event in its own."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from playhead.dialects import anthropic_messages as messages
from playhead.dialects import eventstream
from playhead.dialects.urls import model_in
from playhead.dialects.wire import Json
from playhead.model.messages import Prompt, Reply

HISTORY = messages.HISTORY
STREAM_TYPE = eventstream.CONTENT_TYPE


def read_settings(url: str, fields: Json) -> Prompt:
    stream = eventstream.is_invoked(url)
    return replace(messages.read_settings(url, fields), model=model_in(url), stream=stream)


def join_stream(events: list[Json]) -> Json:
    return messages.join_stream(eventstream.read_chunks(events))


def write_stream(reply: Reply, asked: Prompt) -> Iterator[bytes]:
    return map(eventstream.write_chunk, messages.write_events(reply, asked))


read_item = messages.read_item
read_reply = messages.read_reply
write_reply = messages.write_reply
set_system = messages.set_system
tool_definitions = messages.tool_definitions
set_text = messages.set_text
set_result = messages.set_result
