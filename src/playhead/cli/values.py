"""Values as they are typed on the command line."""

from __future__ import annotations

from typing import Any

from playhead.model.errors import PlayheadError
from playhead.model.values import parse_json, parse_pair, parse_typed


def read_value(text: str) -> str:
    """Return the text itself, or for `@file` that file's. `@@` stands for a first `@`."""
    if not text.startswith("@") or text.startswith("@@"):
        return text.removeprefix("@")
    try:
        with open(text[1:], encoding="utf-8-sig") as file:
            held = file.read().rstrip("\n")
    except OSError as error:
        raise PlayheadError(
            f"{text[1:]} cannot be read: {error.strerror}.",
            "A value that starts with @ names a file. For the character itself, write @@.",
        ) from None
    except UnicodeDecodeError:
        raise PlayheadError(f"{text[1:]} is not UTF-8 text.", "Save it as UTF-8.") from None
    if text.lower().endswith(".json"):
        parse_json(held, text[1:])
    return held


def read_pair(text: str, flag: str, form: str) -> tuple[str, str]:
    """Split `NAME=VALUE`, and read its value as `read_value` does."""
    name, value = parse_pair(text, flag, form)
    return name, read_value(value)


def read_label(text: str) -> tuple[str, Any]:
    """Split `KEY=VALUE`. The value is JSON or text."""
    key, value = read_pair(text, "The label", "KEY=VALUE, as in verdict=wrong")
    return key, parse_typed(value, f"The label {key}", "")
