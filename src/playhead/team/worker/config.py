"""A worker's TOML file: all that it may start, allow and spend."""

from __future__ import annotations

import math
import os
import re
import shlex
import socket
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from playhead.dialects.choosing import parse_dialect
from playhead.dialects.providers import address
from playhead.executor.plan import parse_policy
from playhead.executor.program import find_executable, require_script
from playhead.experiments.spec import MOST_PARALLEL, MOST_RUNS, PARALLEL
from playhead.model.body import Body
from playhead.model.errors import PlayheadError
from playhead.model.http import Request
from playhead.model.runs import Run
from playhead.team.protocol import Match, matches
from playhead.team.worker.policy import Ceiling
from playhead.workspace.location import Workspace
from playhead.workspace.settings import load_settings

FILE_NAME = "playhead-worker.toml"
_EXAMPLE = 'As in:\n    [[programs]]\n    name = "agent.py"\n    command = "agent.py"'
_KEYS = ("name", "workspace", "jobs", "stop_seconds", "limits", "env", "models", "programs")


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    """For each job."""

    trials: int
    parallel: int
    minutes: float
    cost_usd: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Program:
    place: str  # For messages.
    match: Match
    command: tuple[str, ...]  # With none, only model calls are sent.
    directory: str
    allow: tuple[str, ...]  # The most that a job may allow.
    env: Mapping[str, str]

    def environment(self) -> dict[str, str]:
        """The worker's own, without the way to its server or a database."""
        kept = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("PLAYHEAD_") or name == "PLAYHEAD_JUDGE"
        }
        return {**kept, **self.env}


@dataclass(frozen=True, slots=True, kw_only=True)
class Configuration:
    name: str
    workspace: str
    jobs: int
    stop_seconds: float
    limits: Limits
    models: Mapping[str, Mapping[str, str]]  # By name: `base_url`, `dialect` and `key_env`.
    programs: tuple[Program, ...]

    def program_for(self, run: Run) -> Program:
        for program in self.programs:
            if matches(program.match, run.name, run.tags):
                return program
        raise PlayheadError(
            f"The worker {self.name} has no program for the run {run.name!r}.",
            "Add one under [[programs]] in its configuration.",
        )


def read_configuration(path: str) -> Configuration:
    """Checks its form. `readiness` checks it against this machine."""
    home = os.path.dirname(os.path.abspath(path))
    top = _Table(_document(path), f"{path}: ", _KEYS)
    limits = top.table("limits", ("trials", "parallel", "minutes", "cost_usd"))
    models, env = top.table("models"), _env(top)
    entries = top.get("programs", [], _is_tables, "tables, each under a line [[programs]]")
    if not entries:
        raise PlayheadError(f"{path} names no program, so this worker could run nothing.", _EXAMPLE)
    return Configuration(
        name=top.text("name", socket.gethostname()),
        workspace=_within(home, top.text("workspace", ".playhead-worker")),
        jobs=top.count("jobs", 2, MOST_PARALLEL),
        stop_seconds=top.amount("stop_seconds", 20),
        limits=Limits(
            trials=limits.count("trials", 200, MOST_RUNS),
            parallel=limits.count("parallel", PARALLEL, MOST_PARALLEL),
            minutes=limits.amount("minutes", 60),
            cost_usd=limits.amount("cost_usd", 0) or None,
        ),
        models={
            name: models.table(name, ("base_url", "dialect", "key_env")).texts()
            for name in models.values
        },
        programs=tuple(
            _program(entry, f"{path}: program {number}: ", home, env)
            for number, entry in enumerate(entries, 1)
        ),
    )


def _program(entry: dict[str, Any], place: str, home: str, env: dict[str, str]) -> Program:
    table = _Table(entry, place, ("name", "tags", "command", "directory", "allow", "env"))
    match: Match = {"name": table.text("name", "*"), "tags": table.table("tags").texts()}
    if "name" not in entry and not match["tags"]:
        raise PlayheadError(f"{place}it needs the name or the tags of its runs.", _EXAMPLE)
    command = table.get("command", [], lambda v: _is_text(v) or _is_texts(v), "text or a list")
    allow = table.get("allow", [], _is_texts, 'a list, as in ["search", "refund if amount < 5"]')
    try:
        words = shlex.split(command) if isinstance(command, str) else command
    except ValueError as error:
        raise PlayheadError(f"{place}command: {error}.") from None
    try:
        parse_policy(allow)
    except PlayheadError as error:
        raise PlayheadError(f"{place}allow: {error.message}", error.hint) from None
    return Program(
        place=place,
        match=match,
        command=tuple(words),
        directory=_within(home, table.text("directory", ".")),
        allow=tuple(allow),
        env={**env, **_env(table)},
    )


def _env(table: _Table) -> dict[str, str]:
    env = table.table("env")
    for name in env.values:
        if not name.isidentifier() or name.startswith("PLAYHEAD_"):
            raise PlayheadError(f"{env.place}{name} is not a variable that a program can be given.")
    return env.texts(empty=True)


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


class _Table:
    """No value is quoted in a message, since it may be a key."""

    def __init__(self, values: dict[str, Any], place: str, keys: tuple[str, ...] = ()) -> None:
        self.values, self.place = values, place
        for key in values:
            if keys and key not in keys:
                move = f" Move {key} above the first [table]." * (key in _KEYS)
                hint = f"There are: {', '.join(keys)}.{move}"
                raise PlayheadError(f"{place}{key}: there is no such setting.", hint)

    def get(self, key: str, default: Any, fits: Callable[[Any], bool], form: str) -> Any:
        if key in self.values and not fits(self.values[key]):
            raise PlayheadError(f"{self.place}{key}: it must be {form}.")
        return self.values.get(key, default)

    def table(self, key: str, keys: tuple[str, ...] = ()) -> _Table:
        values = self.get(key, {}, lambda value: isinstance(value, dict), "a table")
        if key == "models" and any(map(_is_nested, values.values())):
            hint = 'Put a name that holds a dot in quotes: [models."llama-3.1"]'
            raise PlayheadError(f"{self.place}models: each must be a table of texts.", hint)
        return _Table(values, f"{self.place}{key}.", keys)

    def text(self, key: str, default: str) -> str:
        return str(self.get(key, default, _is_text, "text in quotes, and not empty"))

    def texts(self, *, empty: bool = False) -> dict[str, str]:
        return {k: "" if empty and v == "" else self.text(k, "") for k, v in self.values.items()}

    def count(self, key: str, default: int, most: int) -> int:
        form = f"a whole number from 1 to {most:,}"
        return int(self.get(key, default, lambda v: type(v) is int and 1 <= v <= most, form))

    def amount(self, key: str, default: float) -> float:
        return float(self.get(key, default, _is_amount, "a number above 0"))


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip()) and "\0" not in value


def _is_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(v, str) and "\0" not in v for v in value)


def _is_tables(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)


def _is_nested(value: Any) -> bool:
    return isinstance(value, dict) and any(isinstance(each, dict) for each in value.values())


def _is_amount(value: Any) -> bool:
    return type(value) in (int, float) and 0 < value < math.inf


# Finds what would fail every job, before one is taken.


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
