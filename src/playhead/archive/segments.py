"""Journals inside the archive: their exact bytes, as compressed pieces."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from io import BytesIO

import zstandard

from playhead.archive import sql
from playhead.archive.sql import Transaction
from playhead.model.errors import PlayheadError

LARGEST = 4 << 20  # Bytes in a piece, which is held in memory several times on its way.


def sizes(tx: Transaction, run: int) -> dict[str, int]:
    """Return how many bytes of each writer's journal are stored."""
    query = "SELECT writer, max(start + size) FROM segments WHERE run = ? GROUP BY writer"
    return dict(tx.run(query, run))


def append(tx: Transaction, run: int, writer: str, start: int, data: bytes) -> None:
    """Store more bytes of a writer's journal, from the offset `start`. They may end in a frame."""
    for row in _rows(run, writer, start, data):
        tx.insert("segments", row)


def replace(tx: Transaction, writer: str, journals: Mapping[int, bytes]) -> None:
    """Replace one writer's whole journal in each run, as for received spans or a pushed copy."""
    own = f"writer = ? AND run IN {sql.marks(journals)}"
    tx.run(f"DELETE FROM segments WHERE {own}", writer, *journals)
    rows = [row for run, data in journals.items() for row in _rows(run, writer, 0, data)]
    tx.insert("segments", *rows)


def _rows(run: int, writer: str, start: int, data: bytes) -> Iterator[dict[str, object]]:
    compressor = zstandard.ZstdCompressor(write_checksum=True)
    for at in range(0, len(data), LARGEST):
        piece = data[at : at + LARGEST]
        row = {"run": run, "writer": writer, "start": start + at, "size": len(piece)}
        yield {**row, "data": compressor.compress(piece)}


def journals(tx: Transaction, run: int) -> dict[str, bytes]:
    """Return each writer's journal, in the order of their names."""
    query = "SELECT writer, data FROM segments WHERE run = ? ORDER BY writer, start"
    pieces: dict[str, BytesIO] = {}
    for writer, data in tx.run(query, run):
        try:
            pieces.setdefault(writer, BytesIO()).write(zstandard.decompress(data))
        except zstandard.ZstdError as error:
            raise PlayheadError(
                f"The archive's copy of this run is damaged: {error}.",
                "Restore the archive from a backup. Other runs can still be read.",
            ) from error
    return {writer: pieces[writer].getvalue() for writer in sorted(pieces)}


def one_by_one(tx: Transaction, run: int) -> Iterator[bytes]:
    """Yield each writer's journal, and hold none that has been yielded."""
    left = journals(tx, run)
    return map(left.pop, list(left))
