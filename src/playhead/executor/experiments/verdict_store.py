"""Keeps a trial's verdict in its own run, as one more journal, so that they stay together."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from playhead.executor.experiments.arms import BASELINE
from playhead.executor.experiments.shapes import TrialDocument
from playhead.executor.experiments.spec import JobSpec
from playhead.inspector.sessions import load_session
from playhead.inspector.view import SESSION
from playhead.journal.encoder import Encoder
from playhead.journal.files import JournalFile
from playhead.journal.secrets import Secrets
from playhead.model.errors import PlayheadError
from playhead.workspace.settings import load_settings

if TYPE_CHECKING:
    from playhead.archive.store import Archive

KEY, VERSION = "trial", 1
JOB_LABEL, ARM_LABEL, VERDICT_LABEL = "job", "arm", "check"


def store_trial(archive: Archive, job: str, spec: JobSpec, trial: TrialDocument) -> None:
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
