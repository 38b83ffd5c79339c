"""Read a batch, a JSONL file of inputs, then record and check one run for each line.

These runs are real: their tools write.
"""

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
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from playhead.archive.summary import RunFilter
from playhead.cases.file import BatchLine, located, read_text, require
from playhead.cases.results import CaseDocument, blank_result, unmet
from playhead.checks import Checks
from playhead.executor.execute import last_line
from playhead.experiments.results import store_verdict
from playhead.inspector.view import RunView
from playhead.journal.files import new_id
from playhead.model.errors import PlayheadError
from playhead.model.values import as_text
from playhead.recorder.program import find_executable, parse_program

if TYPE_CHECKING:
    from playhead.archive.store import Archive


# Recording takes over a process's signals, so each run gets a `playhead run` of its own. Unlike
# `-m`, this does not let a file in the working directory stand in for one of our imports.
_PLAYHEAD = (
    "import sys; sys.path[:] = filter(None, sys.path); import playhead.__main__ as m; m.main()"
)


class Batch:
    """Records and checks the runs of one batch, several at a time."""

    def __init__(self, archive: Archive, words: Sequence[str]) -> None:
        program = parse_program(words)
        find_executable(program["command"][0], os.environ)
        self.job = new_id(4)
        self._archive, self._words = archive, words
        self._spelled = json.dumps if program["entry"] else as_text
        self._cancel = threading.Event()

    def run(self, lines: Sequence[Line], parallel: int) -> Generator[CaseDocument, None, None]:
        """Yield each line's result, in the order of the lines."""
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
            crash = _last_error_line(stderr) if view.run.status == "error" else None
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


def _last_error_line(stderr: str) -> str | None:
    own = last_line(stderr.partition("playhead: ")[0])
    return f"Last line of stderr: {own}" if own else None


# Reads a batch: a JSONL file with one input on each line, and its checks.

_HINT = """Each line is one object, as in {"input": "Hello", "check": "'Hi' in output"}."""
_MOST_LINES, _MOST_BYTES = 10_000, 64 << 20


@dataclass(frozen=True, slots=True, kw_only=True)
class Line:
    """One input of a batch, with its checks."""

    name: str
    place: str  # `file:line`
    arguments: tuple[Any, ...]
    stdin: str
    checks: Checks


def read_batch(path: str, shared: Sequence[str] = (), judge: str | None = None) -> list[Line]:
    """Read and validate a batch's file. `shared` are checks for every line."""
    Checks(shared, judge=judge)
    if os.path.isfile(path) and os.path.getsize(path) > _MOST_BYTES:
        raise PlayheadError(f"{path} is over {_MOST_BYTES >> 20} MiB.", "Split the batch.")
    texts = [(n, text) for n, text in enumerate(read_text(path).split("\n"), 1) if text.strip()]
    if not texts or len(texts) > _MOST_LINES:
        size = f"more than {_MOST_LINES:,} inputs" if texts else "no inputs"
        raise PlayheadError(f"{path} has {size}.", _HINT)
    lines, known = [], dict[tuple[str, ...], Checks]()
    for number, text in texts:
        place = f"{path}:{number}"
        fields = _parsed(text, place)
        with located(place):
            if isinstance(fields, dict):  # An export writes null for a field that is not there.
                fields = {key: value for key, value in fields.items() if value is not None}
            require(BatchLine, fields)
            checks = (*_listed(fields.get("check")), *_listed(fields.get("checks")), *shared)
            if checks not in known:
                known[checks] = Checks(checks, judge=judge).and_ending_well()
            lines.append(_line(fields, number, place, known[checks]))
    return lines


def _parsed(text: str, place: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise PlayheadError(
            f"{place}:{error.colno}: this is not JSON: {error.msg}.", _HINT
        ) from None
    except (ValueError, RecursionError) as error:
        raise PlayheadError(f"{place}: this cannot be read: {error}.", _HINT) from None


def _listed(checks: str | list[str] | None) -> list[str]:
    return [checks] if isinstance(checks, str) else checks or []


def _line(fields: dict[str, Any], number: int, place: str, checks: Checks) -> Line:
    if not fields.keys() & {"input", "args", "stdin"}:
        raise PlayheadError("it has no input, args or stdin.", _HINT)
    given = [fields["input"]] if "input" in fields else []
    line = Line(
        name=str(fields.get("name", fields.get("id", f"line {number}"))),
        place=place,
        arguments=(*fields.get("args", ()), *given),
        stdin=fields.get("stdin", "".join(as_text(each) + "\n" for each in given)),
        checks=checks,
    )
    for text in (line.name, *map(as_text, line.arguments)):
        if "\0" in text or any("\ud800" <= character <= "\udfff" for character in text):
            raise PlayheadError("an argument cannot hold NUL or half a character.", "Use stdin.")
    return line
