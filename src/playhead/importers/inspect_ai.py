"""The logs of Inspect, as `.json` or `.eval`. Each sample's epoch is a run.

Its events have every model call and tool call. Long texts and repeated messages are kept once, and
events refer to them. What the scorers did is no part of the run: their scores are its labels.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from playhead.dialects.wire import Json, as_list, as_object, objects, present, string, total
from playhead.importers import build
from playhead.importers.build import Conversation, first_count, first_text, seconds
from playhead.importers.compressed import ZIP_MAGIC, Zip
from playhead.importers.messages import read_message
from playhead.importers.payloads import billing_extra, read_finish, read_tools
from playhead.importers.source import MOST_BYTES, Source
from playhead.model.errors import PlayheadError
from playhead.model.messages import Message, Prompt, Reply, ToolResult, Usage
from playhead.model.runs import Recording
from playhead.model.steps import Step

_HEADERS = ("header.json", "_journal/start.json")  # The first is written when the log ends.
_ATTACHMENT = "attachment://"
_OF_THE_CLIENT = ("max_retries", "timeout", "attempt_timeout", "max_connections", "cache", "batch")


def recognizes_eval(source: Source) -> bool:
    """Say whether the file is a zip archive, as an `.eval` log is."""
    return source.data.startswith(ZIP_MAGIC)


def read_eval(source: Source) -> list[Recording]:
    """Return the runs in an `.eval` log. It has a file for each sample."""
    archive = Zip(source.data, MOST_BYTES)

    def record(name: str) -> Json:
        return Source(archive.read(name), name).records(bool, f"what {name[:80]} should hold")[0]

    if not (header := next((name for name in _HEADERS if name in archive.names), None)):
        raise PlayheadError("This is a zip file, and not an Inspect log.", "Unzip it first.")
    samples = [name for name in archive.names if name.startswith("samples/") and name[-1] != "/"]
    if any(name.endswith("/skeleton.json") for name in samples):
        raise PlayheadError(
            "This Inspect log has its samples in chunks.", "Import the log that it was made from."
        )
    about = as_object(record(header).get("eval"))
    return [_recording(record(name), about) for name in samples]


def recognizes(source: Source) -> bool:
    """Say whether the file holds an Inspect log as JSON, or one sample of a log."""
    return _fits(source.first)


def _fits(record: Json) -> bool:
    return "task" in as_object(record.get("eval")) or _is_sample(record)


def _is_sample(record: Json) -> bool:
    return record.keys() >= {"id", "epoch", "target", "messages"}


def read(source: Source) -> list[Recording]:
    """Return the runs in the file."""
    return [
        _recording(sample, as_object(log.get("eval")) or {"task": source.name})
        for log in source.records(_fits, "an Inspect log")
        for sample in ([log] if _is_sample(log) else objects(log.get("samples")))
    ]


def _recording(sample: Json, about: Json) -> Recording:
    reader = _Sample(sample, string(about.get("model")))
    epoch, error = first_count(sample, "epoch") or 1, as_object(sample.get("error"))
    facts = {"sample": sample.get("id"), "epoch": epoch, "target": sample.get("target") or None}
    graded = reader.grading_tokens
    labels = build.short_facts(as_object(sample.get("metadata"))) | present(**facts)
    labels |= build.score_labels(_scores(sample)) | present(grading_tokens=sum(graded) or None)
    counts = [_usage(as_object(each)) for each in as_object(sample.get("model_usage")).values()]
    stated = total(*(u.input_tokens for u in counts)), total(*(u.output_tokens for u in counts))
    times = {"started_at": sample.get("started_at"), "ended_at": sample.get("completed_at")}
    outcome: Json = {"result": string(as_object(sample.get("output")).get("completion"))}
    if error:
        # The error of a model call has its whole request in it, and that of its step does not.
        cause = next((step.error for step in reader.steps[-1:] if step.kind == "model"), None)
        reason = cause.message if cause else string(error.get("message"))
        outcome |= {"status": "error", "reason": reason}
    return build.recording(
        "inspect",
        build.run_id([about.get("eval_id") or about.get("run_id"), sample.get("uuid") or sample]),
        f"{about.get('task')} {sample.get('id')}" + (f" epoch {epoch}" if epoch > 1 else ""),
        reader.steps,
        reader.problems(),
        totals=(stated[0] and stated[0] - graded[0], stated[1] and stated[1] - graded[1]),
        labels=labels,
        tags=present(
            task=string(about.get("task")),
            eval=first_text(about, "eval_id", "run_id"),
            limit=string(as_object(sample.get("limit")).get("type")),
        ),
        **present(**{name: seconds(value) for name, value in times.items()}),
        **outcome,
    )


def _scores(sample: Json) -> Iterator[build.Score]:
    for name, score in as_object(sample.get("scores")).items():
        value, why = (as_object(score).get(key) for key in ("value", "explanation"))
        if isinstance(value, dict):
            yield from ((f"{name}.{key}", each, None) for key, each in value.items())
        yield name, None if isinstance(value, dict) else value, why


class _Sample:
    """Reads one sample's events into steps."""

    def __init__(self, sample: Json, model: str | None) -> None:
        self.steps: list[Step] = []
        self.grading_tokens = [0, 0]
        self._attachments = as_object(sample.get("attachments"))
        pool = as_list(as_object(sample.get("events_data")).get("messages"))
        self._pool = [_messages(self._whole(item)) for item in pool]
        self._talks: dict[str | None, Conversation] = {}  # By the step that each is inside.
        self._homes: dict[str | None, str | None] = {}  # That step, by the id of a span.
        self._grading: set[str | None] = set()  # The scorers' spans.
        self._tool_span: str | None = None
        events = objects(sample.get("events") or as_object(sample.get("transcript")).get("events"))
        self._ends = {str(e.get("id")): e for e in events if e.get("event") == "span_end"}
        self._read(events, None)
        if not self.steps:
            self._read_messages(sample.get("messages"), model)

    def problems(self) -> list[str]:
        return [problem for talk in self._talks.values() for problem in talk.problems()]

    def _read(self, events: list[Json], inside: str | None) -> None:
        for event in events:
            span = string(event.get("span_id"))
            home = self._homes.get(span) or inside
            match event.get("event"):
                case "span_begin":
                    self._begin(event, inside)
                case "step" if event.get("type") == "scorer":  # Older logs have no spans.
                    self._grading.add(None)
                case "model" if span in self._grading:
                    usage = _reply(event).usage
                    self.grading_tokens[0] += usage.input_tokens or 0
                    self.grading_tokens[1] += usage.output_tokens or 0
                case "model":
                    self._read_call(self._whole(event), self._talk(home))
                case "tool" if span not in self._grading:
                    self._read_tool(self._whole(event), self._talk(home))
                case "subtask":
                    self._read(objects(event.get("events")), home)

    def _talk(self, home: str | None) -> Conversation:
        return self._talks.setdefault(home, Conversation(self.steps, parent=home))

    def _begin(self, event: Json, inside: str | None) -> None:
        id, parent = str(event.get("id")), string(event.get("parent_id"))
        self._homes[id] = home = self._homes.get(parent) or inside
        if event.get("type") in ("scorers", "scorer") or (parent and parent in self._grading):
            self._grading.add(id)
        elif event.get("type") == "tool":  # The call's own event comes next.
            self._tool_span = id
        elif event.get("type") == "agent":
            talk, times = Conversation(self.steps), (event, self._ends.get(id, {}))
            talk.enter(str(event.get("name")), home, (each.get("timestamp") for each in times))
            self._homes[id] = talk.parent

    def _read_call(self, event: Json, talk: Conversation) -> None:
        sent = [each for item in as_list(event.get("input")) for each in _messages(item)]
        for span in as_list(event.get("input_refs")):
            match span:
                case [int(start), int(end)]:
                    sent += (each for said in self._pool[start:end] for each in said)
                    build.check_count(len(sent), "messages in a prompt")
        config = as_object(event.get("config"))
        talk.settings = Prompt(
            model=_model_name(string(event.get("model"))),
            messages=(),
            tools=read_tools(event.get("tools")),
            params=present(**{k: v for k, v in config.items() if k not in _OF_THE_CLIENT}),
            forced_tool=string(as_object(event.get("tool_choice")).get("name")),
        )
        cost = as_object(as_object(event.get("output")).get("usage")).get("total_cost")
        extra = build.stated_cost(cost)
        if event.get("cache") != "read":
            extra |= billing_extra(as_object(event.get("call")).get("response"))
        talk.answer(_reply(event), sent=sent, extra=extra, **_times(event))

    def _read_tool(self, event: Json, talk: Conversation) -> None:
        if event.get("pending"):
            return
        told = {"role": "tool", "tool_call_id": event.get("id"), "content": event.get("result")}
        result = _messages({**event, **told})[0].parts[0]
        assert isinstance(result, ToolResult)
        step = talk.result(result, **_times(event))
        if self._tool_span:
            self._homes[self._tool_span], self._tool_span = step.id, None
        self._read(objects(event.get("events")), step.id)

    def _read_messages(self, items: Any, model: str | None) -> None:
        """For a log whose events were left out."""
        talk = self._talk(None)
        talk.settings = Prompt(model=_model_name(model), messages=())
        for message in (each for item in as_list(items) for each in _messages(self._whole(item))):
            if message.role == "assistant":
                talk.answer(Reply(parts=message.parts))
            elif isinstance(result := next(iter(message.parts), None), ToolResult):
                talk.result(result)
            else:
                talk.hear(message)

    def _whole(self, value: Any) -> Any:
        """Return a value with the texts that it refers to. The provider's bodies are left out."""
        if isinstance(value, str) and value.startswith(_ATTACHMENT):
            return self._attachments.get(value.removeprefix(_ATTACHMENT), value)
        if isinstance(value, list):
            return list(map(self._whole, value))
        if isinstance(value, dict):
            skipped = ("call", "events") if "event" in value else ()
            return {k: v if k in skipped else self._whole(v) for k, v in value.items()}
        return value


def _times(event: Json) -> Json:
    return {
        "started_at": seconds(event.get("timestamp")),
        "ended_at": seconds(event.get("completed")),
    }


def _model_name(name: str | None) -> str | None:
    """Inspect puts its own name for the provider first."""
    return name and (name.partition("/")[2] or name)


def _messages(item: Any) -> list[Message]:
    """A tool's name is in `function`, and its failure in `error`."""
    fields = as_object(item)
    calls = [
        {"id": call.get("id"), "name": call.get("function"), "arguments": call.get("arguments")}
        for call in objects(fields.get("tool_calls"))
    ]
    said = {key: fields.get(key) for key in ("role", "content", "tool_call_id")}
    if isinstance(said["content"], int | float):
        said["content"] = str(said["content"])
    if said["role"] == "tool":
        said["name"] = fields.get("function")
        if error := as_object(fields.get("error")):
            said |= {"content": error.get("message"), "is_error": True}
    return read_message({**said, "tool_calls": calls})


def _reply(event: Json) -> Reply:
    output = as_object(event.get("output"))
    if error := string(event.get("error")) or string(output.get("error")):
        return Reply(finish="error", error=error, usage=_usage(as_object(output.get("usage"))))
    choice = next(iter(objects(output.get("choices"))), {})
    reason = choice.get("stop_reason")
    reply = Reply(
        parts=tuple(part for each in _messages(choice.get("message")) for part in each.parts),
        id=string(output.get("response_id")),
        model=string(output.get("model")),
        usage=_usage(as_object(output.get("usage"))),
        finish="length" if reason == "model_length" else read_finish(reason),
    )
    if event.get("cache") == "read":  # Inspect answered from its own cache, at no cost.
        return replace(reply, usage=Usage(input_tokens=0, output_tokens=0))
    return reply


def _usage(usage: Json) -> Usage:
    """Whether cached and reasoning tokens are among the others depends on provider and version."""
    names = ("input_tokens", "output_tokens", "input_tokens_cache_read", "input_tokens_cache_write")
    asked, answered, read, written = (first_count(usage, name) for name in names)
    thought, stated = first_count(usage, "reasoning_tokens"), first_count(usage, "total_tokens")
    apart = (stated or 0) - (total(asked, answered) or 0)
    cached = total(read, written) or 0
    if thought and apart in (thought, thought + cached) and apart != cached:
        answered, apart = total(answered, thought), apart - thought
    return Usage(
        input_tokens=total(asked, read, written) if apart or not stated else asked,
        output_tokens=answered,
        cache_read_tokens=read,
        cache_write_tokens=written,
        reasoning_tokens=thought,
    )
