"""The `.traj.json` files of mini-swe-agent: its messages, each with the provider's response."""

from __future__ import annotations

import re
from dataclasses import replace

from playhead.dialects.wire import Json, as_object, objects, present, string, without
from playhead.importers import build
from playhead.importers.build import Conversation, seconds
from playhead.importers.messages import read_message
from playhead.importers.payloads import billing_extra, read_response
from playhead.importers.source import Source
from playhead.model.errors import PlayheadError
from playhead.model.messages import Message, Prompt, Reply, ToolCall, ToolResult
from playhead.model.runs import Recording
from playhead.model.steps import Step

_NAME = "mini-swe-agent"
_COMMAND = re.compile(r"```bash[ \t]*\n(.*?)\n```", re.DOTALL)  # Version 1 logs only the text.
_NOT_RUN = "action was not executed"  # Also said of the command that submits, which did run.


def recognizes(source: Source) -> bool:
    """Say whether the file holds a mini-swe-agent trajectory."""
    return _fits(source.first)


def _fits(record: Json) -> bool:
    return str(record.get("trajectory_format")).startswith(_NAME)


def read(source: Source) -> list[Recording]:
    """Return the runs in the file."""
    name = source.name.removesuffix(".traj")
    return [_recording(each, name) for each in source.records(_fits, f"a {_NAME} trajectory")]


def _recording(record: Json, name: str) -> Recording:
    if (version := record["trajectory_format"]).partition(".")[0] != f"{_NAME}-1":
        raise PlayheadError(
            f"This is {version[:40]}, and Playhead reads {_NAME}-1.", "Upgrade Playhead."
        )
    info = as_object(record.get("info"))
    model = as_object(as_object(info.get("config")).get("model"))
    params = without(as_object(model.get("model_kwargs")), "drop_params", "api_key", "api_base")
    settings = Prompt(model=string(model.get("model_name")), messages=(), params=params)
    ending, submission = string(info.get("exit_status")), info.get("submission")
    submitted = ending == "Submitted"
    reader = _Trajectory(Conversation(settings=settings))
    items = objects(record.get("messages"))
    for index, item in enumerate(items):
        if item.get("role") != "exit" and not (submitted and _is_last_padding(items, index)):
            reader.read(item, index)
    outcome: Json = {"status": "interrupted"}
    if submitted:
        reader.submit(string(submission) or "")
        outcome = {"result": submission}
    elif ending:
        said = string(items[-1].get("content")) if items else None
        reason = ending if said in (None, ending) else f"{ending}: {said}"
        outcome = {"status": "error", "reason": reason}
    return build.recording(
        _NAME,
        build.run_id(record),
        string(record.get("instance_id")) or name,
        reader.talk.steps,
        reader.talk.problems(),
        tags=present(exit_status=ending, version=string(info.get("mini_version"))),
        extra={"model_stats": as_object(info.get("model_stats"))},
        **outcome,
    )


def _is_last_padding(items: list[Json], index: int) -> bool:
    extras = (as_object(items[at].get("extra")) for at in range(index, len(items) - 1))
    return index < len(items) - 1 and all(e.get("exception_info") == _NOT_RUN for e in extras)


class _Trajectory:
    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self._waiting: list[tuple[ToolCall, Step]] = []  # The last reply's commands.
        self._logs_actions = False
        self._at: float | None = None

    def read(self, item: Json, index: int) -> None:
        extra = as_object(item.get("extra"))
        before = self._at
        self._at = seconds(extra.get("timestamp", item.get("timestamp"))) or before
        place: Json = {"started_at": before, "ended_at": self._at, "extra": {"message": index}}
        place["extra"] |= build.stated_cost(extra.get("cost"))
        place["extra"] |= billing_extra(extra.get("response"), item)
        if item.get("object") == "response" or item.get("role") == "assistant":
            self._read_reply(item, extra, place)
            return
        if "response" in extra:  # A reply with no valid command is paid for, and not sent again.
            reply = read_response(extra["response"])
            self.talk.answer(reply, heard=False, **place)
        if not (messages := read_message(without(item, "extra"))):
            raise PlayheadError(f"Message {index + 1} has no role.", "Give it one, or remove it.")
        for message in messages:
            self._hear(message, extra, place)

    def _read_reply(self, item: Json, extra: Json, place: Json) -> None:
        reply = read_response(item if item.get("object") == "response" else extra.get("response"))
        if said := [part for message in read_message(item) for part in message.parts]:
            reply = replace(reply, parts=tuple(said))
        step = self.talk.answer(reply, **place)
        self._logs_actions = "actions" in extra
        calls = reply.tool_calls or [
            ToolCall(None, "bash", each) for each in _actions(reply, extra)
        ]
        self._waiting = [(call, step) for call in calls]

    def _hear(self, message: Message, extra: Json, place: Json) -> None:
        failed = bool(extra.get("exception_info"))
        if isinstance(result := next(iter(message.parts), None), ToolResult):
            self._waiting = [each for each in self._waiting if each[0].id != result.call_id]
            self.talk.result(replace(result, is_error=failed), **place)
            return
        self.talk.hear(message)
        if self._waiting and ("returncode" in extra or not self._logs_actions):
            call, by = self._waiting.pop(0)
            self.talk.ran(call, ToolResult(None, call.name, message.text, failed), by, **place)

    def submit(self, submission: str) -> None:
        """Add the last command, whose output is what the agent hands in."""
        for call, by in self._waiting[:1]:
            result = ToolResult(call.id, call.name, submission)
            if call.id:
                self.talk.result(result, started_at=self._at)
            else:
                self.talk.ran(call, result, by, started_at=self._at)


def _actions(reply: Reply, extra: Json) -> list[Json]:
    if "actions" in extra:
        return [{"command": action.get("command")} for action in objects(extra["actions"])]
    found = _COMMAND.findall(reply.text[: reply.text.rfind("\n```") + 4])
    return [{"command": found[0].strip()}] if len(found) == 1 else []
