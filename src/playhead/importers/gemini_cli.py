"""The session files of Gemini CLI: one JSON document, or a log of changes to one.

In the log, a message is written again whenever it changes, and `$` lines edit the history.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from playhead.dialects.wire import Json, as_list, as_object, objects, string, total
from playhead.importers import build
from playhead.importers.build import Conversation, first_count, seconds
from playhead.importers.messages import read_call, read_message, read_parts
from playhead.importers.source import Source
from playhead.model.messages import Message, Part, Reasoning, Reply, ToolCall, ToolResult, Usage
from playhead.model.runs import Recording
from playhead.model.steps import Step
from playhead.model.values import as_text

_EDITS = {"$set", "$patch", "$rewindTo"}
_COMMAND = re.compile(r"/[\w:-]+(\s|$)")  # It is logged, and not sent.


def recognizes(source: Source) -> bool:
    """Say whether the file holds a Gemini CLI session."""
    return _is_header(source.first)


def _is_header(record: Json) -> bool:
    return record.keys() >= {"sessionId", "projectHash"}


def _fits(record: Json) -> bool:
    return _is_header(record) or record.keys() >= {"id", "type"} or bool(record.keys() & _EDITS)


def read(source: Source) -> list[Recording]:
    """Return a run for each session, with the sub-agents that are kept beside its file."""
    folder = str(source.first["sessionId"])
    agents = source.beside(f"{folder}/*.json*") if re.fullmatch(r"[\w-]+", folder) else []
    sessions: dict[str, list[Json]] = {}
    for record in source.records(_fits, "a line of a Gemini CLI session", beside=agents):
        if _is_header(record):
            session = sessions.setdefault(str(record["sessionId"]), [])
        session.append(record)
    recordings = []
    while sessions:
        id = min(sessions, key=lambda id: sessions[id][0].get("kind") == "subagent")
        before, talk = dict(sessions), Conversation()
        problems = ["The trace lacks Gemini CLI's system prompt."]
        outcome = _Session(id, talk, sessions, problems).outcome
        content = build.run_id([before[each] for each in before if each not in sessions])
        recordings.append(
            build.recording(
                "gemini-cli", content, "gemini-cli", talk.steps, problems, session=id, **outcome
            )
        )
    return recordings


def _items(record: Json) -> list[Json]:
    """Return the messages that a line writes."""
    holder = record if _is_header(record) else as_object(record.get("$set"))
    return [record] if "type" in record else objects(holder.get("messages"))


class _Session:
    """Reads one session into a conversation, and takes it and its sub-agents out of `unread`."""

    def __init__(
        self, id: str, talk: Conversation, unread: dict[str, list[Json]], problems: list[str]
    ) -> None:
        records = unread.pop(id)
        self.outcome: Json = {}
        self._talk, self._unread, self._problems = talk, unread, problems
        self._said: dict[str, list[Message]] = {}  # The history, by the ids of its messages.
        self._heard_at: float | None = None
        self._latest: dict[str, Json] = {}
        for item in (item for record in records for item in _items(record)):
            known = self._latest.setdefault(str(item.get("id")), {})
            known |= {key: value for key, value in item.items() if value}
        users = (item for item in self._latest.values() if item.get("type") == "user")
        # Older versions log a result only with its call.
        self._told = {result.call_id for item in users for result in _results(item.get("content"))}
        for record in records:
            for item in _items(record):
                if whole := self._latest.pop(str(item.get("id")), None):
                    self._read(whole)
            if record.keys() & _EDITS:
                self._edit(record)
        problems += talk.problems()

    def _read(self, item: Json) -> None:
        talk, at = self._talk, seconds(item.get("timestamp"))
        start = len(talk.history)
        if item.get("type") == "gemini" and item.keys() & {"model", "tokens"}:
            self._read_reply(item, at)
        elif item.get("type") in ("user", "gemini"):
            said = _messages(item["type"], item.get("content"))
            talk.hear(*(message for message in said if not _COMMAND.match(message.text)))
            self._heard_at = at
        elif item.get("type") == "error":
            reason = "".join(message.text for message in _messages("user", item.get("content")))
            self.outcome = {"status": "error", "reason": reason}
        elif item.get("type") not in ("info", "warning"):
            self._problems.append(build.unknown_type(item.get("type")))
        self._said[str(item.get("id"))] = talk.history[start:]

    def _read_reply(self, item: Json, at: float | None) -> None:
        talk, logged = self._talk, objects(item.get("toolCalls"))
        talk.settings = replace(talk.settings, model=string(item.get("model")))
        reply = Reply(parts=_parts(item), usage=_usage(as_object(item.get("tokens"))))
        talk.answer(reply, started_at=self._heard_at or at, ended_at=at)
        talk.history[-1] = _as_sent(talk.history[-1])
        self.outcome, self._heard_at = {}, at
        for call in logged:
            if result := _result(call):
                self._heard_at = ended_at = seconds(call.get("timestamp"))
                heard = result.call_id not in self._told
                step = talk.result(result, heard=heard, started_at=at, ended_at=ended_at)
                self._read_agent(call, step)

    def _read_agent(self, call: Json, step: Step) -> None:
        if not (id := string(call.get("agentId"))):
            return
        if id not in self._unread:
            self._problems.append(build.elsewhere(f"{id}.jsonl"))
            return
        talk = Conversation(self._talk.steps)
        name = string(as_object(call.get("args")).get("agent_name")) or step.name
        times = (item.get("timestamp") for line in self._unread[id] for item in _items(line))
        talk.enter(name, step.id, times)
        _Session(id, talk, self._unread, self._problems)

    def _edit(self, record: Json) -> None:
        patch, order = as_object(record.get("$patch")), list(self._said)
        if "$rewindTo" in record:
            to = record["$rewindTo"]
            order = order[: order.index(to)] if to in order else []
        elif "messages" in as_object(record.get("$set")):
            order = [str(item.get("id")) for item in _items(record)]
        elif patch:
            removed = set(map(str, as_list(patch.get("removeIds"))))
            named = map(str, as_list(patch.get("orderIds")) or order)
            order = [id for id in named if id not in removed]
        else:
            return
        for update in objects(patch.get("updates")) or ([patch] if "id" in patch else []):
            if (said := self._said.get(str(update.get("id")))) and "content" in update:
                kind = "gemini" if said[0].role == "assistant" else "user"
                results = said[1:] if kind == "gemini" else []
                self._said[str(update["id"])] = [*_messages(kind, update["content"]), *results]
        self._said = {id: self._said[id] for id in order if id in self._said}
        self._talk.restart(message for said in self._said.values() for message in said)


def _messages(kind: str, content: object) -> list[Message]:
    role = "assistant" if kind == "gemini" else "user"
    return list(map(_as_sent, read_message({"role": role, "content": content}))) if content else []


def _as_sent(message: Message) -> Message:
    """Thoughts are logged, and not sent back to the model."""
    return replace(message, parts=tuple(p for p in message.parts if not isinstance(p, Reasoning)))


def _parts(item: Json) -> tuple[Part, ...]:
    said = read_parts(item.get("content"))
    if any(isinstance(part, ToolCall | Reasoning) for part in said):
        return tuple(said)
    thoughts = map(_thought, objects(item.get("thoughts")))
    return (*thoughts, *said, *filter(None, map(read_call, objects(item.get("toolCalls")))))


def _thought(thought: Json) -> Reasoning:
    subject, text = string(thought.get("subject")), string(thought.get("description")) or ""
    return Reasoning(f"**{subject}** {text}" if subject else text)


def _results(content: object) -> Iterator[ToolResult]:
    return (part for part in read_parts(content) if isinstance(part, ToolResult))


def _result(call: Json) -> ToolResult | None:
    """A call's `result` may hold those of all the calls in its reply."""
    id, name, given = string(call.get("id")), string(call.get("name")), call.get("result")
    found = next((each for each in _results(given) if each.call_id in (id, None)), None)
    if found is None and not given:
        return None
    found = found or ToolResult(id, name, as_text(given))
    failed = found.is_error or call.get("status") in ("error", "cancelled")
    return replace(found, call_id=id, is_error=failed)


def _usage(tokens: Json) -> Usage:
    counts = {name: first_count(tokens, name) for name in tokens}
    return Usage(
        input_tokens=total(counts.get("input"), counts.get("tool")),
        output_tokens=total(counts.get("output"), counts.get("thoughts")),
        cache_read_tokens=counts.get("cached"),
        reasoning_tokens=counts.get("thoughts"),
    )
