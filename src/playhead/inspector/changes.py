"""What changed: between two values, two states, or two calls in one conversation."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from playhead.inspector.conversations import calls_by_step
from playhead.inspector.view import RunView, per_view
from playhead.model.paths import Path, format_path
from playhead.model.steps import EXCHANGES, Step
from playhead.model.values import plain


@dataclass(frozen=True, slots=True)
class Change:
    kind: Literal["added", "removed", "changed"]
    path: str
    before: Any = None
    after: Any = None


@dataclass(frozen=True, slots=True)
class Turn:
    """A model call, set against the one before it in its conversation."""

    previous: Step | None
    new: tuple[int, ...]  # Indexes into the prompt's messages.
    dropped: int  # How many of the previous call's messages are gone or changed.


def changes(before: Any, after: Any, path: Path = ()) -> Iterator[Change]:
    """Yield the smallest differences between two plain values."""
    if isinstance(before, list) and isinstance(after, list):
        before, after = dict(enumerate(before)), dict(enumerate(after))
    elif not (isinstance(before, dict) and isinstance(after, dict)):
        if before != after or isinstance(before, bool) != isinstance(after, bool):
            yield Change("changed", format_path(path), before, after)
        return
    for key in {**before, **after}:
        if key not in after:
            yield Change("removed", format_path((*path, key)), before=before[key])
        elif key not in before:
            yield Change("added", format_path((*path, key)), after=after[key])
        else:
            yield from changes(before[key], after[key], (*path, key))


def state_of(step: Step) -> dict[str, Any]:
    """Return the values that the program went on with after a state step."""
    if step.kind in EXCHANGES:
        return {}
    value = plain(step.detail.value)
    values: dict[str, Any] = value if isinstance(value, dict) else plain(step.detail.arguments)
    return values


def state_changes(view: RunView) -> Iterator[tuple[Step, list[Change]]]:
    """Yield each state step with what it changed. A name that it leaves out keeps its value."""
    known: dict[tuple[str, str], dict[str, Any]] = {}
    for step in view.steps:
        if "saved" in step.extra:  # It is what a backend held, and no change to the agent.
            yield step, []
        elif step.kind == "state":
            so_far, values = known.setdefault((view.agent(step), step.name), {}), state_of(step)
            before = plain(step.detail.arguments).get("(before)")  # Of a tool's change.
            if before is None:
                before = {key: so_far[key] for key in values if key in so_far}
            yield step, list(changes(before, values))
            so_far.update(values)


@per_view
def changes_by_step(view: RunView) -> dict[str, list[Change]]:
    """Return what each state step changed, by the step's id."""
    return {step.id: changed for step, changed in state_changes(view)}


def turn(view: RunView, step: Step) -> Turn:
    """Compare a model call's messages with those of the call before it in its conversation."""
    call = calls_by_step(view)[step.id]
    messages, added, new = view.prompt(step).messages, list(call.added), []
    first = messages[:1]
    # Looking for a changed first message from the end would read the whole history.
    is_changed = call.previous and call.previous.prompt.messages[:1] != first
    front = [0] if is_changed and first and tuple(added[:1]) == first else []
    del added[: len(front)]
    for at in reversed(range(len(front), len(messages))):
        if not added:
            break
        if messages[at] in added:
            added.remove(messages[at])
            new.append(at)
    previous = call.previous.step if call.previous else None
    return Turn(previous, (*front, *reversed(new)), len(call.gone))
