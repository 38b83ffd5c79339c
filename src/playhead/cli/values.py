"""Values as they are typed on the command line."""

from __future__ import annotations

import re
from typing import Any

from playhead.model.errors import PlayheadError
from playhead.model.values import parse_json, parse_pair, parse_typed

_LONGEST_SCRIPT = 4 << 20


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


def read_script(path: str) -> tuple[str, ...]:
    """Return the user's turns in a file, or for `-` in stdin: one a line, or a JSON list."""
    name = "The piped script" if path == "-" else path
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
            data = file.read(_LONGEST_SCRIPT + 1)
        if len(data) > _LONGEST_SCRIPT:
            raise PlayheadError(f"{name} is over {_LONGEST_SCRIPT >> 20} MiB.")
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except OSError as error:
        raise PlayheadError(f"{name} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise PlayheadError(f"{name} is not UTF-8 text.", "Save it as UTF-8.")
    turns: Any = [line.rstrip() for line in re.split(r"\r\n?|\n", text) if line.strip()]
    if path.lower().endswith(".json") or re.match(r'\s*\[\s*["{]', text):
        turns = parse_json(text, name)
    if not (turns and isinstance(turns, list) and all(isinstance(turn, str) for turn in turns)):
        raise PlayheadError(
            f"{name} has no list of turns.",
            'Write one a line, or JSON such as ["Yes", "No"].',
        )
    return tuple(turns)


def read_pair(text: str, flag: str, form: str) -> tuple[str, str]:
    """Split `NAME=VALUE`, and read its value as `read_value` does."""
    name, value = parse_pair(text, flag, form)
    return name, read_value(value)


def read_label(text: str) -> tuple[str, Any]:
    """Split `KEY=VALUE`. The value is JSON or text."""
    key, value = read_pair(text, "The label", "KEY=VALUE, as in verdict=wrong")
    return key, parse_typed(value, f"The label {key}", "")
