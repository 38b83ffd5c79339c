"""Find where a value came from, by searching the run's passages of text in order of time."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote_plus

from typing_extensions import TypedDict

from playhead.archive.index import flattened
from playhead.inspector.changes import state_of
from playhead.inspector.conversations import ModelCall, calls_by_step, is_echo
from playhead.inspector.excerpts import excerpt
from playhead.inspector.view import RunView, per_view
from playhead.inspector.whole_values import Sought, normalized
from playhead.model.errors import PlayheadError
from playhead.model.messages import Opaque, Part, Reasoning, Text, ToolCall, ToolResult
from playhead.model.steps import EXCHANGES, Step
from playhead.model.values import plain

# Every text of a run once, in the order in which it appeared, with who it came from.

Source = Literal["user", "system", "tool", "retrieval", "model"]
Place = Literal["prompt", "tools", "reply", "arguments", "result"]

_ROLES: dict[str, Source] = {"system": "system", "user": "user", "tool": "tool"}
_RESULTS: dict[str, Source] = {"retrieval": "retrieval", "input": "user", "state": "system"}
_ARGUMENTS: dict[str, Source] = {"agent": "user", "span": "user"}


@dataclass(frozen=True, slots=True)
class Passage:
    step: Step
    place: Place
    source: Source  # Who wrote it, if it is new here. What the program itself holds is `system`.
    text: str


@per_view
def passages(view: RunView) -> tuple[Passage, ...]:
    """Return the texts that each step was given and gave back, in order of time."""
    by_step = calls_by_step(view)
    found: list[Passage] = []
    for step, has_ended in _moments(view):
        call = by_step.get(step.id)
        if has_ended:
            found += _replied(call) if call else _returned(step)
        else:
            found += _prompted(call) if call else _given(step)
    return tuple(passage for passage in found if passage.text)


def part_text(part: Part) -> str:
    """Return the text to search in one part of a message."""
    if isinstance(part, ToolCall):
        return f"{part.name} {flattened(part.arguments)}"
    if isinstance(part, ToolResult):
        return " ".join([flattened(part.text), *map(part_text, part.attachments)])
    if isinstance(part, Opaque):
        return flattened(part.raw)
    return flattened(part.text) if isinstance(part, Text | Reasoning) else ""


def _moments(view: RunView) -> list[tuple[Step, bool]]:
    """Each step's start and end. An end comes after the steps inside or alongside it."""
    last = {step.id: step.n for step in view.steps}
    for step in view.steps:
        for outer in view.ancestors(step):
            last[outer.id] = max(last[outer.id], step.n)
        while step.ended_at is not None and last[step.id] < len(view.steps):
            following = view.steps[last[step.id]].started_at
            if following is None or following >= step.ended_at:
                break
            last[step.id] += 1
    moments = [((step.n, 0, 0), step, False) for step in view.steps]
    moments += [((last[step.id], 1, -step.n), step, True) for step in view.steps]
    return [(step, has_ended) for _, step, has_ended in sorted(moments, key=lambda m: m[0])]


def _prompted(call: ModelCall) -> Iterator[Passage]:
    for message in call.added:
        if not is_echo(call, message):
            text = "\n".join(map(part_text, message.parts))
            yield Passage(call.step, "prompt", _ROLES.get(message.role, "model"), text)
    known = call.previous.prompt.tools if call.previous else ()
    if call.prompt.tools != known:
        for tool in call.prompt.tools:
            schema = json.dumps(tool.parameters or "", ensure_ascii=False)
            yield Passage(call.step, "tools", "system", f"{tool.name} {tool.description} {schema}")


def _replied(call: ModelCall) -> Iterator[Passage]:
    for part in call.reply.parts:
        # A part with no neutral form is the work of a tool that the provider ran.
        source: Source = "tool" if isinstance(part, Opaque) else "model"
        yield Passage(call.step, "reply", source, part_text(part))


def _given(step: Step) -> Iterator[Passage]:
    if step.kind in EXCHANGES:
        request = step.detail.request
        text = f"{unquote_plus(request.url)} {_decoded(request.body.read())}"
    elif step.kind == "process":
        text = _without_names(step.detail.arguments)
    else:
        text = flattened(plain(step.detail.arguments))
    yield Passage(step, "arguments", _ARGUMENTS.get(step.kind, "system"), text)


def _returned(step: Step) -> Iterator[Passage]:
    if saved := step.extra.get("saved"):  # A saved conversation is met in the prompt, by role.
        if saved == "read" and step.name.startswith("store"):
            yield Passage(step, "result", "retrieval", flattened(state_of(step)))
        return
    if step.kind == "process":
        text = _without_names(step.detail.value)
    elif step.kind not in EXCHANGES:
        text = flattened(plain(step.detail.value))
    else:
        text = _decoded(step.detail.response.body.read()) if step.detail.response else ""
    yield Passage(step, "result", _RESULTS.get(step.kind, "tool"), text)
    if step.error:
        yield Passage(step, "result", "tool", str(step.error))


def _without_names(stored: object) -> str:
    """Give what a process was told or has printed. The fields' names and its status are ours."""
    fields = plain(stored)
    if not isinstance(fields, dict):
        return flattened(fields)
    return flattened([value for name, value in fields.items() if name != "exit_code"])


def _decoded(body: bytes) -> str:
    return flattened(body.decode(errors="replace"))


# Where a value came from: a watchpoint, run backwards.

_LONGEST = 2000  # Characters.


class OriginSourceDocument(TypedDict):
    step: int
    kind: Source


class SightingDocument(TypedDict):
    step: int
    place: Place
    kind: Source
    excerpt: str


class OriginDocument(TypedDict):
    source: OriginSourceDocument | None  # None where the run does not hold the text.
    carried_by: list[int]  # A model call that only has it again in its history is left out.
    sightings: list[SightingDocument]  # In order. The first is the source.


def origin_of(view: RunView, text: str) -> OriginDocument:
    """Trace a text through a run, from where it first appears."""
    sought = Sought(_checked(text))
    sightings: dict[tuple[int, Place], SightingDocument] = {}
    for passage in passages(view):
        whole = normalized(passage.text)
        if (passage.step.n, passage.place) not in sightings and (found := sought.find(whole)):
            sightings[passage.step.n, passage.place] = {
                "step": passage.step.n,
                "place": passage.place,
                "kind": passage.source,
                "excerpt": excerpt(whole, *found),
            }
    if not sightings:
        return {"source": None, "carried_by": [], "sightings": []}
    first, *later = sightings.values()
    return {
        "source": {"step": first["step"], "kind": first["kind"]},
        "carried_by": sorted({each["step"] for each in later} - {first["step"]}),
        "sightings": [first, *later],
    }


def _checked(text: str) -> str:
    text = normalized(text).strip()
    if not text:
        raise PlayheadError("There is no text to look for.", "Give a value, such as an order id.")
    if len(text) > _LONGEST:
        raise PlayheadError(
            f"The text has {len(text):,} characters, and the limit is {_LONGEST:,}.",
            "Look for a part of it.",
        )
    return flattened(text).strip() or text
