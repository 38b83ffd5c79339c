"""Limits how much repeated history an export writes out.

Every call resends the calls before it. Written out each time, a run of 2,000 turns takes gigabytes.
"""

from __future__ import annotations

MOST_REPEATED = 64 << 20  # Bytes, for each run.


class Allowance:
    """The number of repeated bytes that the export of one run may still write."""

    def __init__(self) -> None:
        self._left = MOST_REPEATED

    def covers(self, size: int) -> bool:
        """Deduct `size`, and return whether it fitted. After one failure, nothing more fits."""
        self._left -= size
        return self._left >= 0
