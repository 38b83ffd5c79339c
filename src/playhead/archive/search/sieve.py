"""A Bloom filter of the pairs and triples of words in a document. Its layout is stored."""

from __future__ import annotations

from zlib import crc32

from playhead.archive.search.index import SHORTEST_PREFIX

# There is a byte for each group, and a group sets two bits of one byte.
_MASKS = [1 << first | 1 << second for first in range(8) for second in range(first)]
_MODULUS = 2**31 - 1


def of_document(words: list[str]) -> bytearray:
    hashes = _hashes(words)
    sieve = bytearray(size := len(hashes) | 1)
    for each in hashes:
        sieve[each % size] |= _MASKS[(each >> 16) % len(_MASKS)]
    return sieve


def of_query(words: list[str]) -> list[tuple[int, int]]:
    """Where these words are in a row, each of these bytes, modulo the size, has these bits set."""
    return [(each, _MASKS[(each >> 16) % len(_MASKS)]) for each in sorted(_hashes(words))]


def _hashes(words: list[str]) -> set[int]:
    # Of a group's last word only the start counts, since a query may end with no more of it.
    sums = {w: (crc32(w.encode()), crc32(w[:SHORTEST_PREFIX].encode())) for w in set(words)}
    whole, start = zip(*map(sums.__getitem__, words), strict=True)
    pairs = zip(whole, start[1:], strict=False)
    triples = zip(whole, whole[1:], start[2:], strict=False)
    return {(a * 31 + b) % _MODULUS for a, b in pairs} | {
        (a * 8191 + b * 127 + c) % _MODULUS for a, b, c in triples
    }
