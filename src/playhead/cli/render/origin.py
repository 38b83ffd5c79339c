"""The trail of a value through a run."""

from __future__ import annotations

from collections.abc import Iterator

from playhead.cli.render.screen import Line, Screen, clip, table
from playhead.inspector.origin import OriginDocument, SightingDocument
from playhead.inspector.view import RunView

_PLACES = {"tools": "tool definitions"}


def print_origin(view: RunView, text: str, document: OriginDocument) -> None:
    """Print where a text came from, and where it went."""
    screen = Screen()
    screen.print(_lines(screen, view, clip(text, 60), document["sightings"]))


def _lines(
    screen: Screen, view: RunView, text: str, seen: list[SightingDocument]
) -> Iterator[Line]:
    if not seen:
        yield from screen.block(f"“{text}” is in no step of {view.run.id}.", indent=0)
        hint = "It matches whole words. The program itself may have put it together."
        yield from screen.block(hint, "dim", indent=0)
        return
    style = "bold yellow" if seen[0]["kind"] == "model" else "bold"
    yield from screen.block(f"“{text}” {_verdict(view, seen[0])}", style, indent=0)
    yield []
    rows = [
        [
            (str(each["step"]), "bold"),
            (clip(view.ref(view.steps[each["step"] - 1]), 32), "cyan"),
            (_place(each), ""),
            (each["excerpt"], "dim" if index else ""),
        ]
        for index, each in enumerate(seen)
    ]
    yield from table(("#", "step", "in", "text"), rows, screen.width, left=(1, 2, 3))


def _verdict(view: RunView, first: SightingDocument) -> str:
    n, kind, place = first["step"], first["kind"], first["place"]
    step = view.steps[n - 1]
    if kind == "model" and place == "reply":
        if step.origin == "edited":
            return f"came from the fork's edit of the reply at step {n}."
        return f"came from the model at step {n}. Nothing in the run had given it that."
    if kind == "model":
        return f"came from a model's turn before this run, in the history of step {n}."
    if kind == "user":
        return f"came from the user, at step {n}."
    if kind == "system":
        source = {"prompt": "the system prompt", "tools": "a tool's definition"}
        return f"came from {source.get(place, 'the program itself')}, at step {n}."
    edited = ", as the fork edited it" if step.origin in ("edited", "stubbed") else ""
    return f"came from {step.name or 'a tool'} at step {n}{edited}."


def _place(sighting: SightingDocument) -> str:
    if sighting["place"] == "prompt":
        return f"{sighting['kind']} message"
    return _PLACES.get(sighting["place"], sighting["place"])
