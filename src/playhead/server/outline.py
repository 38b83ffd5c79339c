"""A run as the page first draws it: one short line for each step, with no bodies."""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import Any, TypedDict

from playhead.experiments.results import KEY as TRIAL
from playhead.inspector import processes
from playhead.inspector.changes import state_changes
from playhead.inspector.control import uncontrolled_tools
from playhead.inspector.documents import run_document, step_row
from playhead.inspector.failures import Mark, marks_of
from playhead.inspector.files import written_files
from playhead.inspector.findings.wording import reads_as_error
from playhead.inspector.plumbing import is_small_process
from playhead.inspector.shapes import RunDocument, StepRowDocument
from playhead.inspector.view import RunView
from playhead.model.messages import Reasoning
from playhead.model.steps import SPANS, TOOLS, Exchange, Invocation, Kind, Origin, Status, Step
from playhead.model.values import as_text, command_line, plain

_LINE = 200  # Characters: more than the widest screen shows.
_QUOTED = 36
_MOST_WITH_TURNS = 2000  # Steps. In a longer run, reading every prompt would delay the page.
_TURN = 4000
_CONSOLE = 200_000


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
    asked: str
    answer: str
    marks: list[str]  # Reasons to trust the step less.
    exit: str | None  # As in `exit 1`, where that is a process's answer and no failure.
    files: int  # How many it changed.
    is_small: bool  # A process that is folded with its neighbours.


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


class TurnDocument(TypedDict):
    """A run as one turn of a conversation."""

    asked: str
    answer: str
    failures: list[str]  # The categories that it is counted under, earliest first.
    checks: list[str]  # Those that it was asked to pass, if it is a trial.


def outline_document(view: RunView, limit: int | None = None) -> OutlineDocument:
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
                "asked": _one_line(_users_turn(view, step) or _asked(step)),
                "answer": _one_line(answer),
                "marks": [*processes.process_marks(step), *_marks(view, step, row)],
                "exit": processes.answered_with(step),
                "files": len(row["files"]),
                "is_small": is_small_process(view, step),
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


def turn_document(view: RunView, marks: list[Mark] | None = None) -> TurnDocument:
    messages = view.prompt(view.model_steps[0]).messages if view.model_steps else ()
    asked = next((m.text for m in reversed(messages) if m.role == "user" and m.text), "")
    result = "" if view.run.result is None else as_text(plain(view.run.result))
    marks = marks_of(view) if marks is None else marks
    return {
        "asked": asked[:_TURN],
        "answer": (view.output or result)[:_TURN],
        "failures": list(dict.fromkeys(mark.category for mark in marks if mark.source != "status")),
        "checks": _checks_asked(view),
    }


def _checks_asked(view: RunView) -> list[str]:
    match view.run.extra.get(TRIAL):
        case {"spec": {"checks": list(checks)}}:
            return list(map(as_text, checks))
    return []


def _users_turn(view: RunView, step: Step) -> str:
    """Without these, a conversation reads as the assistant talking to itself."""
    if step.kind != "model" or view.summary.step_count > _MOST_WITH_TURNS:
        return ""
    last = view.prompt(step).messages[-1:]
    said = " ".join(last[0].text[:_LINE].split()) if last and last[0].role == "user" else ""
    return said and f"“{said[:_QUOTED]}{'…' if said[_QUOTED:] else ''}”"


def _asked(step: Step) -> str:
    if isinstance(step.detail, Exchange):
        request = step.detail.request
        return "" if step.kind == "model" else f"{request.method} {request.url}"
    if step.kind in SPANS or step.kind == "state":
        return "" if step.intent == step.name else step.intent or ""
    if step.kind == "process":
        return command_line(step.detail.arguments)
    values = plain(step.detail.arguments)
    if step.kind == "input":
        return " ".join(map(as_text, values.values()))
    pairs = (f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in values.items())
    return ", ".join(pairs)


def _answer(view: RunView, step: Step, row: StepRowDocument) -> str:
    if error := row["error"]:
        return ": ".join(filter(None, (error["type"], error["message"])))
    if step.kind == "model":
        reply = view.reply(step)
        thought = next((p.text for p in reply.parts if isinstance(p, Reasoning) and p.text), "")
        names = ", ".join(call.name for call in reply.tool_calls)
        return reply.text.strip() or thought or (names and f"→ {names}")
    if step.kind == "process":
        return processes.printed(step)
    if isinstance(step.detail, Exchange):
        return str(step.detail.response.status) if step.detail.response else ""
    return "" if step.detail.value is None else as_text(plain(step.detail.value))


def _marks(view: RunView, step: Step, row: StepRowDocument) -> Iterator[str]:
    flags = {
        "error result": _returned_an_error(step),
        "rewritten": step.detail.sent is not None and step.origin != "edited",
        "observed": not step.controlled and not view.run.imported,
        "stale": step.stale,
        "partial": row["partial"],
        "lossy": row["lossy"],
        "cut off": step.kind == "model" and view.reply(step).finish == "length",
        "1 retry" if row["retries"] == 1 else f"{row['retries']} retries": row["retries"],
    }
    return (mark for mark, is_set in flags.items() if is_set)


def _returned_an_error(step: Step) -> bool:
    """Many tools hand the model their error as text, and raise nothing."""
    if step.kind not in TOOLS or step.status != "ok" or not isinstance(step.detail, Invocation):
        return False
    return reads_as_error(plain(step.detail.value))


def _one_line(text: str) -> str:
    flat = " ".join(text[: 4 * _LINE].split())
    return flat if len(flat) <= _LINE else flat[:_LINE] + "…"
