"""Reads experiments back from the runs of their trials, however the job itself ended."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, cast

from playhead.archive.store import Archive
from playhead.archive.summary import RunFilter, RunSummary
from playhead.experiments.blame import Blame
from playhead.experiments.documents import (
    BlameDocument,
    ExperimentDocument,
    Stopped,
    TrialsDocument,
)
from playhead.experiments.results import JOB_LABEL, KEY, VERSION, Trials, trials_document
from playhead.experiments.spec import JobSpec
from playhead.experiments.statistics import Counts
from playhead.inspector.view import SESSION, RunView

_SUMMARIES = {
    "found": "Step {} decides it.",
    "fails_everywhere": "No trial passed, from any step that was tried.",
    "not_found": "Not found.",
}


def experiments_on(archive: Archive, run: str, job: str | None = None) -> list[ExperimentDocument]:
    """Return every experiment on a run, or that of one job, newest first."""
    return _experiments(archive, _labelled(archive, archive.resolve(run), job))


def experiment_of(archive: Archive, job: str) -> ExperimentDocument | None:
    """Return the experiment of a job, or None if no trial of it is stored."""
    return next(iter(_experiments(archive, _labelled(archive, None, job))), None)


def trial_runs(archive: Archive, run_id: str, job: str | None) -> list[str]:
    """Return the ids of the runs that are trials of this run, in one job or in any."""
    return [summary.id for summary in _labelled(archive, run_id, job)]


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
    return _blame(archive, spec, trials).document(job, trials, stopped)


def upgraded(result: Any) -> TrialsDocument | BlameDocument | None:
    """Return a job's stored result, with the keys that the release which stored it may lack."""
    if result is not None and result["kind"] == "blame":
        none: dict[str, Any] = {"causes": [], "suspected_causes": []}
        result = {**none, "passing_run": None, "single_calls": 0, **result}
    if result is None or "problem" in result:
        return cast("TrialsDocument | BlameDocument | None", result)
    if result["kind"] == "fork":
        for each in filter(None, (result, result["baseline"], *result["arms"])):
            each["bounds"] = Counts(each["passed"], each["failed"], each["undecided"]).bounds
            if comparison := each.get("comparison"):
                comparison["bounds"] = [comparison["difference"]] * 2
        return cast(TrialsDocument, {**result, "planned": len(result["trials"]), "problem": None})
    for row in result["profile"]:
        row["bounds"] = Counts(
            row["failed"], row["trials"] - row["failed"], row["undecided"]
        ).bounds
    summary = _SUMMARIES[result["conclusion"]].format(result["step"])
    return cast(BlameDocument, {**result, "summary": summary, "failed_at": None, "problem": None})


def _blame(archive: Archive, spec: JobSpec, trials: Trials) -> Blame:
    until = next((trial.get("settled_at") for trial in trials), None)
    return Blame(spec, RunView.load(archive, spec.run), until)


def _labelled(archive: Archive, run_id: str | None, job: str | None) -> list[RunSummary]:
    return archive.runs(RunFilter(parent_run=run_id, labels=((JOB_LABEL, job),), limit=None))


def _experiments(archive: Archive, runs: list[RunSummary]) -> list[ExperimentDocument]:
    jobs: dict[str, list[tuple[RunSummary, dict[str, Any]]]] = {}
    for run in runs:
        if kept := kept_in(archive, run.id):
            jobs.setdefault(kept["job"], []).append((run, kept))
    return [_experiment(archive, job, found[::-1]) for job, found in jobs.items()]


def _experiment(
    archive: Archive, job: str, oldest_first: list[tuple[RunSummary, dict[str, Any]]]
) -> ExperimentDocument:
    first, kept = oldest_first[0]
    spec = JobSpec.from_json(kept["spec"])
    if first.parent_run and not spec.run.startswith(SESSION):
        spec = replace(spec, run=first.parent_run)
    # A worker that was taken for dead may still send a trial that another has run since. The
    # later one is the job's.
    trials = list({each["trial"]["index"]: each["trial"] for _, each in oldest_first}.values())
    result: TrialsDocument | BlameDocument
    if spec.kind == "fork":
        result = trials_document(job, spec, trials)
        has_more = len(trials) < result["planned"]
    else:
        search = _blame(archive, spec, trials)
        result = search.document(job, trials)
        # The search of an earlier release stopped by other rules.
        has_more = "sampled" in trials[0] and not result["causes"]
        has_more = has_more and search.choose((), trials, spec.budget) is not None
    if has_more and not result["stopped"]:
        result["stopped"] = "unfinished"
    return {"job": job, "started_at": first.started_at, "spec": spec.to_json(), "result": result}
