"""Runs cases: first what is free, and then, once it is confirmed, what is paid for."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from playhead.executor.cases.case import Case, located, shown
from playhead.executor.cases.live import LiveCase
from playhead.executor.cases.offline import replay_case
from playhead.executor.cases.options import Options
from playhead.executor.cases.results import CaseDocument, blank_result
from playhead.executor.experiments.pool import Hooks
from playhead.executor.experiments.shapes import PreviewDocument
from playhead.executor.permits import parse_policy
from playhead.model.errors import PlayheadError
from playhead.workspace.location import Workspace


def run_cases(
    cases: Sequence[Case],
    options: Options,
    hooks: Hooks,
    confirm: Callable[[list[PreviewDocument]], object] = lambda previews: None,
) -> Generator[CaseDocument, None, None]:
    """`confirm` hears once what will go live, and may raise to stop it."""
    parse_policy(options.allow, options.rerun, options.stub)
    if options.mode != "offline":
        for case in cases:
            with located(shown(case.path)):
                case.checks(live=True, judge=options.judge)
    paid_for = list(cases) if options.mode == "live" else []
    if options.mode != "live":
        for case, result in zip(cases, _replayed(cases, options), strict=True):
            if options.mode == "live-diverged" and result["status"] == "diverged":
                paid_for.append(case)
            else:
                yield result
    if paid_for:
        yield from _live(paid_for, options, hooks, confirm)


def _replayed(cases: Sequence[Case], options: Options) -> Iterator[CaseDocument]:
    cancel = threading.Event()

    def one(case: Case) -> CaseDocument:
        return _timed(case, partial(replay_case, case, options, cancel), live=False)

    threads = ThreadPoolExecutor(options.parallel)
    try:
        yield from threads.map(one, cases)
    finally:
        cancel.set()
        threads.shutdown(cancel_futures=True)


def _live(
    cases: Sequence[Case],
    options: Options,
    hooks: Hooks,
    confirm: Callable[[list[PreviewDocument]], object],
) -> Iterator[CaseDocument]:
    from playhead.archive.store import Archive  # Offline tests do without SQLAlchemy.

    archive = Archive.open(Workspace.find(cases[0].directory), warn=hooks.notify)
    ready = []
    for case in cases:
        with located(shown(case.path)):
            ready.append(LiveCase(archive, case, options))
    confirm([each.preview for each in ready])
    left = options.max_cost
    for each in ready:
        if left is not None and left < max(each.preview["cost_per_run_usd"] or 0, 1e-9):
            result = blank_result(each.case.name, shown(each.case.path), live=True)
            yield {**result, "status": "undecided", "report": "--max-cost is used up."}
            continue
        result = _timed(each.case, partial(each.run, hooks, left), live=True)
        if hooks.cancel.is_set():
            raise KeyboardInterrupt
        if left is not None:
            trials = result["trials"]
            is_spent = result["cost_usd"] is None or (trials and trials["stopped"] == "max_cost")
            left = 0 if is_spent else left - (result["cost_usd"] or 0)
        yield result


def _timed(case: Case, work: Callable[[], CaseDocument], *, live: bool) -> CaseDocument:
    began = time.monotonic()
    try:
        result = work()
    except PlayheadError as error:
        result = {**blank_result(case.name, shown(case.path), live=live), "report": error.message}
        if error.hint and case.recording.run.id not in error.hint:
            result["report"] = str(error)
    return {**result, "duration_ms": round((time.monotonic() - began) * 1000, 3)}
