"""Writes the plain form: JSON Lines, as docs/formats.md describes them."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields
from typing import Any

from playhead.archive.usage import ParsedRun
from playhead.dialects.wire import Json, dump, without
from playhead.exporters.size_limit import Allowance
from playhead.importers.lines import RUN, VERSION
from playhead.journal.recordings import run_record
from playhead.journal.steps import request_fields
from playhead.model.http import Body, Request, Response, Tails
from playhead.model.runs import Recording
from playhead.model.steps import EXCHANGES, Raised, Step


def write(recordings: Sequence[Recording]) -> Iterator[bytes]:
    """Yield the lines of each run: the run itself, its steps, its draws and its output."""
    for recording in recordings:
        parsed, steps = ParsedRun(recording), StepLines(Allowance())
        yield dump(run_line(recording)) + b"\n"
        for step in recording.steps:
            yield dump({**steps.line(step), **_reading(parsed, step)}) + b"\n"
        for line in other_lines(recording):
            yield dump(line) + b"\n"


def run_line(recording: Recording) -> Json:
    """Return a run's first line, which also says how many lines follow."""
    lines = len(recording.steps) + len(recording.draws) + len(recording.printed)
    run = without(run_record(recording.run), "t", "at")
    return {"type": RUN, "version": VERSION, "lines": lines, **run}


def other_lines(recording: Recording) -> Iterator[Json]:
    """Yield the lines for a run's clock and random values, and for its output."""
    yield from ({"type": "draw", **asdict(draw)} for draw in recording.draws)
    yield from ({"type": "out", **p.place(), **_content(p.data)} for p in recording.printed)


class StepLines:
    """Turns the steps of one run, in order, into lines.

    Past the allowance, or with none, a request omits the start that it shares with an earlier one.
    """

    def __init__(self, allowance: Allowance | None = None) -> None:
        self._allowance = allowance
        self._tails = Tails()
        self._names: dict[Body, str] = {}

    def line(self, step: Step) -> Json:
        """Return a step as a JSON object, with its bodies as text or base64."""
        line = {"type": "step", **without(_members(step), "detail"), "error": _error(step.error)}
        if step.kind not in EXCHANGES:
            return {
                **line,
                "arguments": step.detail.asked,
                **without(_members(step.detail), "asked"),
            }
        return {
            **line,
            "request": self._request(step.detail.asked, step.id),
            "sent": step.detail.sent and self._request(step.detail.sent, f"{step.id}/sent"),
            "response": _response(step.detail.response),
            "retries": [
                {
                    "response": _response(r.response),
                    "error": _error(r.error),
                    "ended_at": r.ended_at,
                }
                for r in step.detail.retries
            ],
            "first_chunk_at": step.detail.first_chunk_at,
        }

    def _request(self, request: Request, name: str) -> Json:
        line, start = request_fields(request), 0
        base, size = self._tails.continued(request.body) or (None, 0)
        if base and not (self._allowance and self._allowance.covers(size)):
            line["shares"] = {"request": self._names[base], "bytes": size, "of": base.size}
            start = size
        self._names[request.body] = name
        return {**line, **_content(self._tails.read(request.body, start))}


def _reading(parsed: ParsedRun, step: Step) -> Json:
    """Return a model step's reply and figures, so that scripts need not parse provider streams."""
    if step.kind != "model":
        return {}
    reply, figures = parsed.reply(step), asdict(parsed.figures(step))
    del figures["context_tokens"]
    output = {"text": reply.text, "tool_calls": [asdict(call) for call in reply.tool_calls]}
    return {"model": figures.pop("name"), "output": output, **figures}


def _members(value: Any) -> Json:
    return {field.name: getattr(value, field.name) for field in fields(value)}


def _response(response: Response | None) -> Json | None:
    if response is None:
        return None
    return {**without(_members(response), "body"), **_content(response.body.read())}


def _error(error: Raised | None) -> Json | None:
    return asdict(error) if error else None


def _content(data: bytes) -> Json:
    try:
        return {"text": data.decode()}
    except UnicodeDecodeError:
        return {"base64": b64encode(data).decode()}
