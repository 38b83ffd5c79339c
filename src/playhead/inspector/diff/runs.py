"""Two or three runs, row by row."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal

from playhead.inspector.changes import changes
from playhead.inspector.diff.align import Row, aligned, first
from playhead.inspector.diff.figures import delta, run_figures
from playhead.inspector.diff.sequences import word_pieces
from playhead.inspector.diff.shapes import (
    DiffChangeDocument,
    DiffDocument,
    DiffFiguresDocument,
    DiffRowDocument,
)
from playhead.inspector.summaries import run_document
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
    for row in aligned(views):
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
