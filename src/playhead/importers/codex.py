"""The session files ("rollouts") of Codex CLI."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from playhead.dialects.wire import Json, as_object, error_text, objects, present, string
from playhead.importers import build
from playhead.importers.build import Conversation, first, first_count, seconds
from playhead.importers.messages import read_message
from playhead.importers.payloads import read_system
from playhead.importers.source import Source
from playhead.model.messages import Message, Part, Reply, Text, ToolCall, ToolResult, Usage
from playhead.model.runs import Recording

_TYPES = ("session_meta", "response_item", "turn_context", "event_msg", "compacted")
# What Codex itself says in the user's role.
_CONTEXT = re.compile(r"\s*(<(\w+)[^>]*>.*</\2>\s*|# AGENTS\.md instructions.*)", re.DOTALL)


def recognizes(source: Source) -> bool:
    """Say whether the file holds a Codex session."""
    return source.first.get("type") in _TYPES and "payload" in source.first


def read(source: Source) -> list[Recording]:
    """Return the runs in the file."""
    lines = source.records(lambda line: "type" in line, "a line of a Codex session")
    session = _Session()
    for line in lines:
        session.read(
            str(line["type"]), as_object(line.get("payload")), seconds(line.get("timestamp"))
        )
    # Not the session's own id: a session that was resumed has grown, and is another run.
    return [session.recording(build.run_id(lines))]


@dataclass
class _Turn:
    """One model call. It stays open until the next, since its tokens may follow its results."""

    started_at: float | None
    ended_at: float | None = None
    parts: list[Part] = field(default_factory=list)
    usage: Usage | None = None
    after: list[tuple[Message, float | None]] = field(default_factory=list)


class _Session:
    def __init__(self) -> None:
        self._talk = Conversation()
        self._meta: Json = {}
        self._turn: _Turn | None = None
        self._heard_at: float | None = None
        self._called_at: dict[str | None, float | None] = {}
        self._total: Json = {}
        self._outcome: Json = {}

    def read(self, kind: str, payload: Json, at: float | None) -> None:
        match kind, payload.get("type"):
            case "session_meta", _ if not self._meta:
                self._meta = payload
                given = first(payload, "base_instructions", "instructions")
                self._talk.hear(*read_system(as_object(given).get("text", given)))
            case "turn_context", _:
                self._close_turn()
                params = present(reasoning_effort=payload.get("effort"))
                model = string(payload.get("model"))
                self._talk.settings = replace(self._talk.settings, model=model, params=params)
                self._outcome = {}
            case "response_item", _:
                for message in _messages(payload):
                    self._read_message(message, at)
            case "compacted", _:
                self._compact(payload)
            case "event_msg", "token_count":
                self._count(as_object(payload.get("info")))
            case "event_msg", "turn_aborted":
                self._outcome = {"status": "interrupted"}
            case "event_msg", "thread_rolled_back":
                self._roll_back(first_count(payload, "num_turns") or 0)
            case "event_msg", "task_complete" if payload.get("error"):
                self._fail(error_text(payload["error"]), at)
            case "event_msg", "error":
                self._outcome = {"status": "error", "reason": string(payload.get("message"))}

    def _fail(self, error: str | None, at: float | None) -> None:
        """A turn that ends with an error before the model has answered is a call that failed."""
        self._close_turn()
        if any(message.role != "assistant" for message in self._talk.history[-1:]):
            reply = Reply(finish="error", error=error)
            self._talk.answer(reply, started_at=self._heard_at or at, ended_at=at)
        self._outcome = {"status": "error", "reason": error}

    def _read_message(self, message: Message, at: float | None) -> None:
        if message.role != "assistant":
            self._heard_at = at
            if self._turn:
                self._turn.after.append((message, at))
            else:
                self._hear(message, at)
            return
        if self._turn and (self._turn.after or self._turn.usage):
            self._close_turn()
        self._turn = self._turn or _Turn(self._heard_at or at)
        self._turn.parts += message.parts
        self._turn.ended_at = self._heard_at = at
        self._called_at |= {part.id: at for part in message.parts if isinstance(part, ToolCall)}

    def _count(self, info: Json) -> None:
        total, last = (as_object(info.get(f"{each}_token_usage")) for each in ("total", "last"))
        if not last or (total and total == self._total):  # It comes again with new rate limits.
            return
        self._total = total
        if self._turn and not self._turn.usage:
            self._turn.usage = Usage(
                input_tokens=first_count(last, "input_tokens"),
                output_tokens=first_count(last, "output_tokens"),
                cache_read_tokens=first_count(last, "cached_input_tokens"),
                cache_write_tokens=first_count(last, "cache_write_input_tokens"),
                reasoning_tokens=first_count(last, "reasoning_output_tokens"),
            )

    def _close_turn(self) -> None:
        turn, self._turn = self._turn, None
        if turn:
            reply = Reply(parts=tuple(turn.parts), usage=turn.usage or Usage())
            self._talk.answer(reply, started_at=turn.started_at, ended_at=turn.ended_at)
            for message, at in turn.after:
                self._hear(message, at)

    def _hear(self, message: Message, at: float | None) -> None:
        if isinstance(result := next(iter(message.parts), None), ToolResult):
            self._talk.result(
                result, started_at=self._called_at.get(result.call_id, at), ended_at=at
            )
        else:
            self._talk.hear(message)

    def _roll_back(self, turns: int) -> None:
        """The undone turns stay as steps, since they happened, and leave the later prompts."""
        self._close_turn()
        history = self._talk.history
        asked = (i for i, message in enumerate(history) if message.role == "user")
        starts = [i for i in asked if not _CONTEXT.fullmatch(history[i].text)]
        if turns and starts:
            self._talk.restart(history[: starts[-min(turns, len(starts))]])

    def _compact(self, payload: Json) -> None:
        self._close_turn()
        history = self._talk.history
        kept = [m for item in objects(payload.get("replacement_history")) for m in _messages(item)]
        if not kept:
            summary = Message("user", (Text(string(payload.get("message")) or ""),))
            kept = [*(message for message in history if message.role == "user"), summary]
        self._talk.restart([*(m for m in history[:1] if m.role == "system"), *kept])

    def recording(self, id: str) -> Recording:
        self._close_turn()
        return build.recording(
            "codex",
            id,
            "codex",
            self._talk.steps,
            self._talk.problems(),
            totals=(
                first_count(self._total, "input_tokens"),
                first_count(self._total, "output_tokens"),
            ),
            session=string(self._meta.get("id")),
            tags=present(version=string(self._meta.get("cli_version"))),
            **self._outcome,
        )


def _messages(item: Json) -> list[Message]:
    if item.get("type") == "local_shell_call":
        call = ToolCall(string(item.get("call_id")), "local_shell", as_object(item.get("action")))
        return [Message("assistant", (call,))]
    return read_message(item)
