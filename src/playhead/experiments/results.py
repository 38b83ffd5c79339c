"""Adds trials up, says why a job ended, and stores their verdicts.

The same sums serve a running job and one that is read back later.
"""

from __future__ import annotations

import contextlib
import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from playhead.checks.checks import ENDS_WELL
from playhead.experiments import documents
from playhead.experiments.documents import TrialDocument
from playhead.experiments.spec import BASELINE, JobSpec, arm_count
from playhead.experiments.statistics import Counts, compare
from playhead.inspector.view import SESSION, load_session
from playhead.journal.encoder import Encoder
from playhead.journal.files import JournalFile
from playhead.model.errors import PlayheadError
from playhead.redact.secrets import Secrets
from playhead.workspace.settings import load_settings

if TYPE_CHECKING:
    from playhead.archive.store import Archive


Trials = Sequence[documents.TrialDocument]


def trials_document(
    job: str, spec: JobSpec, trials: Trials, stopped: documents.Stopped | None = None
) -> documents.TrialsDocument:
    """Return the result of a fork's trials: each arm's tally, compared with the baseline."""
    trials = sorted(trials, key=lambda trial: trial["index"])
    edited = [trial for trial in trials if trial["arm"] != BASELINE]
    baseline = tally([t for t in trials if t["arm"] == BASELINE]) if spec.baseline else None
    names = dict.fromkeys(trial["arm"] for trial in edited)
    planned = arm_count(spec) * spec.trials
    stopped = stopped or stop_of(trials)
    arms: list[documents.ArmDocument] = []
    for name in names:
        own = tally([trial for trial in edited if trial["arm"] == name])
        arms.append({**own, "name": name, "comparison": _compare(own, baseline, len(names))})
    return {
        **tally(edited),
        "kind": "fork",
        "job": job,
        "checks": list(spec.checks or [ENDS_WELL]),
        "arms": arms,
        "baseline": baseline,
        "comparison": arms[0]["comparison"] if len(arms) == 1 else None,
        "trials": trials,
        "planned": planned,
        "cost_usd": total_cost(trials),
        "stopped": stopped,
        "problem": problem_of(trials, stopped),
    }


def tally(trials: Trials) -> documents.TallyDocument:
    """Return the trials' counts, their pass rate with its interval, and the paths they took.

    Trials that only replayed the recording have verdicts, and give no rate.
    """
    counts = counts_of(trials)
    samples = counts if any(trial.get("sampled", True) for trial in trials) else Counts()
    return {
        "runs": [trial["run"] for trial in trials],
        "passed": counts.passed,
        "failed": counts.failed,
        "undecided": counts.undecided,
        "rate": samples.rate,
        "bounds": samples.bounds,
        "interval": samples.interval,
        "paths": _paths(trials),
    }


def stop_of(trials: Trials) -> documents.Stopped | None:
    """Return why a job ended early, as far as its trials tell."""
    if is_unanswered(trials):
        return "provider"
    return "diverged" if never_forked(trials) else None


def is_unanswered(trials: Trials) -> bool:
    """Return whether every trial was lost to a provider's error before any reply came."""
    return bool(trials) and all(t.get("provider_error") and not t.get("sampled") for t in trials)


def never_forked(trials: Trials) -> bool:
    """Return whether every trial has diverged, or was a misuse."""
    return bool(trials) and all(trial["outcome"] in ("misuse", "diverged") for trial in trials)


def problem_of(
    trials: Trials, stopped: documents.Stopped | None
) -> documents.ProblemDocument | None:
    """Return the error of a job whose model calls all failed, or None."""
    if stopped != "provider" or not trials:
        return None
    return {
        "message": f"The provider answered no model call. {trials[0].get('provider_error')}",
        "hint": "Check the model's name, the key and the provider's address. To see the call: "
        f"playhead show {trials[0]['run']}",
    }


def total_cost(trials: Trials) -> float | None:
    """Return what the trials cost in dollars, or None if the cost of one is not known."""
    costs = [trial["cost_usd"] for trial in trials]
    return None if None in costs else round(sum(cost or 0 for cost in costs), 12)


def failed_after_turn(trial: TrialDocument) -> bool:
    """Return whether a trial is undecided only since it failed after a turn that may not fit."""
    return trial["verdict"] == "undecided" and trial.get("rests_on_turn") is not None


def turn_notes(trials: Trials) -> list[str]:
    """Say which verdicts rest on turns that no person gave in answer to those replies."""
    notes = []
    decided = [trial for trial in trials if trial["verdict"] != "undecided"]
    if count := sum(trial.get("rests_on_turn") is not None for trial in decided):
        notes.append(
            f"In {count} of {len(trials)} trials, the verdict came after a recorded turn of the "
            "user's that answered another reply."
        )
    for model in {trial.get("simulated_user") for trial in trials} - {None}:
        notes.append(f"The user was simulated, by {model}. The cost includes that.")
    return notes


def standing(trials: Trials) -> list[TrialDocument]:
    """Return the trials, less those left undecided at a call that later ones have a stub for."""
    stubs = {(t["arm"], stub.partition("=")[0]) for t in trials for stub in t.get("stubs", ())}
    return [
        trial
        for trial in trials
        if (trial["outcome"], trial["verdict"]) != ("blocked", "undecided")
        or (trial["arm"], *trial["path"][-1:]) not in stubs
    ]


def counts_of(trials: Trials) -> Counts:
    """Count the trials' verdicts."""
    return Counts.of(trial["verdict"] for trial in trials)


def _paths(trials: Trials) -> list[documents.PathDocument]:
    groups: dict[tuple[str, ...], list[documents.TrialDocument]] = {}
    for trial in trials:
        groups.setdefault(tuple(trial["path"]), []).append(trial)
    paths: list[documents.PathDocument] = []
    for path, alike in sorted(groups.items(), key=lambda group: -len(group[1])):
        counts = counts_of(alike)
        runs = [trial["run"] for trial in alike]
        paths.append(
            {
                "path": list(path),
                "runs": runs,
                "passed": counts.passed,
                "failed": counts.failed,
                "undecided": counts.undecided,
            }
        )
    return paths


def _compare(
    arm: documents.TallyDocument, baseline: documents.TallyDocument | None, arms: int
) -> documents.ComparisonDocument | None:
    if baseline is None or arm["rate"] is None or baseline["rate"] is None:
        return None
    one, other = (Counts(t["passed"], t["failed"], t["undecided"]) for t in (arm, baseline))
    found = compare(one, other, among=arms)
    return {
        "difference": round(arm["rate"] - baseline["rate"], 6),
        "bounds": found.bounds,
        "p_value": found.p_value,
        "significant": found.is_significant,
    }


# Keeps a trial's verdict in its own run, as one more journal, so that they stay together.

KEY, VERSION = "trial", 1
JOB_LABEL, ARM_LABEL, VERDICT_LABEL = "job", "arm", "check"


def store_trial(archive: Archive, job: str, spec: JobSpec, trial: TrialDocument) -> None:
    """Store a trial, its job's spec and its labels in the trial's own run."""
    secrets = Secrets(load_settings().values, spec.fork.program)
    asked = spec.to_json()
    if spec.fork.base_url:
        asked["fork"]["base_url"] = secrets.clean_url(spec.fork.base_url)
    kept = {"version": VERSION, "job": job, "spec": asked, "trial": trial}
    labels = {JOB_LABEL: job}
    if trial["arm"] == BASELINE:
        labels[ARM_LABEL] = BASELINE
    if spec.checks:  # With none, it has passed merely by ending, which its status says already.
        labels[VERDICT_LABEL] = trial["verdict"]
    _append(archive, trial["run"], labels, {KEY: kept}, secrets)


def store_verdict(archive: Archive, run_id: str, job: str, verdict: str) -> None:
    """Label a run with its job and its verdict."""
    _append(archive, run_id, {JOB_LABEL: job, VERDICT_LABEL: verdict}, {}, None)


def _append(
    archive: Archive,
    run_id: str,
    labels: Mapping[str, str],
    extra: Mapping[str, Any],
    secrets: Secrets | None,
) -> None:
    if run_id.startswith(SESSION):  # A forked session's verdict goes on its last turn.
        run_id = load_session(archive, run_id.removeprefix(SESSION)).turns[-1].run.id
    record = {"t": "run", "at": time.time(), "labels": labels, "extra": extra}
    try:
        with contextlib.closing(JournalFile(archive.workspace.journals, run_id)) as file:
            Encoder(file.write, secrets).append(record)
    except OSError as error:
        raise PlayheadError(
            f"The verdict on {run_id} cannot be saved: {error.strerror or error}.",
            "Free some space, or set PLAYHEAD_DIR to a workspace that you can write to.",
        ) from None
    archive.ingest([run_id])
