"""Data goes to stdout and remarks to stderr. Recorded text never controls the terminal."""

from __future__ import annotations

import json
import re
import sys
from typing import Any

import click

from playhead.cli.remarks import BLOCKED, DIVERGED, FAILED, UNSAFE, USAGE, harmless, remark

__all__ = [
    "BLOCKED",
    "DIVERGED",
    "FAILED",
    "USAGE",
    "harmless",
    "json_option",
    "print_json",
    "remark",
]

_MOST_INDENTED = 500_000  # Characters. Indenting is slow, and only a script reads more.

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def print_json(document: Any) -> None:
    """Print a document on stdout, with anything that a terminal would obey escaped."""
    is_narrow = (sys.stdout.encoding or "").lower() != "utf-8"
    text = json.dumps(document, ensure_ascii=is_narrow)
    if len(text) <= _MOST_INDENTED:
        text = json.dumps(document, indent=2, ensure_ascii=is_narrow)
    click.echo(re.sub(UNSAFE, lambda found: f"\\u{ord(found[0]):04x}", text))
