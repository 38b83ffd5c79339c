"""Where tokens, money and time go, over many runs.

A tool's cost is that of the model calls inside it, and an agent's leaves out its sub-agents. Steps
that a fork reused are left out.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from typing_extensions import TypedDict

from playhead.archive.summary import RunSummary
from playhead.dialects.wire import total
from playhead.inspector.context import estimated_tokens
from playhead.inspector.processes import has_failed
from playhead.inspector.view import RunView
from playhead.model.steps import CALLS, EXCHANGES, SPANS, Step
from playhead.model.values import as_text, plain

if TYPE_CHECKING:
    from playhead.archive.store import Archive

By = Literal["tool", "model", "agent"]


class StatsRowDocument(TypedDict):
    name: str  # By agent, empty for the work outside any agent.
    runs: int
    calls: int
    errors: int
    # Sums over model calls; by tool, over those made inside the tool. None where none is known.
    input_tokens: int | None
    output_tokens: int | None
    cache_read_tokens: int | None
    cache_write_tokens: int | None
    cost_usd: float | None
    unpriced_calls: int  # Model calls that `cost_usd` leaves out.
    duration_ms: float | None
    median_ms: float | None
    p95_ms: float | None
    result_tokens: int | None  # By tool: an estimate of the size of its results.


class StatsDocument(TypedDict):
    by: By
    runs: int
    reused_steps: int  # Those that forks took from a recording. They are free, and left out.
    rows: list[StatsRowDocument]  # By cost, then by time.


class _Figures(NamedTuple):
    sent: int | None
    output: int | None
    cost: float | None
    read: int | None
    written: int | None


@dataclass(frozen=True, slots=True)
class _Spent:
    run: str
    failed: bool
    duration_ms: float | None
    models: list[_Figures]
    result_tokens: int | None


def stats_by(archive: Archive, runs: Iterable[RunSummary], by: By) -> StatsDocument:
    """Total the tokens, cost and time of the runs, in groups chosen by `by`."""
    count = reused = 0
    spent: dict[str, list[_Spent]] = {}
    for run in runs:
        view = RunView.load(archive, run.id)
        count += 1
        reused += sum(step.origin == "recorded" for step in view.steps)
        for name, each in _spending(view, by):
            spent.setdefault(name, []).append(each)
    rows = [_row(name, calls) for name, calls in spent.items()]
    rows.sort(key=lambda r: (-(r["cost_usd"] or 0), -(r["duration_ms"] or 0), -r["calls"]))
    return {"by": by, "runs": count, "reused_steps": reused, "rows": rows}


def _spending(view: RunView, by: By) -> Iterator[tuple[str, _Spent]]:
    real = [step for step in view.steps if step.origin in ("live", "imported")]
    inside: dict[str, list[Step]] = {}
    for model in (step for step in real if step.kind == "model"):
        for holder in (model, *view.ancestors(model)) if by == "tool" else (model,):
            inside.setdefault(holder.id, []).append(model)
    for step in real:
        if (name := _name(view, step, by)) is not None:
            models = [_figures(view, each) for each in inside.get(step.id, ())]
            size = None
            if by == "tool" and step.kind not in EXCHANGES:
                size = estimated_tokens(as_text(plain(step.detail.value) or ""))
            # An agent's time is that of its innermost calls, so that none is counted twice.
            duration = None if by == "agent" and view.children(step) else step.duration_ms
            yield name, _Spent(view.run.id, has_failed(step), duration, models, size)


def _figures(view: RunView, step: Step) -> _Figures:
    own, run = view.figures(step), view.summary
    cached = (run.cache_read_tokens, run.cache_write_tokens)
    if any(cached) or run.input_tokens is None:  # Else no reply has to be parsed.
        cached = view.cached(step)
    return _Figures(own.input_tokens, own.output_tokens, own.cost_usd, *cached)


def _name(view: RunView, step: Step, by: By) -> str | None:
    if by == "agent":
        return None if step.kind in (*SPANS, "input", "state") else view.agent(step)
    return view.name(step) if step.kind in (CALLS if by == "tool" else ("model",)) else None


def _row(name: str, spent: list[_Spent]) -> StatsRowDocument:
    models = [model for each in spent for model in each.models]
    costs = [model.cost for model in models if model.cost is not None]
    sizes = [each.result_tokens for each in spent if each.result_tokens is not None]
    times = sorted(each.duration_ms for each in spent if each.duration_ms is not None)
    return {
        "name": name,
        "runs": len({each.run for each in spent}),
        "calls": len(spent),
        "errors": sum(each.failed for each in spent),
        "input_tokens": total(*(model.sent for model in models)),
        "output_tokens": total(*(model.output for model in models)),
        "cache_read_tokens": total(*(model.read for model in models)),
        "cache_write_tokens": total(*(model.written for model in models)),
        "cost_usd": round(sum(costs), 12) if costs else None,
        "unpriced_calls": len(models) - len(costs),
        "duration_ms": round(sum(times), 3) if times else None,
        "median_ms": _quantile(times, 0.5),
        "p95_ms": _quantile(times, 0.95),
        "result_tokens": sum(sizes) if sizes else None,
    }


def _quantile(ordered: list[float], share: float) -> float | None:
    return round(ordered[math.ceil(share * len(ordered)) - 1], 3) if ordered else None
