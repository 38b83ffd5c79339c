"""Summarize a step in one line, for the terminal and for the page.

A summary says what the step was asked, what it answered, and which marks it carries. Both front
ends get the same marks. The terminal words a step as a call, and the page has a column for each
part. A run's outline, which holds the page's line for each step, is built here too.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import Any, Literal, NamedTuple

from typing_extensions import TypedDict

from playhead.inspector import processes, retrieval
from playhead.inspector.changes import Change, state_changes, state_of
from playhead.inspector.control import uncontrolled_tools
from playhead.inspector.documents import step_row
from playhead.inspector.excerpts import arguments, counted, literal
from playhead.inspector.files import written_files
from playhead.inspector.listing import run_document
from playhead.inspector.plumbing import is_frameworks_state, is_small_process
from playhead.inspector.shapes import ErrorDocument, RunDocument, StepRowDocument
from playhead.inspector.user_turns import turn_mark
from playhead.inspector.uses import reads_as_error
from playhead.inspector.view import RunView
from playhead.model.messages import Reasoning
from playhead.model.steps import (
    EXCHANGES,
    SPANS,
    TOOLS,
    Kind,
    Origin,
    Status,
    Step,
)
from playhead.model.values import as_text, command_line, plain

_LINE = 200  # Characters: more than the widest screen shows.
_MOST_SHOWN = 10_000  # Characters of a result, of which a terminal shows one line.
_QUOTED = 36
_MOST_WITH_TURNS = 2000  # Steps. In a longer run, reading every prompt would delay the page.
_CONSOLE = 200_000
_OF_THE_MACHINE = ("interpreter", "credentials", "addresses")


class StepMark(NamedTuple):
    """A word or two beside a step, such as `edited` or `2 retries`."""

    text: str
    kind: Literal["status", "exit", "origin", "error", "caution", "files"]


def step_marks(view: RunView, step: Step, row: StepRowDocument) -> Iterator[StepMark]:
    """Yield a step's marks in the order they are shown. A live step that succeeded has none."""
    if ending := processes.answered_with(step):
        yield StepMark(ending, "exit")
    elif step.status != "ok":
        is_open = step.status == "incomplete" and view.run.status == "running"
        yield StepMark("running" if is_open else step.status, "status")
    yield from (StepMark(text, "caution") for text in processes.process_marks(step))
    if _returned_an_error(step):
        yield StepMark("error result", "error")
    of_turn = turn_mark(step.extra)
    is_plain = step.origin == "live" or (step.origin == "imported" and view.run.imported)
    if not (is_plain or (of_turn and step.origin != "recorded")):
        yield StepMark(step.origin, "origin")
    if of_turn:
        yield StepMark(of_turn, "caution")
    cautions = {
        "rewritten": step.detail.sent is not None and step.origin != "edited",
        "adapted": step.kind in EXCHANGES and bool(step.detail.request.adapted),
        "observed": not step.controlled and not view.run.imported,
        "stale": step.stale,
        "partial": row["partial"],
        "lossy": row["lossy"],
        "cut off": step.kind == "model" and view.reply(step).finish == "length",
    }
    yield from (StepMark(text, "caution") for text, is_set in cautions.items() if is_set)
    if files := row["files"]:
        yield StepMark(file_change(files[0]) if len(files) == 1 else f"{len(files)} files", "files")
    if row["retries"]:
        yield StepMark(counted(row["retries"], "retry", "retries"), "caution")


def _returned_an_error(step: Step) -> bool:
    """Many tools hand the model their error as text, and raise nothing."""
    if step.kind not in TOOLS or step.status != "ok":
        return False
    return reads_as_error(plain(step.detail.value))


def asked(step: Step) -> str:
    """Return what a step was asked: its URL, command, prompt, intent or arguments."""
    if step.kind in EXCHANGES:
        request = step.detail.request
        return "" if step.kind == "model" else f"{request.method} {request.url}"
    if step.kind in SPANS or step.kind == "state":
        return "" if step.intent == step.name else step.intent or ""
    if step.kind == "process":
        return command_line(step.detail.arguments)
    values = plain(step.detail.arguments)
    if step.kind == "input":
        return " ".join(map(as_text, values.values()))
    return arguments(values)


def file_change(change: dict[str, str]) -> str:
    """Return a file's path after `+`, `-` or `~`, for added, deleted or changed."""
    return {"added": "+ ", "deleted": "- "}.get(change["change"], "~ ") + change["path"]


def error_text(error: ErrorDocument) -> str:
    """Return an error as `Type: message`."""
    return ": ".join(filter(None, (error["type"], error["message"])))


# The terminal's wording, as in `lookup(order_id=7) → {"status": "lost"}`.


def call_text(step: Step) -> str:
    """Return what follows a step's name in the terminal, such as its arguments in parentheses."""
    if step.kind in EXCHANGES or step.kind in ("process", "input"):
        return asked(step)
    if step.kind in SPANS:
        intent = asked(step)
        return intent and f"· {intent}"
    if step.kind == "state" and "saved" not in step.extra:
        return ""
    query = retrieval.query(step) if step.kind == "retrieval" else None
    return f"({arguments(plain(step.detail.arguments)) if query is None else literal(query)})"


def saved_text(step: Step) -> str:
    """Return what a step read from a framework's saved state, or wrote to it."""
    values = state_of(step)
    shown = [
        f"{name}: {counted(len(value), 'item')}"
        if isinstance(value, list) and len(literal(value)) > 40
        else f"{name}: {literal(value)}"
        for name, value in values.items()
        if not name.startswith(("(", "branch:", "__")) and not name.endswith("ated_at")
    ]
    return f"{step.extra['saved']} {', '.join(shown) or 'nothing'}"


def result_text(view: RunView, step: Step) -> str:
    """Return what follows the arrow in the terminal: a step's reply, output or value."""
    if step.kind == "model":
        reply = view.reply(step)
        calls = [f"{call.name}({arguments(call.arguments)})" for call in reply.tool_calls]
        return ", ".join(calls) or (reply.text and f"“{reply.text.strip()}”")
    if step.kind in EXCHANGES:
        response = step.detail.response
        return f"{response.status}, {counted(response.body.size, 'byte')}" if response else ""
    if step.kind == "process":
        return processes.printed(step) or (processes.ending(step) if step.status == "ok" else "")
    if step.status != "ok" or (step.kind in SPANS and step.detail.value is None):
        return ""
    if step.kind == "retrieval":
        return _chunk_count(retrieval.chunks(view, step))
    value = plain(step.detail.value)
    return literal(value[:_MOST_SHOWN] if isinstance(value, str) else value)


def _chunk_count(chunks: list[retrieval.Chunk]) -> str:
    """Say how many chunks were retrieved, and how many of them reached a model."""
    reached = sum(chunk.reached is not None for chunk in chunks)
    return f"{counted(len(chunks), 'chunk')}, {reached} sent on" if chunks else "nothing"


def change_text(change: Change) -> str:
    """Describe one change of state, as in `total: 1 → 2`."""
    if change.kind == "changed":
        return f"{change.path}: {literal(change.before)} → {literal(change.after)}"
    if change.kind == "added":
        return f"+ {change.path} = {literal(change.after)}"
    return f"- {change.path} = {literal(change.before)}"


# The page's outline of a run.


class LineDocument(TypedDict):
    n: int
    parent: int | None
    depth: int
    kind: Kind
    name: str
    status: Status
    origin: Origin
    start_ms: float | None  # From the first step, as what comes before it is only imports.
    duration_ms: float | None
    tokens: int | None
    cache_read_tokens: int | None
    cache_write_tokens: int | None
    asked: str
    answer: str
    marks: list[str]  # Reasons to trust the step less.
    exit: str | None  # As in `exit 1`, where that is a process's answer and no failure.
    files: int  # How many it changed.
    is_small: bool  # A process, or a framework's state, that is folded with its neighbours.


class OutlineDocument(TypedDict):
    run: RunDocument
    lines: list[LineDocument]  # Each before those inside it.
    stdout: str  # Its end, if it is long.
    result: Any
    command: list[str] | None
    environment: dict[str, Any]
    uncontrolled_tools: list[str]
    sandbox: str | None  # Its level, for a run that was made in it.
    files: list[dict[str, str]]  # What a fork left changed in its private view.


def outline_document(view: RunView, limit: int | None = None) -> OutlineDocument:
    """Return a run with one line for each of its first `limit` steps, and no bodies."""
    zero = min((s.started_at for s in view.steps if s.started_at is not None), default=0.0)
    changed = {s.id: ", ".join(c.path for c in changes) for s, changes in state_changes(view)}
    lines: list[LineDocument] = []
    # A chat's waits for a person are left out, or its steps would be specks on the timeline.
    waits = list(accumulate(s.extra.get("waited", 0) if s.n > 1 else 0 for s in view.steps))
    for step, depth in islice(view.walk(), limit):
        row = step_row(view, step)
        started = step.started_at and step.started_at - waits[step.n - 1]
        counts = [n for n in (row.get("input_tokens"), row.get("output_tokens")) if n is not None]
        answer = changed[step.id] or "no change" if step.id in changed else _answer(view, step, row)
        # A line has fields of its own for the other kinds of mark.
        marks = [m.text for m in step_marks(view, step, row) if m.kind in ("error", "caution")]
        lines.append(
            {
                "n": step.n,
                "parent": next(view.ancestors(step)).n if depth else None,
                "depth": depth,
                "kind": step.kind,
                "name": row["name"],
                "status": step.status,
                "origin": step.origin,
                "start_ms": None if started is None else round((started - zero) * 1000, 3),
                "duration_ms": row["duration_ms"],
                "tokens": sum(counts) if counts else None,
                "cache_read_tokens": row.get("cache_read_tokens"),
                "cache_write_tokens": row.get("cache_write_tokens"),
                "asked": _one_line(_users_turn(view, step) or asked(step)),
                "answer": _one_line(answer),
                "marks": marks,
                "exit": processes.answered_with(step),
                "files": len(row["files"]),
                "is_small": is_small_process(view, step) or is_frameworks_state(view, step),
            }
        )
    return {
        "run": run_document(view.summary),
        "lines": lines,
        "stdout": view.recording.stdout[-_CONSOLE:],
        "result": plain(view.run.result),
        "command": list(view.run.program.command) if view.run.program else None,
        "environment": view.run.environment,
        "uncontrolled_tools": [] if view.run.imported else uncontrolled_tools(view.steps),
        "sandbox": view.run.extra.get("sandbox"),
        "files": written_files(view.recording),
    }


def for_visitors(outline: OutlineDocument) -> OutlineDocument:
    """Return an outline without the paths and the names of keys of the machine that recorded it."""
    command = outline["command"] and [
        os.path.basename(word) if os.path.isabs(word) else word for word in outline["command"]
    ]
    environment = {k: v for k, v in outline["environment"].items() if k not in _OF_THE_MACHINE}
    return {**outline, "command": command, "environment": environment}


def _users_turn(view: RunView, step: Step) -> str:
    """Quote the user's message that a model step answers, if its prompt ends with one."""
    if step.kind != "model" or view.summary.step_count > _MOST_WITH_TURNS:
        return ""
    last = [each for each in view.prompt(step).messages[-2:] if each.role != "system"][-1:]
    text = last[0].own_words if last and last[0].role == "user" else ""
    said = " ".join(text[:_LINE].split())
    return said and f"“{said[:_QUOTED]}{'…' if said[_QUOTED:] else ''}”"


def _answer(view: RunView, step: Step, row: StepRowDocument) -> str:
    if error := row["error"]:
        return error_text(error)
    if step.kind == "model":
        reply = view.reply(step)
        thought = next((p.text for p in reply.parts if isinstance(p, Reasoning) and p.text), "")
        names = ", ".join(call.name for call in reply.tool_calls)
        return reply.text.strip() or thought or (names and f"→ {names}")
    if step.kind == "process":
        return processes.printed(step)
    if step.kind in EXCHANGES:
        return str(step.detail.response.status) if step.detail.response else ""
    return "" if step.detail.value is None else as_text(plain(step.detail.value))


def _one_line(text: str) -> str:
    flat = " ".join(text[: 4 * _LINE].split())
    return flat if len(flat) <= _LINE else flat[:_LINE] + "…"
