"""The session files of Claude Code, and what it prints with `--output-format stream-json`.

A reply has a line for each of its blocks, and each repeats the reply's usage. A line names the one
before it, so a session that was rewound is a tree. Newer versions also log each request exactly.
"""

from __future__ import annotations

import glob
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from playhead.dialects.wire import (
    Json,
    as_list,
    as_object,
    objects,
    present,
    string,
    total,
    without,
)
from playhead.importers import build
from playhead.importers.build import Conversation, first, first_count, first_text, seconds
from playhead.importers.messages import read_message
from playhead.importers.payloads import (
    billing_extra,
    read_request,
    read_response,
    read_settings,
    read_system,
    read_usage,
)
from playhead.importers.source import Source
from playhead.model.messages import Message, Part, Prompt, Reply, Text, ToolCall, ToolResult
from playhead.model.runs import Recording
from playhead.model.steps import Step

_SESSION = ("sessionId", "session_id")
_AGENT_TOOLS = ("Agent", "Task")
_NOT_A_MODEL = "<synthetic>"  # The model of a reply that Claude Code wrote itself.
_INTERRUPTED = "[Request interrupted by user"
_RECENT = 32  # How many requests back the base of one is looked for.
_WHAT = "a line of a Claude Code session"


def recognizes(source: Source) -> bool:
    """Say whether the file holds a Claude Code session. It may start with any kind of note.

    Qwen Code writes such lines too, around Gemini's messages, which have no `content`.
    """
    turns = filter(_is_turn, source.head)
    return any(line.keys() & set(_SESSION) and "content" in line["message"] for line in turns)


def _is_turn(line: Json) -> bool:
    return line.get("type") in ("user", "assistant") and isinstance(line.get("message"), dict)


def _fits(line: Json) -> bool:
    return "type" in line and (_is_turn(line) or line["type"] not in ("user", "assistant"))


def read(source: Source) -> list[Recording]:
    """Return the session as one run, with the sub-agents that are kept beside its file."""
    lines = source.records(_fits, _WHAT, beside=_agent_files(source))
    session = _Session(lines)
    turn = next(filter(_is_turn, lines))
    return [
        build.recording(
            "claude-code",
            build.run_id(lines),  # Not the session's own id: one that was resumed has grown.
            "claude-code",
            session.steps,
            session.problems,
            totals=_totals(lines),
            session=first_text(turn, *_SESSION),
            tags=present(version=string(turn.get("version"))),
            **session.outcome,
        )
    ]


def _agent_files(source: Source) -> list[Source]:
    """Older versions keep them beside the session's file, and not in a folder of its name."""
    lines = source.raw_records(_fits, _WHAT)
    inline = {string(line.get("agentId")) for line in lines if _is_turn(line)}
    ids = dict.fromkeys(map(_launched, lines))
    patterns = [f"{glob.escape(source.name)}/subagents/**/agent-*.jsonl*"]
    patterns += [f"agent-{id}.jsonl*" for id in ids if build.is_hex_id(id, shortest=6)]
    found = [each for pattern in patterns for each in source.beside(pattern)]
    return [each for each in found if each.name.removeprefix("agent-") not in inline]


def _launched(line: Json) -> str | None:
    return string(as_object(first(line, "toolUseResult", "tool_use_result")).get("agentId"))


def _totals(lines: list[Json]) -> tuple[int | None, int | None]:
    """They include the calls that have no lines, such as those that summarise the history."""
    stated = (line["modelUsage"] for line in reversed(lines) if "modelUsage" in line)
    models = objects(list(as_object(next(stated, None)).values()))
    if not models:  # Older versions give only the usage of each query.
        used = [read_usage(as_object(e.get("usage"))) for e in lines if e["type"] == "result"]
        return total(*(u.input_tokens for u in used)), total(*(u.output_tokens for u in used))
    asked = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
    return (
        total(*(first_count(model, name) for model in models for name in asked)),
        total(*(first_count(model, "outputTokens") for model in models)),
    )


class _Session:
    """Sorts the lines by agent, and reads each sub-agent inside the call that started it."""

    def __init__(self, lines: list[Json]) -> None:
        self.steps: list[Step] = []
        self.problems: list[str] = []
        self._unread = _by_agent(lines)
        main = None if any(map(_is_turn, self._unread.get(None, ()))) else list(self._unread)[-1]
        self.outcome = self._read(main, None).outcome
        while self._unread:
            self._read(next(iter(self._unread)), "sub-agent")

    def read_agent(self, call: ToolCall, agent_id: str | None, parent: str) -> None:
        """Read the sub-agent that a call started. Older files tie the two only by the prompt."""
        arguments = as_object(call.arguments)
        keys = [key for key in (call.id, agent_id) if key and key in self._unread]
        keys += [k for k, v in self._unread.items() if k and _task(v) == arguments.get("prompt")]
        if keys:
            lines = self._unread[keys[0]]
            if next((line["type"] for line in lines if _is_turn(line)), None) == "assistant":
                # Some versions leave out the task, which the call has.
                lines.insert(0, {"type": "user", "message": {"content": arguments.get("prompt")}})
            self._read(keys[0], string(arguments.get("subagent_type")) or "sub-agent", parent)
        elif agent_id and not any(step.extra.get("step_id") == agent_id for step in self.steps):
            self.problems.append(build.elsewhere(f"agent-{agent_id}.jsonl"))

    def _read(self, key: str | None, name: str | None, parent: str | None = None) -> _Agent:
        lines, talk = self._unread.pop(key), Conversation(self.steps)
        if name and any(map(_is_turn, lines)):
            times = (line.get("timestamp") for line in lines)
            talk.enter(name, parent, times, extra={"step_id": key})
        agent = _Agent(self, talk, lines)
        self.problems += talk.problems()
        return agent


def _by_agent(lines: list[Json]) -> dict[str | None, list[Json]]:
    """The main agent's key is None. A resumed session may repeat lines, which are left out."""
    agents: dict[str | None, list[Json]] = {}
    owners: dict[str | None, str | None] = {}
    for line in lines:
        uuid, key = string(line.get("uuid")), first_text(line, "parent_tool_use_id", "agentId")
        if uuid and uuid in owners:
            continue
        if not key and line.get("isSidechain"):
            key = owners.get(string(line.get("parentUuid")) or "") or uuid
        owners[uuid] = key
        agents.setdefault(key, []).append(line)
    return dict(sorted(agents.items(), key=lambda item: any(map(_is_turn, item[1]))))


def _task(lines: list[Json]) -> str:
    said = next((line["message"] for line in lines if _is_turn(line)), None)
    return "".join(message.text for message in read_message(said))


class _Place(NamedTuple):
    """Where the messages of one line are in a history."""

    history: list[Message]
    start: int
    end: int


class _Agent:
    """Reads one agent's lines into a conversation."""

    def __init__(self, session: _Session, talk: Conversation, lines: list[Json]) -> None:
        self.outcome: Json = {}
        self._session, self._talk = session, talk
        self._requests = _Requests()
        self._places: dict[str | None, _Place] = {}
        self._preserved: list[Message] = []
        self._calls: dict[str | None, tuple[ToolCall, float | None]] = {}
        self._heard_at: float | None = None
        self._replies: dict[str, list[Json]] = {}
        for line in lines:
            if line["type"] == "assistant":
                self._replies.setdefault(_reply_id(line), []).append(line)
        for line in lines:
            self._read(line)

    def _read(self, line: Json) -> None:
        talk, at = self._talk, seconds(line.get("timestamp"))
        start = len(talk.history)
        match line["type"], line.get("subtype"):
            case "user", _:
                self._read_user(line, at)
            case "assistant", _ if blocks := self._replies.pop(_reply_id(line), None):
                self._read_reply(blocks)
            case "attachment", _:
                for rendered in objects(line.get("rendered")):
                    said = {"role": "user", "content": rendered.get("content")}
                    talk.hear(*read_message(said))
            case "system", "compact_boundary":
                self._compact(as_object(line.get("compactMetadata")))
            case "result", _ if line.get("is_error"):
                reason = first_text(line, "result", "subtype")
                self.outcome = {"status": "error", "reason": reason}
            case kind, _ if kind != "assistant" and "uuid" in line and read_message(line):
                self._session.problems.append(build.unknown_type(kind))
            case _:
                self._requests.note(line)
        if uuid := string(line.get("uuid")):
            self._places[uuid] = _Place(talk.history, start, len(talk.history))

    def _read_user(self, line: Json, at: float | None) -> None:
        talk, messages = self._talk, read_message({**line["message"], "role": "user"})
        self._heard_at = at
        if not any(message.role == "tool" for message in messages):
            self._go_back(line)
        for message in messages:
            if isinstance(result := next(iter(message.parts), None), ToolResult):
                call, called_at = self._calls.get(result.call_id, (None, at))
                step = talk.result(result, started_at=called_at, ended_at=at)
                if call and (call.name in _AGENT_TOOLS or _launched(line)):
                    self._session.read_agent(call, _launched(line), step.id)
            else:
                talk.hear(message)
                if message.text.startswith(_INTERRUPTED):
                    self.outcome = {"status": "interrupted"}
        if line.get("isCompactSummary"):
            talk.hear(*self._preserved)

    def _go_back(self, line: Json) -> None:
        """After a rewind, a prompt follows an earlier line than the last.

        So do the results of parallel calls, each its own call, and those are all still sent.
        """
        history = self._talk.history
        if place := self._places.get(string(line.get("parentUuid"))):
            if place.history is not history or any(m.role != "tool" for m in history[place.end :]):
                self._talk.restart(place.history[: place.end])
        elif history and line.get("parentUuid", "") is None:
            self._talk.restart([])

    def _compact(self, about: Json) -> None:
        kept = as_object(about.get("preservedSegment"))
        head, tail = (self._places.get(string(kept.get(key))) for key in ("headUuid", "tailUuid"))
        self._preserved = tail.history[head.start : tail.end] if head and tail else []
        self._talk.restart([])

    def _read_reply(self, lines: list[Json]) -> None:
        talk, head = self._talk, lines[0]
        reply, ended_at = _joined(lines), seconds(lines[-1].get("timestamp"))
        if reply.model == _NOT_A_MODEL:
            if not (head.get("isApiErrorMessage") or head.get("error")):
                return
            reply = Reply(finish="error", error=reply.text)
        sent = self._requests.prompt(head, reply)
        if sent:
            talk.settings = replace(sent, messages=())
        else:
            talk.settings = Prompt(model=reply.model or talk.settings.model, messages=())
            self._session.problems.append("The trace lacks Claude Code's system prompt.")
        asked = any(message.role == "user" for message in (sent.messages if sent else talk.history))
        talk.answer(
            reply,
            sent=sent.messages if sent else None,
            lacks=[] if asked else ["history"],
            started_at=self._heard_at or seconds(head.get("timestamp")),
            ended_at=ended_at,
            extra=billing_extra({"stop_reason": None, **lines[-1]["message"], "type": "message"}),
        )
        self._calls |= {call.id: (call, ended_at) for call in reply.tool_calls}
        # A sub-agent in the background may speak last, so the answer is named.
        self.outcome = {"result": reply.text or None}
        if reply.error:
            self.outcome = {"status": "error", "reason": reply.error}


def _reply_id(line: Json) -> str:
    return string(line["message"].get("id")) or str(id(line))


def _joined(lines: list[Json]) -> Reply:
    """The last line has the final usage. A printed one has only the count at the reply's start."""
    last = lines[-1]["message"]
    content = [
        {"type": "text", "text": block} if isinstance(block, str) else block
        for line in lines
        for block in as_list(line["message"].get("content"))
    ]
    reply = read_response({"stop_reason": None, **last, "type": "message", "content": content})
    if "session_id" in lines[-1] and "sessionId" not in lines[-1] and not last.get("stop_reason"):
        return replace(reply, usage=replace(reply.usage, output_tokens=None))
    return reply


class _Requests:
    """The exact requests. Each keeps messages of an earlier one, and names the rest by hash."""

    def __init__(self) -> None:
        self._shapes: dict[str, Prompt] = {}
        self._messages: dict[str, list[Message]] = {}
        self._recent: dict[str, tuple[Json, list[str]]] = {}  # Each with all of its hashes.
        self._unanswered: str | None = None
        self._last_reply: Reply | None = None

    def note(self, line: Json) -> None:
        match line:
            case {"type": "api-request-shape", "shapeHash": str(hash), "shape": dict(shape)}:
                system = read_system(shape.get("system"))
                self._shapes[hash] = replace(read_request(shape), messages=system)
            case {"type": "api-request-blob", "hash": str(hash)}:
                self._messages[hash] = _reminders_apart(read_message(line.get("message")))
            case {"type": "api-request", "id": str(id)}:
                self._note_request(id, line)

    def _note_request(self, id: str, line: Json) -> None:
        tail, keep = list(map(str, as_list(line.get("tail")))), first_count(line, "keep") or 0
        unknown = [hash for hash in tail if hash not in self._messages]
        if len(unknown) == 1 and self._last_reply:  # A reply is not logged a second time.
            self._messages[unknown[0]] = [Message("assistant", self._last_reply.parts)]
        _, earlier = self._recent.get(str(line.get("base")), ({}, []))
        if len(earlier) >= keep:
            self._recent[id] = (line, earlier[:keep] + tail)
        self._recent = dict(list(self._recent.items())[-_RECENT:])
        self._unanswered = id

    def prompt(self, line: Json, reply: Reply) -> Prompt | None:
        """Return what a reply answers, or None if that was not logged."""
        id = string(line.get("requestRef")) or self._unanswered
        request, hashes = self._recent.get(id or "", ({}, []))
        self._unanswered, self._last_reply = None, self._last_reply if reply.error else reply
        shape = self._shapes.get(str(request.get("shapeHash")))
        if not (shape and self._messages.keys() >= set(hashes)):
            return None
        params = without(as_object(request.get("params")), "betas", "context_management")
        said = [message for hash in hashes for message in self._messages[hash]]
        return replace(read_settings(params), tools=shape.tools, messages=[*shape.messages, *said])


def _reminders_apart(messages: list[Message]) -> list[Message]:
    """Give what the user typed a message of its own. The API joins such neighbours again."""
    return [
        replace(message, parts=tuple(parts))
        for message in messages
        for _, parts in groupby(message.parts, _is_reminder)
    ]


def _is_reminder(part: Part) -> bool:
    return isinstance(part, Text) and part.text.startswith("<system-reminder>")
