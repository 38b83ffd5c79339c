"""Two groups of runs, such as two model versions, step by step."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from statistics import fmean, stdev

from playhead.inspector.diff.align import Row, aligned, first
from playhead.inspector.diff.figures import combined, delta, run_figures
from playhead.inspector.diff.shapes import (
    DiffFiguresDocument,
    GroupDiffDocument,
    GroupFiguresDocument,
    GroupRowDocument,
)
from playhead.inspector.processes import has_failed
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError


def diff_groups(views_a: Sequence[RunView], views_b: Sequence[RunView]) -> GroupDiffDocument:
    if not (views_a and views_b):
        raise PlayheadError("One of the groups has no runs.", "`playhead list` shows the runs.")
    both = (views_a, views_b)
    groups = [
        _figures([run_figures(v) for v in views], sum(v.run.status == "error" for v in views))
        for views in both
    ]
    return {
        "runs": [[view.run.id for view in views] for views in both],
        "groups": groups,
        "delta": delta(groups[0]["mean"], groups[1]["mean"]),
        "rows": [_row(row, len(views_a)) for row in aligned([*views_a, *views_b])],
    }


def _row(row: Row, split: int) -> GroupRowDocument:
    halves = (row[:split], row[split:])
    groups = [
        _figures(
            [entry.figures for entry in half if entry],
            sum(has_failed(entry.step) for entry in half if entry),
        )
        for half in halves
    ]
    return {
        **first(row).role,
        "steps": [[entry.step.n if entry else None for entry in half] for half in halves],
        "summary": Counter(entry.summary for entry in row if entry).most_common(1)[0][0],
        "groups": groups,
        "delta": delta(groups[0]["mean"], groups[1]["mean"]),
    }


def _figures(figures: list[DiffFiguresDocument], errors: int) -> GroupFiguresDocument:
    return {
        "runs": len(figures),
        "errors": errors,
        "mean": combined(figures, fmean),
        "deviation": combined(figures, stdev, least=2),
    }
