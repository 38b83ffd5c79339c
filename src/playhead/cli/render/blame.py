"""Draws what `blame` found: the causes, the suspects, the failure rate by step, and what to do."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from playhead.cli.render import units
from playhead.cli.render.screen import Line, Screen, aligned, clip
from playhead.cli.render.trials import STYLES, about_turns, footer, interval, reasons, share
from playhead.experiments import documents
from playhead.experiments.causes.evidence import reply_text, where
from playhead.inspector.view import RunView

_BAR, _MOST_LEADS, _LONGEST_TEXT = 10, 8, 600
_ESCAPES = re.compile(r"(?<!\\)(?:\\u[0-9a-fA-F]{4})+")


def print_blame(result: documents.BlameDocument, view: RunView) -> None:
    """Print the conclusion, its evidence, and the commands that follow from it."""
    screen = Screen()
    screen.print(_lines(screen, result, view))


def _lines(screen: Screen, result: documents.BlameDocument, view: RunView) -> Iterator[Line]:
    yield from screen.block(result["summary"], "bold", 0)
    if not result["trials"]:
        return
    for cause in result["causes"]:
        yield from _cause(screen, cause)
    for suspect in result["suspected_causes"]:
        yield []
        yield [("Suspect", "yellow"), (f", not confirmed: {where(view, suspect)}", "")]
        yield from screen.block(f"Doubt: {suspect['reason']}.", "", 0)
        yield from _cause(screen, suspect)
    if result["profile"] and (result["step"] or not result["causes"]):
        titles = ("", "from step", "failed", "failure rate", "95% interval", "in the recording")
        rows = [_decision_row(row, view, result, screen.width - 62) for row in result["profile"]]
        yield []
        yield from aligned([[(title, "dim") for title in titles], *rows], [0, 3, 4, 5])
    yield []
    if not result["causes"]:
        yield from reasons(screen, result["trials"], "undecided")
    yield from about_turns(screen, result["trials"])
    calls = result["single_calls"]
    yield footer(result, f" and {units.counted(calls, 'single call')}" if calls else "")
    yield from _leads(screen, result)


def _cause(screen: Screen, cause: documents.CauseDocument) -> Iterator[Line]:
    text = _ESCAPES.sub(_readable, cause["text"])
    yield []
    yield [(f"  step {cause['step']}, {cause['path']}", "dim")]
    yield from screen.block(text[:_LONGEST_TEXT] + "…" * (len(text) > _LONGEST_TEXT), "yellow", 4)
    rows = [_rate("as recorded", cause["before"]), _rate("changed", cause["after"])]
    yield from aligned([row for row in rows if row], range(4))


def _readable(escapes: re.Match[str]) -> str:
    """Return the letters that JSON has written as escapes."""
    letters: str = json.loads(f'"{escapes[0]}"')
    return letters if letters.isprintable() else escapes[0]


def _rate(name: str, rate: documents.RateDocument) -> Line:
    total = rate["passed"] + rate["failed"] + rate["undecided"]
    undecided = f", {rate['undecided']} undecided" if rate["undecided"] else ""
    passed = (f"{rate['passed']} of {total} passed{undecided}", "")
    spread = (f"95% interval {interval(rate['interval'])}", "dim")
    return [("", ""), (name, ""), passed, spread] if total else []


def _leads(screen: Screen, result: documents.BlameDocument) -> Iterator[Line]:
    is_one_of_many = result["conclusion"] == "fails_everywhere" and not result["causes"]
    for lead in result["leads"][:_MOST_LEADS]:
        what = f"{lead['what'][0].upper()}{lead['what'][1:]}"
        yield []
        # A lone suspect's step is given above, and its fork may start at another.
        is_placed = f" --at {lead['step']} " in lead["command"]
        where_to = f", at step {lead['step']}" if is_one_of_many and is_placed else ""
        yield [(f"{what}{where_to}:", "")]
        yield [(f"  {lead['command']}", "cyan")]
    if rest := result["leads"][_MOST_LEADS:]:
        steps = ", ".join(str(lead["step"]) for lead in rest)
        yield []
        yield from screen.block(f"Then try steps {steps}. --json has their commands.", "", 0)


def _decision_row(
    row: documents.ProfileDocument, view: RunView, result: documents.BlameDocument, room: int
) -> Line:
    rate, is_it = row["failure_rate"], row["step"] == result["step"]
    least, most = (round(bound * _BAR) for bound in row["bounds"])
    drawn = f"{'█' * least}{'░' * (most - least)}{'·' * (_BAR - most)}"
    bar = "undecided" if rate is None else f"{drawn} {share(rate, row['bounds']):>4}"
    best = "undecided" if row["undecided"] else "failed"
    if row["failed"] < row["trials"]:
        best = "passed"
    return [
        ("▶" if is_it else "", "bold"),
        (str(row["step"]), "bold" if is_it else ""),
        (f"{row['failed']} of {row['trials'] + row['undecided']}", ""),
        (bar, STYLES[best]),
        ("" if rate is None else interval(row["interval"]), ""),
        (clip(reply_text(view, row["step"]), max(room, 16)), "bold" if is_it else "dim"),
    ]
