"""The options by which runs are chosen, for every command that looks at many."""

from __future__ import annotations

import contextlib
import functools
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, get_args

import click

from playhead.archive.summary import RunFilter, RunSummary
from playhead.cli.options import read_label
from playhead.cli.output import remark
from playhead.cli.progress import Working
from playhead.inspector.listing import parse_time
from playhead.model.runs import RunStatus

if TYPE_CHECKING:
    from playhead.archive.store import Archive
    from playhead.checks import Checks

judge_option = click.option("--judge", metavar="MODEL", help="The model that answers judge().")

_OPTIONS = (
    click.option("--session", help="Runs of this session."),
    click.option("--user", help="Runs of this user."),
    click.option("--tool", metavar="NAME", help="Runs that called this tool or retriever."),
    click.option("--model", metavar="NAME", help="Runs that called this model."),
    click.option("--status", type=click.Choice(get_args(RunStatus)), help="Runs in this state."),
    click.option(
        "--label", multiple=True, metavar="K[=V]", help="Runs with this label. Repeatable."
    ),
    click.option("--tag", multiple=True, metavar="K[=V]", help="Runs with this tag. Repeatable."),
    click.option("--since", metavar="WHEN", help="Runs started since an age (2h, 7d) or a date."),
    click.option("--text", help="Runs with these words in a message, tool call or stdout."),
    click.option("--parent", metavar="RUN", help="The forks of this run."),
    click.option("--failing", multiple=True, metavar="EXPR", help="Runs that fail this check."),
    judge_option,
)
_EXACT = ("session", "user", "tool", "model", "status", "text")


@dataclass(frozen=True, slots=True)
class Filters:
    wanted: RunFilter
    parent: str | None
    failing: Checks | None

    def runs(self, archive: Archive, limit: int | None = None) -> list[RunSummary]:
        """Newest first."""
        parent = None if self.parent is None else archive.resolve(self.parent)
        wanted = replace(self.wanted, parent_run=parent, limit=limit)
        if self.failing is None:
            return archive.runs(wanted)
        from playhead.checks.checks import failing_runs

        # A check's function may print.
        with contextlib.redirect_stdout(sys.stderr), Working("Checking runs"):
            return failing_runs(archive, wanted, self.failing, remark)


def filter_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Gives a command these options, which reach it as one argument: `filters`."""

    @functools.wraps(command)
    def with_filters(**options: Any) -> Any:
        return command(filters=_taken_from(options), **options)

    return functools.reduce(lambda done, option: option(done), reversed(_OPTIONS), with_filters)


def _taken_from(options: dict[str, Any]) -> Filters:
    labels, since = options.pop("label"), options.pop("since")
    tags = (text.partition("=") for text in options.pop("tag"))
    wanted = RunFilter(
        labels=tuple(read_label(text) if "=" in text else (text, None) for text in labels),
        tags=tuple((key, value if equals else None) for key, equals, value in tags),
        since=None if since is None else parse_time(since, time.time()),
        **{name: options.pop(name) for name in _EXACT},
    )
    failing, judge, checks = options.pop("failing"), options.pop("judge"), None
    if failing:
        from playhead.checks import Checks

        with contextlib.redirect_stdout(sys.stderr):
            checks = Checks(failing, judge=judge)
    return Filters(wanted, options.pop("parent"), checks)
