"""Read a worker's TOML file, and check that this machine can run what it names.

The file lists all that the worker may start, allow and spend.
"""

from __future__ import annotations

import os
import re
import shlex
import socket
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

from typing_extensions import TypedDict

from playhead.dialects.providers import address, parse_dialect
from playhead.executor.plan import parse_policy
from playhead.experiments.spec import MOST_PARALLEL, MOST_RUNS, PARALLEL
from playhead.model.errors import PlayheadError
from playhead.model.http import Body, Request
from playhead.model.paths import format_path
from playhead.model.runs import Run
from playhead.recorder.program import find_executable, require_script
from playhead.team.protocol import ProgramMatch, matches
from playhead.team.worker.policy import WorkerPolicy
from playhead.validation import Misfit, MustBe, validate
from playhead.workspace.location import Workspace
from playhead.workspace.settings import load_settings

FILE_NAME = "playhead-worker.toml"
_EXAMPLE = 'As in:\n    [[programs]]\n    name = "agent.py"\n    command = "agent.py"'


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    """The most that one job may use."""

    trials: int
    parallel: int
    minutes: float
    cost_usd: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class WorkerProgram:
    """A program that the worker may start, and which runs it serves."""

    place: str  # For messages.
    match: ProgramMatch
    command: tuple[str, ...]  # With none, only model calls are sent.
    directory: str
    allow: tuple[str, ...]  # The most that a job may allow.
    env: Mapping[str, str]

    def environment(self) -> dict[str, str]:
        """Return the program's variables, without those that reach the server or a database."""
        kept = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("PLAYHEAD_") or name == "PLAYHEAD_JUDGE"
        }
        return {**kept, **self.env}


@dataclass(frozen=True, slots=True, kw_only=True)
class Configuration:
    """A worker's settings, with defaults filled in and paths made absolute."""

    name: str
    workspace: str
    jobs: int
    stop_seconds: float
    limits: Limits
    models: Mapping[str, Mapping[str, str]]  # By name: `base_url`, `dialect` and `key_env`.
    programs: tuple[WorkerProgram, ...]

    def program_for(self, run: Run) -> WorkerProgram:
        """Return the first program that matches the run, or raise PlayheadError."""
        for program in self.programs:
            if matches(program.match, run.name, run.tags):
                return program
        raise PlayheadError(
            f"The worker {self.name} has no program for the run {run.name!r}.",
            "Add one under [[programs]] in its configuration.",
        )


# The shape of the file.

_NO_NUL = r"^[^\x00]*$"
_NOT_BLANK = r"^\s*[^\s\x00][^\x00]*$"
_Word = Annotated[str, MustBe("text in quotes", pattern=_NO_NUL)]
_Text = Annotated[str, MustBe("text in quotes, and not empty", pattern=_NOT_BLANK)]
_Amount = Annotated[float, MustBe("a number above 0", gt=0, allow_inf_nan=False)]


def _up_to(most: int) -> MustBe:
    return MustBe(f"a whole number from 1 to {most:,}", ge=1, le=most)


class _LimitsShape(TypedDict, total=False):
    trials: Annotated[int, _up_to(MOST_RUNS)]
    parallel: Annotated[int, _up_to(MOST_PARALLEL)]
    minutes: _Amount
    cost_usd: _Amount


class _ModelShape(TypedDict, total=False):
    base_url: _Text
    dialect: _Text
    key_env: _Text


class _ProgramShape(TypedDict, total=False):
    name: _Text
    tags: dict[str, _Text]
    command: Annotated[_Text | list[_Word], MustBe("text or a list")]
    directory: _Text
    allow: Annotated[list[_Word], MustBe('a list, as in ["search", "refund if amount < 5"]')]
    env: dict[str, _Word]


class _FileShape(TypedDict, total=False):
    name: _Text
    workspace: _Text
    jobs: Annotated[int, _up_to(MOST_PARALLEL)]
    stop_seconds: _Amount
    limits: _LimitsShape
    env: dict[str, _Word]
    models: dict[str, _ModelShape]
    programs: list[_ProgramShape]


def read_configuration(path: str) -> Configuration:
    """Read a worker's file and check its form. `require_ready` checks it against this machine."""
    home, top = os.path.dirname(os.path.abspath(path)), _document(path)
    try:
        validate(top, _FileShape)
    except Misfit as misfit:
        raise _explained(misfit, path) from None
    limits, env = top.get("limits", {}), _env(top.get("env", {}), f"{path}: ")
    if not top.get("programs"):
        raise PlayheadError(f"{path} names no program, so this worker could run nothing.", _EXAMPLE)
    return Configuration(
        name=top.get("name", socket.gethostname()),
        workspace=_within(home, top.get("workspace", ".playhead-worker")),
        jobs=top.get("jobs", 2),
        stop_seconds=float(top.get("stop_seconds", 20)),
        limits=Limits(
            trials=limits.get("trials", 200),
            parallel=limits.get("parallel", PARALLEL),
            minutes=float(limits.get("minutes", 60)),
            cost_usd=float(limits.get("cost_usd", 0)) or None,
        ),
        models=top.get("models", {}),
        programs=tuple(
            _program(entry, f"{path}: program {number}: ", home, env)
            for number, entry in enumerate(top["programs"], 1)
        ),
    )


def _program(entry: _ProgramShape, place: str, home: str, env: dict[str, str]) -> WorkerProgram:
    match: ProgramMatch = {"name": entry.get("name", "*"), "tags": entry.get("tags", {})}
    if "name" not in entry and not match["tags"]:
        raise PlayheadError(f"{place}it needs the name or the tags of its runs.", _EXAMPLE)
    command, allow = entry.get("command", []), entry.get("allow", [])
    try:
        words = shlex.split(command) if isinstance(command, str) else command
    except ValueError as error:
        raise PlayheadError(f"{place}command: {error}.") from None
    try:
        parse_policy(allow)
    except PlayheadError as error:
        raise PlayheadError(f"{place}allow: {error.message}", error.hint) from None
    return WorkerProgram(
        place=place,
        match=match,
        command=tuple(words),
        directory=_within(home, entry.get("directory", ".")),
        allow=tuple(allow),
        env={**env, **_env(entry.get("env", {}), place)},
    )


def _env(env: dict[str, str], place: str) -> dict[str, str]:
    for name in env:
        if not name.isidentifier() or name.startswith("PLAYHEAD_"):
            raise PlayheadError(f"{place}env.{name} is not a variable that a program can be given.")
    return env


def _within(home: str, path: str) -> str:
    return os.path.normpath(os.path.join(home, os.path.expanduser(path)))


def _document(path: str) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        with open(path, encoding="utf-8-sig") as file:
            document: dict[str, Any] = tomllib.loads(file.read())
    except FileNotFoundError:
        message = f"There is no {path}, which names the programs that a worker may run."
        raise PlayheadError(message, _EXAMPLE) from None
    except UnicodeDecodeError:
        raise PlayheadError(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from None
    except (OSError, ValueError, RecursionError) as error:
        raise PlayheadError(f"{path} cannot be read: {error}.") from None
    return document


def _explained(misfit: Misfit, path: str) -> PlayheadError:
    """Word a validation error in the terms of a TOML file."""
    place, at, cause, hint = f"{path}: ", misfit.path, misfit.cause, None
    match at:
        case ("programs", int(index), *rest):
            place, at = f"{place}program {index + 1}: ", tuple(rest)
        case ("programs",):
            cause = "it must be tables, each under a line [[programs]]"
    if misfit.keys:
        cause, hint = "there is no such setting", f"There are: {', '.join(misfit.keys)}."
        if at[-1] in _FileShape.__annotations__:
            hint += f" Move {at[-1]} above the first [table]."
        elif misfit.path[0] == "models":
            hint += ' Put a name that holds a dot in quotes: [models."llama-3.1"]'
    message = place + (f"{format_path(at)}: " if at else "") + cause.replace("an object", "a table")
    return PlayheadError(f"{message}.", hint)


def require_ready(configuration: Configuration, path: str) -> None:
    """Raise PlayheadError for what would fail every job, such as a missing script or key."""
    for program in configuration.programs:
        with _at(program.place):
            _require_program(program)
        for name, entry in configuration.models.items():
            with _at(f"{path}: models.{name}: "):
                dialect = parse_dialect(entry.get("dialect", "openai_chat"))
                request = Request(url="", body=Body(), dialect=dialect)
                base_url, key_env = entry.get("base_url"), entry.get("key_env")
                address(request, program.environment(), base_url=base_url, key_env=key_env)
    try:
        Workspace(configuration.workspace).create()
    except OSError as error:
        raise PlayheadError(
            f"{path}: workspace: {configuration.workspace} cannot be made: {error.strerror}."
        ) from None


def _require_program(program: WorkerProgram) -> None:
    if not os.path.isdir(program.directory):
        raise PlayheadError(f"there is no directory {program.directory}.")
    WorkerPolicy(program.allow, load_settings(program.directory)).require_settings()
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
