"""Fingerprints: 8 bits of a salted hash, kept in place of a value that is not stored.

They tell another value from it 255 times in 256. One in 256 of all values has the same bits, so
they do not identify it. A value has to keep its salt, or its fingerprints would add up.
"""

from __future__ import annotations

import hashlib

ANY_VALUE = "*"  # In place of the fingerprint of what holds a credential or a placeholder.


def fingerprint(salt: str, value: str) -> str:
    """Return a value's fingerprint, as two hexadecimal digits."""
    return hashlib.sha256(f"{salt}\0{value}".encode(errors="surrogatepass")).hexdigest()[:2]
