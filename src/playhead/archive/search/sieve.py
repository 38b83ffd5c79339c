"""A Bloom filter of the pairs and triples of words in a document. Its layout is stored."""

from __future__ import annotations

from zlib import crc32

from playhead.archive.search.index import SHORTEST_PREFIX

_BITS_EACH = 6  # With two hashes, one stranger in twelve gets through.


def of_document(words: list[str]) -> bytearray:
    hashes = hashes_of(words)
    sieve = bytearray(len(hashes) * _BITS_EACH // 16 + 1)
    bits = len(sieve) * 8
    for each in hashes:
        bit = each % bits
        sieve[bit >> 3] |= 1 << (bit & 7)
    return sieve


def hashes_of(words: list[str]) -> list[int]:
    """Each stands for a bit, modulo the filter's size, that is set if the words are in a row."""
    # Of a group's last word only the start counts, since a query may end with no more of it.
    starts = [word[:SHORTEST_PREFIX] for word in words]
    groups = {
        *zip(words, starts[1:], strict=False),
        *zip(words, words[1:], starts[2:], strict=False),
    }
    sums = [crc32(" ".join(group).encode()) for group in groups]
    return [each >> 1 for each in sums] + [each * 0x9E3779B1 >> 20 & 0x7FFFFFFF for each in sums]
