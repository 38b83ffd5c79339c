"""Parses `NAME=VALUE`, as it is typed after a flag."""

from __future__ import annotations

from playhead.model.errors import PlayheadError


def parse_pair(text: str, flag: str, form: str) -> tuple[str, str]:
    """Split `NAME=VALUE` at the first `=`. `flag` and `form` are used in the error message."""
    name, equals, value = text.partition("=")
    if not (name.strip() and equals):
        raise PlayheadError(f"{flag} {text!r} is not of the form {form}.")
    return name.strip(), value
