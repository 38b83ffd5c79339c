"""What stands where a value was redacted: `[REDACTED-email-1]`.

The number counts values in order of appearance, so it says nothing of the value. A process that
redacts while it records cannot share a count with the others, and puts a random series of its own
before the number: `[REDACTED-email-7f3a-1]`.

A *variable's mark* stands for a value of the environment that only looks like a key, and may well
be an id. Its series comes from the variable's name, and its number, which starts with 0, from the
value. So a process that has the value can put it back, and nobody else can ask for it.
"""

from __future__ import annotations

KINDS = ("key", "email", "phone", "card", "home", "pattern", "field")
MARK = "REDACTED-"
# Patterns as text, since most processes that load this never need them compiled.
BARE = rf"{MARK}(?P<kind>{'|'.join(KINDS)})-(?P<series>[0-9a-f]{{4}}-)?[0-9]+"
PLACEHOLDER = rf"(?:\[|%5B){BARE}(?:\]|%5D)"
VARIABLES_MARK = rf"{MARK}key-([0-9a-f]{{4}})-(0[0-9]{{9}})"


def placeholder(kind: str, series: str, number: int) -> str:
    """Format a placeholder. `series` is empty or ends with a hyphen."""
    return f"[{MARK}{kind}-{series}{number}]"


def variables_mark(name: str, value: str) -> str:
    """Return the mark for the value of a variable, or for a part of it."""
    from hashlib import blake2s

    series, digest = (blake2s(each.encode(errors="replace")).hexdigest() for each in (name, value))
    return f"[{MARK}key-{series[:4]}-{int(digest, 16) % 10**9:010}]"
