"""Finds what would fail every job, before one is taken."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from playhead.dialects.choosing import parse_dialect
from playhead.dialects.providers import address
from playhead.executor.programs import find_executable, require_script
from playhead.model.body import Body
from playhead.model.errors import PlayheadError
from playhead.model.http import Request
from playhead.worker.configuration import Configuration, Program
from playhead.worker.policy import Ceiling
from playhead.workspace.location import Workspace
from playhead.workspace.settings import load_settings


def require_ready(configuration: Configuration, path: str) -> None:
    for program in configuration.programs:
        with _at(program.place):
            _require_program(program)
        for name, entry in configuration.models.items():
            with _at(f"{path}: models.{name}: "):
                dialect = parse_dialect(entry.get("dialect", "openai_chat"))
                request = Request(url="", body=Body(), dialect=dialect)
                where = {key: entry.get(key) for key in ("base_url", "key_env")}
                address(request, program.environment(), **where)
    try:
        Workspace(configuration.workspace).create()
    except OSError as error:
        raise PlayheadError(
            f"{path}: workspace: {configuration.workspace} cannot be made: {error.strerror}."
        ) from None


def _require_program(program: Program) -> None:
    if not os.path.isdir(program.directory):
        raise PlayheadError(f"there is no directory {program.directory}.")
    Ceiling(program.allow, load_settings(program.directory)).require_settings()
    if not program.command:
        return
    first, *rest = program.command
    script = re.sub(r":[\w.]+$", "", first)  # Without the function, if it names one.
    if script.endswith(".py"):
        require_script(script, program.directory)
    elif rest and rest[0].endswith(".py") and os.path.basename(first).startswith("python"):
        require_script(rest[0], program.directory)
    executable = "python" if script != first or script.endswith(".py") else first
    find_executable(executable, program.environment(), program.directory)


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except PlayheadError as error:
        raise PlayheadError(
            place + error.message.replace("--base-url", "base_url"), error.hint
        ) from None
