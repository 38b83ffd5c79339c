"""Writes a `.playhead` bundle. docs/formats.md has its layout."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence

import zstandard

from playhead.importers.playhead_runs import HEADER, SIZE_BYTES
from playhead.importers.source import MOST_BYTES
from playhead.journal.frames import pack_frame
from playhead.journal.recordings import write_recording
from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording

# A long window, so that a fork costs only what it does not share with its parent.
_EFFORT = zstandard.ZstdCompressionParameters.from_level(10, window_log=27, enable_ldm=True)
_QUICK = zstandard.ZstdCompressionParameters.from_level(3)


def write(recordings: Sequence[Recording], *, quick: bool = False) -> list[bytes]:
    """Return the bytes of a bundle of these runs. Raise if they are over the size limit.

    `quick` compresses less, for a run that is sent and unpacked at once.
    """
    frames = b"".join(
        pack_frame({"t": "journal", "run": each.run.id}, write_recording(each))
        for each in recordings
    )
    if len(frames) > MOST_BYTES:
        raise PlayheadError(
            f"These runs hold over {MOST_BYTES >> 20} MiB, which is more than a bundle may.",
            "Export fewer at once.",
        )
    compressor = zstandard.ZstdCompressor(compression_params=_QUICK if quick else _EFFORT)
    return [sealed(compressor.compress(frames))]


def sealed(content: bytes) -> bytes:
    """Put a bundle's header, size and checksum in front of its compressed content."""
    head = HEADER + len(content).to_bytes(SIZE_BYTES, "little")
    return head + hashlib.sha256(head + content).digest() + content
