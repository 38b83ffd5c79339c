"""Runs and steps as the JSON that `show` prints."""

from __future__ import annotations

from dataclasses import asdict
from typing import cast

from playhead.inspector import retrieval, shapes
from playhead.inspector.changes import changes_by_step, state_of, turn
from playhead.inspector.context import context_window
from playhead.inspector.control import uncontrolled_tools
from playhead.inspector.files import file_changes, written_files
from playhead.inspector.listing import iso_time, rounded_ms, run_document
from playhead.inspector.user_turns import said_by, simulated_user
from playhead.inspector.view import RunView
from playhead.model.http import Request, Response
from playhead.model.messages import (
    Image,
    Message,
    Opaque,
    Part,
    Prompt,
    Reasoning,
    ToolCall,
    ToolResult,
)
from playhead.model.steps import EXCHANGES, TOOLS, Exchange, Invocation, Raised, Step, failed_tries
from playhead.model.values import is_lossy, plain


def full_run_document(view: RunView) -> shapes.FullRunDocument:
    """Return a run with its output, its environment and a row for each step."""
    return {
        **run_document(view.summary),
        "output": view.output,
        "stdout": view.recording.stdout,
        "result": plain(view.run.result),
        "command": list(view.run.program.command) if view.run.program else None,
        "environment": view.run.environment,
        "sandbox": view.run.extra.get("sandbox"),
        "files": written_files(view.recording),
        "uncontrolled_tools": uncontrolled_tools(view.steps),
        "simulated_user": simulated_user(view),
        "steps": [step_row(view, step) for step in view.steps],
    }


def step_row(view: RunView, step: Step) -> shapes.StepRowDocument:
    """Return a step without its input and output."""
    row: shapes.StepRowDocument = {
        "n": step.n,
        "id": step.id,
        "parent": step.parent,
        "kind": step.kind,
        "name": view.name(step),
        "status": step.status,
        "origin": step.origin,
        "controlled": step.controlled,
        "stale": step.stale,
        "said_by": said_by(step),
        "reply_changed": bool(step.extra.get("reply_changed")),
        "started_at": iso_time(step.started_at),
        "duration_ms": rounded_ms(step.duration_ms),
        "retries": len(failed_tries(step)),
        "partial": step.kind in EXCHANGES
        and bool(step.detail.response and step.detail.response.partial),
        "lossy": step.kind not in EXCHANGES
        and is_lossy([step.detail.arguments, step.detail.value]),
        "error": _step_error(view, step),
        "source": step.source,
        "intent": step.intent,
        "files": file_changes(step),
        "labels": view.step_labels.get(step.id, {}),
    }
    if step.kind == "model":
        figures = view.figures(step)
        row["input_tokens"] = figures.input_tokens
        row["output_tokens"] = figures.output_tokens
        row["cache_read_tokens"], row["cache_write_tokens"] = view.cached(step)
        row["cost_usd"] = figures.cost_usd
        row["context_tokens"] = figures.context_tokens
        row["context_limit"] = figures.context_limit
    return row


def step_document(
    view: RunView, step: Step, *, raw: bool = False, context: bool = True
) -> shapes.StepDocument:
    """Return a step in full.

    `raw` adds the HTTP request and response. `context` adds a model's window, which takes measuring
    every earlier call.
    """
    document, detail = step_without_history(view, step), step.detail
    if not isinstance(detail, Exchange):
        return document
    if step.kind == "model":
        document["input"] = prompt_document(view.prompt(step))
        if detail.sent:
            document["asked"] = prompt_document(view.asked_prompt(step))
        if context:
            document["context"] = context_window(view, step)
    if raw:
        document["raw"] = {
            "request": _request(detail.request),
            "asked": _request(detail.asked) if detail.sent else None,
            "response": response_document(detail.response) if detail.response else None,
        }
    return document


def step_without_history(view: RunView, step: Step) -> shapes.StepDocument:
    """Return a step without a model's prompts and window, which grow with the run."""
    document = cast(shapes.StepDocument, step_row(view, step))
    if lacks := step.extra.get("lacks"):
        document["lacks"] = list(map(str, lacks))
    if made_in := step.extra.get("made_in"):
        document["made_in"] = str(made_in)
    if step.kind not in EXCHANGES:
        _add_invocation(document, view, step, step.detail)
        return document
    if step.kind == "model":
        _add_reply(document, view, step)
    else:
        document["input"] = _request(step.detail.request)
        document["output"] = (
            response_document(step.detail.response) if step.detail.response else None
        )
        if step.detail.sent:
            document["asked"] = _request(step.detail.asked)
    if step.detail.request.adapted:
        document["adapted"] = list(step.detail.request.adapted)
    document["attempts"] = [
        {"status": each.response.status if each.response else None, "error": _error(each.error)}
        for each in failed_tries(step)
    ]
    return document


def prompt_document(prompt: Prompt) -> shapes.PromptDocument:
    """Return a prompt's model, messages, tools and parameters."""
    return {
        "model": prompt.model,
        "messages": [message_document(message) for message in prompt.messages],
        "tools": [
            {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
            for tool in prompt.tools
        ],
        "params": prompt.params,
    }


def message_document(message: Message) -> shapes.MessageDocument:
    """Return a message's role and text, with any tool calls, reasoning and images."""
    document: shapes.MessageDocument = {"role": message.role, "content": message.text}
    parts: list[Part] = list(message.parts)
    if message.name:
        document["name"] = message.name
    for result in (part for part in message.parts if isinstance(part, ToolResult)):
        document["tool_call_id"], document["is_error"] = result.call_id, result.is_error
        if result.name:
            document["name"] = result.name
        parts += result.attachments
    if calls := [_tool_call(part) for part in parts if isinstance(part, ToolCall)]:
        document["tool_calls"] = calls
    if reasoning := _reasoning(message.parts):
        document["reasoning"] = reasoning
    if images := [part.url for part in parts if isinstance(part, Image)]:
        document["images"] = images
    if other := [part.raw for part in parts if isinstance(part, Opaque)]:
        document["other"] = other
    return document


def _add_reply(document: shapes.StepDocument, view: RunView, step: Step) -> None:
    reply, usage = view.reply(step), view.usage(step)
    output: shapes.ReplyDocument = {
        "text": reply.text,
        "tool_calls": [_tool_call(call) for call in reply.tool_calls],
    }
    document["output"] = output
    document["reasoning"] = _reasoning(reply.parts)
    document["finish"] = reply.finish
    document["model_version"] = reply.model
    document["reasoning_tokens"] = usage.reasoning_tokens
    document["new_messages"] = list(turn(view, step).new)


def _add_invocation(
    document: shapes.StepDocument, view: RunView, step: Step, detail: Invocation
) -> None:
    document["input"], document["output"] = plain(detail.arguments), plain(detail.value)
    if detail.sent is not None:
        document["asked"] = plain(detail.asked)
    if step.kind in TOOLS:
        document["call_id"] = detail.call_id
        document["function"] = detail.function
        document["effect"] = detail.tool_class
    if step.kind == "retrieval":
        document["query"] = retrieval.query(step)
        found = retrieval.chunks(view, step)
        document["chunks"] = [cast(shapes.ChunkDocument, asdict(chunk)) for chunk in found]
    if step.kind == "state":
        changed = changes_by_step(view)[step.id]
        document["output"] = state_of(step)
        document["changes"] = [cast(shapes.ChangeDocument, asdict(each)) for each in changed]


def _step_error(view: RunView, step: Step) -> shapes.ErrorDocument | None:
    if step.error or step.kind not in EXCHANGES or not step.detail.response:
        return _error(step.error)
    status, message = step.detail.response.status, view.reply(step).error
    if status >= 400:
        return {"type": f"HTTP {status}", "message": message or ""}
    return {"type": "provider error", "message": message} if message else None


def _error(raised: Raised | None) -> shapes.ErrorDocument | None:
    return {"type": raised.type.rpartition(":")[2], "message": raised.message} if raised else None


def _tool_call(call: ToolCall) -> shapes.ToolCallDocument:
    return {"id": call.id, "name": call.name, "arguments": call.arguments}


def _reasoning(parts: tuple[Part, ...]) -> str:
    return "\n".join(part.text for part in parts if isinstance(part, Reasoning) and part.text)


def _request(request: Request) -> shapes.RequestDocument:
    body = request.body.read().decode(errors="backslashreplace")
    return {"method": request.method, "url": request.url, "body": body}


def response_document(response: Response) -> shapes.ResponseDocument:
    """Return an HTTP response, with its body as text."""
    body = response.body.read().decode(errors="backslashreplace")
    return {"status": response.status, "headers": list(map(list, response.headers)), "body": body}
