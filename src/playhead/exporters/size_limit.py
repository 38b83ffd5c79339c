"""How much repeated history an export spells out.

Every call resends the calls before it. Written out each time, a run of 2,000 turns takes gigabytes.
"""

from __future__ import annotations

MOST_REPEATED = 64 << 20  # Bytes, for each run.


class Allowance:
    def __init__(self) -> None:
        self._left = MOST_REPEATED

    def covers(self, size: int) -> bool:
        """Takes that much. Once it has run out, it covers nothing more."""
        self._left -= size
        return self._left >= 0
