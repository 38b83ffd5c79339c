"""Keep in memory the runs that are being looked at, and what the lists say of each run.

The two are cached apart, so that a long list does not evict the open runs.
"""

from __future__ import annotations

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from typing_extensions import TypedDict

from playhead.archive.store import Archive, RunSummary, Stored
from playhead.debugger.chat.turns import own_turns
from playhead.experiments.results import KEY as TRIAL
from playhead.inspector.conversations import calls
from playhead.inspector.failures import Mark, marks_of
from playhead.inspector.view import RunView
from playhead.model.http import Request
from playhead.model.messages import Prompt
from playhead.model.steps import Step, value_of
from playhead.model.values import as_text, plain

_T = TypeVar("_T")
_MOST_RUNS, _MOST_STEPS = 64, 50_000
LONG, A_SCREEN = 2000, 80  # Steps.
_BYTES_A_STEP = 3000
_STEPS_A_SECOND = 20  # A run of 100 steps counts as fresh for 5 seconds.


class _SharedView(RunView):
    """Keeps every prompt that it reads, and lets one thread at a time use the prompt reader."""

    def __init__(self, stored: Stored) -> None:
        super().__init__(stored.recording, stored.figures)
        self.summary, self.step_labels = stored.summary, stored.step_labels
        self._reading = threading.Lock()

    def prompts(self) -> Iterator[tuple[Step, Prompt]]:
        return ((step, self.prompt(step)) for step in self.model_steps)

    def _read_request(self, request: Request) -> Prompt:
        with self._reading:
            return super()._read_request(request)


class Loaded:
    """One run, for many threads."""

    def __init__(self, stored: Stored) -> None:
        self.summary = stored.summary
        self.loaded_at = time.monotonic()
        self.view: RunView = _SharedView(stored)
        self._results: dict[Callable[[RunView], Any], Any] = {}
        self._locks: dict[Callable[[RunView], Any], threading.Lock] = {}

    def traced(self) -> RunView:
        """Return the view with its conversations worked out, which is done only once."""
        self._once(calls)
        return self.view

    def analysed(self, analysis: Callable[[RunView], _T]) -> _T:
        """Return the result of an analysis of this run, computing it only once."""
        self.traced()
        return self._once(analysis)

    def _once(self, work: Callable[[RunView], _T]) -> _T:
        with self._locks.setdefault(work, threading.Lock()):
            if work not in self._results:
                self._results[work] = work(self.view)
        return cast(_T, self._results[work])


class RunCache:
    """The most recently used runs, up to a limit on their number and their steps."""

    def __init__(self) -> None:
        self._runs: OrderedDict[tuple[Archive, str], Loaded] = OrderedDict()
        self._lock = threading.Lock()
        self._loading: WeakValueDictionary[tuple[Archive, str], threading.Semaphore]
        self._loading = WeakValueDictionary()

    def get(self, archive: Archive, summary: RunSummary, *, fresh: bool = False) -> Loaded:
        """Return a loaded run. `fresh` also catches changes that do not show in its summary."""
        with self._lock:
            alone = self._loading.setdefault((archive, summary.id), threading.Semaphore())
        with alone:  # A page asks several things of a run at once, and they share one loading.
            return self._get(archive, summary, fresh)

    def _get(self, archive: Archive, summary: RunSummary, fresh: bool) -> Loaded:
        key = (archive, summary.id)
        with self._lock:
            known = self._runs.get(key)
            if known and known.summary == summary and not (fresh and _may_be_behind(known)):
                self._runs.move_to_end(key)
                return known
        loaded = Loaded(archive.stored(summary.id))
        with self._lock:
            self._runs.pop(key, None)
            self._runs[key] = loaded
            while len(self._runs) > 1 and self._is_full():
                self._runs.popitem(last=False)
        return loaded

    def first_steps(self, archive: Archive, summary: RunSummary, count: int) -> RunView:
        """Return a view with at least `count` steps, without loading all of a long run."""
        if summary.step_count > LONG and (archive, summary.id) not in self._runs:
            beginning = archive.beginning(summary.id, count * _BYTES_A_STEP)
            if len(beginning.recording.steps) > count:
                return _SharedView(beginning)
        return self.get(archive, summary, fresh=True).view

    def _is_full(self) -> bool:
        steps = sum(run.summary.step_count for run in self._runs.values())
        return len(self._runs) > _MOST_RUNS or steps > _MOST_STEPS


def _may_be_behind(run: Loaded) -> bool:
    """Return whether a cached run is to be loaded again.

    A label on a step changes no summary, so only age tells of it. A long run is dear to load.
    """
    age = time.monotonic() - run.loaded_at
    return run.summary.status == "running" or age > run.summary.step_count / _STEPS_A_SECOND


# What the lists say of each run, apart from the loaded runs, which a long list would evict.

_MOST = 10_000  # As many as the longest list.


@dataclass(frozen=True, slots=True)
class Digest:
    """What the lists show of one run, and the version of the run that it was made from."""

    version: object
    turn: TurnDocument
    marks: list[Mark]


_known: OrderedDict[tuple[Archive, str], Digest] = OrderedDict()
_lock = threading.Lock()


def digests(archive: Archive, runs: Sequence[RunSummary]) -> Iterator[Digest]:
    """Yield each run's digest, loading only the runs that are new or have changed."""
    labelled_at = archive.labelled_at([run.id for run in runs])
    for run in runs:
        key, version = (archive, run.id), (run, labelled_at.get(run.id))
        digest = _known.get(key)
        if digest is None or digest.version != version:
            view = RunView.load(archive, run.id)
            marks = marks_of(view)
            digest = Digest(version, turn_document(view, marks), marks)
        with _lock:
            _known[key] = digest
            _known.move_to_end(key)
            if len(_known) > _MOST:
                _known.popitem(last=False)
        yield digest


_TURN = 4000  # Characters.


class ExchangeDocument(TypedDict):
    asked: str
    answer: str


class TurnDocument(TypedDict):
    """A run as one turn of a conversation."""

    asked: str
    answer: str
    exchanges: list[ExchangeDocument]  # If the program reads messages: each, with its own reply.
    failures: list[str]  # The categories that it is counted under, earliest first.
    checks: list[str]  # Those that it was asked to pass, if it is a trial.


def turn_document(view: RunView, marks: list[Mark] | None = None) -> TurnDocument:
    """Return a run's question, answer and failures. Pass `marks` if they are already known."""
    messages = view.prompt(view.model_steps[0]).messages if view.model_steps else ()
    said = (m.own_words for m in reversed(messages) if m.role == "user")
    question = next(filter(None, said), "")
    result = "" if view.run.result is None else as_text(plain(view.run.result))
    marks = marks_of(view) if marks is None else marks
    return {
        "asked": question[:_TURN],
        "answer": (view.output or result)[:_TURN],
        "exchanges": [
            {"asked": asked[:_TURN], "answer": answer[:_TURN]}
            for asked, answer in _exchanges(view, question)
            if asked or answer
        ],
        "failures": list(dict.fromkeys(mark.category for mark in marks if mark.source != "status")),
        "checks": _checks_asked(view),
    }


def _exchanges(view: RunView, question: str) -> list[tuple[str, str]]:
    """Pair each message that a program read with what it then printed, or else its model said."""
    if view.run.extra.get("chat"):
        return [(turn.document["asked"] or "", turn.document["reply"]) for turn in own_turns(view)]
    if not any(step.kind == "input" for step in view.steps):
        return []
    pairs = [("", "")]
    for step in view.steps:
        if step.kind == "input":
            pairs.append((as_text(plain(value_of(step)) or "").strip(), ""))
        elif step.kind == "model":
            asked, answer = pairs[-1]
            pairs[-1] = (asked if pairs[1:] else question, view.reply(step).text or answer)
    return pairs


def _checks_asked(view: RunView) -> list[str]:
    match view.run.extra.get(TRIAL):
        case {"spec": {"checks": list(checks)}}:
            return list(map(as_text, checks))
    return []
