"""Runs as a table, one line each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import date

from playhead.archive.summary import RunSummary
from playhead.cli.render import units
from playhead.cli.render.screen import Line, Screen, StyledText, clip, width_of

_TITLES = ("run", "started", "status", "steps", "tokens", "cost", "time")
_LEFT_ALIGNED = 3
_LEAST_FOR_NAME = 12


def print_runs(runs: Sequence[RunSummary]) -> None:
    """Print runs as a table, one line each."""
    screen = Screen()
    screen.print(_lines(runs, screen.width))


def _lines(runs: Sequence[RunSummary], width: int) -> Iterator[Line]:
    rows = [[(title, "dim") for title in _TITLES], *map(_cells, runs)]
    widths = [max(width_of([cell]) for cell in column) for column in zip(*rows, strict=True)]
    for row, about in zip(rows, [[("name", "dim")], *map(_about, runs)], strict=True):
        line: Line = []
        for index, (cell, size) in enumerate(zip(row, widths, strict=True)):
            gap = (" " * (size - width_of([cell])), "")
            line += [cell, gap, ("  ", "")] if index < _LEFT_ALIGNED else [gap, cell, ("  ", "")]
        room = max(width - width_of(line), _LEAST_FOR_NAME)
        for text, style in about:
            if text and room > 4:
                line += [(clip(text, room), style), ("  ", "")]
                room -= width_of(line[-2:])
        yield line[:-1]


def _cells(run: RunSummary) -> Line:
    has_model = run.prompt_version is not None
    total = None
    if run.input_tokens is not None and run.output_tokens is not None:
        total = run.input_tokens + run.output_tokens
    return [
        (clip(run.id, 64), "bold"),
        ("" if run.started_at is None else _started(run.started_at), "dim"),
        (run.status, units.STATUS_STYLES[run.status]),
        (str(run.step_count), ""),
        (units.tokens(total) if has_model else "", ""),
        (units.money(run.cost_usd) if has_model else "", ""),
        (units.duration(run.duration_ms), ""),
    ]


def _started(seconds: float) -> str:
    day = units.moment(seconds, "%Y-%m-%d")
    return units.moment(seconds, "%H:%M:%S") if day == date.today().isoformat() else day


def _gaps(run: RunSummary) -> StyledText:
    """Most traces lack something, and that is no fault in the run."""
    if not run.problems:
        return ("", "")
    return ("[has gaps]", "dim") if run.imported else ("[incomplete]", "yellow")


def _about(run: RunSummary) -> Line:
    at = "" if run.parent_step is None else f" at {run.parent_step}"
    # A trial's job is only an id, and would crowd out its verdict.
    labels = {k: v for k, v in run.labels.items() if k != "job" or not run.parent_run}
    return [
        _gaps(run),
        (f"fork of {run.parent_run[:6]}{at}" if run.parent_run else "", "yellow"),
        (run.name, ""),
        (units.pairs(labels), "cyan"),
        (f"session {run.session}" if run.session else "", "dim"),
        (f"user {run.user}" if run.user else "", "dim"),
        (units.pairs(run.tags), "dim"),
    ]
