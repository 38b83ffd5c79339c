"""Sends copies of runs: many small ones in a request, and a large one in pieces."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

from playhead.dialects.wire import Json, as_object
from playhead.exporters import bundle
from playhead.importers.playhead_runs import is_run_id
from playhead.journal.frames import pack_frame
from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording, Run
from playhead.team.client.http import Server, ServerError, patiently

PIECE_BYTES = 900_000  # With its records, a request stays under the 1 MiB that proxies often allow.
ONLY_LABELS = 0  # The extent of a copy that is to replace no other.
_MOST_PIECES = 200
_MOST_SETBACKS = 5
_FINAL = ("stored", "known", "deleted", "refused")

# `failed`: the server broke on this run. Unlike `refused`, it may go well another time.
State = Literal["stored", "known", "deleted", "refused", "failed"]
Progress = Callable[[str, int, int], object]  # A run's id, the bytes that have arrived, and all.


@dataclass(frozen=True)
class Parcel:
    """One copy of a run, packed for sending."""

    run: str
    data: bytes  # A bundle of that one run.
    extent: int | None  # None if the run has ended. Else a greater one replaces this copy.

    @classmethod
    def of(cls, recording: Recording, extent: int | None = None) -> Parcel:
        """Pack a recording. A running one gets the current extent unless one is given."""
        if extent is None and recording.run.status == "running":
            extent = extent_now()
        return cls(recording.run.id, b"".join(bundle.write([recording], quick=True)), extent)

    @cached_property
    def _digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    def piece(self, start: int, size: int) -> bytes:
        """Return the frame that carries `size` bytes of the bundle from `start`."""
        record = {"run": self.run, "digest": self._digest, "size": len(self.data)}
        record |= {"start": start, "extent": self.extent}
        return pack_frame(record, self.data[start : start + size])


@dataclass(frozen=True, slots=True)
class Receipt:
    """What the server did with one run."""

    run: str
    state: State
    message: str | None = None

    @property
    def arrived(self) -> bool:
        """Whether there is no need to send the run again."""
        return self.state in ("stored", "known", "deleted")


def extent_now() -> int:
    """Return the extent for a copy that is read now: the time in milliseconds.

    A journal only grows, so the time of reading orders its copies, even those that are alike.
    """
    return int(time.time() * 1000)


def push(server: Server, recordings: Iterable[Recording]) -> list[Receipt]:
    """Send recordings as they are, without redacting them, and return the receipts.

    If one did not arrive, raise after sending the others.
    """
    receipts = list(Courier(server).deliver(map(Parcel.of, recordings)))
    for each in receipts:
        if not each.arrived:
            raise PlayheadError(f"The server did not take run {each.run}: {each.message}")
    return receipts


@dataclass(frozen=True, slots=True)
class Courier:
    """Sends parcels to a server."""

    server: Server
    progress: Progress = lambda *_: None

    def deliver(self, parcels: Iterable[Parcel]) -> Iterator[Receipt]:
        """Send the parcels and yield a receipt for each, in order, holding only
        one batch at a time.
        """
        batch: list[Parcel] = []
        size = 0
        for parcel in parcels:
            if batch and (size + len(parcel.data) > PIECE_BYTES or len(batch) == _MOST_PIECES):
                yield from self._guarded(batch)
                batch, size = [], 0
            batch.append(parcel)
            size += len(parcel.data)
        if batch:
            yield from self._guarded(batch)

    def _guarded(self, batch: Sequence[Parcel]) -> list[Receipt]:
        """Send a batch, halving it on a 413 or 500 so that one bad run holds up no other."""
        try:
            return self._sent(batch)
        except ServerError as error:
            if error.status not in (413, 500):
                raise
            if len(batch) == 1:
                return [Receipt(batch[0].run, "failed", error.message)]
        half = len(batch) // 2
        return self._guarded(batch[:half]) + self._guarded(batch[half:])

    def _sent(self, batch: Sequence[Parcel]) -> list[Receipt]:
        # Of a large one, it is first asked how much the server has.
        sizes = [len(each.data) if len(each.data) <= PIECE_BYTES else 0 for each in batch]
        answers = self._post([each.piece(0, size) for each, size in zip(batch, sizes, strict=True)])
        return list(map(self._finished, batch, answers))

    def _finished(self, parcel: Parcel, answer: Json) -> Receipt:
        furthest, setbacks = -1, 0
        while answer.get("state") == "partial":
            have = answer.get("have")
            if not isinstance(have, int) or not 0 <= have <= len(parcel.data):
                raise self.server.stranger("an offset that the run does not have")
            setbacks += have <= furthest
            if setbacks > _MOST_SETBACKS:
                return Receipt(parcel.run, "failed", "It does not keep the pieces that it gets.")
            furthest = max(furthest, have)
            self.progress(parcel.run, have, len(parcel.data))
            (answer,) = self._post([parcel.piece(have, PIECE_BYTES)])
        if answer.get("run") != parcel.run or answer.get("state") not in _FINAL:
            raise self.server.stranger("a receipt that cannot be read")
        message = answer.get("message")
        return Receipt(parcel.run, answer["state"], message if isinstance(message, str) else None)

    def _post(self, pieces: list[bytes]) -> list[Json]:
        headers = {"content-type": "application/octet-stream"}
        post = partial(
            self.server.document, "POST", "/v1/runs", content=b"".join(pieces), headers=headers
        )
        answers = patiently(post).get("runs")
        if not isinstance(answers, list) or len(answers) != len(pieces):
            raise self.server.stranger("something other than receipts")
        return list(map(as_object, answers))


# Which runs belong together.


def needed_by(run: Run) -> list[str]:
    """Return the ids of the runs that its replay needs: its host's start-up, and earlier work.

    Each id's form is checked, since the run may have come from anywhere.
    """
    ids = (run.program.start_up, *run.program.builds_on) if run.program else ()
    return [each for each in dict.fromkeys(ids) if each and is_run_id(each)]
