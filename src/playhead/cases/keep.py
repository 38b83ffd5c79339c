"""Turns a run into a case."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from typing_extensions import TypedDict

from playhead import dialects
from playhead.cases.file import (
    SUFFIX,
    Case,
    case_text,
    cases_directory,
    load_case,
    parse_case,
    save,
    shown,
)
from playhead.cases.files import notes_on, with_files
from playhead.cases.options import require_pass_rate
from playhead.cases.steps import portable, write_program
from playhead.checks import CheckDocument, Checked, Checks, Verdict
from playhead.checks.checks import FORM
from playhead.executor.launch import program_for
from playhead.executor.plan import parse_policy
from playhead.executor.replay import require_steps
from playhead.inspector.view import SESSION, RunView
from playhead.model.edits import Describe, SetField, SetModel, SetSystem
from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording, Run
from playhead.model.steps import EXCHANGES
from playhead.redact.runs import redact
from playhead.workspace.location import Workspace
from playhead.workspace.settings import load_settings

_PROGRAM_CHANGES = (SetSystem, Describe, SetField, SetModel)
_NAME = re.compile(r"\w[\w .+-]{0,79}")


class KeptDocument(TypedDict):
    name: str
    path: str
    saved: bool  # False where it was to replace a case, and did not pass the checks.
    bytes: int
    verdict: Verdict  # Of the checks on this recording. A failure can be kept too.
    checks: list[CheckDocument]
    redacted: dict[str, int]  # How many values were replaced, by kind.
    notes: list[str]


def keep_case(
    workspace: Workspace,
    view: RunView,
    name: str,
    checks: Sequence[str] = (),
    *,
    judge: str | None = None,
    pass_rate: float | None = None,
    allow: Sequence[str] = (),
    stub: Sequence[str] = (),
    program: Sequence[str] = (),
    accept: bool = False,
) -> KeptDocument:
    """Write a run as a case.

    With `accept`, the run replaces that case's recording, if it passes the checks.
    """
    path = _path_for(name, accept)
    accept = accept and os.path.exists(path)
    _require_whole(view)
    parse_policy(allow, (), stub)
    require_pass_rate(pass_rate)
    runs = portable(program_for(view.run, program))
    chosen = {
        "checks": [_from_directory(check.strip(), runs.cwd) for check in checks],
        "judge": judge,
        "pass_rate": pass_rate,
        "allow": list(allow),
        "stub": list(stub),
    }
    head = {"checks": [], **(load_case(path).head if accept else {})}
    head |= {key: value for key, value in chosen.items() if value}
    live = Checks(head["checks"], judge=head.get("judge"), directory=runs.cwd)

    # Of the run itself, only what the case holds, so that what is counted as redacted is in it.
    recording = with_files(workspace, _as_a_case(view), runs)
    run = recording.run
    bare = Run(id=run.id, status=run.status, exit_code=run.exit_code, result=run.result)
    bare = replace(bare, program=replace(runs, cwd=""), extra=run.extra)
    redacted = redact(replace(recording, run=bare), load_settings(runs.cwd))
    assert redacted.recording.run.program
    head["program"] = write_program(
        redacted.recording.run.program, runs.cwd, view.run.environment, path
    )
    checked = live.of_run(RunView(redacted.recording))
    text = case_text(head, checked.answers, redacted.recording)
    _require_same_verdicts(RunView(_as_a_case(view)), parse_case(path, text), checked)
    saved = not accept or checked.verdict == "passed"
    return {
        "name": name,
        "path": path,
        "saved": saved,
        "bytes": save(path, text) if saved else 0,
        "verdict": checked.verdict,
        "checks": checked.results,
        "redacted": redacted.replaced,
        "notes": [*live.cautions(view), *_notes(view), *notes_on(redacted.recording)],
    }


def _as_a_case(view: RunView) -> Recording:
    """What the program has to ask, and what it prints, when the case is replayed.

    A fork's replies answer its edited prompts, so those are what the program must send. A tool
    that is not run prints nothing.
    """
    edits = [r.edit for r in view.run.rewrites if isinstance(r.edit, _PROGRAM_CHANGES)]
    steps = []
    for step in view.steps:
        if edits and step.kind in EXCHANGES and step.detail.sent:
            asked = step.detail.asked
            for edit in edits:
                asked = dialects.rewrite(asked, edit) or asked
            step = replace(step, detail=replace(step.detail, asked=asked))
        steps.append(step)
    printed = tuple(each for each in view.recording.printed if each.scope is None)
    return replace(view.recording, steps=tuple(steps), printed=printed)


def accept_trial(workspace: Workspace, case: Case, trial: RunView, judged: dict[str, bool]) -> None:
    """Replace a case's recording with a trial of it that has passed its checks."""
    assert case.recording.run.program
    recording = with_files(workspace, trial.recording, case.recording.run.program)
    redacted = redact(recording, load_settings(case.directory))
    save(case.path, case_text(case.head, judged, redacted.recording))


def _path_for(name: str, accept: bool) -> str:
    if not _NAME.fullmatch(name):
        raise PlayheadError(
            f"{name!r} cannot name a case, since it names its file too.",
            "Use up to 80 letters, digits and hyphens, as in no-double-refund.",
        )
    path = os.path.join(cases_directory(), name + SUFFIX)
    if os.path.exists(path) and not accept:
        raise PlayheadError(
            f"There is a case {name} already, in {shown(path)}.",
            "Choose another name. To give it this recording, add --accept.",
        )
    return path


def _require_whole(view: RunView) -> None:
    run = view.run
    if run.id.startswith(SESSION):
        hint = f"Keep one of its turns. To see them: playhead list --session {run.session}"
        raise PlayheadError("A case is one run, and cannot be a whole session.", hint)
    require_steps(view)
    if run.status not in ("ok", "error") or run.problems:
        state = f"is incomplete. {run.problems[0]}" if run.problems else f"is {run.status}."
        raise PlayheadError(
            f"Run {run.id} {state} A case needs a run that went to its end.",
            "Record it again, or fork it with --allow or --stub for the call that was blocked.",
        )


def _from_directory(check: str, directory: str) -> str:
    """A check's file is named from here, and a case's from where its program runs."""
    found = FORM.fullmatch(check)
    return f"{os.path.relpath(found['path'], directory)}:{found['name']}" if found else check


def _require_same_verdicts(view: RunView, case: Case, redacted: Checked) -> None:
    original = case.checks(live=False).of_run(view)
    for before, after in zip(original.results, redacted.results, strict=True):
        if {before["verdict"], after["verdict"]} == {"passed", "failed"}:
            raise PlayheadError(
                f"The check {before['check']} turns on a value that is redacted in the case.",
                "Check something else, or list that kind of value under `keep` in [redact].",
            )
        if after["verdict"] == "undecided":
            raise PlayheadError(
                f"The check {after['check']} cannot be decided from the case: {after['reason']}.",
                "A case holds the run's calls and their answers, and none of its files.",
            )


def _notes(view: RunView) -> Iterator[str]:
    kinds: dict[Any, None] = dict.fromkeys(r.to_json()["kind"] for r in view.run.rewrites)
    if kinds:
        yield (
            f"this run is a fork with {', '.join(f'--{kind}' for kind in kinds)}, which your "
            "program does not have. The case fails until it has.\n  Make that change in the code. "
            "If the case still diverges: "
            "playhead test --live-diverged --accept"
        )
