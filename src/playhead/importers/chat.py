"""Lists of OpenAI-style chat messages."""

from __future__ import annotations

from typing import Any

from playhead.dialects.wire import Json, as_object, string, without
from playhead.importers import build
from playhead.importers.build import Conversation
from playhead.importers.messages import ROLES, read_message, role_of, unwrapped
from playhead.importers.payloads import read_system, read_tools
from playhead.importers.source import Source, misfit
from playhead.model.errors import PlayheadError
from playhead.model.messages import Prompt, Reply, ToolResult
from playhead.model.runs import Recording
from playhead.redact.credentials import is_secret_field, is_secret_header
from playhead.redact.imported import without_credentials

_USUAL_KEYS = ("messages", "traj", "history", "conversation", "conversations")
_OF_THE_CALL = ("messages", "model", "tools", "system")
_MOST_LABELS = 20
_LONGEST_LABEL = 80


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
    return bool(role_of(fields) or read_message(item)) and "messages" not in fields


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
    return {**read, "messages": fields[key], "labels": _labels(rest)}


def _labels(fields: Json) -> Json:
    """A row's short facts, such as its score. They are labels because no rule reads a run's."""
    short = [
        (name, value)
        for name, value in fields.items()
        if isinstance(value, str | int | float)
        and all(0 < len(text) <= _LONGEST_LABEL for text in (name, str(value)))
        and not (is_secret_field(name) or is_secret_header(name) or "password" in name.lower())
    ]
    return dict(short[:_MOST_LABELS])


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
        for message in messages:
            if message.role == "assistant":
                if speaker != speaking:
                    talk.parent = talk.open("agent", speaker, parent=None).id if speaker else None
                    speaking = speaker
                talk.answer(Reply(parts=message.parts), speaker, extra={"message": index})
            elif isinstance(result := next(iter(message.parts), None), ToolResult):
                talk.result(result, extra={"message": index})
            else:
                talk.hear(message)
    id, labels = build.run_id(without(conversation, "labels")), conversation.get("labels", {})
    return build.recording("chat", id, name, talk.steps, talk.problems(), labels=labels)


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
