"""Find, validate, read and write case files. The shape of a batch's line is here too."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, cast

from typing_extensions import NotRequired, Required, TypedDict

from playhead.cases import bodies, steps
from playhead.cases.output import read_files, read_printed, write_files, write_printed
from playhead.cases.steps import read_program, renamed, steady_ids
from playhead.checks import Checks
from playhead.executor.plan import parse_policy
from playhead.inspector.view import RunView
from playhead.model.edits import edit_from_json
from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording, Run
from playhead.model.steps import Step
from playhead.validation import Misfit, MustBe, validate
from playhead.workspace.location import project_root
from playhead.workspace.settings import load_settings

SUFFIX, VERSION = ".playhead.json", 3
_OF_THE_RUN = ("earlier_files", "fingerprints", "edited_texts")
_OUTPUT = ("printed", "result", "files_written")
_RECORDED = ("judged", "status", "exit_code", *_OUTPUT, *_OF_THE_RUN, "steps", "entropy")


class _WrittenSteps(NamedTuple):
    steps: Sequence[Step]
    names: dict[str, str]  # The numbered ids.
    text: bodies.Field


@dataclass(frozen=True, slots=True)
class Case:
    """A case, as it was read from its file."""

    path: str
    head: dict[str, Any]  # What the user chose: all but the recording.
    judged: dict[str, bool]
    recording: Recording
    has_output: bool  # An imported trace has none, and nor has a case of version 1 or 2.
    # By whether they are exact. A case is written for each trial and again to be saved.
    written: dict[bool, _WrittenSteps] = field(default_factory=dict, compare=False, repr=False)

    @property
    def rerun(self) -> tuple[str, ...]:
        """The tools that the case really runs."""
        return tuple(self.head.get("rerun", ()))

    @property
    def name(self) -> str:
        return self.recording.run.name

    @property
    def directory(self) -> str:
        assert self.recording.run.program
        return self.recording.run.program.cwd

    def checks(self, *, live: bool, judge: str | None = None) -> Checks:
        """Return the case's checks. Unless `live`, the judge's answers are the kept ones."""
        return Checks(
            self.head["checks"],
            judge=judge or self.head.get("judge"),
            directory=self.directory,
            answers=None if live else self.judged,
        )


def case_text(case: Case, *, exact: bool = False) -> str:
    """Return the text of a case's file.

    With `exact`, responses stay as they came: with the provider's ids, times, headers and chunks.
    """
    recording, run = case.recording, case.recording.run
    written = _written_steps(case, exact)
    output = {"printed": write_printed(recording.printed), "result": run.result}
    output["files_written"] = run.extra.get("files_written")
    output = renamed(output, written.names)
    output["files_written"] = output["files_written"] and write_files(output["files_written"])
    document = {
        "playhead_case": VERSION,
        **case.head,
        "judged": case.judged,
        "status": run.status,
        "exit_code": run.exit_code,
        **(output if case.has_output else {}),
        **{name: run.extra.get(name) for name in _OF_THE_RUN},
        "steps": written.text,
        "entropy": steps.write_draws(recording),
    }
    kept = {
        key: value
        for key, value in document.items()
        if value is not None and (key in output or value not in ([], {}))
    }
    return bodies.laid_out(kept)


def _written_steps(case: Case, exact: bool) -> _WrittenSteps:
    recording = case.recording
    if exact not in case.written or case.written[exact].steps is not recording.steps:
        written = steps.write_steps(recording.steps, exact=exact)
        names = {} if exact else steady_ids(written, RunView(recording))
        text = bodies.Field.of("steps", bodies.folded(renamed(written, names)))
        case.written[exact] = _WrittenSteps(recording.steps, names, text)
    return case.written[exact]


def save(path: str, text: str) -> int:
    """Write a case's file and return its size. An old file stays until the new one is whole."""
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
    """Read a UTF-8 file, or raise PlayheadError with the cause."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            return file.read()
    except OSError as error:
        raise PlayheadError(f"{shown(path)} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise PlayheadError(f"{shown(path)} is not UTF-8 text.", "Save it as UTF-8.") from None


def load_case(path: str) -> Case:
    """Read a case. Raise PlayheadError, with the place, for anything that could not be run."""
    text = read_text(path)
    case = parse_case(path, text)
    for check in case.head["checks"]:
        line = text[: max(0, text.find(json.dumps(check, ensure_ascii=False)))].count("\n") + 1
        with located(f"{shown(path)}:{line}"):
            Checks([check], directory=case.directory, answers={})
    with located(shown(path)):
        parse_policy(case.head.get("allow", ()), case.rerun, case.head.get("stub", ()))
    return case


def parse_case(path: str, text: str) -> Case:
    """Validate a case's text and rebuild its recording. Its checks are not loaded."""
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
        check_shape(document)
    program, environment = read_program(document["program"], path)
    start = time.time() - (len(document["steps"]) + 1) * steps.TICK
    extra = {name: document[name] for name in _OF_THE_RUN if name in document}
    extra["untimed"] = True
    if "files_written" in document:
        extra["files_written"] = read_files(document["files_written"])
    run = Run(
        id=hashlib.sha256(f"{program.cwd}\0{path}\0{text}".encode(errors="replace")).hexdigest()[
            :12
        ],
        name=os.path.basename(path).removesuffix(SUFFIX),
        status=document["status"],
        exit_code=document.get("exit_code"),
        started_at=start,
        program=program,
        environment=environment,
        result=document.get("result"),
        extra=cast(Any, extra),
    )
    reader, found = steps.StepReader(start), []
    for index, written in enumerate(document["steps"]):
        with located(f"{shown(path)}: steps[{index}]"), _as_damage():
            found.append(reader.read(index + 1, bodies.unfolded(written, document["steps"])))
            for edit in found[-1].extra.get("or_edited", ()):
                edit_from_json(edit)
    draws = tuple(steps.read_draw(each, start) for each in document.get("entropy", ()))
    head = {k: v for k, v in document.items() if k not in ("playhead_case", *_RECORDED)}
    printed = read_printed(document.get("printed", ()))
    recording = Recording(run=run, steps=tuple(found), draws=draws, printed=printed)
    judged = document.get("judged", {})
    return Case(os.path.abspath(path), head, judged, recording, "printed" in document)


def shown(path: str) -> str:
    """Return a path for a message: relative, unless it is far from the working directory."""
    relative = os.path.relpath(path)
    return path if relative.startswith("../..") else relative


@contextlib.contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` in front of the message of any PlayheadError that the block raises."""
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


class _Program(TypedDict, total=False):
    command: Annotated[list[str], MustBe("a list of texts, and not empty", min_length=1)]
    entry: dict[str, Any]
    directory: Required[str]
    interpreter: str
    credentials: list[str]
    addresses: dict[str, str]
    hash_seed: Annotated[str, MustBe("text of up to 10 digits", pattern="^[0-9]{1,10}$")]
    runtime: int
    terminal: dict[str, Any]
    time_zone: str
    git_commit: str


class _File(TypedDict, total=False):
    path: Required[str]
    kind: Required[Literal["absent", "file", "link", "directory", "appended", "unkept"]]
    text: str
    mode: int


class _Draw(TypedDict):
    site: str
    in_step: NotRequired[int]
    after_step: int
    value: Any


class _Printed(TypedDict):
    strand: NotRequired[str]
    lines: list[str]


class _Written(TypedDict):
    path: str
    state: NotRequired[str]
    lines: NotRequired[list[str]]


class _Case(TypedDict, total=False):
    playhead_case: int
    checks: list[str]
    judge: str
    pass_rate: Annotated[float, MustBe("a number above 0, and at most 1", gt=0, le=1)]
    allow: list[str]
    stub: list[str]
    rerun: list[str]
    program: Required[_Program]
    judged: dict[str, bool]
    status: Required[Literal["ok", "error"]]
    exit_code: int
    printed: list[_Printed]
    result: Any
    files_written: list[_Written]
    edited_texts: list[Annotated[str, MustBe("text that is not empty", min_length=1)]]
    earlier_files: list[_File]
    fingerprints: dict[str, str]
    steps: Required[list[dict[str, Any]]]
    entropy: list[_Draw]


_Name = Annotated[str | int, MustBe("text or a whole number")]
_Checks = Annotated[str | list[str], MustBe("text or a list of texts")]


class BatchLine(TypedDict, total=False):
    """One line of a batch's JSONL file."""

    name: _Name
    id: _Name
    input: Any
    args: list[Any]
    stdin: str
    check: _Checks
    checks: _Checks
    notes: Any


def check_shape(document: Any) -> None:
    """Raise PlayheadError unless the document is a case that this Playhead reads."""
    found = document.get("playhead_case") if isinstance(document, dict) else None
    if not isinstance(found, int):
        raise PlayheadError("this is not a case.", "Cases are written by `playhead keep`.")
    if found > VERSION:
        raise PlayheadError(
            f"this case has version {found}, and this Playhead reads up to {VERSION}.",
            "Upgrade Playhead.",
        )
    require(_Case, document)
    entry = document["program"].get("entry", {})
    if "target" in entry and not entry.keys() >= {"args", "kwargs"}:
        raise PlayheadError("program.entry: a target needs args and kwargs.")
    for index, step in enumerate(document["steps"]):
        match step:
            case {"extra": {"changed": changed}}:
                at = ("steps", index, "extra", "changed")
                require(dict[str, Any], changed, at)
                with _as_damage():
                    carried = bodies.unfolded(changed.get("carried", []), document["steps"])
                require(list[_File], carried, (*at, "carried"))
    document.setdefault("checks", [])


def require(shape: Any, document: Any, at: tuple[str | int, ...] = ()) -> None:
    """Raise PlayheadError, with the place and the cause, unless the document has that type."""
    try:
        validate(document, shape, at)
    except Misfit as misfit:
        hint = f"It is an object with any of: {', '.join(misfit.keys)}." if misfit.keys else None
        raise PlayheadError(f"{misfit}.", hint) from None


# Where a project's cases are.


def cases_directory(start: str = ".") -> str:
    """Return the directory that holds the cases of the project around `start`."""
    settings = load_settings(start)
    root = os.path.dirname(settings.path) if settings.path else project_root(start)
    return os.path.normpath(os.path.join(root, settings.values.get("cases", "tests/cases")))


def find_cases(wanted: Sequence[str] = ()) -> list[Case]:
    """Load the cases that are named by name, file or directory, or else all of them.

    All are read at once, so that a bad one is found before any is run.
    """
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
