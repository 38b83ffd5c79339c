"""Convert a recording's steps, random values and program to a case's form, and back.

A provider's random ids are numbered and paths are made relative, so that a case reads the same
wherever and whenever it was kept.

A step that overlaps others has `ends`: `[5, 1]` says that it ends after step 5 starts, and after 1
other such step. `or_edited` in a step's `extra` lists edits with which its request matches too.
"""

from __future__ import annotations

import json
import os
import re
from bisect import bisect_left
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, get_args

from playhead.cases import bodies as responses
from playhead.cases.bodies import RequestReader, RequestWriter
from playhead.inspector.view import RunView
from playhead.model.http import Body, BodyReader, Request
from playhead.model.runs import Draw, Program, Recording
from playhead.model.steps import (
    EXCHANGES,
    TOOLS,
    Attempt,
    Exchange,
    Invocation,
    Kind,
    Raised,
    Step,
    asker_of,
    class_of,
    new_step,
)
from playhead.workspace.location import project_root

Written = dict[str, Any]
TICK = 0.02  # Seconds from the start of one step to the next, as a case is read.
_STEP = {"name": "", "status": "ok", "controlled": True, "strand": "", "intent": None, "extra": {}}
_CALL = {"call_id": None, "tool_class": "unknown", "function": None, "form": "value"}
_REQUEST = {"method": "POST", "content_type": "application/json", "dialect": None}


def write_steps(steps: Sequence[Step], *, exact: bool) -> list[Written]:
    """Return the steps as a case holds them. With `exact`, responses stay as they came."""
    numbers: dict[str | None, int] = {step.id: step.n for step in steps}
    ends, requests, bodies = _ends(steps), RequestWriter(), BodyReader()
    found = []
    for step in steps:
        written = {"kind": step.kind, **_unusual(step, _STEP)}
        others = {
            "parent": numbers.get(step.parent),
            "asked_by": numbers.get(asker_of(step)),
            "ends": ends.get(step.id),
            "origin": step.origin if step.origin in ("edited", "stubbed") else None,
            "error": step.error and asdict(step.error),
        }
        written |= {name: value for name, value in others.items() if value}
        if step.kind in EXCHANGES:
            data = bodies.read(step.detail.asked.body)
            parsed = responses.json_in(data)
            body = responses.write_bytes(data) if parsed is None else requests.write(step.n, parsed)
            written |= _write_exchange(step.detail, body, exact)
        else:
            written |= _write_invocation(step.detail)
        found.append(written)
    return found


def _write_exchange(detail: Exchange, body: Written, exact: bool) -> Written:
    def outcome(tried: Attempt | Exchange) -> Written:
        if tried.response is None:
            return {}
        return {"response": responses.write_response(detail.asked, tried.response, exact=exact)}

    retries = [
        {**outcome(each), **({"error": asdict(each.error)} if each.error else {})}
        for each in detail.retries
    ]
    return {
        "url": detail.asked.url,
        **_unusual(detail.asked, _REQUEST),
        "request": body,
        **({"retries": retries} if retries else {}),
        **outcome(detail),
    }


def _write_invocation(detail: Invocation) -> Written:
    sent = {} if detail.sent is None else {"called_with": detail.sent}
    return {**_unusual(detail, _CALL), "arguments": detail.asked, **sent, "value": detail.value}


def _unusual(thing: object, usual: Mapping[str, Any]) -> Written:
    return {name: getattr(thing, name) for name in usual if getattr(thing, name) != usual[name]}


def _ends(steps: Sequence[Step]) -> dict[str, list[int]]:
    """For a step that overlaps others: the last one to start before its end, and its turn."""
    starts = [step.started_at or 0 for step in steps]
    ending: dict[int, list[Step]] = {}
    for step in sorted((s for s in steps if s.ended_at), key=lambda s: s.ended_at or 0):
        ending.setdefault(max(step.n, bisect_left(starts, step.ended_at or 0)), []).append(step)
    return {
        step.id: [last, turn]
        for last, alike in ending.items()
        for turn, step in enumerate(alike)
        if (last, turn) != (step.n, 0)
    }


class StepReader:
    def __init__(self, start: float) -> None:
        self._start = start
        self._requests = RequestReader()

    def read(self, n: int, written: Written) -> Step:
        if written["kind"] not in get_args(Kind):
            raise ValueError(f"there is no kind {written['kind']!r}")
        last, turn = written.get("ends", (n, 0))
        step = new_step(
            id=f"s{n}",
            n=n,
            parent=_id(written.get("parent")),
            kind=written["kind"],
            detail=self._exchange(n, written) if "url" in written else _invocation(written),
            origin=written.get("origin", "recorded"),
            error=_raised(written),
            started_at=self._start + n * TICK,
            ended_at=self._start + (last + 1 - 1 / (turn + 2)) * TICK,
            **_given(written, _STEP),
        )
        return replace(step, ended_at=None) if step.status == "incomplete" else step

    def _exchange(self, n: int, written: Written) -> Exchange:
        body = written["request"]
        data = self._requests.read(n, body) if "json" in body else responses.read_bytes(body)
        asked = Request(url=written["url"], body=Body(data), **_given(written, _REQUEST))

        def response(of: Written) -> Any:
            return responses.read_response(asked, of["response"]) if "response" in of else None

        retries = [
            Attempt(response=response(r), error=_raised(r)) for r in written.get("retries", ())
        ]
        return Exchange(asked=asked, response=response(written), retries=tuple(retries))


def _invocation(written: Written) -> Invocation:
    return Invocation(
        asked=dict(written["arguments"]),
        sent=written.get("called_with"),
        value=written["value"],
        asked_by=_id(written.get("asked_by")),
        **_given(written, _CALL),
    )


def _given(written: Written, usual: Mapping[str, Any]) -> Written:
    return {name: written.get(name, default) for name, default in usual.items()}


def _raised(written: Written) -> Raised | None:
    return Raised(**written["error"]) if "error" in written else None


def _id(n: int | None) -> str | None:
    return None if n is None else f"s{n}"


def write_draws(recording: Recording) -> list[Written]:
    """Return the clock and random values that a replay needs. A skipped tool's are left out."""
    starts = [step.started_at or 0 for step in recording.steps]
    numbers: dict[str | None, int] = {step.id: step.n for step in recording.steps}
    parents = {step.parent for step in recording.steps}
    skipped = {
        step.id
        for step in recording.steps
        if step.kind in TOOLS
        and step.controlled
        and step.id not in parents
        and class_of(step) != "local"
        and "memory" not in step.extra.get("reach", ())
    }
    return [
        {
            "site": draw.site,
            **({"in_step": numbers[draw.scope]} if draw.scope in numbers else {}),
            "after_step": bisect_left(starts, draw.at),
            "value": draw.value,
        }
        for draw in recording.draws
        if draw.scope not in skipped
    ]


def read_draw(written: Written, start: float) -> Draw:
    """Rebuild one clock or random value from a case."""
    at = start + (written["after_step"] + 0.99) * TICK
    scope = _id(written.get("in_step"))
    return Draw(scope=scope, site=written["site"], at=at, value=written["value"])


# Numbers the ids that a provider draws at random, so that they are no difference between cases.

_ID = re.compile(r"(?=.*[0-9A-Z])[\w-]{6,}", re.ASCII)  # Not a word, which may mean more elsewhere.
_PREFIX = re.compile(r"(?:[a-z]{2,12}[_-]){1,2}(?=.)")
_WORD = re.compile(r"[\w-]+", re.ASCII)
_FEW_IDS = 200


def steady_ids(steps: list[dict[str, Any]], view: RunView) -> dict[str, str]:
    """Return a numbered id for each that a provider has drawn at random."""
    if any("base64" in step.get("response", ()) for step in steps if step["kind"] == "model"):
        return {}  # An id in there could not be changed along with the others.
    replies = [view.reply(step) for step in view.model_steps]
    asked = json.dumps([[step.get("request"), step.get("arguments")] for step in steps])
    may_be_there = _may_hold(asked, [reply.id for reply in replies if reply.id])
    sent_back = set(_WORD.findall(asked)) if may_be_there else ()
    calls = _numbered("call", [call.id for reply in replies for call in reply.tool_calls])
    # A reply's id that is sent back may name something that the provider has stored.
    others = _numbered("reply", [reply.id for reply in replies if reply.id not in sent_back])
    return {**others, **calls}


def _numbered(word: str, ids: list[str | None]) -> dict[str, str]:
    """Number ids. A prefix such as `call_` stays, since frameworks rewrite an id that lacks it.

    A call's id without one becomes nine letters and digits, the form that every provider takes.
    """
    found = dict.fromkeys(each for each in ids if each and _ID.fullmatch(each))
    prefixes = (prefix[0] if (prefix := _PREFIX.match(each)) else word for each in found)
    numbered = (f"{prefix}{number:05}" for number, prefix in enumerate(prefixes, 1))
    return dict(zip(found, numbered, strict=True))


def _may_hold(text: str, ids: Collection[str]) -> bool:
    """Return False if the text has none of a few ids, which is quicker to tell than its words."""
    return len(ids) > _FEW_IDS or any(each in text for each in ids)


def renamed(value: Any, names: dict[str, str]) -> Any:
    """Return JSON with each of these ids replaced, wherever it is a word."""
    if not names:
        return value
    if isinstance(value, str) and _may_hold(value, names):
        return _WORD.sub(lambda word: names.get(word[0], word[0]), value)
    if isinstance(value, dict):
        return {names.get(key, key): renamed(item, names) for key, item in value.items()}
    return [renamed(item, names) for item in value] if isinstance(value, list) else value


# A case's program, with no path in it that a clone in another place would lack.

_OF_THE_RUNTIME = ("addresses", "hash_seed", "runtime", "terminal", "time_zone")


def portable(program: Program) -> Program:
    """Return the program with no absolute path to Python or to the project's files."""
    root = project_root(program.cwd)
    first, *rest = (_from_project(word, root, program.cwd) for word in program.command)
    is_python = os.path.isabs(program.command[0]) and os.path.basename(first).startswith("python")
    if (
        is_python
        and rest
        and os.path.dirname(program.command[1]) == os.path.dirname(program.command[0])
    ):
        rest[:1] = ["-m", os.path.basename(rest[0])]  # A server's own script, such as `uvicorn`.
    entry = program.entry
    if entry and entry.get("path"):
        entry = {**entry, "path": _from_project(entry["path"], root, program.cwd)}
    return replace(program, command=("python" if is_python else first, *rest), entry=entry)


def write_program(
    program: Program, cwd: str, environment: dict[str, Any], case_path: str
) -> dict[str, Any]:
    """Return a case's `program`. Pass `program` redacted, but not `cwd` or `environment`."""
    interpreter = _from_project(environment.get("interpreter", ""), project_root(cwd), cwd)
    home = os.path.join(os.path.expanduser("~"), "")
    written = {
        "command": None if program.target else list(program.command),
        "entry": program.entry,
        "directory": os.path.relpath(cwd, os.path.dirname(os.path.realpath(case_path))),
        "interpreter": "~/" + interpreter[len(home) :]
        if interpreter.startswith(home)
        else interpreter,
        "credentials": list(environment.get("credentials", ())),
        **{name: environment.get(name) for name in _OF_THE_RUNTIME},
        "git_commit": None if environment.get("git_changes") else environment.get("git_commit"),
    }
    return {name: value for name, value in written.items() if value or value == {}}


def read_program(written: dict[str, Any], case_path: str) -> tuple[Program, dict[str, Any]]:
    """Return a case's program, and the `environment` of its run."""
    beside = os.path.dirname(os.path.realpath(case_path))
    cwd = os.path.normpath(os.path.join(beside, written["directory"]))
    command = tuple(written.get("command", ("python",)))
    environment = {"credentials": written.get("credentials", [])}
    environment |= {
        name: written[name] for name in (*_OF_THE_RUNTIME, "git_commit") if name in written
    }
    if interpreter := written.get("interpreter"):
        environment["interpreter"] = os.path.join(cwd, os.path.expanduser(interpreter))
    return Program(command=command, cwd=cwd, entry=written.get("entry")), environment


def _from_project(word: str, root: str, cwd: str) -> str:
    is_inside = word == root or word.startswith(os.path.join(root, ""))
    return os.path.relpath(word, cwd) if is_inside else word
