"""Finds a run that did the same task as a failed one, and passes its checks."""

from __future__ import annotations

from playhead.archive.store import Archive
from playhead.archive.summary import RunFilter
from playhead.checks import Checks
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError

_MOST_LISTED, _MOST_READ = 2000, 30


def passing_run(archive: Archive, failed: RunView, checks: Checks) -> str | None:
    """Return the id of the newest such run that is no fork, or None. No judge is asked."""
    listed = archive.runs(RunFilter(status="ok", limit=_MOST_LISTED))
    alike = [run.id for run in listed if run.name == failed.run.name and not run.parent_run]
    for run_id in alike[:_MOST_READ]:
        view = RunView.load(archive, run_id)
        if _task(view) == _task(failed) and checks.would_pass(view, archive.workspace):
            return run_id
    return None


def _task(view: RunView) -> list[str]:
    messages = view.prompt(view.model_steps[0]).messages if view.model_steps else ()
    return [message.text for message in messages if message.role == "user"]


def require_passing(archive: Archive, view: RunView, checks: Checks) -> None:
    """Raise PlayheadError unless the run that `--against` names passes the checks."""
    checked = checks.of_run(view, archive.workspace)
    if checked.verdict != "passed":
        raise PlayheadError(
            f"--against needs a run that passes the check, and {view.run.id} does not: "
            f"{checked.reason}",
            "Leave it out, and blame offers one if there is any.",
        )
