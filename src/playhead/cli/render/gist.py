"""A step in a few words: what it did, and the marks that say how far to trust it."""

from __future__ import annotations

from collections.abc import Iterator

from playhead.cli.render import units
from playhead.cli.render.screen import Span
from playhead.inspector import processes, retrieval
from playhead.inspector.changes import Change, state_of
from playhead.inspector.shapes import ErrorDocument, StepRowDocument
from playhead.inspector.view import RunView
from playhead.model.steps import SPANS, Exchange, Step
from playhead.model.values import as_text, command_line, plain

KIND_STYLES = {
    "model": "blue",
    "tool": "cyan",
    "retrieval": "cyan",
    "process": "cyan",
    "agent": "bold",
}
_ORIGIN_STYLES = {"edited": "bold yellow", "stubbed": "yellow"}


def marks(view: RunView, step: Step, row: StepRowDocument) -> Iterator[Span]:
    if ending := processes.answered_with(step):
        yield ending, "yellow"
    elif step.status != "ok":
        is_open = step.status == "incomplete" and view.run.status == "running"
        status = "running" if is_open else step.status
        yield status, units.STATUS_STYLES[status]
    yield from ((mark, "yellow") for mark in processes.process_marks(step))
    if step.origin != "live" and not (step.origin == "imported" and view.run.imported):
        yield step.origin, _ORIGIN_STYLES.get(step.origin, "dim")
    if step.detail.sent is not None and step.origin != "edited":
        yield "rewritten", "yellow"
    if not step.controlled and not view.run.imported:
        yield "observed", "yellow"
    flags = {"stale": step.stale, "partial": row["partial"], "lossy": row["lossy"]}
    yield from ((name, "yellow") for name, is_set in flags.items() if is_set)
    if view.reply(step).finish == "length":
        yield "cut off", "yellow"
    if files := row["files"]:
        yield file_change(files[0]) if len(files) == 1 else f"{len(files)} files", "cyan"
    if row["retries"]:
        yield units.counted(row["retries"], "retry", "retries"), "yellow"


def file_change(change: dict[str, str]) -> str:
    return {"added": "+ ", "deleted": "- "}.get(change["change"], "~ ") + change["path"]


def asked(step: Step) -> str:
    """What follows the step's name."""
    detail = step.detail
    if isinstance(detail, Exchange):
        request = detail.request
        return "" if step.kind == "model" else f"{request.method} {request.url}"
    if step.kind == "process":
        return command_line(detail.arguments)
    values = plain(detail.arguments)
    if step.kind == "input":
        return " ".join(map(as_text, values.values()))
    if step.kind == "state" and "saved" not in step.extra:
        return ""
    if step.kind in SPANS:
        return f"· {step.intent}" if step.intent not in (None, "", step.name) else ""
    query = retrieval.query(step) if step.kind == "retrieval" else None
    return f"({units.arguments(values) if query is None else units.literal(query)})"


def saved(step: Step) -> str:
    """What was read from a framework's saved state, or written to it."""
    values = state_of(step)
    shown = [
        f"{name}: {units.counted(len(value), 'item')}"
        if isinstance(value, list) and len(units.literal(value)) > 40
        else f"{name}: {units.literal(value)}"
        for name, value in values.items()
        if not name.startswith(("(", "branch:", "__")) and not name.endswith("ated_at")
    ]
    return f"{step.extra['saved']} {', '.join(shown) or 'nothing'}"


def answer(view: RunView, step: Step) -> str:
    detail = step.detail
    if step.kind == "model":
        reply = view.reply(step)
        calls = [f"{call.name}({units.arguments(call.arguments)})" for call in reply.tool_calls]
        return ", ".join(calls) or (reply.text and f"“{reply.text.strip()}”")
    if isinstance(detail, Exchange):
        response = detail.response
        return f"{response.status}, {units.counted(response.body.size, 'byte')}" if response else ""
    if step.kind == "process":
        return processes.printed(step) or (processes.ending(step) if step.status == "ok" else "")
    if step.status != "ok" or (step.kind in SPANS and detail.value is None):
        return ""
    if step.kind == "retrieval":
        return chunk_count(retrieval.chunks(view, step))
    return units.literal(plain(detail.value))


def chunk_count(chunks: list[retrieval.Chunk]) -> str:
    reached = sum(chunk.reached is not None for chunk in chunks)
    return f"{units.counted(len(chunks), 'chunk')}, {reached} sent on" if chunks else "nothing"


def error_text(error: ErrorDocument) -> str:
    return ": ".join(filter(None, (error["type"], error["message"])))


def change_text(change: Change) -> str:
    if change.kind == "changed":
        return f"{change.path}: {units.literal(change.before)} → {units.literal(change.after)}"
    if change.kind == "added":
        return f"+ {change.path} = {units.literal(change.after)}"
    return f"- {change.path} = {units.literal(change.before)}"
