"""Two or three runs, row by row."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import combinations
from statistics import fmean, stdev
from typing import Literal

from playhead.inspector.diff.align import Row, aligned, first, word_pieces
from playhead.inspector.diff.reach import Comparison, Difference
from playhead.inspector.diff.shapes import (
    DiffChangeDocument,
    DiffCommitDocument,
    DiffDocument,
    DiffFiguresDocument,
    DiffRowDocument,
    GroupDiffDocument,
    GroupFiguresDocument,
    GroupRowDocument,
)
from playhead.inspector.excerpts import sentences
from playhead.inspector.listing import run_document
from playhead.inspector.processes import has_failed
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.replay.forms import Forms

_MOST_SENTENCES = 50


def diff_runs(
    views: Sequence[RunView], *, most: int | None = None, volatile: Forms | None = None
) -> DiffDocument:
    """Compare runs row by row, and rank their differences.

    With `most`, rows after that many with news have no figures or marked words, and no summaries
    unless they are ranked. `volatile` has the fields and text that the project's settings list.
    """
    if not 2 <= len(views) <= 3:
        raise PlayheadError(
            f"A diff takes two or three runs, not {len(views)}.",
            "Compare more as two groups: playhead diff --group A,B,C --group D,E,F",
        )
    entries = aligned(views, by_answers=True)
    pairs = {
        runs: Comparison(entries, views, runs, volatile or Forms())
        for runs in combinations(range(len(views)), 2)
    }
    leads = [(runs, lead) for runs, pair in pairs.items() if not runs[0] for lead in pair.leads()]
    leads.sort(key=lambda each: each[1].rank)
    named = {at for _, lead in leads[:most] for at in (lead.row, lead.decision)}
    rows, news = [], 0
    places: dict[Difference | None, int] = {}
    for at, row in enumerate(entries):
        against = next(run for run, entry in enumerate(row) if entry)
        found = [(r, each) for r in pairs if r[0] == against for each in pairs[r].by_row[at]]
        counting = (each for _, each in found if not each.is_aside)
        places.update((each, index) for index, each in enumerate(counting))
        rows.append(_row(row, found, brief=most is not None and news >= most and at not in named))
        news += has_news(rows[-1])
    answered = (
        at
        for at, row in enumerate(rows)
        if None in row["steps"] or any(change["part"] == "output" for change in row["changes"])
    )
    return {
        "runs": [run_document(view.summary) for view in views],
        "commits": list(map(_commit, views)),
        "rows": rows,
        "ranked": [
            {
                "run": run,
                "against": against,
                "row": lead.row,
                "change": places.get(lead.difference),
                "reach": lead.reach,
                "decision": lead.decision,
            }
            for (against, run), lead in leads
        ],
        "first_difference": next((at for at, row in enumerate(rows) if not row["same"]), None),
        "first_output_difference": next(answered, None),
        "deltas": _deltas([run_figures(view) for view in views]),
    }


def has_news(row: DiffRowDocument) -> bool:
    """Say whether a row shows a difference that no earlier row has shown."""
    return None in row["steps"] or not all(change["repeated"] for change in row["changes"])


def _commit(view: RunView) -> DiffCommitDocument | None:
    commit, changed = map(view.run.environment.get, ("git_commit", "git_changes"))
    if not (isinstance(commit, str) and re.fullmatch("[0-9a-f]{7,64}", commit)):
        return None
    return {"commit": commit, "uncommitted": str(changed) if changed else None}


def _row(
    row: Row, found: list[tuple[tuple[int, int], Difference]], *, brief: bool
) -> DiffRowDocument:
    changes = [_change(runs, each, brief) for runs, each in found if not each.is_aside]
    figures = [entry.figures if entry and not brief else None for entry in row]
    return {
        "steps": [entry.step.n if entry else None for entry in row],
        "same": all(row) and not changes,
        **first(row).role,
        "summaries": [entry.summary if entry and not brief else None for entry in row],
        "changes": changes,
        "set_aside": [
            {
                "run": run,
                "against": against,
                "path": each.change.path,
                "kind": pair.kind,
                "before": pair.before,
                "after": pair.after,
            }
            for (against, run), each in found
            for pair in each.sifted.noise
            if pair not in each.kept and not each.is_repeated
        ],
        "figures": figures,
        "deltas": _deltas(figures),
    }


def _change(runs: tuple[int, int], found: Difference, brief: bool) -> DiffChangeDocument:
    before, after = found.change.before, found.change.after
    are_texts = isinstance(before, str) and isinstance(after, str) and not brief
    is_prose = are_texts and not (found.is_decision or found.is_repeated)
    changed = found.texts if is_prose and (before.strip(), after.strip()) not in found.texts else []
    is_marked = 0 < len(changed) <= _MOST_SENTENCES and any(
        len(sentences(text)) > 1 for text in (before, after)
    )
    return {
        "run": runs[1],
        "against": runs[0],
        "part": found.part,
        "kind": found.change.kind,
        "path": found.change.path,
        "before": before,
        "after": after,
        "pieces": found.pieces if are_texts else None,
        "sentences": [
            {"before": old, "after": new, "pieces": word_pieces(old, new)} for old, new in changed
        ]
        if is_marked
        else None,
        "repeated": found.is_repeated,
    }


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
