"""Lets pytest collect kept cases. Every project's pytest loads this, so it imports nothing more."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from playhead.cases.file import Case
    from playhead.cases.options import CaseOptions


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("playhead", "Playhead's regression cases").addoption
    add("--playhead-live", action="store_true", help="Ask the real model again.")
    add("--playhead-live-diverged", action="store_true", help="Only for cases that diverge.")
    add("--playhead-trials", type=int, default=1, metavar="N", help="Live runs of each case.")
    add("--playhead-rerun", action="append", default=[], metavar="TOOL", help="Really run it.")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "playhead: a regression case that `playhead keep` wrote")


def pytest_terminal_summary(terminalreporter: Any) -> None:
    for report in terminalreporter.getreports("passed"):
        for name, note in report.user_properties:
            if name == "playhead":
                terminalreporter.write_line(f"{report.nodeid}: {note}")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.name.endswith(".playhead.json") and not file_path.name.startswith("."):
        return _CaseFile.from_parent(parent, path=file_path)
    return None


class _CaseFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from playhead.cases.file import load_case
        from playhead.model.errors import PlayheadError

        try:
            case, options = load_case(str(self.path)), _options(self.config)
        except PlayheadError as error:
            raise self.CollectError(str(error)) from None
        yield _CaseItem.from_parent(self, name=case.name, case=case, options=options)


class _CaseItem(pytest.Item):
    def __init__(self, *, case: Case, options: CaseOptions, **others: Any) -> None:
        super().__init__(**others)
        self._case, self._options = case, options
        self.add_marker("playhead")

    def runtest(self) -> None:
        from playhead.cases.run import run_cases
        from playhead.experiments.pool import JobIO
        from playhead.model.errors import PlayheadError

        try:
            (result,) = run_cases([self._case], self._options, JobIO())
            self.user_properties += [("playhead", note) for note in result["notes"]]
            failure = None if result["status"] == "passed" else result["report"] or result["status"]
        except PlayheadError as error:
            failure = str(error)
        if failure:
            pytest.fail(failure, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"case {self.name}"


def _options(config: pytest.Config) -> CaseOptions:
    from playhead.cases.options import CaseOptions

    given = config.option
    partly = given.playhead_live_diverged
    return CaseOptions(
        mode="live" if given.playhead_live else "live-diverged" if partly else "offline",
        trials=given.playhead_trials,
        rerun=tuple(given.playhead_rerun),
    )
