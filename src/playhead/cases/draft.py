"""Makes a recording into a case: redacts it, and finds by trial the form in which it replays."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from playhead.cases.file import SUFFIX, Case, case_text, parse_case, save, shown
from playhead.cases.files import with_files
from playhead.cases.fingerprints import salt_of, with_fingerprints
from playhead.cases.offline import replay_case, result_of
from playhead.cases.output import portable_output
from playhead.cases.results import CaseDocument, blank_result
from playhead.executor.replay import Replayed
from playhead.hosts.earlier import carrying
from playhead.model.errors import PlayheadError
from playhead.model.runs import Program, Recording, Run
from playhead.redact.runs import Redacted, redact
from playhead.workspace.handshake import RUNTIME_VERSION
from playhead.workspace.location import Workspace
from playhead.workspace.settings import load_settings

_OF_A_CASE = ("earlier_files", "files_written", "edited_texts")


def redacted_for_case(
    recording: Recording,
    program: Program,
    salt: str,
    earlier: Mapping[str, str] = {},
    builds_on: Sequence[Recording] = (),
) -> Redacted:
    """Redact a recording, and give it its values' fingerprints on top of the `earlier` ones.

    Its program then carries the recordings that it `builds_on`.
    """
    # Of the run itself, only what the case holds, so that what is counted as redacted is in it.
    run = recording.run
    bare = Run(id=run.id, status=run.status, exit_code=run.exit_code, result=run.result)
    extra: Any = {name: value for name, value in run.extra.items() if name in _OF_A_CASE}
    bare = replace(bare, program=replace(program, cwd=""), rewrites=run.rewrites, extra=extra)
    if "addresses" in run.environment:
        bare = replace(bare, environment={"addresses": run.environment["addresses"]})
    redacted = redact(replace(recording, run=bare), load_settings(program.cwd), builds_on)
    recording = with_fingerprints(redacted.recording, redacted.values, salt, earlier)
    assert recording.run.program
    program = carrying(replace(recording.run.program, cwd=program.cwd), redacted.along)
    run = replace(recording.run, program=program)
    return replace(redacted, recording=replace(recording, run=run))


@dataclass(frozen=True, slots=True)
class Tried:
    """A case as it is to be saved, and how it did when it was tried."""

    case: Case
    result: CaseDocument
    replayed: Replayed | None  # None if it could not be run.
    is_exact: bool  # Its responses are kept as they came.

    @property
    def is_faithful(self) -> bool:
        return self.replayed is not None and self.replayed.status == "faithful"

    @property
    def has_same_calls(self) -> bool:
        return self.is_faithful or bool(self.replayed and self.replayed.only_in_output)

    def save(self) -> int:
        """Write the case's file, and return its size."""
        return save(self.case.path, case_text(self.case, exact=self.is_exact))


def try_case(case: Case, *, exact: bool) -> Tried:
    """Run a case as it would be saved, with nothing allowed and no tool rerun."""
    saved = parse_case(case.path, case_text(case, exact=exact))
    try:
        replayed = replay_case(saved, threading.Event())
    except PlayheadError as error:
        result = blank_result(saved.name, shown(saved.path), live=False)
        return Tried(case, {**result, "report": error.message}, None, exact)
    return Tried(case, result_of(saved, replayed), replayed, exact)


def settled(
    case: Case, salt: str, known: Mapping[str, str], is_unchanged: Callable[[], bool] = lambda: True
) -> Tried:
    """Find the form in which a case replays, and add what only a replay can tell.

    `known` has the values of the case's placeholders. `is_unchanged` says whether the program is
    still the one that was recorded.
    """
    tried = try_case(case, exact=False)
    if tried.replayed and tried.replayed.status in ("diverged", "undecided"):
        # A program may depend on the form of an id, or on a stream's chunks.
        again = try_case(case, exact=True)
        if again.is_faithful or (again.has_same_calls and not tried.has_same_calls):
            tried = again
    replayed = tried.replayed
    if not (replayed and tried.has_same_calls and case.has_output):
        return tried
    if not (tried.is_faithful or (replayed.status == "diverged" and is_unchanged())):
        return tried
    # Values that were redacted while recording are known only now.
    case = replace(case, recording=with_fingerprints(case.recording, replayed.bound, salt))
    recording, extra = case.recording, case.recording.run.extra.copy()
    extra["files_written"] = list(replayed.files)
    recording = replace(recording, run=replace(recording.run, extra=extra))
    # Redaction may change what is printed, as in a table. One call lacks what is printed around it.
    takes_output = not tried.is_faithful or recording.run.exit_code is None
    if takes_output:
        recording = _with_output(recording, replayed)
    recording = portable_output(recording, case.directory, {**known, **replayed.bound})
    is_new = replayed.files or takes_output
    if not is_new and _output_of(recording) == _output_of(case.recording):
        return replace(tried, case=replace(case, recording=recording))  # All of it is redacted.
    complete = _with_recording(case, recording, salt)[0]
    if not is_new:
        return replace(tried, case=complete)
    again = try_case(complete, exact=tried.is_exact)
    return again if again.is_faithful else replace(tried, case=case)


def _output_of(recording: Recording) -> tuple[str, object]:
    return recording.stdout, recording.run.result


def _with_output(recording: Recording, replayed: Replayed) -> Recording:
    run = replace(recording.run, result=replayed.result)
    return replace(recording, run=run, printed=replayed.printed)


def _with_recording(case: Case, recording: Recording, salt: str) -> tuple[Case, dict[str, str]]:
    """Return the case with a recording redacted for it, and the values of its new placeholders."""
    run = case.recording.run
    assert run.program
    redacted = redacted_for_case(recording, run.program, salt, run.extra.get("fingerprints", {}))
    return replace(case, recording=redacted.recording), redacted.values


def accept_trial(
    workspace: Workspace, case: Case, trial: Recording, judged: dict[str, bool]
) -> None:
    """Replace a case's recording with a trial of it that has passed its checks."""
    assert case.recording.run.program
    recording = with_files(workspace, trial, case.recording.run.program)
    program = dict(case.head["program"])
    if "runtime" in program:
        program["runtime"] = RUNTIME_VERSION
    environment = trial.run.environment
    program |= {
        k: environment[k] for k in ("terminal", "time_zone") if environment.get(k) is not None
    }
    case = replace(case, head={**case.head, "program": program}, judged=judged, has_output=True)
    _accept(case, portable_output(recording, case.directory))


def accept_output(case: Case, replayed: Replayed) -> None:
    """Replace a case's output, result and files with those of a replay that made the same calls."""
    extra = case.recording.run.extra.copy()
    extra.pop("files_written", None)
    recording = replace(case.recording, run=replace(case.recording.run, extra=extra))
    _accept(
        case, portable_output(_with_output(recording, replayed), case.directory, replayed.bound)
    )


def _accept(case: Case, recording: Recording) -> None:
    program = {key: value for key, value in case.head["program"].items() if key != "git_commit"}
    case = replace(case, head={**case.head, "program": program})  # It no longer passes there.
    salt = salt_of(os.path.dirname(case.path), SUFFIX)
    case, values = _with_recording(case, recording, salt)
    settled(case, salt, values).save()
