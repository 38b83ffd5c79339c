"""Fetches runs into the local archive. They are as untrusted as any bundle."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import BinaryIO

from playhead.archive.received import Copy
from playhead.archive.store import Archive
from playhead.dialects.wire import Json, as_object
from playhead.importers import playhead_runs
from playhead.importers.playhead_runs import is_run_id
from playhead.importers.source import MOST_BYTES, Source
from playhead.model.errors import PlayheadError
from playhead.replay.compare import placeholder_in
from playhead.system import lock
from playhead.team.client.http import Server, ServerError, patiently
from playhead.team.client.push import Progress, needed_by


@dataclass(frozen=True, slots=True)
class Pulled:
    """The outcome of pulling one run."""

    run: str
    stored: bool  # False if it was here already.
    is_incomplete: bool = False  # A run that its replay needs is not to be had.


def pull(server: Server, archive: Archive, refs: Sequence[str]) -> list[str]:
    """Fetch the runs that the refs name into the archive, and return their ids."""
    return [each.run for each in Puller(server, archive).fetch(named(server, refs))]


def named(server: Server, refs: Sequence[str], *, forks: bool = False) -> list[str]:
    """Ask the server for the ids of the runs that the refs name."""
    ids: list[str] = []
    for ref in refs:
        params = {"ref": ref.encode(errors="replace").decode(), "forks": forks}
        runs = patiently(partial(server.document, "GET", "/v1/runs", params=params)).get("runs")
        found = [as_object(each).get("id") for each in runs] if isinstance(runs, list) else []
        if not found or not all(isinstance(each, str) and is_run_id(each) for each in found):
            raise server.stranger("something other than a list of runs")
        ids += map(str, found)
    return list(dict.fromkeys(ids))


@dataclass(frozen=True, slots=True)
class Puller:
    """Downloads runs into an archive, resuming a download that was interrupted."""

    server: Server
    archive: Archive
    progress: Progress = lambda *_: None

    def fetch(self, ids: Sequence[str]) -> Iterator[Pulled]:
        """Download and store each run. A host's run also brings those that its replay needs."""
        is_here = dict.fromkeys(ids, True)
        for run_id in ids:
            copy = self._copy(run_id)
            needed = needed_by(copy.recording.run)
            is_here |= {each: self._bring(each) for each in needed if each not in is_here}
            (fate,) = self.archive.put([self._sparing_labels(copy)])
            yield Pulled(run_id, fate == "stored", is_incomplete=not all(map(is_here.get, needed)))

    def _sparing_labels(self, copy: Copy) -> Copy:
        """Drop a copy's redacted labels if the run was recorded here, so that
        the real ones stay.
        """
        run, steps = copy.recording.run, copy.recording.steps
        labels = [run.labels, *(step.extra.get("labels") for step in steps)]
        here = placeholder_in(labels) and self.archive.unlisted(run.id)
        if not here or here.run.imported:
            return copy
        steps = tuple(
            replace(step, extra={**step.extra, "labels": _whole(step.extra.get("labels", {}))})
            for step in steps
        )
        run = replace(run, labels=_whole(run.labels))
        return replace(copy, recording=replace(copy.recording, run=run, steps=steps))

    def _bring(self, run_id: str) -> bool:
        try:
            self.archive.put([self._sparing_labels(self._copy(run_id))])
        except ServerError as error:
            if error.status != 404:
                raise
            return self.archive.unlisted(run_id) is not None
        return True

    def _copy(self, run_id: str) -> Copy:
        with self._part(run_id) as part:
            extent = patiently(partial(self._download, run_id, part))
            part.seek(0)
            data = part.read().partition(b"\n")[2]
            part.truncate(0)  # Sound or not, it is not to be resumed.
        try:
            recordings = playhead_runs.read(Source(data, run_id))
        except PlayheadError as error:
            raise PlayheadError(f"Run {run_id}: {error.message}", error.hint) from None
        if [each.run.id for each in recordings] != [run_id]:
            raise self.server.stranger(f"another run than {run_id}")
        (recording,) = recordings
        if extent is not None:  # A bundle's reader takes an open run for interrupted.
            recording = replace(recording, run=replace(recording.run, status="running"))
        return Copy(recording, extent)

    def _download(self, run_id: str, part: BinaryIO) -> int | None:
        """Download the rest of a run into `part`, and return the copy's extent.

        The file has a line with the ETag, and then the bytes so far.
        """
        part.seek(0)
        tag = part.readline()
        # The last byte is fetched again, so that there is always a range to ask for.
        have = max(part.seek(0, os.SEEK_END) - len(tag) - 1, 0) if tag.strip() else 0
        headers = {b"accept-encoding": b"identity"}
        if have and tag.isascii() and tag.strip().decode().isprintable():
            headers |= {b"range": b"bytes=%d-" % have, b"if-range": tag.strip()}
        with self.server.stream("GET", f"/v1/runs/{run_id}", headers=headers) as answer:
            if answer.status_code == 206:
                part.truncate(len(tag) + have)
            else:
                have = part.truncate(0)
                part.write(answer.headers.get("etag", "").encode() + b"\n")
            size = have + (_number(answer.headers.get("content-length", "")) or 0)
            for chunk in answer.iter_bytes():
                have += part.write(chunk)
                part.flush()
                if max(have, size) > MOST_BYTES:
                    part.truncate(0)
                    raise self.server.stranger(f"a run of over {MOST_BYTES >> 20} MiB")
                self.progress(run_id, have, max(have, size))
            return _number(answer.headers.get("x-playhead-extent", ""))

    @contextmanager
    def _part(self, run_id: str) -> Iterator[BinaryIO]:
        """Open and lock the file for a run's partial download, so that
        concurrent pulls take turns.
        """
        path = os.path.join(self.archive.workspace.downloads, f"{run_id}.part")
        try:
            os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
            with open(path, "a+b") as part:
                lock(part.fileno())
                try:
                    yield part
                finally:
                    if not part.seek(0, os.SEEK_END):
                        with suppress(FileNotFoundError):
                            os.unlink(path)
        except OSError as error:
            raise PlayheadError(
                f"Cannot write {path}: {error.strerror}.",
                "Make room, or set PLAYHEAD_DIR to a directory that you can write.",
            ) from None


def _whole(labels: Json) -> Json:
    return {name: value for name, value in labels.items() if not placeholder_in([name, value])}


def _number(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) < 17 else None
