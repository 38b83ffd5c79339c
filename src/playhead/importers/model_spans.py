"""The prompt and reply of a model call, from a span's attributes and events.

A span often follows several conventions at once, each in part, so all are read and then joined.
"""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from playhead.dialects.wire import Json, as_list, as_object, string, total
from playhead.importers import payloads
from playhead.importers.build import first, first_count, first_text
from playhead.importers.messages import parts_in_text, read_messages
from playhead.importers.source import MOST_DEPTH, unpacked
from playhead.importers.spans import DROPPED, TraceSpan
from playhead.model.messages import Message, Prompt, Reply, Text, Usage
from playhead.model.values import as_text, parse_value

_REQUESTS = (
    *("gen_ai.input.messages", "gcp.vertex.agent.llm_request", "input.value", "gen_ai.prompt"),
    *("ai.prompt.messages", "ai.prompt", "llm.prompts"),
)
_RESPONSES = (
    *("gen_ai.output.messages", "output.value", "gcp.vertex.agent.llm_response"),
    *("gen_ai.completion", "gen_ai.output"),
)
_FINISH = (
    *("gen_ai.response.finish_reasons", "gen_ai.response.finish_reason", "llm.finish_reason"),
    *("llm.response.finish_reason", "llm.response.stop_reason", "ai.response.finishReason"),
)
# By a field of `Usage`: gen_ai's name, its older ones, OpenInference's, and the AI SDK's.
USAGE = {
    "input_tokens": (
        *("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
        *("ai.usage.inputTokens", "ai.usage.promptTokens"),
    ),
    "output_tokens": (
        *("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"),
        *("llm.token_count.completion", "ai.usage.outputTokens", "ai.usage.completionTokens"),
    ),
    "cache_read_tokens": (
        *("gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens"),
        *("llm.token_count.prompt_details.cache_read", "ai.usage.cachedInputTokens"),
    ),
    "cache_write_tokens": (
        *("gen_ai.usage.cache_write.input_tokens", "gen_ai.usage.cache_creation.input_tokens"),
        *("gen_ai.usage.cache_creation_input_tokens", "llm.token_count.prompt_details.cache_write"),
    ),
    "reasoning_tokens": (
        *("gen_ai.usage.reasoning.output_tokens", "gen_ai.usage.reasoning_tokens"),
        *("llm.usage.reasoning_tokens", "llm.token_count.completion_details.reasoning"),
        "ai.usage.reasoningTokens",
    ),
}
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")
_DETAIL_EVENTS = ("gen_ai.client.inference.operation.details", "gen_ai.content.")
_PARAM_NAMES = {"choice.count": "n", "stop_sequences": "stop"}
_HIDDEN = "__REDACTED__"  # What OpenInference writes when it is told to hide content.


def attributes_of(span: TraceSpan) -> Json:
    """Return a span's attributes, with those that gen_ai allows to be in an event."""
    found = dict(span.attributes)
    for event in span.events:
        if event["name"].startswith(_DETAIL_EVENTS):
            found |= event["attributes"]
    return {key: value for key, value in found.items() if value != _HIDDEN}


def read_prompt(span: TraceSpan, said: Json) -> Prompt:
    """Read a model call's prompt from its span."""
    told = [_settings(said), *(payloads.read_request(said.get(key)) for key in _REQUESTS)]
    for items in (
        indexed(said, "llm.input_messages"),
        _numbered(said, "gen_ai.prompt"),
        _heard(span),
    ):
        # In a span that was cut, the first message that is left may have no role.
        messages = read_messages(items) or read_messages(items[1:])
        told.append(Prompt(model=None, messages=tuple(messages)))
    prompt = payloads.fullest_prompt(*told)
    text = _plain(first(said, *_REQUESTS))
    if not prompt.messages and isinstance(text, str) and text[:1] not in ("", "{", "["):
        prompt = replace(prompt, messages=(Message("user", (Text(text),)),))
    # A response of OpenAI's Responses API repeats the instructions and tools.
    echo = as_object(unpacked(said.get("output.value")))
    echo = echo if echo.get("object") == "response" else {}
    system = parts_in_text(said.get("gen_ai.system_instructions")) or echo.get("instructions")
    apart = Prompt(
        model=None,
        messages=payloads.read_system(system),
        tools=payloads.read_tools(echo.get("tools")),
    )
    return payloads.fullest_prompt(prompt, apart)


def is_cut(said: Json) -> bool:
    """Say whether a tracer dropped part of a span. Its first attributes go first."""
    for prefix in ("llm.input_messages.", "gen_ai.prompt."):
        places = {key.split(".")[2] for key in said if key.startswith(prefix)}
        if any(map(str.isdecimal, places)) and "0" not in places:
            return True
    return bool(first_count(said, DROPPED) or first_count(said, "otel.dropped_events_count"))


def read_turns(said: Json) -> list[Message]:
    """Read the replies and tools' results that an agent's span has as its output."""
    keys = (*_RESPONSES, "pydantic_ai.all_messages")
    told = [*(unpacked(said.get(key)) for key in keys), indexed(said, "llm.output_messages")]
    return max((read_messages(as_object(each).get("messages", each)) for each in told), key=len)


def _settings(said: Json) -> Prompt:
    params = {
        _PARAM_NAMES.get(name, name): parse_value(value) if isinstance(value, str) else value
        for key, value in said.items()
        if (name := key.removeprefix("gen_ai.request.")) != key
    }
    given = payloads.read_settings(
        params | as_object(unpacked(said.get("llm.invocation_parameters")))
    )
    pydantic = as_object(unpacked(said.get("model_request_parameters")))
    lists = (
        first(said, "gen_ai.tool.definitions", "ai.prompt.tools"),
        indexed(said, "llm.tools"),
        indexed(said, "llm.request.functions"),
        [*as_list(pydantic.get("function_tools")), *as_list(pydantic.get("output_tools"))],
    )
    model = first_text(said, "gen_ai.request.model", "llm.request.model_name", "ai.model.id")
    return replace(
        given,
        model=model or given.model or first_text(said, "llm.model_name", "embedding.model_name"),
        tools=max(given.tools, *map(payloads.read_tools, lists), key=len),
    )


def read_reply(span: TraceSpan, said: Json) -> Reply:
    """Read a model call's reply from its span."""
    text, calls = said.get("ai.response.text"), said.get("ai.response.toolCalls")
    told = [
        *(said.get(key) for key in _RESPONSES),
        indexed(said, "llm.output_messages"),
        _numbered(said, "gen_ai.completion"),
        _chosen(span),
        {
            "role": "assistant",
            "content": text or said.get("ai.response.object"),
            "tool_calls": calls,
        },
        indexed(said, "llm.choices")[:1] and {"choices": _completions(said)},
    ]
    replies = list(map(payloads.read_response, told))
    stated = Reply(
        id=string(said.get("gen_ai.response.id")),
        model=first_text(
            said, "gen_ai.response.model", "llm.response.model_name", "llm.model_name"
        ),
        usage=_usage(said),
        finish=payloads.read_finish(first(said, *_FINISH)),
    )
    reply = payloads.fullest_reply(*replies, stated)
    plain = _plain(first(said, "output.value", "gen_ai.completion", "gen_ai.output"))
    if not reply.parts and plain and not any(each.id or each.finish for each in replies):
        return replace(reply, parts=(Text(as_text(plain)),))
    return reply


def read_billing(said: Json) -> Json:
    """Read the details of a call's price, if its span has the provider's response."""
    return payloads.billing_extra(*map(said.get, _RESPONSES))


def _completions(said: Json) -> list[Any]:
    return [as_object(choice).get("completion") for choice in indexed(said, "llm.choices")]


def _plain(value: Any) -> Any:
    """LangSmith puts a bare value under a key of its own."""
    match value:
        case {"output": inner} | {"input": inner} if len(value) == 1:
            return inner
    return value


def _usage(said: Json) -> Usage:
    usage = Usage(**{name: first_count(said, *keys) for name, keys in USAGE.items()})
    cached = total(usage.cache_read_tokens, usage.cache_write_tokens) or 0
    if usage.input_tokens is not None and cached > usage.input_tokens:
        return replace(usage, input_tokens=usage.input_tokens + cached)  # Anthropic's way to count.
    return usage


def _numbered(said: Json, prefix: str) -> list[Json]:
    """OpenLLMetry's messages."""
    role = "user" if prefix == "gen_ai.prompt" else "assistant"
    items = [as_object(item) for item in indexed(said, prefix)]
    return [
        {"role": role, **item, "content": parts_in_text(first(item, "content", "user"))}
        for item in items
    ]


def _events(span: TraceSpan) -> list[tuple[str, Json]]:
    """The span's own, and those that Pydantic AI writes into an attribute."""
    written = map(as_object, as_list(unpacked(span.attributes.get("events"))))
    events = [(event["name"], event["attributes"]) for event in span.events]
    events += [(str(body.get("event.name")), body) for body in written]
    return [(name, as_object(unpacked(b.get("gen_ai.event.content"))) or b) for name, b in events]


def _heard(span: TraceSpan) -> list[Json]:
    """The older gen_ai conventions have one event for each message."""
    return [
        {"role": found[1], **body, "content": parts_in_text(body.get("content"))}
        for name, body in _events(span)
        if (found := _MESSAGE_EVENT.fullmatch(name)) and body.keys() & {"content", "tool_calls"}
    ]


def _chosen(span: TraceSpan) -> Json | None:
    body = next((body for name, body in _events(span) if name == "gen_ai.choice"), None)
    if body is None:
        return None
    message = body.get("message", body)
    fields = as_object(unpacked(message))
    if not fields.keys() & {"role", "content", "tool_calls"}:
        fields = {"content": parts_in_text(message) if isinstance(message, str) else None}
    return {"role": "assistant", "finish_reason": body.get("finish_reason"), **fields}


def indexed(said: Json, prefix: str) -> list[Any]:
    """Rebuild the list that was flattened into `PREFIX.0.a.b`, or that is at `PREFIX` itself."""
    if isinstance(whole := said.get(prefix), list):
        return [_nested(as_object(item)) for item in whole]
    start = len(prefix) + 1
    inside = {
        key[start:]: value
        for key, value in said.items()
        if key.startswith(f"{prefix}.") and key[start : start + 1].isdigit()
    }
    return as_list(_nested(inside)) if inside else []


def _nested(flat: Json) -> Any:
    groups: dict[str, Json] = {}
    tree: Json = {}
    for key, value in flat.items():
        head, _, rest = key.partition(".")
        if rest and rest.count(".") < MOST_DEPTH:
            groups.setdefault(head, {})[rest] = value
        else:
            tree[key] = value
    tree |= {head: _nested(group) for head, group in groups.items()}
    if tree and all(re.fullmatch("[0-9]{1,9}", key) for key in tree):
        return [tree[key] for key in sorted(tree, key=int)]
    return tree
