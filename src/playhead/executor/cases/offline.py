"""Replays a case and checks it. It needs no key, no network and no workspace."""

from __future__ import annotations

import textwrap
import threading
from dataclasses import replace

from playhead.executor.cases.case import Case, shown
from playhead.executor.cases.options import Options
from playhead.executor.cases.results import CaseDocument, blank_result, unmet
from playhead.executor.execute import last_line
from playhead.executor.launch import Surroundings
from playhead.executor.replay import Replayed, replay
from playhead.inspector.view import RunView
from playhead.model.runs import Printed
from playhead.workspace.location import Workspace


def replay_case(case: Case, options: Options, cancel: threading.Event) -> CaseDocument:
    result = blank_result(case.name, shown(case.path), live=False)
    # What is allowed is for live runs. Only a connection, as to a database, can matter here.
    allow = [a for a in (*case.head.get("allow", ()), *options.allow) if a.startswith("net:")]
    replayed = replay(
        Workspace.find(case.directory),
        RunView(case.recording),
        Surroundings(cancel=cancel),
        allow=allow,
        rerun=options.rerun,
    )
    if replayed.status != "faithful":
        return {**result, "status": replayed.status, "report": _report(case, replayed)}
    # A faithful replay has the case's steps. What the program makes of them may have changed.
    run = replace(case.recording.run, result=replayed.result)
    printed = (Printed(scope=None, data=replayed.stdout.encode()),)
    checked = case.checks(live=False).of_run(
        RunView(replace(case.recording, run=run, printed=printed))
    )
    report = unmet(checked.results)
    return {**result, "status": checked.verdict, "checks": checked.results, "report": report}


def _report(case: Case, replayed: Replayed) -> str:
    """A replay's own, less its mentions of a run that is in no workspace."""
    run_id = case.recording.run.id
    lines = replayed.report.replace(f"replay of {run_id} ", "").split("\n")
    lines = [line for line in lines if run_id not in line]
    if crash := last_line(replayed.stderr) if replayed.exit_code else "":
        lines.append(f"  Its last words: {crash}")
    return textwrap.dedent("\n".join(line for line in lines if line != "diverged"))
