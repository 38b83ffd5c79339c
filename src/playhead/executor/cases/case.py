"""A case's file: where it is, and how it is read and written."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from playhead.executor.cases import steps, texts
from playhead.executor.cases.identifiers import with_steady_ids
from playhead.executor.cases.programs import read_program
from playhead.executor.cases.schema import check_shape
from playhead.executor.checks import Checks
from playhead.executor.permits import parse_policy
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording, Run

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
        "steps": texts.folded(written),
        "entropy": steps.write_draws(recording),
    }
    kept = {k: v for k, v in document.items() if k == "steps" or v not in (None, [], {})}
    return texts.laid_out(kept) + "\n"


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
            found.append(reader.read(index + 1, texts.unfolded(written, document["steps"])))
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
