"""Records one run for each line of a batch, and checks it. These runs are real: tools write."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from playhead.archive.summary import RunFilter
from playhead.executor.cases.batch_file import Line
from playhead.executor.cases.results import CaseDocument, blank_result, unmet
from playhead.executor.execute import last_line
from playhead.executor.experiments.verdict_store import store_verdict
from playhead.executor.programs import find_executable, parse_program
from playhead.inspector.view import RunView
from playhead.journal.files import new_id
from playhead.model.values import as_text

if TYPE_CHECKING:
    from playhead.archive.store import Archive

# Recording takes over a process's signals, so each run gets a `playhead run` of its own. Unlike
# `-m`, this does not let a file in the working directory stand in for one of our imports.
_PLAYHEAD = (
    "import sys; sys.path[:] = filter(None, sys.path); import playhead.__main__ as m; m.main()"
)


class Batch:
    def __init__(self, archive: Archive, words: Sequence[str]) -> None:
        program = parse_program(words)
        find_executable(program["command"][0], os.environ)
        self.job = new_id(4)
        self._archive, self._words = archive, words
        self._spelled = json.dumps if program["entry"] else as_text
        self._cancel = threading.Event()

    def run(self, lines: Sequence[Line], parallel: int) -> Generator[CaseDocument, None, None]:
        threads = ThreadPoolExecutor(parallel)
        try:
            yield from threads.map(self._one, lines)
        finally:
            self._cancel.set()
            threads.shutdown(cancel_futures=True)

    def _one(self, line: Line) -> CaseDocument:
        began, tag = time.monotonic(), f"{self.job}:{line.place.rpartition(':')[2]}"
        stderr = self._record(line, tag)
        result = blank_result(line.name, line.place, live=True)
        result["duration_ms"] = round((time.monotonic() - began) * 1000, 3)
        self._archive.ingest()
        found = self._archive.runs(RunFilter(tags=(("batch", tag),), limit=1))
        if not found or self._cancel.is_set():
            return {**result, "report": stderr.strip() or "Nothing was recorded."}
        view = RunView.load(self._archive, found[0].id)
        checked = line.checks.of_trial(view, self._archive.workspace)
        store_verdict(self._archive, view.run.id, self.job, checked.verdict)
        result.update({"status": checked.verdict, "checks": checked.results, "run": view.run.id})
        cost = view.cost_usd if view.model_steps else 0
        result["cost_usd"] = None if cost is None else cost + checked.cost_usd
        if report := unmet(checked.results):
            crash = _last_words(stderr) if view.run.status == "error" else None
            hint = f"To read it: playhead show {view.run.id}"
            result["report"] = "\n".join(filter(None, (report, crash, hint)))
        return result

    def _record(self, line: Line, tag: str) -> str:
        """Returns what was written to stderr."""
        command = [sys.executable, "-c", _PLAYHEAD, "run", f"--name={line.name}"]
        command += [f"--tag=batch={tag}", "--", *self._words, *map(self._spelled, line.arguments)]
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stderr:
            stdin.write(line.stdin.encode(errors="replace"))
            stdin.seek(0)
            try:
                process = subprocess.Popen(
                    command, stdin=stdin, stdout=subprocess.DEVNULL, stderr=stderr
                )
            except OSError as error:
                return f"The program cannot be started: {error.strerror}."
            while process.poll() is None:
                if self._cancel.wait(0.05):
                    process.kill()
                    process.wait()
            stderr.seek(0)
            return stderr.read().decode(errors="replace")[-2000:]


def _last_words(stderr: str) -> str | None:
    own = last_line(stderr.partition("playhead: ")[0])
    return f"Its last words: {own}" if own else None
