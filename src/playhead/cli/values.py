"""Values as they are typed on the command line."""

from __future__ import annotations

from typing import Any

import click

from playhead.model.errors import PlayheadError
from playhead.model.pairs import parse_pair
from playhead.model.values import parse_value


def read_value(text: str) -> str:
    """The text itself, or for `@file` that file's. `@@` stands for a first `@`."""
    if not text.startswith("@") or text.startswith("@@"):
        return text.removeprefix("@")
    try:
        with open(text[1:], encoding="utf-8-sig") as file:
            return file.read().rstrip("\n")
    except OSError as error:
        raise PlayheadError(
            f"{text[1:]} cannot be read: {error.strerror}.",
            "A value that starts with @ names a file. For the character itself, write @@.",
        ) from None
    except UnicodeDecodeError:
        raise PlayheadError(f"{text[1:]} is not UTF-8 text.", "Save it as UTF-8.") from None


def read_pair(text: str, flag: str, form: str) -> tuple[str, str]:
    """`NAME=VALUE`, with its value read."""
    name, value = parse_pair(text, flag, form)
    return name, read_value(value)


def read_pairs(
    ctx: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> tuple[str, ...]:
    """The callback of a repeatable option whose pairs go on as text."""
    return tuple("=".join(read_pair(text, option.opts[0], option.metavar or "")) for text in texts)


def read_label(text: str) -> tuple[str, Any]:
    key, value = read_pair(text, "The label", "KEY=VALUE, as in verdict=wrong")
    return key, parse_value(value)
