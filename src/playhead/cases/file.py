"""A case's file: where it is, and how it is read and written."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playhead.cases import bodies, steps
from playhead.cases.steps import read_program, with_steady_ids
from playhead.checks import Checks
from playhead.executor.plan import parse_policy
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.paths import format_path
from playhead.model.runs import Recording, Run
from playhead.workspace.location import project_root
from playhead.workspace.settings import load_settings

SUFFIX, VERSION = ".playhead.json", 2
_RECORDED = ("judged", "status", "exit_code", "earlier_files", "steps", "entropy")


@dataclass(frozen=True, slots=True)
class Case:
    path: str
    head: dict[str, Any]  # What the user chose: all but the recording.
    judged: dict[str, bool]
    recording: Recording

    @property
    def name(self) -> str:
        return self.recording.run.name

    @property
    def directory(self) -> str:
        assert self.recording.run.program
        return self.recording.run.program.cwd

    def checks(self, *, live: bool, judge: str | None = None) -> Checks:
        """Offline, the judge's answers are those that were kept."""
        return Checks(
            self.head["checks"],
            judge=judge or self.head.get("judge"),
            directory=self.directory,
            answers=None if live else self.judged,
        )


def case_text(head: dict[str, Any], judged: dict[str, bool], recording: Recording) -> str:
    written = with_steady_ids(steps.write_steps(recording.steps), RunView(recording))
    document = {
        "playhead_case": VERSION,
        **head,
        "judged": judged,
        "status": recording.run.status,
        "exit_code": recording.run.exit_code,
        "earlier_files": recording.run.extra.get("earlier_files"),
        "steps": bodies.folded(written),
        "entropy": steps.write_draws(recording),
    }
    kept = {k: v for k, v in document.items() if k == "steps" or v not in (None, [], {})}
    return bodies.laid_out(kept) + "\n"


def save(path: str, text: str) -> int:
    """Returns its size. An old case stays whole until the new one is."""
    data, unfinished = text.encode(errors="backslashreplace"), f"{path}.{os.getpid()}.new"
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(unfinished, "wb") as file:
            file.write(data)
        os.replace(unfinished, path)
    except OSError as error:
        with contextlib.suppress(OSError):
            os.unlink(unfinished)
        raise PlayheadError(f"{shown(path)} cannot be written: {error.strerror}.") from None
    return len(data)


def read_text(path: str) -> str:
    try:
        with open(path, encoding="utf-8-sig") as file:
            return file.read()
    except OSError as error:
        raise PlayheadError(f"{shown(path)} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise PlayheadError(f"{shown(path)} is not UTF-8 text.", "Save it as UTF-8.") from None


def load_case(path: str) -> Case:
    """Raises PlayheadError, with the place, for anything in it that could not be run."""
    text = read_text(path)
    case = parse_case(path, text)
    for check in case.head["checks"]:
        line = text[: max(0, text.find(json.dumps(check, ensure_ascii=False)))].count("\n") + 1
        with located(f"{shown(path)}:{line}"):
            Checks([check], directory=case.directory, answers={})
    with located(shown(path)):
        parse_policy(case.head.get("allow", ()), (), case.head.get("stub", ()))
    return case


def parse_case(path: str, text: str) -> Case:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise PlayheadError(
            f"{shown(path)}:{error.lineno}:{error.colno}: this is not JSON: {error.msg}.",
            "Mend it, or keep the run again.",
        ) from None
    except (ValueError, RecursionError) as error:
        raise PlayheadError(f"{shown(path)} cannot be read: {error}.") from None
    with located(shown(path)):
        check_shape(document, VERSION)
    program, environment = read_program(document["program"], path)
    start = time.time() - (len(document["steps"]) + 1) * steps.TICK
    run = Run(
        id=hashlib.sha256(ascii((text, program.cwd, path)).encode()).hexdigest()[:12],
        name=os.path.basename(path).removesuffix(SUFFIX),
        status=document["status"],
        exit_code=document.get("exit_code"),
        started_at=start,
        program=program,
        environment=environment,
        extra={"earlier_files": document["earlier_files"]} if "earlier_files" in document else {},
    )
    reader, found = steps.StepReader(start), []
    for index, written in enumerate(document["steps"]):
        with located(f"{shown(path)}: steps[{index}]"), _as_damage():
            found.append(reader.read(index + 1, bodies.unfolded(written, document["steps"])))
    draws = tuple(steps.read_draw(each, start) for each in document.get("entropy", ()))
    head = {k: v for k, v in document.items() if k not in ("playhead_case", *_RECORDED)}
    recording = Recording(run=run, steps=tuple(found), draws=draws)
    return Case(os.path.abspath(path), head, document.get("judged", {}), recording)


def shown(path: str) -> str:
    relative = os.path.relpath(path)
    return path if relative.startswith("../..") else relative


@contextlib.contextmanager
def located(place: str) -> Iterator[None]:
    try:
        yield
    except PlayheadError as error:
        raise PlayheadError(f"{place}: {error.message}", error.hint) from None


@contextlib.contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise PlayheadError(
            f"this step cannot be read: {cause}.", "Undo the edit, or keep the run again."
        ) from None


# The shapes of the files that people edit by hand: a case, and a line of a batch.

_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}
_NUMBER = {"type": "integer"}


def _object(required: list[str], **properties: Any) -> dict[str, Any]:
    closed = {"additionalProperties": False}
    return {"type": "object", "required": required, "properties": properties, **closed}


_ENTRY = {"type": "object", "dependentRequired": {"target": ["args", "kwargs"]}}
_PROGRAM = _object(
    ["directory"],
    command={**_TEXTS, "minItems": 1},
    entry=_ENTRY,
    directory=_TEXT,
    interpreter=_TEXT,
    credentials=_TEXTS,
    hash_seed={**_TEXT, "pattern": "^[0-9]{1,10}$"},
    runtime=_NUMBER,
)
_FILE = _object(
    ["path", "kind"],
    path=_TEXT,
    kind={"enum": ["absent", "file", "link", "directory", "appended", "unkept"]},
    text=_TEXT,
    mode=_NUMBER,
)
_CHANGED = {"type": "object", "properties": {"carried": {"type": "array", "items": _FILE}}}
_STEP = {"type": "object", "properties": {"extra": {"properties": {"changed": _CHANGED}}}}
_DRAW = _object(
    ["site", "after_step", "value"], site=_TEXT, in_step=_NUMBER, after_step=_NUMBER, value={}
)
_CASE = _object(
    ["program", "status", "steps"],
    playhead_case=_NUMBER,
    checks=_TEXTS,
    judge=_TEXT,
    pass_rate={"type": "number", "exclusiveMinimum": 0, "maximum": 1},
    allow=_TEXTS,
    stub=_TEXTS,
    program=_PROGRAM,
    judged={"type": "object", "additionalProperties": {"type": "boolean"}},
    status={"enum": ["ok", "error"]},
    exit_code=_NUMBER,
    earlier_files={"type": "array", "items": _FILE},
    steps={"type": "array", "items": _STEP},
    entropy={"type": "array", "items": _DRAW},
)
_CHECKS = {"type": ["string", "array"], "items": _TEXT}
_NAME = {"type": ["string", "integer"]}
BATCH_LINE = _object(
    [],
    name=_NAME,
    id=_NAME,
    input={},
    args={"type": "array"},
    stdin=_TEXT,
    check=_CHECKS,
    checks=_CHECKS,
    notes={},
)


def check_shape(document: Any, version: int) -> None:
    found = document.get("playhead_case") if isinstance(document, dict) else None
    if not isinstance(found, int):
        raise PlayheadError("this is not a case.", "Cases are written by `playhead keep`.")
    if found > version:
        raise PlayheadError(
            f"this case has version {found}, and this Playhead reads up to {version}.",
            "Upgrade Playhead.",
        )
    require(_CASE, document)
    document.setdefault("checks", [])


def require(schema: dict[str, Any], document: Any) -> None:
    from jsonschema import Draft202012Validator

    for error in Draft202012Validator(schema).iter_errors(document):
        place = format_path(tuple(error.absolute_path))
        cause = error.message if len(error.message) < 200 else f"…{error.message[-200:]}"
        keys = error.schema.get("properties") if isinstance(error.schema, dict) else None
        raise PlayheadError(
            f"{place}{': ' if place else ''}{cause}.",
            f"It is an object with any of: {', '.join(keys)}." if keys else None,
        )


# Where a project's cases are.


def cases_directory(start: str = ".") -> str:
    settings = load_settings(start)
    root = os.path.dirname(settings.path) if settings.path else project_root(start)
    return os.path.normpath(os.path.join(root, settings.values.get("cases", "tests/cases")))


def find_cases(wanted: Sequence[str] = ()) -> list[Case]:
    """By name, file or directory. All are read, so that a bad one is met before any is run."""
    directory = cases_directory()
    every = _under(directory)
    if not every and not wanted:
        raise PlayheadError(
            f"There are no cases in {shown(directory)}.",
            "Keep one: playhead keep last --name NAME --check EXPR",
        )
    paths = [path for each in wanted for path in _meant_by(each, every)] if wanted else every
    return [load_case(path) for path in dict.fromkeys(map(os.path.abspath, paths))]


def _meant_by(word: str, every: list[str]) -> list[str]:
    named = [path for path in every if os.path.basename(path) == word + SUFFIX]
    found = named or ([word] if os.path.isfile(word) else _under(word))
    if not found:
        names = [os.path.basename(path).removesuffix(SUFFIX) for path in every]
        listed = ", ".join(names[:20]) + (", ..." if names[20:] else "")
        raise PlayheadError(f"There is no case {word!r}.", f"There are: {listed or 'none'}.")
    return found


def _under(directory: str) -> list[str]:
    paths = Path(directory).rglob(f"*{SUFFIX}")
    return sorted(str(path) for path in paths if not path.name.startswith("."))
