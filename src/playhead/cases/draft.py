"""Makes a recording into a case: redacts it, and finds by trial the form in which it replays."""

from __future__ import annotations

import os
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from playhead.cases.file import SUFFIX, Case, case_text, parse_case, save, shown
from playhead.cases.files import with_files
from playhead.cases.fingerprints import salt_of, with_fingerprints
from playhead.cases.offline import difference_in, replay_case, result_of
from playhead.cases.output import portable_output
from playhead.cases.results import CaseDocument, blank_result
from playhead.executor.replay import Replayed
from playhead.model.errors import PlayheadError
from playhead.model.runs import Program, Recording, Run
from playhead.redact.runs import Redacted, redact
from playhead.workspace.handshake import RUNTIME_VERSION
from playhead.workspace.location import Workspace
from playhead.workspace.settings import load_settings


def redacted_for_case(
    recording: Recording, program: Program, salt: str, earlier: Mapping[str, str] = {}
) -> Redacted:
    """Redact a recording, and give it its values' fingerprints on top of the `earlier` ones."""
    # Of the run itself, only what the case holds, so that what is counted as redacted is in it.
    run = recording.run
    bare = Run(id=run.id, status=run.status, exit_code=run.exit_code, result=run.result)
    files = run.extra.get("earlier_files", [])
    bare = replace(bare, program=replace(program, cwd=""), extra={"earlier_files": files})
    redacted = redact(replace(recording, run=bare), load_settings(program.cwd))
    recording = with_fingerprints(redacted.recording, redacted.values, salt, earlier)
    return replace(redacted, recording=recording)


@dataclass(frozen=True, slots=True)
class Tried:
    """How a case did before it was saved."""

    result: CaseDocument
    is_faithful: bool = False
    is_exact: bool = False  # Its responses have to be kept as they came.
    difference: str = ""  # Why it is not faithful.
    values: Mapping[str, str] = field(default_factory=dict)  # Those of its placeholders.


def try_case(case: Case, *, exact: bool | None = None) -> Tried:
    """Run a case as it would be saved, with nothing allowed and no tool rerun.

    Unless `exact` is given, a case that does not replay is tried again with its responses as they
    came, since a program may depend on the form of an id or on a stream's chunks.
    """
    saved = parse_case(case.path, case_text(case, exact=bool(exact)))
    try:
        replayed = replay_case(saved, threading.Event())
    except PlayheadError as error:
        result = blank_result(saved.name, shown(saved.path), live=False)
        return Tried({**result, "report": error.message})
    result = result_of(saved, replayed)
    if replayed.status == "faithful":
        return Tried(result, is_faithful=True, is_exact=bool(exact), values=replayed.bound)
    may_be_the_form = exact is None and replayed.status != "blocked"
    if may_be_the_form and (again := try_case(case, exact=True)).is_faithful:
        return again
    return Tried(result, is_exact=bool(exact), difference=difference_in(replayed))


def accept_trial(
    workspace: Workspace, case: Case, trial: Recording, judged: dict[str, bool]
) -> None:
    """Replace a case's recording with a trial of it that has passed its checks."""
    assert case.recording.run.program
    recording = with_files(workspace, trial, case.recording.run.program)
    program = dict(case.head["program"])
    if "runtime" in program:
        program["runtime"] = RUNTIME_VERSION
    case = replace(case, head={**case.head, "program": program}, judged=judged, has_output=True)
    _save_with(case, portable_output(recording, case.directory))


def accept_output(case: Case, replayed: Replayed) -> None:
    """Replace a case's output and result with those of a replay that made the same calls."""
    run = replace(case.recording.run, result=replayed.result)
    recording = replace(case.recording, run=run, printed=replayed.printed)
    known = {value: placeholder for placeholder, value in replayed.bound.items()}
    _save_with(case, portable_output(recording, case.directory, known))


def _save_with(case: Case, recording: Recording) -> None:
    run = case.recording.run
    assert run.program
    salt = salt_of(os.path.dirname(case.path), SUFFIX)
    redacted = redacted_for_case(recording, run.program, salt, run.extra.get("fingerprints", {}))
    case = replace(case, recording=redacted.recording)
    save(case.path, case_text(case, exact=try_case(case).is_exact))
