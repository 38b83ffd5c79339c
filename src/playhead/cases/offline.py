"""Replays a case and checks it. It needs no key, no network and no workspace."""

from __future__ import annotations

import textwrap
import threading
from dataclasses import replace

from playhead.cases.file import Case, shown
from playhead.cases.output import local_output
from playhead.cases.results import CaseDocument, CaseStatus, blank_result, unmet
from playhead.changes.checkout import Checkout
from playhead.executor.execute import last_line
from playhead.executor.launch import RunIO
from playhead.executor.replay import Replayed, replay
from playhead.executor.reports import place
from playhead.inspector.view import RunView
from playhead.model.runs import Printed
from playhead.replay.printed import lines_of
from playhead.workspace.location import Workspace


def replay_case(
    case: Case,
    cancel: threading.Event,
    *,
    allow: tuple[str, ...] = (),
    rerun: tuple[str, ...] = (),
    checkout: Checkout | None = None,
) -> Replayed:
    """Replay a case. Of `allow`, which is for live runs, only connections count."""
    return replay(
        Workspace.find(case.directory),
        RunView(local_output(case.recording, case.directory)),
        RunIO(cancel=cancel, checkout=checkout),
        allow=[each for each in allow if each.startswith("net:")],
        rerun=rerun,
        has_output=case.has_output,
        reads_files=case.has_output,
    )


def result_of(case: Case, replayed: Replayed) -> CaseDocument:
    """Apply a case's checks to its replay, and return the case's result."""
    result = blank_result(case.name, shown(case.path), live=False)
    if replayed.status != "faithful" and not replayed.only_in_output:
        return {**result, "status": replayed.status, "report": difference_in(replayed)}
    # The replay has the case's steps. What the program makes of them may have changed.
    run = replace(case.recording.run, result=replayed.result)
    stdout = "".join(line.text for line in lines_of(replayed.printed))
    printed = (Printed(scope=None, data=stdout.encode()),)
    checked = case.checks(live=False).of_run(
        RunView(replace(case.recording, run=run, printed=printed))
    )
    result.update({"checks": checked.results, "report": unmet(checked.results)})
    if replayed.status == "faithful":
        return {**result, "status": checked.verdict}
    parts = [result["report"], difference_in(replayed)]
    if checked.verdict == "passed" and replayed.status == "diverged":
        parts.append("If the change is meant: playhead test --accept")
    has_failed = checked.verdict == "failed" or replayed.status == "diverged"
    status: CaseStatus = "failed" if has_failed else "undecided"
    return {**result, "status": status, "report": "\n".join(filter(None, parts))}


def difference_in(replayed: Replayed) -> str:
    """Say why a case did not replay. It names no run, since the case is in no workspace."""
    verdict = replayed.verdict
    assert verdict
    parts = [verdict.refusal.reason, verdict.refusal.hint]
    if crash := last_line(replayed.stderr) if replayed.exit_code else "":
        parts.append(f"Last line of stderr: {crash}")
    details = textwrap.dedent("  " + "\n  ".join(filter(None, parts)))
    where = place(verdict, replayed.step)
    if replayed.status != "blocked" and not where:
        return details
    verb = {"blocked": "was blocked", "undecided": "is undecided"}.get(replayed.status, "diverged")
    return f"{verb}{where}\n{textwrap.indent(details, '  ')}"
