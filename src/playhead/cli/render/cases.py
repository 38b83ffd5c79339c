"""Cases and the lines of a batch, each as it ends."""

from __future__ import annotations

import contextlib
import signal
import sys
from collections import Counter
from collections.abc import Generator, Iterable

from playhead.cases.results import CaseDocument, suite_document, write_junit
from playhead.cli.output import print_json
from playhead.cli.render import units
from playhead.cli.render.screen import Line, Screen, clip
from playhead.cli.render.trials import STYLES, interval


class CasesReport:
    """With `as_json`, the lines for people go to stderr."""

    def __init__(self, *, as_json: bool, junit: str | None) -> None:
        self.results: list[CaseDocument] = []
        self._as_json, self._junit = as_json, junit
        self._screen = Screen(stderr=as_json)
        if junit:
            write_junit(junit, [])  # A path that cannot be written is met before anything is run.

    def follow(self, results: Generator[CaseDocument, None, None]) -> bool:
        """Report each result as it comes. Return False if the run was interrupted."""
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        ended = False
        with contextlib.suppress(KeyboardInterrupt), contextlib.closing(results):
            # A check's function may print.
            with contextlib.redirect_stdout(sys.stderr if self._as_json else sys.stdout):
                for result in results:
                    self._show(result)
            ended = True
        self._finish()
        return ended

    def of_all(self, results: Iterable[CaseDocument]) -> None:
        """Report results that are all there already."""
        for result in results:
            self._show(result)
        self._finish()

    def _show(self, result: CaseDocument) -> None:
        self.results.append(result)
        status = result["status"]
        head: Line = [(status.ljust(10), STYLES.get(status, "red")), (clip(result["name"], 80), "")]
        self._screen.print([[*head, ("  " + ", ".join(_facts(result)), "dim")]])
        for text in filter(None, (result["report"], *result["notes"])):
            self._screen.print(self._screen.block(text, indent=10))

    def _finish(self) -> None:
        counts = Counter(result["status"] for result in self.results)
        costs = [result["cost_usd"] for result in self.results]
        total = sum(cost or 0 for cost in costs)
        cost = (
            "cost unknown" if None in costs else f"cost {units.money(total)}" if total else "free"
        )
        words = ", ".join(f"{count} {status}" for status, count in counts.items()) or "none ran"
        style = "bold green" if set(counts) == {"passed"} else "bold red"
        self._screen.print([[], [(words, style), (f"; {cost}", "dim")]])
        if self._junit:
            write_junit(self._junit, self.results)
        if self._as_json:
            print_json(suite_document(self.results))


def _facts(result: CaseDocument) -> Iterable[str]:
    if (trials := result["trials"]) and trials["rate"] is not None:
        yield f"{trials['passed']} of {len(trials['runs'])} live ({interval(trials['interval'])})"
    if result["accepted"]:
        yield f"new {'recording' if result['live'] else 'output'} written to {result['file']}"
    elif result["run"]:
        yield result["run"]
    yield units.duration(result["duration_ms"])
