"""Finds the model calls that only an agent's span shows: it has their messages and tokens.

Where only the total of several calls' tokens is known, the last call has them all.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from playhead.importers import build
from playhead.importers.readings import Reading
from playhead.model.messages import Message, Reply, ToolResult, Usage
from playhead.model.steps import TOOLS


def agent_turns(readings: list[Reading]) -> list[Reading]:
    """Return a model call for each reply of the agents that have no model's span.

    `readings` are in order of start, and their parents form a tree.
    """
    by_id = {each.span.id: each for each in readings}
    models = [each for each in readings if each.kind == "model" and not each.embeds]
    orphans = [each.span.started_at for each in models if "missing_parent" in each.extra]
    covered: set[str] = set()  # The spans that have a model call somewhere inside.

    def cover(id: str | None) -> None:
        while id and id not in covered:
            covered.add(id)
            id = by_id[id].parent

    tools: dict[str | None, list[Reading]] = {}
    for each in readings:
        tools.setdefault(each.parent if each.kind in TOOLS else None, []).append(each)
    for each in models:
        cover(each.parent)
    found: list[Reading] = []
    for agent in reversed([each for each in readings if each.kind == "agent"]):
        span, counted = agent.span, agent.reply.usage != Usage()
        may_be_its = (at is None or (span.started_at or 0) <= at for at in orphans)
        if not counted or span.id in covered or any(may_be_its):
            continue
        if turns := list(_turns(agent, tools.get(span.id, []))):
            share_tokens(agent.reply.usage, turns)
            cover(span.id)
            found += turns
    return found


def share_tokens(usage: Usage, calls: list[Reading]) -> None:
    """Give the last call the tokens of them all, so that the run's totals are right."""
    if usage == Usage():
        return
    for call in calls:
        own = usage if call is calls[-1] else Usage(input_tokens=0, output_tokens=0)
        call.reply, call.shares_tokens = replace(call.reply, usage=own), len(calls) > 1


def _turns(agent: Reading, tools: list[Reading]) -> Iterator[Reading]:
    """A call starts when the tools before it have ended."""
    span, history = agent.span, list(agent.prompt.messages)
    said = agent.turns or ([Message("assistant", agent.reply.parts)] if agent.reply.parts else [])
    asked = [message for message in history if message.role != "system"]
    if (heard := [message for message in said if message.role != "system"])[: len(asked)] == asked:
        said = heard[len(asked) :] if asked else said  # The output is the whole conversation.
    at, waiting = span.started_at, list(tools)
    if len(said) == 1 and not agent.reply.tool_calls:  # Only the answer is known.
        at = max((tool.span.ended_at for tool in tools if tool.span.ended_at), default=at)
    for index, message in enumerate(said):
        if message.role == "assistant":
            id = build.run_id([span.id, index])[:16]
            ended_at = span.ended_at if index == len(said) - 1 else None
            yield Reading(
                span=replace(span, id=id, parent=span.id, started_at=at, ended_at=ended_at),
                kind="model",
                name="",
                parent=span.id,
                error=None,
                prompt=replace(agent.prompt, messages=tuple(history)),
                reply=Reply(parts=message.parts, model=agent.reply.model),
                is_cut=agent.is_cut,
            )
        elif isinstance(result := next(iter(message.parts), None), ToolResult) and waiting:
            tool = next((each for each in waiting if each.call_id == result.call_id), waiting[0])
            waiting.remove(tool)
            at = max(at or 0, tool.span.ended_at or 0) or None
        history.append(message)
