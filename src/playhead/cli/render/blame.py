"""The failure rate by step, and what it points at."""

from __future__ import annotations

from collections.abc import Iterator

from playhead.cli.render import units
from playhead.cli.render.screen import Line, Screen, aligned, clip
from playhead.cli.render.trials import footer, interval, reasons
from playhead.experiments import documents
from playhead.inspector.view import RunView
from playhead.replay.refusals import describe_call

_BAR = 10


def print_blame(result: documents.BlameDocument, view: RunView) -> None:
    """Print the failure rate at each step, and the conclusion."""
    screen = Screen()
    screen.print(_lines(screen, result, view))


def _lines(screen: Screen, result: documents.BlameDocument, view: RunView) -> Iterator[Line]:
    yield from screen.block(_conclusion(result, view), "bold", 0)
    if not result["profile"]:
        return
    titles = ("", "from step", "failed", "failure rate", "95% interval", "in the recording")
    rows = [_row(row, view, result, screen.width - 62) for row in result["profile"]]
    yield []
    yield from aligned([[(title, "dim") for title in titles], *rows], [0, 3, 4, 5])
    yield []
    yield from reasons(screen, result["trials"], "undecided")
    yield footer(result)
    for lead in result["leads"]:
        yield []
        yield [(f"{lead['what'][0].upper()}{lead['what'][1:]}:", "")]
        yield [(f"  {lead['command']}", "cyan")]


def _conclusion(result: documents.BlameDocument, view: RunView) -> str:
    if step := result["step"]:
        return (
            f"Step {step} ({view.ref(view.step(step))}) decides it: "
            "that is the last step from which the run can still succeed."
        )
    if result["conclusion"] == "fails_everywhere":
        return (
            "It fails from every step that was tried, the first included, so no unlucky reply is "
            "to blame.\nThe cause is in what the model is given: change one of the things below."
        )
    if not any(row["trials"] for row in result["profile"]):
        return "Not found: no trial could be decided."
    suspects = result["suspects"]
    runs = units.counted(result["runs_used"], "run")
    if not any(row["failed"] < row["trials"] for row in result["profile"]):
        return f"Not found: no trial passed, but {runs} cannot show that none can."
    where = (
        f"one of steps {suspects[0]} to {suspects[-1]}" if suspects[1:] else f"step {suspects[0]}"
    )
    return f"Not found in {runs}. It is most likely {where}."


def _row(
    row: documents.ProfileDocument, view: RunView, result: documents.BlameDocument, room: int
) -> Line:
    rate, is_it = row["failure_rate"], row["step"] == result["step"]
    filled = round((rate or 0) * _BAR)
    bar = "undecided" if rate is None else f"{'█' * filled}{'·' * (_BAR - filled)} {rate:4.0%}"
    reply = view.reply(view.step(row["step"]))
    did = ", ".join(describe_call(call.name, call.arguments) for call in reply.tool_calls)
    return [
        ("▶" if is_it else "", "bold"),
        (str(row["step"]), "bold" if is_it else ""),
        (f"{row['failed']} of {row['trials']}", ""),
        (bar, "yellow" if rate is None else "red" if rate == 1 else "green"),
        ("" if rate is None else interval(row["interval"]), ""),
        (clip(did or reply.text, max(room, 16)), "bold" if is_it else "dim"),
    ]
