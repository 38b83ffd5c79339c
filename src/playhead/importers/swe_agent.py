"""SWE-agent's `.traj` files. `history` is what the model was told, and `trajectory` what ran."""

from __future__ import annotations

from playhead.dialects.wire import Json, as_list, as_object, objects, present, string
from playhead.importers import build
from playhead.importers.build import Conversation, first_count
from playhead.importers.messages import read_message
from playhead.importers.source import Source, unpacked
from playhead.model.messages import Prompt, Reply, ToolCall, ToolResult
from playhead.model.runs import Recording
from playhead.model.values import as_text


def recognizes(source: Source) -> bool:
    """Say whether the file holds a SWE-agent trajectory."""
    return _fits(source.first)


def _fits(record: Json) -> bool:
    turns = record.get("trajectory")
    return isinstance(turns, list) and all("action" in as_object(turn) for turn in turns)


def read(source: Source) -> list[Recording]:
    """Return the runs in the file."""
    return [_recording(r, source.name) for r in source.records(_fits, "a SWE-agent trajectory")]


def _recording(record: Json, name: str) -> Recording:
    talk, turns = Conversation(settings=_settings(record)), list(record["trajectory"])
    history = objects(record.get("history"))
    problems = [] if history else ["The file has no history, so its prompts lack the task."]
    history += [item for turn in _beyond(history, turns) for item in _as_history(turn)]
    for index, item in enumerate(history):
        call_id = next(iter(as_list(item.get("tool_call_ids"))), None)
        for message in read_message({"tool_call_id": call_id, **item}):
            if item.get("is_demo") or message.role in ("system", "user"):
                talk.hear(message)
            elif isinstance(result := next(iter(message.parts), None), ToolResult):
                talk.result(result, extra={"message": index})
            else:
                following = history[index + 1].get("role") if history[index + 1 :] else None
                _read_turn(talk, Reply(parts=message.parts), _take(turns, item), index, following)
    info = as_object(record.get("info"))
    stats, ending = as_object(info.get("model_stats")), string(info.get("exit_status")) or ""
    return build.recording(
        "swe-agent",
        build.run_id(record),
        name,
        talk.steps,
        [*problems, *talk.problems()],
        totals=(first_count(stats, "tokens_sent"), first_count(stats, "tokens_received")),
        result=build.result_value(info.get("submission")),
        tags=present(exit_status=ending or None),
        extra={"model_stats": stats},
        **({"status": "error", "reason": ending} if "exit_" in ending else {}),
    )


def _settings(record: Json) -> Prompt:
    agent = as_object(as_object(unpacked(record.get("replay_config"))).get("agent"))
    model = as_object(agent.get("model"))
    params = present(temperature=model.get("temperature"), top_p=model.get("top_p"))
    return Prompt(model=string(model.get("name")), messages=(), params=params)


def _beyond(history: list[Json], turns: list[Json]) -> list[Json]:
    """The history is that of the last request, so it may stop before the last turn."""
    told = sum(item.get("role") == "assistant" and not item.get("is_demo") for item in history)
    return turns[told:]


def _as_history(turn: Json) -> list[Json]:
    return [
        {"role": "assistant", "content": turn.get("response"), "action": turn["action"]},
        {"role": "user", "content": turn.get("observation")},
    ]


def _take(turns: list[Json], item: Json) -> Json | None:
    action = str(item.get("action")).strip()
    index = next((i for i, turn in enumerate(turns) if str(turn["action"]).strip() == action), None)
    return None if index is None else turns.pop(index)


def _read_turn(
    talk: Conversation, reply: Reply, turn: Json | None, index: int, following: object
) -> None:
    step = talk.answer(reply, extra={"message": index})
    if turn is None or following == "tool" or not (command := str(turn["action"]).strip()):
        return
    observed = as_text(turn.get("observation") or "")
    if reply.tool_calls:  # The history stops before the last result.
        talk.result(ToolResult(reply.tool_calls[0].id, None, observed), heard=False)
    else:  # The command was cut out of the reply's text.
        call = ToolCall(None, command.split()[0], {"command": command})
        talk.ran(call, ToolResult(None, call.name, observed), step)
