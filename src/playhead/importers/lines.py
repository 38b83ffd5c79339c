"""Reads Playhead's plain form: JSON Lines, as docs/formats.md describes them."""

from __future__ import annotations

from base64 import b64decode
from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any

from playhead.dialects.wire import Json
from playhead.importers.playhead_runs import adopted
from playhead.importers.source import Source
from playhead.journal.recordings import assemble
from playhead.journal.steps import read_response
from playhead.model.errors import PlayheadError
from playhead.model.http import Body, Request, Response
from playhead.model.runs import Draw, Printed, Recording
from playhead.model.steps import Attempt, Exchange, Invocation, Raised, Step, StepFields, new_step

VERSION = 1
RUN = "playhead.run"


def recognizes(source: Source) -> bool:
    """Say whether the file holds Playhead's JSON Lines."""
    return source.first.get("type") == RUN


def read(source: Source) -> list[Recording]:
    """Return the runs in the file."""
    runs: list[list[Json]] = []
    for line in source.raw_records(lambda line: "type" in line, "a run, step, draw or output"):
        if line["type"] == RUN:
            runs.append([])
        runs[-1].append(line)
    return [from_lines(head, rest, "jsonl") for head, *rest in runs]


def from_lines(head: Json, lines: list[Json], format: str) -> Recording:
    """Build one run from its first line and the lines that follow it."""
    name, version = str(head.get("id"))[:64], head.get("version")
    if version != VERSION:
        raise PlayheadError(
            f"Run {name} has format version {version!r}; this Playhead reads up to {VERSION}.",
            "Upgrade Playhead to read it." if isinstance(version, int) else "It must be a number.",
        )
    if head.get("lines", len(lines)) != len(lines):
        raise PlayheadError(
            f"Run {name} is cut or altered: it should have {head['lines']} lines after its first, "
            f"and has {len(lines)}.",
            'Export it again. If you changed it on purpose, remove "lines" from its first line.',
        )
    for line in lines:
        if line["type"] not in ("step", "draw", "out"):
            raise PlayheadError(
                f"Run {name} has a line of the type {repr(line['type'])[:60]}.",
                'After its first line, each is a "step", "draw" or "out".',
            )
    try:
        return adopted(_recording(head, lines), format)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        cause = f"a line has no {error}" if isinstance(error, KeyError) else error
        raise PlayheadError(
            f"Run {name} cannot be read: {cause}.", "docs/formats.md says what each line holds."
        ) from None


def _recording(head: Json, lines: list[Json]) -> Recording:
    def of_type(name: str) -> Iterable[Json]:
        return (line for line in lines if line["type"] == name)

    requests: dict[str, Body] = {}
    return replace(
        assemble(head["id"], [({**head, "t": "run"}, Body())]),
        steps=tuple(_step(line, n, requests) for n, line in enumerate(of_type("step"), 1)),
        draws=tuple(Draw(**_picked(Draw, line)) for line in of_type("draw")),
        printed=tuple(Printed.at(o, _bytes(o)) for o in of_type("out")),
    )


def _step(line: Json, n: int, requests: dict[str, Body]) -> Step:
    detail: Exchange | Invocation
    if "request" in line:
        sent = line.get("sent")
        detail = Exchange(
            asked=_request(line["request"], line["id"], requests),
            sent=sent and _request(sent, f"{line['id']}/sent", requests),
            response=_response(line),
            retries=tuple(
                Attempt(response=_response(r), error=_error(r), ended_at=r.get("ended_at"))
                for r in line.get("retries", ())
            ),
            first_chunk_at=line.get("first_chunk_at"),
        )
    else:
        detail = Invocation(**{**_picked(Invocation, line), "asked": line.get("arguments", {})})
    given = {"id": line["id"], "kind": line["kind"], "name": "", "status": "ok"}
    given |= _picked(StepFields, line)
    return new_step(**{**given, "n": n, "detail": detail, "error": _error(line)})


def _request(given: Json, name: str, requests: dict[str, Body]) -> Request:
    start = []
    if shares := given.get("shares"):
        base = requests[shares["request"]]
        if not 0 <= shares["bytes"] <= base.size == shares["of"]:
            raise ValueError(f"the request of step {shares['request']} has been changed")
        start = [(base, 0, shares["bytes"])]
    requests[name] = Body(*start, _bytes(given))
    adapted = tuple(given.get("adapted", ()))
    return Request(**{**_picked(Request, given), "body": requests[name], "adapted": adapted})


def _response(holder: Json) -> Response | None:
    if (given := holder.get("response")) is None:
        return None
    return read_response({"status": 200, **given}, Body(_bytes(given)))


def _error(holder: Json) -> Raised | None:
    return Raised(**_picked(Raised, holder["error"])) if holder.get("error") else None


def _bytes(given: Json) -> bytes:
    if "base64" in given:
        return b64decode(given["base64"], validate=True)
    return bytes(given.get("text", "").encode())


def _picked(cls: Any, given: Json) -> Json:
    return {field.name: given[field.name] for field in fields(cls) if field.name in given}
