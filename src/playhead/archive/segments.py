"""Journals inside the archive: their exact bytes, as compressed pieces."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import zstandard
from sqlalchemy import Connection, func, select

from playhead.archive import bulk
from playhead.archive.schema import segments
from playhead.model.errors import PlayheadError

_LARGEST = 32 << 20  # Far below any database's limit on one value.


def sizes(connection: Connection, run: int) -> dict[str, int]:
    """How much of each writer's journal is stored."""
    end = func.max(segments.c.start + segments.c.size)
    query = select(segments.c.writer, end).where(segments.c.run == run).group_by(segments.c.writer)
    return {writer: int(size) for writer, size in connection.execute(query)}


def append(connection: Connection, run: int, writer: str, start: int, data: bytes) -> None:
    """The data may end inside a frame. The next segment carries on from that byte."""
    for row in _rows(run, writer, start, data):
        connection.execute(segments.insert(), row)


def replace(connection: Connection, writer: str, journals: Mapping[int, bytes]) -> None:
    """For journals that stand in for others: made from spans, or copied from another machine."""
    own = (segments.c.run.in_(list(journals)), segments.c.writer == writer)
    connection.execute(segments.delete().where(*own))
    rows = [row for run, data in journals.items() for row in _rows(run, writer, 0, data)]
    bulk.insert(connection, segments, rows)


def _rows(run: int, writer: str, start: int, data: bytes) -> Iterator[dict[str, object]]:
    compressor = zstandard.ZstdCompressor(write_checksum=True)
    for at in range(0, len(data), _LARGEST):
        piece = data[at : at + _LARGEST]
        row = {"run": run, "writer": writer, "start": start + at, "size": len(piece)}
        yield {**row, "data": compressor.compress(piece)}


def journals(connection: Connection, run: int) -> dict[str, bytes]:
    """Each writer's journal, in order of their names."""
    query = select(segments.c.writer, segments.c.data).where(segments.c.run == run)
    pieces: dict[str, list[bytes]] = {}
    for writer, data in connection.execute(query.order_by(segments.c.writer, segments.c.start)):
        try:
            pieces.setdefault(writer, []).append(zstandard.decompress(data))
        except zstandard.ZstdError as error:
            raise PlayheadError(
                f"The archive's copy of this run is damaged: {error}.",
                "Restore the archive from a backup. Other runs can still be read.",
            ) from error
    return {writer: b"".join(pieces[writer]) for writer in sorted(pieces)}
