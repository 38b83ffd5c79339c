"""Amazon's Nova models through Bedrock's invoke, whose bodies are those of Converse."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from playhead.dialects import bedrock_converse as converse
from playhead.dialects import eventstream
from playhead.dialects.wire import Json, as_object
from playhead.model.messages import Prompt, Reply

HISTORY = converse.HISTORY
STREAM_TYPE = eventstream.CONTENT_TYPE


def read_settings(url: str, fields: Json) -> Prompt:
    return replace(converse.read_settings(url, fields), stream=eventstream.is_invoked(url))


def join_stream(events: list[Json]) -> Json:
    return converse.join_stream(eventstream.read_chunks(events))


def read_reply(body: Json) -> Reply:
    usage = as_object(body.get("usage"))
    renamed = {name.replace("TokenCount", "Tokens"): value for name, value in usage.items()}
    return converse.read_reply({**body, "usage": renamed})


def write_stream(reply: Reply, asked: Prompt) -> Iterator[bytes]:
    for kind, event in converse.write_events(reply, asked):
        yield eventstream.write_chunk({kind: event})


read_item = converse.read_item
write_reply = converse.write_reply
set_system = converse.set_system
tool_definitions = converse.tool_definitions
set_text = converse.set_text
set_result = converse.set_result
