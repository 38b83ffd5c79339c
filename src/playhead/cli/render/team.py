"""Print a team's tokens, audit log, jobs and limits."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from playhead.cli.render import units
from playhead.cli.render.screen import Line, Screen, StyledText, table
from playhead.experiments.jobs import JobStatus, ProgressDocument
from playhead.inspector.listing import parse_time
from playhead.team.protocol import ListedJob, QueuedJob

Row = Mapping[str, Any]


def print_tokens(tokens: Sequence[Row]) -> None:
    """Print a team's tokens as a table."""
    rows = [
        [
            (each["id"], "bold"),
            (each["project"], ""),
            (each["role"], ""),
            (units.moment(each["created_at"]), "dim"),
            (units.moment(each["revoked_at"]) if each["revoked_at"] else "", "red"),
            (each["name"], ""),
        ]
        for each in tokens
    ]
    screen, titles = Screen(), ("id", "project", "role", "made", "revoked", "name")
    screen.print(table(titles, rows, screen.width, left=range(len(titles))))


def print_audit(entries: Sequence[Row]) -> None:
    """Print the audit log. Nothing is clipped, since an auditor needs the detail."""
    screen = Screen()
    for each in entries:
        when = units.moment(parse_time(each["at"], 0))
        said = f"{each['action']} by {each['who']}: {units.pairs(each['detail'])}"
        screen.print(screen.field(when, said, indent=len(when) + 2))


# The team's jobs: a table of them, and one in full.

_STYLES = {"running": "cyan", "waiting": "yellow", "error": "red", "needs_review": "bold red"}


def print_jobs(jobs: Sequence[ListedJob]) -> None:
    """Print jobs as a table."""
    screen = Screen()
    titles = ("job", "submitted", "status", "kind", "run", "priority", "trials", "cost", "worker")
    header, *lines = table(titles, list(map(_row, jobs)), screen.width, left=(0, 1, 2, 3, 4, 8))
    screen.print([header])
    for job, line in zip(jobs, lines, strict=True):
        screen.print([line, *(screen.block(job["reason"], "dim") if job["reason"] else ())])


def print_job(job: QueuedJob) -> None:
    """Print one job in full."""
    screen = Screen()
    screen.print(_lines(screen, job))


def print_limits(limits: dict[str, int]) -> None:
    """Print how many jobs may use each model at once."""
    screen = Screen()
    rows = [[(model, ""), (str(jobs), "")] for model, jobs in limits.items()]
    screen.print(table(("model", "jobs at once"), rows, screen.width))


def _row(job: ListedJob) -> list[StyledText]:
    return [
        (job["id"], "bold"),
        (units.moment(job["submitted_at"], "%m-%d %H:%M"), "dim"),
        _status(job["status"]),
        (job["kind"], ""),
        (job["run"], ""),
        (str(job["priority"] or ""), ""),
        (_done(job["progress"]), ""),
        (units.money(cost) if (cost := job["progress"]["cost_usd"]) else "", ""),
        (job["worker"] or "", ""),
    ]


def _lines(screen: Screen, job: QueuedJob) -> Iterator[Line]:
    yield [(f"job {job['id']}  ", "bold"), _status(job["status"])]
    when = units.moment(job["submitted_at"])
    fields = {
        "command": job["command"],
        "submitted": f"{when} by {job['submitted_by']}, with priority {job['priority']}",
        "models": ", ".join(job["models"]),
        "worker": job["worker"] and f"{job['worker']}, in attempt {job['attempts']}",
        "trials": _done(job["progress"]),
    }
    for name, text in fields.items():
        yield from screen.field(name, text, indent=11) if text else ()
    for note in job["notes"]:
        yield from screen.field("note", note, indent=11)
    if question := job["question"]:
        asks = f"{question['call']}\nAnswer it in the web debugger."
        yield from screen.field("asks", asks, "yellow", 11)
    if error := job["error"]:
        why = "\n".join(filter(None, (error["message"], error["hint"])))
        yield from screen.field("why", why, "red", 11)
    if job["trials"] and not job["result"]:
        runs = "\n".join(f"{trial['run']}  {trial['verdict']}" for trial in job["trials"])
        yield from screen.field("finished", runs, indent=11)


def _status(status: JobStatus) -> StyledText:
    return status.replace("_", " "), _STYLES.get(status, "")


def _done(progress: ProgressDocument) -> str:
    return f"{progress['done']} of {progress['total']}"
