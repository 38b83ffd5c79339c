"""Unpacks gzip, deflate, Zstandard and zip data, within a limit."""

from __future__ import annotations

import copy
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import zstandard

from playhead.model.errors import PlayheadError, TooLarge

_DECODERS: dict[str, Callable[[], Any]] = {
    "gzip": lambda: zlib.decompressobj(zlib.MAX_WBITS | 16),
    "deflate": zlib.decompressobj,
    "zstd": lambda: zstandard.ZstdDecompressor().decompressobj(),
}
ENCODINGS = tuple(_DECODERS)
ZIP_MAGIC = b"PK\x03\x04"

_MAGIC = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"}
_AT_ONCE = 512  # Zstandard can make 16 MiB of this many bytes.
_ZIP_ZSTD = 93  # A method that `zipfile` knows only from Python 3.14.
_AGAIN = "Copy or send it again."


def decompressed(data: bytes, most: int, encoding: str | None = None) -> bytes:
    """Unpack data of up to `most` bytes. With no encoding, its first bytes say if it is packed."""
    encoding = encoding or next((v for k, v in _MAGIC.items() if data.startswith(k)), None)
    if encoding is None:
        return data
    size = 0
    for piece in _pieces(data, encoding):  # Measured first, so that a refusal takes no memory.
        _check_size(size := size + len(piece), most)
    plain = io.BytesIO()
    plain.writelines(_pieces(data, encoding))
    return plain.getvalue()


def _check_size(size: int, most: int) -> None:
    if size > most:
        raise TooLarge(f"It unpacks to over {most >> 20} MiB.", "Export fewer traces at once.")


def _pieces(data: bytes, encoding: str) -> Iterator[bytes]:
    """Files that were joined with `cat` have several streams, one after another."""
    decoder = _DECODERS[encoding]()
    try:
        for at in range(0, len(data), _AT_ONCE):
            chunk = data[at : at + _AT_ONCE]
            while chunk := chunk.lstrip(b"\0") if decoder.eof else chunk:
                decoder = _DECODERS[encoding]() if decoder.eof else decoder
                yield decoder.decompress(chunk)
                chunk = decoder.unused_data
    except (zlib.error, zstandard.ZstdError) as error:
        raise PlayheadError(f"The {encoding} data is damaged: {error}.", _AGAIN) from None
    if not decoder.eof:
        raise PlayheadError(f"The {encoding} data is damaged: it is cut off.", _AGAIN)


class Zip:
    """The files in a zip archive. Of several with one name, the last counts."""

    _DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError)

    def __init__(self, data: bytes, most: int) -> None:
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(data))
        except self._DAMAGE as error:
            raise PlayheadError(f"The zip file is damaged or cut off: {error}.", _AGAIN) from None
        self.names = list(dict.fromkeys(self._archive.namelist()))
        _check_size(sum(self._archive.getinfo(name).file_size for name in self.names), most)

    def read(self, name: str) -> bytes:
        """Return one file's bytes."""
        entry = self._archive.getinfo(name)
        try:
            if entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                with self._archive.open(entry) as file:
                    return file.read(entry.file_size + 1)
            if entry.compress_type != _ZIP_ZSTD:
                raise ValueError("it is packed with neither deflate nor Zstandard")
            packed = copy.copy(entry)
            packed.compress_type, packed.file_size = zipfile.ZIP_STORED, entry.compress_size
            del packed.CRC  # It is that of the unpacked bytes.
            data = decompressed(self._archive.read(packed), entry.file_size, "zstd")
            if zlib.crc32(data) != entry.CRC:
                raise ValueError("its checksum does not match")
            return data
        except (*self._DAMAGE, TooLarge) as error:
            cause = "it is longer than it says" if isinstance(error, TooLarge) else error
            raise PlayheadError(f"{name[:80]} cannot be unpacked: {cause}.", _AGAIN) from None
