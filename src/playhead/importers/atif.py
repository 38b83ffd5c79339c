"""ATIF, the Agent Trajectory Interchange Format.

The path of a sub-agent's trajectory is never opened: the user imports that file.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from playhead.dialects import wire
from playhead.dialects.wire import Json, as_object, objects, string
from playhead.importers import build
from playhead.importers.build import Conversation, first_count, first_text, seconds
from playhead.importers.messages import read_call, read_parts
from playhead.importers.payloads import read_tools
from playhead.importers.source import Source
from playhead.model.errors import PlayheadError
from playhead.model.messages import Message, Prompt, Reasoning, Reply, ToolCall, Usage
from playhead.model.runs import Recording
from playhead.model.steps import Step


def recognizes(source: Source) -> bool:
    """Say whether the file holds an ATIF trajectory."""
    return _fits(source.first)


def _fits(record: Json) -> bool:
    return str(record.get("schema_version")).startswith("ATIF-")


def read(source: Source) -> list[Recording]:
    """Return the runs in the file."""
    return [_recording(each, source.name) for each in source.records(_fits, "an ATIF trajectory")]


def _recording(trajectory: Json, name: str) -> Recording:
    if not (version := trajectory["schema_version"]).startswith("ATIF-v1."):
        raise PlayheadError(
            f"This is {version[:40]}, and Playhead reads ATIF-v1.", "Upgrade Playhead."
        )
    steps: list[Step] = []
    problems: list[str] = []
    _Trajectory(trajectory, steps, problems).read(parent=None)
    if rest := string(trajectory.get("continued_trajectory_ref")):
        problems.append(f"The trajectory goes on in another file: {rest}.")
    stated = as_object(trajectory.get("final_metrics"))
    return build.recording(
        "atif",
        build.run_id(trajectory),  # A session id is shared with sub-agents and continuations.
        string(as_object(trajectory.get("agent")).get("name")) or name,
        steps,
        problems,
        totals=(
            first_count(stated, "total_prompt_tokens"),
            first_count(stated, "total_completion_tokens"),
        ),
        session=string(trajectory.get("session_id")),
    )


class _Trajectory:
    def __init__(self, fields: Json, steps: list[Step], problems: list[str]) -> None:
        self._agent = as_object(fields.get("agent"))
        self._items = objects(fields.get("steps"))
        self._embedded = objects(fields.get("subagent_trajectories"))
        self._problems = problems
        tools = read_tools(self._agent.get("tool_definitions"))
        self._talk = Conversation(steps, Prompt(model=None, messages=(), tools=tools))

    def read(self, parent: str | None) -> None:
        talk = self._talk
        name = string(self._agent.get("name")) or "agent"
        talk.enter(name, parent, (item.get("timestamp") for item in self._items))
        for item in self._items:
            if item.get("source") == "agent":
                self._read_turn(item)
            elif item.get("source") in ("user", "system"):
                self._read_input(item)
            else:
                raise PlayheadError(
                    f"Step {item.get('step_id')} has the source {item.get('source')!r}.",
                    "ATIF allows only system, user and agent.",
                )
        for unreferenced in self._embedded:
            _Trajectory(unreferenced, talk.steps, self._problems).read(talk.parent)
        self._problems += talk.problems()

    def _read_input(self, item: Json) -> None:
        talk, results = self._talk, _results(item)
        management = as_object(as_object(item.get("extra")).get("context_management"))
        if management.get("boundary") == "replace":
            talk.restart(message for message in talk.history[:1] if message.role == "system")
        said = tuple(read_parts(item.get("message")))
        if item.get("source") == "user":
            talk.hear(Message("user", said))
        elif results or management:  # The message tells of an event, and was not sent to the model.
            talk.open("span", Message("system", said).text[:80], **_place(item))
        else:
            talk.hear(Message("system", said))
        for result in results:
            self._observe(result, None, None, item)

    def _read_turn(self, item: Json) -> None:
        talk, results = self._talk, _results(item)
        calls = list(filter(None, map(read_call, objects(item.get("tool_calls")))))
        thought = string(item.get("reasoning_content"))
        parts = (
            *([Reasoning(thought)] if thought else []),
            *read_parts(item.get("message")),
            *calls,
        )
        model = string(item.get("model_name")) or string(self._agent.get("model_name"))
        params = wire.present(reasoning_effort=item.get("reasoning_effort"))
        talk.settings = replace(talk.settings, model=model, params=params)
        step = None
        if item.get("is_copied_context") or item.get("llm_call_count") == 0:
            talk.hear(Message("assistant", parts))
        else:
            metrics, place = as_object(item.get("metrics")), _place(item)
            place["extra"] |= build.stated_cost(metrics.get("cost_usd"))
            step = talk.answer(Reply(parts=parts, usage=_usage(metrics)), **place)
        # Results that name no call are in the calls' order. A single one is the last call's.
        by_id = {call.id: call for call in calls if call.id}
        named = {string(result.get("source_call_id")) for result in results} - {None}
        unnamed = [call for call in calls if call.id not in named]
        unnamed = unnamed[-sum(not result.get("source_call_id") for result in results) :]
        for result in results:
            call_id = string(result.get("source_call_id"))
            call = by_id.get(call_id) if call_id else unnamed.pop(0) if unnamed else None
            self._observe(result, call, step, item)

    def _observe(self, result: Json, call: ToolCall | None, by: Step | None, item: Json) -> None:
        talk, parts = self._talk, read_parts(result.get("content"))
        parent = talk.parent
        if call is None:
            talk.hear(*([Message("user", tuple(parts))] if parts else []))
        else:
            answer = wire.tool_result(call.id, call.name, parts)
            if item.get("is_copied_context"):
                talk.hear(Message("tool", (answer,)))
            elif by is None:
                talk.hear(Message("tool", (answer,)))
                parent = talk.ran(call, answer, None, **_place(item)).id
            else:
                parent = talk.result(answer, **_place(item)).id
        for reference in objects(result.get("subagent_trajectory_ref")):
            self._read_subagent(reference, parent)

    def _read_subagent(self, reference: Json, parent: str | None) -> None:
        key = "trajectory_id" if reference.get("trajectory_id") else "session_id"
        wanted = reference.get(key)
        found = next((t for t in self._embedded if wanted and t.get(key) == wanted), None)
        if found is not None:
            self._embedded.remove(found)
            _Trajectory(found, self._talk.steps, self._problems).read(parent)
        else:  # A file never chooses what else is opened.
            where = first_text(reference, "trajectory_path", "trajectory_id", "session_id")
            self._problems.append(build.elsewhere(where))


def _results(item: Json) -> list[Json]:
    return objects(as_object(item.get("observation")).get("results"))


def _place(item: Json) -> dict[str, Any]:
    return {"started_at": seconds(item.get("timestamp")), "extra": {"step_id": item.get("step_id")}}


def _usage(metrics: Json) -> Usage:
    more = as_object(metrics.get("extra"))
    return Usage(
        input_tokens=first_count(metrics, "prompt_tokens"),
        output_tokens=first_count(metrics, "completion_tokens"),
        cache_read_tokens=first_count(metrics, "cached_tokens"),
        cache_write_tokens=first_count(
            more, "cache_creation_input_tokens", "cache_write_input_tokens"
        ),
        reasoning_tokens=first_count(more, "reasoning_tokens", "reasoning_output_tokens"),
    )
