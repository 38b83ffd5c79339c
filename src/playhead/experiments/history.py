"""Reads experiments back from the runs of their trials, however the job itself ended."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from playhead.archive.store import Archive
from playhead.archive.summary import RunFilter
from playhead.executor.plan import ForkSpec
from playhead.experiments.blame import blame_document
from playhead.experiments.decisions import decision_steps
from playhead.experiments.documents import (
    BlameDocument,
    ExperimentDocument,
    Stopped,
    TrialsDocument,
)
from playhead.experiments.results import JOB_LABEL, KEY, VERSION, Trials, trials_document
from playhead.experiments.spec import JobSpec
from playhead.inspector.view import RunView
from playhead.workspace.settings import Settings


def experiments_on(archive: Archive, run: str, job: str | None = None) -> list[ExperimentDocument]:
    """Return every experiment on a run, or that of one job, newest first."""
    run_id = archive.resolve(run)
    jobs: dict[str, list[dict[str, Any]]] = {}
    for trial_run in trial_runs(archive, run_id, job):
        if kept := kept_in(archive, trial_run):
            jobs.setdefault(kept["job"], []).append(kept)
    return [_experiment(archive, run_id, job_id, kept) for job_id, kept in jobs.items()]


def trial_runs(archive: Archive, run_id: str, job: str | None) -> list[str]:
    """Return the ids of the runs that are trials of this run, in one job or in any."""
    among = RunFilter(parent_run=run_id, labels=((JOB_LABEL, job),), limit=None)
    return [summary.id for summary in archive.runs(among)]


def kept_in(archive: Archive, trial_run: str) -> dict[str, Any] | None:
    """Return the `job`, `spec` and `trial` that a trial's run holds."""
    kept = archive.load(trial_run).run.extra.get(KEY)
    return kept if isinstance(kept, dict) and kept.get("version") == VERSION else None


def result_of(
    archive: Archive, job: str, spec: JobSpec, trials: Trials, stopped: Stopped | None = None
) -> TrialsDocument | BlameDocument:
    """Return the result of a job, worked out from its trials."""
    if spec.kind == "fork":
        return trials_document(job, spec, trials, stopped)
    view = RunView.load(archive, spec.run)
    # The settings of the day may have allowed a tool, which its trials then show.
    every = [step.n for step in decision_steps(view, ForkSpec(allow=("all",)), Settings())]
    inside = {s.n for s in view.model_steps if any(o.kind == "tool" for o in view.ancestors(s))}
    tried = {trial["step"] for trial in trials}
    steps = every if inside & tried else [n for n in every if n not in inside]
    return blame_document(job, spec, view, steps or every, trials, stopped)


def _experiment(
    archive: Archive, run_id: str, job: str, kept: list[dict[str, Any]]
) -> ExperimentDocument:
    spec = replace(JobSpec.from_json(kept[0]["spec"]), run=run_id)
    # A worker that was taken for dead may still send a trial that another has run since. The
    # later one is the job's.
    trials = {each["trial"]["index"]: each["trial"] for each in reversed(kept)}
    result = result_of(archive, job, spec, list(trials.values()))
    return {"job": job, "spec": spec.to_json(), "result": result}
