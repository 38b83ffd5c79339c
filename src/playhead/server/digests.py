"""What the lists say of each run, apart from the loaded runs, which a long list would evict."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from playhead.archive.store import Archive, RunSummary
from playhead.inspector.failures import Mark, marks_of
from playhead.inspector.view import RunView
from playhead.server.outline import TurnDocument, turn_document

_MOST = 10_000  # As many as the longest list.


@dataclass(frozen=True, slots=True)
class Digest:
    version: object
    turn: TurnDocument
    marks: list[Mark]


_known: OrderedDict[tuple[Archive, str], Digest] = OrderedDict()
_lock = threading.Lock()


def digests(archive: Archive, runs: Sequence[RunSummary]) -> Iterator[Digest]:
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
