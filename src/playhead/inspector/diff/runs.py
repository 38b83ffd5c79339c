"""Two or three runs, row by row."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean, stdev
from typing import Literal

from playhead.inspector.changes import changes
from playhead.inspector.diff.align import Row, aligned, first, word_pieces
from playhead.inspector.diff.shapes import (
    DiffChangeDocument,
    DiffDocument,
    DiffFiguresDocument,
    DiffRowDocument,
    GroupDiffDocument,
    GroupFiguresDocument,
    GroupRowDocument,
)
from playhead.inspector.listing import run_document
from playhead.inspector.processes import has_failed
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError

_PARTS: tuple[Literal["settings", "input", "output"], ...] = ("settings", "input", "output")
_Seen = dict[tuple[int, str], DiffChangeDocument]


def diff_runs(views: Sequence[RunView], *, most: int | None = None) -> DiffDocument:
    """With `most`, rows after that many with news have no summaries, figures or marked words."""
    if not 2 <= len(views) <= 3:
        raise PlayheadError(
            f"A diff takes two or three runs, not {len(views)}.",
            "Compare more as two groups: playhead diff --group A,B,C --group D,E,F",
        )
    seen: _Seen = {}
    rows, news = [], 0
    for row in aligned(views, by_answers=True):
        rows.append(_row(row, seen, brief=most is not None and news >= most))
        news += has_news(rows[-1])
    answered = (
        at
        for at, row in enumerate(rows)
        if None in row["steps"] or any(change["part"] == "output" for change in row["changes"])
    )
    return {
        "runs": [run_document(view.summary) for view in views],
        "rows": rows,
        "first_difference": next((at for at, row in enumerate(rows) if not row["same"]), None),
        "first_output_difference": next(answered, None),
        "deltas": _deltas([run_figures(view) for view in views]),
    }


def has_news(row: DiffRowDocument) -> bool:
    return None in row["steps"] or not all(change["repeated"] for change in row["changes"])


def _row(row: Row, seen: _Seen, *, brief: bool) -> DiffRowDocument:
    found = list(_changes(row, seen, brief))
    figures = [entry.figures if entry and not brief else None for entry in row]
    return {
        "steps": [entry.step.n if entry else None for entry in row],
        "same": all(row) and not found,
        **first(row).role,
        "summaries": [entry.summary if entry and not brief else None for entry in row],
        "changes": found,
        "figures": figures,
        "deltas": _deltas(figures),
    }


def _changes(row: Row, seen: _Seen, brief: bool) -> Iterator[DiffChangeDocument]:
    (against, base), *others = ((run, entry) for run, entry in enumerate(row) if entry)
    for run, entry in others:
        relayed = base.relays and entry.relays
        for part in _PARTS:
            old, new = base.content[part], entry.content[part]
            if old == new and (part == "settings" or base.keys[0] == entry.keys[0]):
                continue  # To Python, True is 1. The keys tell them apart.
            for change in changes(old, new):
                before, after = change.before, change.after
                last = seen.get((run, change.path)) if part == "settings" else None
                if last and (last["before"], last["after"]) == (before, after):
                    yield {**last, "against": against, "repeated": True}
                    continue
                are_texts = isinstance(before, str) and isinstance(after, str)
                seen[run, change.path] = {
                    "run": run,
                    "against": against,
                    "part": part,
                    "kind": change.kind,
                    "path": change.path,
                    "before": before,
                    "after": after,
                    "pieces": word_pieces(before, after) if are_texts and not brief else None,
                    "repeated": relayed and change.path.startswith("tool_result"),
                }
                yield seen[run, change.path]


def _deltas(figures: Sequence[DiffFiguresDocument | None]) -> list[DiffFiguresDocument | None]:
    base = figures[0]
    return [None, *(delta(base, each) if base and each else None for each in figures[1:])]


# Two groups of runs, such as two model versions, step by step.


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
        "rows": [_group_row(row, len(views_a)) for row in aligned([*views_a, *views_b])],
    }


def _group_row(row: Row, split: int) -> GroupRowDocument:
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


# Arithmetic on tokens, cost and time, in which what is unknown stays unknown.

Figure = Literal[
    "input_tokens",
    "output_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "cost_usd",
    "duration_ms",
]


def run_figures(view: RunView) -> DiffFiguresDocument:
    return _each(lambda name: getattr(view.summary, name))


def delta(before: DiffFiguresDocument, after: DiffFiguresDocument) -> DiffFiguresDocument:
    def change(name: Figure) -> float | None:
        old, new = before[name], after[name]
        return None if old is None or new is None else new - old

    return _each(change)


def combined(
    figures: Sequence[DiffFiguresDocument], how: Callable[[list[float]], float], least: int = 1
) -> DiffFiguresDocument:
    def over(name: Figure) -> float | None:
        known = [value for each in figures if (value := each[name]) is not None]
        return how(known) if len(known) >= least else None

    return _each(over)


def _each(value_of: Callable[[Figure], float | None]) -> DiffFiguresDocument:
    def rounded(name: Figure, places: int = 3) -> float | None:
        value = value_of(name)
        return None if value is None else round(value, places)

    return {
        "input_tokens": rounded("input_tokens"),
        "output_tokens": rounded("output_tokens"),
        "cache_read_tokens": rounded("cache_read_tokens"),
        "cache_write_tokens": rounded("cache_write_tokens"),
        "cost_usd": rounded("cost_usd", 12),
        "duration_ms": rounded("duration_ms"),
    }
