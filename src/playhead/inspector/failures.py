"""Failing runs, grouped by what went wrong."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from typing_extensions import TypedDict

from playhead.archive.summary import RunSummary
from playhead.inspector.excerpts import excerpt
from playhead.inspector.findings import findings_of
from playhead.inspector.view import RunView
from playhead.model.values import as_text

# A rule's finding, the user's label on a step, or a run that ended badly with neither.
Basis = Literal["rule", "label", "status"]

_ENDED_BADLY = ("error", "interrupted", "diverged", "blocked")


class Mark(NamedTuple):
    source: Basis
    category: str
    step: int  # 0 for the run as a whole.
    evidence: str


class FailureDocument(TypedDict):
    run: str
    name: str
    parent: str | None  # The run that it is a fork of.
    step: int | None  # The earliest of this category in the run.
    evidence: str


class FailureGroupDocument(TypedDict):
    category: str  # A finding's category, a label as `name=value`, or a run's status.
    source: Basis
    count: int  # Of runs. A run is in each group that it has a finding or label for.
    first_in: int  # How many of them have it as their earliest.
    runs: list[FailureDocument]  # Newest first.


class FailuresDocument(TypedDict):
    runs: int  # How many were read.
    failing: int
    groups: list[FailureGroupDocument]  # Largest first.


def grouped(runs: Sequence[RunSummary], marks: Iterable[list[Mark]]) -> FailuresDocument:
    """Group failing runs by what went wrong. `marks` has the marks of each run."""
    failing = 0
    groups: dict[tuple[Basis, str], FailureGroupDocument] = {}
    for run, own in zip(runs, marks, strict=True):
        failing += bool(own)
        for index, (source, category, step, evidence) in enumerate(own):
            group = groups.setdefault(
                (source, category),
                {"category": category, "source": source, "count": 0, "first_in": 0, "runs": []},
            )
            if not group["runs"] or group["runs"][-1]["run"] != run.id:
                group["count"] += 1
                group["first_in"] += index == 0
                group["runs"].append(
                    {
                        "run": run.id,
                        "name": run.name,
                        "parent": run.parent_run,
                        "step": step or None,
                        "evidence": evidence,
                    }
                )
    ranked = sorted(groups.values(), key=lambda g: (-g["count"], -g["first_in"], g["category"]))
    return {"runs": len(runs), "failing": failing, "groups": ranked}


def marks_of(view: RunView) -> list[Mark]:
    """Return why a run counts as failing, earliest first.

    Only a person's label outranks a fork's own checks. A trial of `blame` is damaged on purpose.
    """
    marks = [
        Mark("label", f"{name}={as_text(value)}", step.n, f"Labelled on {view.ref(step)}.")
        for step in view.steps
        for name, value in view.step_labels.get(step.id, {}).items()
        if name not in step.extra.get("scores", ())  # Another tool's score may be a good one.
    ]
    if _passed_its_checks(view) or _is_of_blame(view):
        return marks
    found = findings_of(view)["findings"]
    marks += [Mark("rule", each["category"], each["step"], each["evidence"]) for each in found]
    if not marks and (run := view.summary).status in _ENDED_BADLY:
        code = f"It exited with code {run.exit_code}." if run.exit_code else ""
        return [Mark("status", run.status, 0, excerpt(run.reason or code))]
    return sorted(marks, key=lambda mark: mark.step)


def _is_of_blame(view: RunView) -> bool:
    match view.run.extra.get("trial"):
        case {"spec": {"kind": "blame"}}:
            return True
    return False


def _passed_its_checks(view: RunView) -> bool:
    return bool(view.run.parent_run) and view.summary.labels.get("check") == "passed"
