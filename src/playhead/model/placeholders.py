"""What stands where a value was redacted: `[REDACTED-email-1]`.

The number counts values in order of appearance, so it says nothing of the value. A process that
redacts while it records cannot share a count with the others, and puts a random series of its own
before the number: `[REDACTED-email-7f3a-1]`.
"""

from __future__ import annotations

KINDS = ("key", "email", "phone", "card", "home", "pattern", "field")
MARK = "REDACTED-"
# Patterns as text, since most processes that load this never need them compiled.
BARE = rf"{MARK}(?P<kind>{'|'.join(KINDS)})-(?P<series>[0-9a-f]{{4}}-)?[0-9]+"
PLACEHOLDER = rf"(?:\[|%5B){BARE}(?:\]|%5D)"


def placeholder(kind: str, series: str, number: int) -> str:
    """Format a placeholder. `series` is empty or ends with a hyphen."""
    return f"[{MARK}{kind}-{series}{number}]"
