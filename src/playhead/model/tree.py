"""Finds the steps that enclose a step."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from playhead.model.steps import TOOLS, Step


class Tree:
    """The steps of a run, linked by parent. A missing parent or a cycle leads to the top level."""

    def __init__(self, steps: Iterable[Step] = ()) -> None:
        self.by_id = {step.id: step for step in steps}  # A run in progress adds to it.
        self._cut = _cycle_cuts(self.by_id)

    def parent(self, step: Step) -> Step | None:
        return None if step.parent is None or step.id in self._cut else self.by_id.get(step.parent)

    def ancestors(self, step: Step) -> Iterator[Step]:
        """Yield the steps that enclose a step, innermost first."""
        for _ in self.by_id:  # Steps that were added later may still form a cycle.
            if (parent := self.parent(step)) is None:
                return
            yield (step := parent)

    def scope(self, step: Step) -> str | None:
        """Return the id of the innermost tool step around a step, or None."""
        return next((outer.id for outer in self.ancestors(step) if outer.kind in TOOLS), None)

    def agent(self, step: Step) -> str:
        """Return the names of the enclosing agent spans, as in
        `triage/refunds`, or an empty string.
        """
        if step.parent is None:
            return ""
        names = [outer.name for outer in self.ancestors(step) if outer.kind == "agent"]
        return "/".join(reversed(names))

    def is_inside(self, step: Step, outer: Step) -> bool:
        return any(each.id == outer.id for each in self.ancestors(step))


def _cycle_cuts(by_id: Mapping[str, Step]) -> set[str]:
    """Return the id of one step in each cycle of parents."""
    cuts: set[str] = set()
    reached_from: dict[str, str] = {}
    for start in by_id:
        at: str | None = start
        while at is not None and at in by_id and at not in reached_from:
            reached_from[at] = start
            at = by_id[at].parent
        if at is not None and reached_from.get(at) == start:
            cuts.add(at)
    return cuts
