"""Reads a passphrase from the environment or the terminal. A command line would show it to all."""

from __future__ import annotations

import os
import sys

import click


def read_passphrase(*, confirm: bool = False) -> str | None:
    """Return the passphrase from the environment, or ask for it if stdin is a terminal."""
    from playhead.importers.encrypted import PASSPHRASE_VARIABLE

    if (given := os.environ.get(PASSPHRASE_VARIABLE)) or not sys.stdin.isatty():
        return given
    return str(click.prompt("Passphrase", hide_input=True, confirmation_prompt=confirm, err=True))
