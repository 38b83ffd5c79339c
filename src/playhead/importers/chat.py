"""Lists of OpenAI-style chat messages.

Each assistant message is a model step, and each tool result a tool step. A named assistant or a
role of its own, such as `WebSurfer`, is an agent. Such a log does not say which speakers are
models, so all their turns are model steps. A record's other short values may give the answer away,
so they become labels, which no finding reads.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from playhead.dialects.wire import Json, as_list, as_object, string, without
from playhead.importers import build
from playhead.importers.build import Conversation
from playhead.importers.messages import ROLES, read_message, role_of, unwrapped
from playhead.importers.payloads import (
    billing_extra,
    is_providers_own,
    read_response,
    read_system,
    read_tools,
    read_usage,
)
from playhead.importers.source import Source, misfit, unpacked
from playhead.model.errors import PlayheadError
from playhead.model.messages import Message, Opaque, Prompt, Reply, ToolCall, ToolResult
from playhead.model.runs import Recording
from playhead.redact.imported import without_credentials

_USUAL_KEYS = ("messages", "traj", "history", "conversation", "conversations")
_CONTENT = {"content", "contents", "parts", "value", "tool_calls", "toolCalls", "function_call"}
# What a message may have that is read, or that says nothing about what happened.
_KNOWN = _CONTENT | {
    *("role", "from", "type", "name", "id", "tool_call_id", "toolCallId", "status", "is_error"),
    *("reasoning", "reasoning_content", "usage", "usage_metadata", "model", "additional_kwargs"),
    *("index", "timestamp", "created_at", "weight", "finish_reason", "response_metadata"),
    *("message", "kwargs", "data", "lc"),  # Envelopes.
}
_DECLARED = re.compile(r"(\w+_)?(format|schema|schema_version)")
_TOOL_PART = re.compile(r"(dynamic-)?tool(-|Call)")  # As in the AI SDK's messages for a page.
_READ_AS = "The file was read as plain chat messages"
_OF_THE_CALL = ("messages", "model", "tools", "system")


def recognizes(source: Source) -> bool:
    """Say whether the file holds chat messages."""
    return _is_message(source.first) or _conversation(source.first) is not None


def read(source: Source) -> list[Recording]:
    """Return the runs in the file."""
    documents = source.documents
    if _is_message(source.first) and not _holds_lists(documents):
        return [from_messages(source.records(_is_message, "a message with a role"), source.name)]
    found: list[Json] = []
    for line, document in documents:
        several = isinstance(document, list) and not _is_conversation(document)
        for index, record in enumerate(document if several else [document], 1):
            if (conversation := _conversation(record)) is None:
                place = f"Item {index} of the list on line" if several else "Line"
                raise misfit(place, line, "a conversation")
            found.append(conversation)
    build.check_count(sum(len(each["messages"]) for each in found), "messages")
    names = [f"{source.name}#{n}" for n in range(1, len(found) + 1)] if found[1:] else [source.name]
    return [
        _recording(each, name) for each, name in zip(without_credentials(found), names, strict=True)
    ]


def _holds_lists(documents: list[tuple[int, Any]]) -> bool:
    """Whether a bare list of messages is one conversation among several."""
    head = documents[0][1]
    return isinstance(head, list) and (len(documents) > 1 or isinstance(head[0], list))


def _is_message(item: Any) -> bool:
    fields = unwrapped(item)
    if "messages" in fields:
        return False
    if role := role_of(fields):  # A person in a list of staff has a role too.
        return role.lower() == "assistant" or bool(fields.keys() & _CONTENT)
    return bool(read_message(item))


def _is_conversation(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and _is_message(value[0])


def _conversation(record: Any) -> Json | None:
    """A request's other fields belong to the call. A data set's stay out of every step."""
    if _is_conversation(record):
        return {"messages": record}
    fields = as_object(record)
    key = next((key for key in (*_USUAL_KEYS, *fields) if _is_conversation(fields.get(key))), None)
    if key is None:
        return None
    read = {name: fields[name] for name in _OF_THE_CALL if key == "messages" and name in fields}
    rest = {name: value for name, value in fields.items() if name not in read}
    found = {**read, "messages": fields[key], "labels": build.short_facts(rest)}
    return found | {"beside": without(rest, key)}


def from_messages(messages: list[dict[str, Any]], name: str) -> Recording:
    """Build one run from messages. A step's `extra["message"]` is the index of its message."""
    return _recording({"messages": messages}, name)


def _recording(conversation: Json, name: str) -> Recording:
    model, tools = string(conversation.get("model")), read_tools(conversation.get("tools"))
    talk = Conversation(settings=Prompt(model=model, messages=(), tools=tools))
    talk.hear(*read_system(conversation.get("system")))
    items = [unwrapped(item) for item in conversation["messages"]]
    is_group = any(item.get("name") and item.get("role") == "assistant" for item in items)
    speaking = None
    for index, item in enumerate(items):
        speaker = _speaker(item, is_group)
        messages = read_message({**item, "role": "assistant"} if speaker else item)
        if not messages:
            raise PlayheadError(
                f"Message {index + 1} of {name} has no role.", "Give it one, or remove it."
            )
        if len(as_list(unpacked(item.get("tool_calls") or []))) > _calls(messages):
            raise PlayheadError(
                f"Message {index + 1} of {name} has a tool call that is not in OpenAI's form.",
                'Write it as {"id": …, "function": {"name": …, "arguments": …}}.',
            )
        for message in messages:
            if message.role == "assistant":
                if speaker != speaking:
                    talk.parent = talk.open("agent", speaker, parent=None).id if speaker else None
                    speaking = speaker
                usage = read_usage(as_object(build.first(item, "usage", "usage_metadata")))
                reply = Reply(parts=message.parts, model=string(item.get("model")), usage=usage)
                talk.answer(reply, speaker, extra={"message": index})
            elif isinstance(result := next(iter(message.parts), None), ToolResult):
                talk.result(result, extra={"message": index})
            else:
                talk.hear(message)
    own, beside = without(conversation, "labels", "beside"), conversation.get("beside", {})
    if talk.history and talk.history[-1].role != "assistant" and (response := _response(beside)):
        talk.answer(read_response(response), extra=billing_extra(response))
        own["response"] = response
    labels, used = conversation.get("labels", {}), read_usage(as_object(beside.get("usage")))
    problems = [*talk.problems(), *_doubts(conversation["messages"], labels)]
    problems += _unread(beside, talk.history)
    totals = used.input_tokens, used.output_tokens
    return build.recording(
        "chat", build.run_id(own), name, talk.steps, problems, totals, labels=labels
    )


def _response(beside: Json) -> Json | None:
    """A log of calls has the provider's response beside the request."""
    bodies = (as_object(each) for each in (beside, *beside.values()))
    return next((body for body in bodies if is_providers_own(body)), None)


def _unread(beside: Json, history: list[Message]) -> Iterator[str]:
    if others := [
        key for key, value in beside.items() if key != "choices" and _is_conversation(value)
    ]:
        yield f"{_READ_AS}, without those under {others[0][:30]!r}."
    kinds = (part.type for each in history for part in each.parts if isinstance(part, Opaque))
    if tool := next(filter(_TOOL_PART.match, kinds), None):
        yield f"{_READ_AS}, with no tool steps for parts such as {tool[:30]!r}."


def _calls(messages: list[Message]) -> int:
    return sum(isinstance(part, ToolCall) for message in messages for part in message.parts)


def _doubts(given: list[Any], labels: Json) -> Iterator[str]:
    """Yield the signs that this is some agent's own log, which only resembles a chat."""
    items = [unwrapped(each) for each in given]
    if declared := next(filter(_DECLARED.fullmatch, labels), None):
        yield f"{_READ_AS}, though its {declared} is {labels[declared]!r}."
    plain = (each for pair in zip(given, items, strict=True) if role_of(pair[1]) for each in pair)
    fields = (key for each in plain for key, value in as_object(each).items() if value)
    if unread := [key for key in dict.fromkeys(fields) if key not in _KNOWN]:
        names = ", ".join(key[:30] for key in unread[:8]) + (", …" if unread[8:] else "")
        yield f"{_READ_AS}, without these fields of theirs: {names}."
    roles = dict.fromkeys(filter(None, map(role_of, items)))
    foreign = [role for role in roles if role.lower() not in ROLES]
    if odd := [role for role in foreign if role.islower() or "assistant" in roles]:
        yield f"{_READ_AS}, with a model step for each turn of the role {odd[0][:30]!r}."


def _speaker(item: Json, is_group: bool) -> str | None:
    """The agent that said this. In a group chat, each hears the others as named users."""
    role, name = role_of(item), string(item.get("name"))
    if role is None:
        return None
    # `Assistant` beside `WebSurfer` is an agent's name, and not the usual role.
    known = None if role == "Assistant" else ROLES.get(role.lower())
    if known is None:
        return name or role.partition(" (")[0]
    is_agent = known == "assistant" or (known == "user" and is_group)
    return name if is_agent and (name or "").lower() not in ("user", "human") else None
