"""Turns a run into a case."""

from __future__ import annotations

import os
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from typing_extensions import TypedDict

from playhead.archive.store import Archive
from playhead.cases.draft import Tried, redacted_for_case, settled, try_case
from playhead.cases.file import (
    SUFFIX,
    Case,
    case_text,
    cases_directory,
    load_case,
    parse_case,
    shown,
)
from playhead.cases.files import notes_on, with_files
from playhead.cases.fingerprints import salt_of
from playhead.cases.fork_edits import awaited_flags, untested_notes, untested_tools, with_edits
from playhead.cases.offline import difference_in
from playhead.cases.options import require_pass_rate
from playhead.cases.output import portable_output
from playhead.cases.results import CaseStatus
from playhead.cases.steps import portable, write_program
from playhead.checks import CheckDocument, Checked, Checks, Verdict
from playhead.checks.checks import FORM
from playhead.checks.facts import NO_SNAPSHOTS
from playhead.executor.launch import RunIO, program_for
from playhead.executor.plan import parse_policy
from playhead.executor.replay import replay, require_steps
from playhead.hosts import earlier
from playhead.inspector.view import SESSION, RunView
from playhead.model.errors import PlayheadError
from playhead.model.steps import CALLS
from playhead.replay.imported import is_foreign
from playhead.replay.policy import writes
from playhead.workspace.location import Workspace

_NAME = re.compile(r"\w[\w .+-]{0,79}")


class CaseTrial(TypedDict):
    """How a new case did when it was run once, offline, before it was saved."""

    status: CaseStatus
    report: str | None  # Why it did not pass.


class KeptDocument(TypedDict):
    name: str
    path: str
    saved: bool  # False where it was to replace a case, and did not pass the checks.
    bytes: int
    verdict: Verdict  # Of the checks on this recording. A failure can be kept too.
    checks: list[CheckDocument]
    trial: CaseTrial
    untested: list[str]  # The tools whose result was edited. `notes` says so of each.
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
    rerun: Sequence[str] = (),
    program: Sequence[str] = (),
    accept: bool = False,
    on_cost: Callable[[float], object] = lambda usd: None,
) -> KeptDocument:
    """Write a run as a case, after trying it.

    With `accept`, the run replaces that case's recording, if it passes the checks. `on_cost` is
    told what the judge has cost.
    """
    path = _path_for(name, accept)
    accept = accept and os.path.exists(path)
    _require_whole(view)
    parse_policy(allow, rerun, stub)
    _require_tools(view, rerun)
    require_pass_rate(pass_rate)
    runs = portable(program_for(view.run, program))
    chosen = {
        "checks": [_from_directory(check.strip(), runs.cwd) for check in checks],
        "judge": judge,
        "pass_rate": pass_rate,
        "allow": list(allow),
        "stub": list(stub),
        "rerun": list(rerun),
    }
    head = {"checks": [], **(load_case(path).head if accept else {})}
    head |= {key: value for key, value in chosen.items() if value}
    rerun = head.get("rerun", ())
    live = Checks(head["checks"], judge=head.get("judge"), directory=runs.cwd)

    recording = portable_output(with_files(workspace, view.recording, runs), runs.cwd)
    salt = salt_of(cases_directory(), SUFFIX)
    builds_on = earlier.load(runs.builds_on, Archive.open(workspace).unlisted)
    redacted = redacted_for_case(recording, runs, salt, builds_on=builds_on)
    assert redacted.recording.run.program
    environment = {**view.run.environment, **redacted.recording.run.environment}
    head["program"] = write_program(redacted.recording.run.program, runs.cwd, environment, path)
    checked = live.of_run(RunView(redacted.recording))
    on_cost(checked.cost_usd)
    has_output = not any(map(is_foreign, view.steps))
    case = Case(path, head, checked.answers, with_edits(redacted.recording, rerun), has_output)
    if checked.results:
        _require_same_verdicts(RunView(recording), parse_case(path, case_text(case)), checked)

    # A fork's case diverges until the code has the edits, so it is first tried with them optional.
    lenient = replace(case, recording=with_edits(redacted.recording, None))
    is_unchanged = cache(partial(_replays, workspace, view, program))
    # A case has no past of the files that earlier work changed, so its output may not be the run's.
    tried = settled(lenient, salt, redacted.values, lambda: not builds_on and is_unchanged())
    if tried.replayed and tried.replayed.status == "diverged" and is_unchanged():
        raise PlayheadError(
            f"Run {view.run.id} replays, but its case would not, so nothing was saved.\n"
            + textwrap.indent(difference_in(tried.replayed), "  "),
            "If the program needs a value that is redacted, list its kind under `keep` in "
            "[redact], or record a run with made-up data."
            + bool(builds_on)
            * " If it needs a file as an earlier turn left it, keep a first turn.",
        )
    if awaited := awaited_flags(recording, rerun):
        required = with_edits(tried.case.recording, rerun)
        tried = try_case(replace(case, recording=required), exact=tried.is_exact)
    saved = not accept or checked.verdict == "passed"
    return {
        "name": name,
        "path": path,
        "saved": saved,
        "bytes": tried.save() if saved else 0,
        "verdict": checked.verdict,
        "checks": checked.results,
        "trial": _trial(tried, rerun),
        "untested": untested_tools(recording, rerun),
        "redacted": redacted.replaced,
        "notes": [
            *live.cautions(view),
            *_notes(view, rerun, () if tried.is_faithful else awaited),
            *notes_on(tried.case.recording),
        ],
    }


def _trial(tried: Tried, rerun: Sequence[str]) -> CaseTrial:
    if rerun and tried.result["status"] == "passed":
        names = ", ".join(rerun)
        report = f"It replays, but `keep` does not run {names}. To run the case: playhead test"
        return {"status": "undecided", "report": report}
    return {"status": tried.result["status"], "report": tried.result["report"]}


def _replays(workspace: Workspace, view: RunView, program: Sequence[str]) -> bool:
    """Return whether the run itself replays, which shows that its program has not changed."""
    try:
        replayed = replay(workspace, view, RunIO(), words=program, has_output=True)
    except PlayheadError:
        return False
    return replayed.status == "faithful"


def _require_tools(view: RunView, rerun: Sequence[str]) -> None:
    called = sorted({step.name for step in view.steps if step.kind in CALLS})
    for name in set(rerun) - set(called):
        raise PlayheadError(
            f"--rerun names {name}, which run {view.run.id} does not call.",
            f"It calls: {', '.join(called) or 'no tool'}.",
        )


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
            # Snapshots, which the reason for a file asks for, would not be in the case either.
            why = "" if after["reason"] == NO_SNAPSHOTS else f": {after['reason']}"
            raise PlayheadError(
                f"The check {after['check']} cannot be decided from the case{why}.",
                "A case's checks cannot read files. Ask about its calls or its output.",
            )


def _notes(view: RunView, rerun: Sequence[str], awaited: Sequence[str]) -> Iterator[str]:
    yield from untested_notes(view.recording, rerun)
    for name in dict.fromkeys(s.name for s in view.steps if s.name in rerun and writes(s)):
        yield f"each run of the case really runs {name}, which may write."
    if awaited:
        yield (
            f"this run is a fork with {', '.join(awaited)}, which your program does not have. "
            "The case fails until you make that change in the code."
        )
