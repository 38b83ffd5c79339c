"""Adds trials up, says how far their rates can be trusted, and stores their verdicts.

The same sums serve a running job and one that is read back later.
"""

from __future__ import annotations

import contextlib
import math
import os
import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from playhead.checks.checks import ENDS_WELL
from playhead.experiments import documents
from playhead.experiments.documents import TrialDocument
from playhead.experiments.spec import BASELINE, JobSpec
from playhead.inspector.view import SESSION, load_session
from playhead.journal.encoder import Encoder
from playhead.journal.files import JournalFile
from playhead.model.errors import PlayheadError
from playhead.redact.secrets import Secrets
from playhead.workspace.settings import load_settings

if TYPE_CHECKING:
    from playhead.archive.store import Archive


Trials = Sequence[documents.TrialDocument]
_NOISE = 0.05


def trials_document(
    job: str, spec: JobSpec, trials: Trials, stopped: documents.Stopped | None = None
) -> documents.TrialsDocument:
    """Return the result of a fork's trials: each arm's tally, compared with the baseline."""
    trials = sorted(trials, key=lambda trial: trial["index"])
    edited = [trial for trial in trials if trial["arm"] != BASELINE]
    baseline = tally([t for t in trials if t["arm"] == BASELINE]) if spec.baseline else None
    names = dict.fromkeys(trial["arm"] for trial in edited)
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
        "cost_usd": total_cost(trials),
        "stopped": stopped,
    }


def tally(trials: Trials) -> documents.TallyDocument:
    """Return the trials' counts, their pass rate with its interval, and the paths they took."""
    passed, failed, undecided = _counts(trials)
    return {
        "runs": [trial["run"] for trial in trials],
        "passed": passed,
        "failed": failed,
        "undecided": undecided,
        "rate": passed / (passed + failed) if passed + failed else None,
        "interval": wilson(passed, passed + failed),
        "paths": _paths(trials),
    }


def total_cost(trials: Trials) -> float | None:
    """Return what the trials cost in dollars, or None if the cost of one is not known."""
    costs = [trial["cost_usd"] for trial in trials]
    return None if None in costs else round(sum(cost or 0 for cost in costs), 12)


def _counts(trials: Trials) -> tuple[int, int, int]:
    verdicts = [trial["verdict"] for trial in trials]
    return verdicts.count("passed"), verdicts.count("failed"), verdicts.count("undecided")


def _paths(trials: Trials) -> list[documents.PathDocument]:
    groups: dict[tuple[str, ...], list[documents.TrialDocument]] = {}
    for trial in trials:
        groups.setdefault(tuple(trial["path"]), []).append(trial)
    paths: list[documents.PathDocument] = []
    for path, alike in sorted(groups.items(), key=lambda group: -len(group[1])):
        passed, failed, undecided = _counts(alike)
        runs = [trial["run"] for trial in alike]
        paths.append(
            {
                "path": list(path),
                "runs": runs,
                "passed": passed,
                "failed": failed,
                "undecided": undecided,
            }
        )
    return paths


def _compare(
    arm: documents.TallyDocument, baseline: documents.TallyDocument | None, arms: int
) -> documents.ComparisonDocument | None:
    if baseline is None or arm["rate"] is None or baseline["rate"] is None:
        return None
    # Of many arms, one will stand out by luck, so each has to clear a higher bar.
    chance = arms * fisher(arm["passed"], arm["failed"], baseline["passed"], baseline["failed"])
    return {
        "difference": round(arm["rate"] - baseline["rate"], 6),
        "p_value": min(1.0, chance),
        "significant": chance < _NOISE,
    }


# How far a rate from a few trials can be trusted.

_Z = 1.959964  # For 95%.


def wilson(count: int, total: int) -> list[float]:
    """Return Wilson's 95% interval for a rate of `count` in `total`."""
    if not total:
        return [0.0, 1.0]
    middle = (count + _Z**2 / 2) / (total + _Z**2)
    spread = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return [max(0.0, round(middle - spread, 6)), min(1.0, round(middle + spread, 6))]


def fisher(passed: int, failed: int, other_passed: int, other_failed: int) -> float:
    """Return the two-sided p-value of Fisher's exact test.

    That is the chance of two groups at least this far apart, if both have the same rate.
    """
    size, other, passes = passed + failed, other_passed + other_failed, passed + other_passed
    ways = [math.comb(size, n) * math.comb(other, passes - n) for n in range(min(size, passes) + 1)]
    return sum(each for each in ways if each <= ways[passed]) / sum(ways)


# Keeps a trial's verdict in its own run, as one more journal, so that they stay together.

KEY, VERSION = "trial", 1
JOB_LABEL, ARM_LABEL, VERDICT_LABEL = "job", "arm", "check"


def store_trial(archive: Archive, job: str, spec: JobSpec, trial: TrialDocument) -> None:
    """Store a trial, its job's spec and its labels in the trial's own run."""
    secrets = Secrets(load_settings().values)
    secrets.learn_environment(os.environ)
    secrets.learn_command(spec.fork.program)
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
    archive.ingest()
