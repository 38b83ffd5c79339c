"""Plain prompts through Bedrock's invoke: Llama, Mistral and DeepSeek, each with its own reply."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from playhead.dialects import eventstream, openai_chat, streams, wire
from playhead.dialects import openai_completions as completions
from playhead.dialects.wire import Json, objects
from playhead.model.errors import PlayheadError
from playhead.model.messages import Prompt, Reply

HISTORY = completions.HISTORY
STREAM_TYPE = eventstream.CONTENT_TYPE


def read_settings(url: str, fields: Json) -> Prompt:
    return replace(completions.read_settings(url, fields), stream=eventstream.is_invoked(url))


def join_stream(events: list[Json]) -> Json:
    chunks = eventstream.read_chunks(events)
    body = completions.join_stream(list(map(_as_completion, chunks)))
    return {**body, "usage": eventstream.invocation_usage(chunks)}


def read_reply(body: Json) -> Reply:
    return completions.read_reply(_as_completion(body))


def _as_completion(body: Json) -> Json:
    """Return a reply, or a chunk of one, in the form of OpenAI's legacy Completions."""
    said = next(iter(objects(body.get("outputs") or body.get("choices"))), body)
    text = said.get("text", said.get("generation"))
    choice = {"text": text, "finish_reason": said.get("stop_reason", said.get("finish_reason"))}
    usage = wire.present(
        prompt_tokens=body.get("prompt_token_count"),
        completion_tokens=body.get("generation_token_count"),
    )
    return {"usage": usage, **body, "choices": [choice]}


def write_reply(reply: Reply, asked: Prompt) -> Json:
    return _write(reply, asked, reply.text, done=True)


def write_stream(reply: Reply, asked: Prompt) -> Iterator[bytes]:
    for piece in streams.pieces(reply.text):
        yield eventstream.write_chunk(_write(reply, asked, piece, done=False))
    yield eventstream.write_chunk(_write(reply, asked, "", done=True))


def _write(reply: Reply, asked: Prompt, text: str, *, done: bool) -> Json:
    if reply.tool_calls:
        raise PlayheadError("A plain prompt cannot call tools.", "Give the reply as text.")
    reason = openai_chat.FINISH_NAMES.get(reply.finish or "", "stop") if done else None
    if "meta." not in (asked.model or ""):
        field = "outputs" if "mistral." in (asked.model or "") else "choices"
        return {field: [{"text": text, "stop_reason": reason}]}
    return {
        "generation": text,
        "prompt_token_count": reply.usage.input_tokens,
        "generation_token_count": reply.usage.output_tokens,
        "stop_reason": reason,
    }


read_item = completions.read_item
set_system = completions.set_system
tool_definitions = completions.tool_definitions
set_text = completions.set_text
set_result = completions.set_result
