"""The runs to export, each with the labels that the archive keeps beside it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from playhead.archive.labelling import on_their_steps
from playhead.archive.store import Archive, RunFilter
from playhead.model.errors import NoSuchRun
from playhead.model.runs import Recording
from playhead.model.values import tagged


def select(archive: Archive, refs: Sequence[str], *, forks: bool = False) -> list[Recording]:
    return [labelled(archive, run_id) for run_id in select_ids(archive, refs, forks=forks)]


def select_ids(archive: Archive, refs: Sequence[str], *, forks: bool = False) -> list[str]:
    """A run comes before its forks, and theirs."""
    ids = list(dict.fromkeys(run_id for ref in refs for run_id in _named(archive, ref)))
    for run_id in ids if forks else ():
        ids += [each for each in _oldest_first(archive, parent_run=run_id) if each not in ids]
    return ids


def labelled(archive: Archive, run_id: str) -> Recording:
    """A step's labels travel in its `extra`, from where `Archive.add` takes them."""
    stored = archive.stored(run_id)
    recording = on_their_steps(stored.recording, stored.step_labels)
    labels = {name: tagged(value) for name, value in stored.summary.labels.items()}
    return replace(recording, run=replace(recording.run, labels=labels))


def _named(archive: Archive, ref: str) -> list[str]:
    if not ref.startswith("session:"):
        return [archive.resolve(ref)]
    session = ref.removeprefix("session:")
    if ids := _oldest_first(archive, session=session):
        return ids
    raise NoSuchRun(f"No run has the session {session!r}.", "`playhead list` shows the runs.")


def _oldest_first(
    archive: Archive, session: str | None = None, parent_run: str | None = None
) -> list[str]:
    found = archive.runs(RunFilter(session=session, parent_run=parent_run, limit=None))
    return [run.id for run in reversed(found)]
