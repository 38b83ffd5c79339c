"""Steps that are folded away: a tracer's plain spans, and a program's small calls of git."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from playhead.inspector.files import file_changes
from playhead.inspector.processes import has_failed
from playhead.inspector.view import RunView, per_view
from playhead.model.steps import TOOLS, Step
from playhead.model.values import command_line

_WORTH_FOLDING = 2
_NOTABLE_IN_GIT = {"commit", "push", "pull", "merge", "rebase", "reset", "revert", "clone", "tag"}


def is_small_process(view: RunView, step: Step) -> bool:
    """Say whether a process only asks git something, or belongs to an import."""
    if step.kind != "process" or not (step.name == "git" or step.extra.get("on_import")):
        return False
    stands_out = (
        has_failed(step)
        or step.status not in ("ok", "error")
        or step.origin in ("edited", "stubbed")
        or step.n == view.run.parent_step
        or step.id in view.step_labels
        or file_changes(step)
        or view.children(step)
    )
    return not stands_out and _NOTABLE_IN_GIT.isdisjoint(command_line(step.detail.asked).split())


def is_frameworks_state(view: RunView, step: Step) -> bool:
    """Say whether a step is a state that a framework kept, and not the program itself."""
    if step.kind != "state" or step.id in view.step_labels or step.n == view.run.parent_step:
        return False
    return "saved" in step.extra or step.parent in _graphs(view)


@per_view
def _graphs(view: RunView) -> set[str]:
    """Return the steps that hold nodes, after each of which a graph keeps its state."""
    return {step.parent for step in view.steps if step.kind == "span" and step.parent}


def folds(view: RunView) -> Iterator[list[Step]]:
    """Give each series of steps that one line stands for."""
    yield from _plain_spans(view)
    if all(is_small_process(view, step) for step in view.steps):
        return
    for parent in (None, *view.steps):
        for is_small, group in groupby(view.children(parent), lambda s: is_small_process(view, s)):
            if is_small and len(neighbours := list(group)) >= _WORTH_FOLDING:
                yield neighbours


def _plain_spans(view: RunView) -> Iterator[list[Step]]:
    """Neighbours that hold nothing but spans that went well, with all that is inside them."""
    if not view.run.imported or not any(s.kind in ("model", *TOOLS) for s in view.steps):
        return
    held: dict[str, int] = {}  # For each plain subtree, how many steps it has.
    walked = [step for step, _ in view.walk()]
    for step in reversed(walked):
        inner = view.children(step)
        is_plain = step.kind == "span" and step.status == "ok" and step.id not in view.step_labels
        if is_plain and all(each.id in held for each in inner):
            held[step.id] = 1 + sum(held[each.id] for each in inner)
    place = {step.id: at for at, step in enumerate(walked)}
    for parent in (None, *(step for step in walked if step.id not in held)):
        for is_plain, group in groupby(view.children(parent), lambda step: step.id in held):
            neighbours = list(group)
            if is_plain and (count := sum(held[s.id] for s in neighbours)) >= _WORTH_FOLDING:
                start = place[neighbours[0].id]
                yield walked[start : start + count]
