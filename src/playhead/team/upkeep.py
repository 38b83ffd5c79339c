"""The work that no request starts. Every server process does it, and it does no harm twice."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable

from playhead.archive.database import Database, DatabaseFailure
from playhead.team import metrics, retention
from playhead.team.gate import archive_of

_QUEUE_S, _RUNS_S = 2, 30
_log = logging.getLogger("playhead")


class Upkeep:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._due = threading.Event()

    def start(self) -> None:
        # Apart, so that a long deletion does not hide a dead worker.
        chores = [(self._tend_runs, self._due, _RUNS_S)]
        if self._database.is_postgres:
            chores.append((self._tend_queue, threading.Event(), _QUEUE_S))
        for chore in chores:
            threading.Thread(target=_repeat, args=chore, daemon=True).start()

    def hurry(self) -> None:
        self._due.set()

    def _tend_runs(self) -> None:
        retention.drop_abandoned_uploads(self._database)
        for project, days in retention.keep_days(self._database).items():
            archive_of(self._database, project).settle()
            if days is not None and retention.expire(self._database, project, days):
                self.hurry()

    def _tend_queue(self) -> None:
        from playhead.team import queue

        queue.tend(self._database)
        depths = queue.depths(self._database)
        metrics.JOBS.clear()
        for status, count in depths.items():
            metrics.JOBS.labels(status).set(count)


def _repeat(chore: Callable[[], None], due: threading.Event, seconds: float) -> None:
    failing = False
    while True:
        due.clear()
        try:
            chore()
            failing = False
        except DatabaseFailure as error:
            if not failing:
                _log.warning("%s", error)
            failing = True
        except Exception:
            _log.exception("The upkeep failed.")
            time.sleep(seconds)
        metrics.DATABASE_UP.set(not failing)
        due.wait(seconds)
