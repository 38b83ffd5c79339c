"""The frame: a JSON record and some bytes, under one checksum.

    header   the magic bytes and the format version, once per file
    frame    u32 record size, u64 payload size, u32 CRC-32 of the sizes, u32 CRC-32 of the rest,
             the record, the payload

The sizes have a checksum of their own, so that damage is never taken for a write cut short.
The control channel speaks the same frames.
"""

from __future__ import annotations

import json
import struct
from collections.abc import Callable, Mapping
from typing import Any
from zlib import crc32

Record = dict[str, Any]
Fields = Mapping[str, Any]  # A record that is only read, which may be one of `protocol.py`.

VERSION = 1
MAGIC = b"playhead journal "
HEADER = MAGIC + b"%03d\n" % VERSION

_SIZES = struct.Struct("<IQ")
_CHECKS = struct.Struct("<II")
PREFIX_SIZE = _SIZES.size + _CHECKS.size

_refuse = json.JSONEncoder().default
# `JSONEncoder.encode` builds this anew for every value, which takes as long as encoding a record.
_chunks = json.encoder.c_make_encoder(  # type: ignore[attr-defined]
    None, _refuse, json.encoder.encode_basestring, None, ":", ",", False, False, True
)
_decode = json.JSONDecoder().decode


class DamagedFrame(ValueError):
    pass


def dump_json(value: Any) -> bytes:
    """Return a value as compact JSON in UTF-8."""
    # Python text may hold lone surrogates, and `json.loads` reads them back the same way.
    return "".join(_chunks(value, 0)).encode("utf-8", "surrogatepass")


def pack_frame(
    record: Fields, payload: bytes = b"", clean: Callable[[bytes], bytes] = bytes
) -> bytes:
    """Return the frame for a record and its payload. `clean` is applied to the record only."""
    text = clean(dump_json(record))
    sizes = _SIZES.pack(len(text), len(payload))
    return b"".join((sizes, _CHECKS.pack(crc32(sizes), crc32(payload, crc32(text))), text, payload))


def content_size(prefix: bytes) -> int:
    """Return how many bytes of a frame follow its first `PREFIX_SIZE`."""
    if crc32(prefix[: _SIZES.size]) != _CHECKS.unpack_from(prefix, _SIZES.size)[0]:
        raise DamagedFrame("its length is damaged")
    return int(sum(_SIZES.unpack_from(prefix)))


def unpack_frame(prefix: bytes, content: bytes | memoryview) -> tuple[Record, bytes]:
    """Return a frame's record and payload, or raise DamagedFrame."""
    if crc32(content) != _CHECKS.unpack_from(prefix, _SIZES.size)[1]:
        raise DamagedFrame("its checksum does not match")
    split = _SIZES.unpack_from(prefix)[0]
    return _decode(str(content[:split], "utf-8", "surrogatepass")), bytes(content[split:])


def frame_at(data: bytes, at: int) -> tuple[Record, bytes, int]:
    """Return the record and payload of the frame at an offset, and where the next one starts.

    It is for data that must be whole, unlike a journal.
    """
    prefix, start = data[at : at + PREFIX_SIZE], at + PREFIX_SIZE
    if len(prefix) < PREFIX_SIZE:
        raise DamagedFrame("its last frame is cut short")
    end = start + content_size(prefix)
    return *unpack_frame(prefix, data[start:end]), end
