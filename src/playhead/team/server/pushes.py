"""Takes in what `playhead push` sends. docs/formats.md has the layout of a request."""

from __future__ import annotations

import hashlib
import logging
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError
from typing_extensions import TypedDict

from playhead.archive.database import DatabaseFailure
from playhead.archive.received import Copy
from playhead.importers import playhead_runs
from playhead.importers.source import MOST_BYTES
from playhead.journal.frames import frame_at
from playhead.model.errors import PlayheadError, TooLarge
from playhead.team.server import metrics
from playhead.team.server.auth import Caller

MOST_PIECES = 500
_BATCH_BYTES = 32 << 20  # Unpacked. What is held in memory is stored once it comes to this.

_log = logging.getLogger("playhead")
_Count = Annotated[int, Field(ge=0, lt=2**53, strict=True)]
State = Literal["stored", "known", "deleted", "partial", "refused"]


class PushDocument(TypedDict):
    run: str
    state: State
    have: int
    message: str | None


class _Piece(BaseModel):
    run: str = Field(max_length=64)
    digest: str = Field(pattern="^[0-9a-f]{64}$")
    size: _Count
    start: _Count
    extent: _Count | None

    def answer(self, state: State, have: int = 0, message: str | None = None) -> PushDocument:
        metrics.PUSHED.labels(state).inc()
        return {"run": self.run, "state": state, "have": have, "message": message}


def take(caller: Caller, body: bytes) -> list[PushDocument]:
    """Store a push's pieces. Return an answer for each, once it is on the database's disk."""
    answers: dict[int, PushDocument] = {}
    batch: dict[str, tuple[int, _Piece, Copy]] = {}
    held = 0

    def store() -> None:
        nonlocal held
        pairs = [(piece, copy) for _, piece, copy in batch.values()]
        answers.update(zip((n for n, _, _ in batch.values()), _store(caller, pairs), strict=True))
        batch.clear()
        held = 0

    for n, (piece, data) in enumerate(list(_pieces(body))):
        if piece.run in batch or held > _BATCH_BYTES:
            store()
        try:
            whole = (
                data if piece.size == len(data) and not piece.start else _stage(caller, piece, data)
            )
            if isinstance(whole, int):
                answers[n] = piece.answer("partial", whole)
            else:
                copy, size = _read(piece, whole)
                batch[piece.run] = n, piece, copy
                held += size
        except DatabaseFailure:
            raise
        except PlayheadError as error:
            answers[n] = piece.answer("refused", message=error.message)
    store()
    return [answers[n] for n in sorted(answers)]


def _pieces(body: bytes) -> Iterator[tuple[_Piece, bytes]]:
    at = 0
    for _ in range(MOST_PIECES):
        if at == len(body):
            return
        try:
            record, data, end = frame_at(body, at)
            yield _Piece.model_validate(record), data
        except (ValueError, RecursionError) as error:
            cause = str(error)
            if isinstance(error, ValidationError):
                cause = "{loc}: {msg}".format_map(error.errors()[0])
            raise PlayheadError(
                f"The piece at byte {at} of the request cannot be read: {cause}.",
                "Nothing was stored. Send runs with `playhead push`.",
            ) from None
        at = end
    if at < len(body):
        raise TooLarge(f"The request has over {MOST_PIECES} pieces.", "Send fewer at once.")


def _stage(caller: Caller, piece: _Piece, data: bytes) -> bytes | int:
    """The whole copy if this piece completes it, or else how many of its bytes are here."""
    if piece.size > MOST_BYTES:
        raise TooLarge(f"The run is over {MOST_BYTES >> 20} MiB.")
    place = {"project": caller.project, "digest": piece.digest}
    own = "FROM uploads WHERE project = ? AND digest = ?"
    with caller.database.writing(piece.digest) as tx:
        have = int(tx.value(f"SELECT sum(length(data)) {own}", *place.values()) or 0)
        new = data[have - piece.start :] if piece.start <= have else b""
        if have + len(new) < piece.size:
            if new:
                row = {**place, "start": have, "at": time.time(), "data": new}
                tx.insert("uploads", row)
            return have + len(new)
        # If storing it fails after this, the sender hears of it and starts again.
        earlier = tx.column(f"SELECT data {own} ORDER BY start", *place.values())
        tx.run(f"DELETE {own}", *place.values())
    return b"".join([*earlier, new])


def _read(piece: _Piece, whole: bytes) -> tuple[Copy, int]:
    """With its size when unpacked."""
    if hashlib.sha256(whole).hexdigest() != piece.digest:
        raise PlayheadError("The copy does not match its digest.")
    found = playhead_runs.unpack(whole)
    if [each.run.id for each in found] != [piece.run]:
        raise PlayheadError("The copy does not hold just the run that it names.")
    ((journal, written, recording),) = found
    # It is the team's own run here. Whoever pulls it reads it as a bundle again.
    status = recording.run.status if piece.extent is None else "running"
    run = replace(recording.run, imported=written.imported, status=status)
    copy = Copy(replace(recording, run=run), piece.extent, journal if run == written else None)
    return copy, len(journal)


def _store(caller: Caller, pairs: list[tuple[_Piece, Copy]]) -> list[PushDocument]:
    try:
        fates = caller.archive.put([copy for _, copy in pairs]) if pairs else []
    except DatabaseFailure:
        raise
    except Exception as error:  # One run that cannot be stored must not hold up the others.
        if len(pairs) > 1:
            return [answer for pair in pairs for answer in _store(caller, [pair])]
        piece = pairs[0][0]
        if isinstance(error, PlayheadError):
            return [piece.answer("refused", message=error.message)]
        _log.exception("Run %r could not be stored.", piece.run)
        return [piece.answer("refused", message="The server could not read it. Its log says why.")]
    answers = []
    for (piece, copy), fate in zip(pairs, fates, strict=True):
        metrics.STEPS.inc(len(copy.recording.steps) * (fate == "stored"))
        answers.append(piece.answer(fate, piece.size))
    return answers
