"""Derives again the runs that an earlier Playhead derived, so that they gain from a later one.

Each run's row has the version that derived it, and both change in one transaction. So this can be
killed at any moment, and run by several processes at once.

A command does this before it answers. A team's server does it in the background, and serves a run's
earlier figures until then. A run that came over OTLP is made again from its spans.
"""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from playhead.archive import segments, sql
from playhead.archive.database import DERIVED, Database, DatabaseFailure
from playhead.archive.ingest import BATCH_BYTES, BATCH_RUNS, lock_name
from playhead.archive.sql import Transaction
from playhead.journal.recordings import read_recording
from playhead.model.runs import Recording

if TYPE_CHECKING:
    from playhead.archive.received import Rebuild

_OUTDATED = f"FROM runs WHERE project = ? AND derived < {DERIVED}"
_PAUSE = 0.1  # Of the time that a transaction took. SQLite's other writers only try now and then.


def outdated(database: Database, project: str) -> int:
    """Count the runs that an earlier Playhead derived."""
    with database.reading() as tx:
        return int(tx.value(f"SELECT count(*) {_OUTDATED}", project))


@dataclass(frozen=True, slots=True)
class Refresh:
    """Derives one project's outdated runs again."""

    database: Database
    project: str
    rebuild: Rebuild
    warn: Callable[[str], object]

    def batches(self) -> Iterator[int]:
        """Derive a few runs at a time, newest first, and yield how many each time."""
        with self.database.held_open():
            while run_ids := self._next():
                began = time.monotonic()
                self._try(run_ids)
                time.sleep(_PAUSE * (time.monotonic() - began))
                yield len(run_ids)

    def _next(self) -> list[str]:
        weight = "SELECT coalesce(sum(size), 0) FROM segments WHERE run = runs.key"
        query = f"SELECT id, ({weight}) {_OUTDATED} ORDER BY derived DESC, at DESC LIMIT ?"
        with self.database.reading() as tx:
            found = tx.run(query, self.project, BATCH_RUNS)
        run_ids, total = [], 0
        for run_id, size in found:
            run_ids.append(run_id)
            if (total := total + size) > BATCH_BYTES:
                break
        return run_ids

    def _try(self, run_ids: list[str]) -> None:
        locks = [lock_name(self.project, each) for each in run_ids]
        try:
            with self.database.writing(*locks) as tx:
                self._derive(tx, run_ids)
        except DatabaseFailure:
            raise
        except Exception as error:  # Whatever is wrong with one run, the others go on.
            if run_ids[1:]:
                for run_id in run_ids:
                    self._try([run_id])
                return
            with self.database.writing(*locks) as tx:
                self._mark(tx, run_ids)
            self.warn(f"Run {run_ids[0]} keeps its earlier figures and search words: {error}")

    def _derive(self, tx: Transaction, run_ids: list[str]) -> None:
        from playhead.archive import index, received

        # Asked again under the locks, since another process may have been quicker.
        query = f"SELECT key, id, summary {_OUTDATED} AND id IN {sql.marks(run_ids)}"
        recordings: dict[int, Recording] = {}
        for key, run_id, data in tx.run(query, self.project, *run_ids):
            summary = json.loads(data or "null")
            if not isinstance(summary, dict):  # The run has not begun, or was deleted.
                continue
            is_running = summary["status"] == "running"
            if received.has_spans(tx, key):
                received.write_journal(tx, key, run_id, self.rebuild)
            made = read_recording(run_id, segments.journals(tx, key).values(), alive=is_running)
            if is_running:  # Whether more of it will come is for ingest to say.
                made = replace(made, run=replace(made.run, status="running"))
            recordings[key] = made
        if recordings:
            index.derive(tx, recordings)
        self._mark(tx, run_ids)

    def _mark(self, tx: Transaction, run_ids: list[str]) -> None:
        named = f"SELECT key {_OUTDATED} AND id IN {sql.marks(run_ids)}"
        change = f"UPDATE runs SET derived = {DERIVED} WHERE key IN ({named})"
        tx.run(change, self.project, *run_ids)
