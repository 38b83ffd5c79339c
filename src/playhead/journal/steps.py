"""Steps as `begin`, `sent` and `end` records, and back. docs/formats.md lists their fields.

What particular steps and runs add, mostly under `extra`:

A `state` step with `saved` (`read` or `wrote`) in its `extra` is saved state, and its arguments say
which. A fork's `--state` edits are in its `sent`, under `set`.

A server's request is the program's `entry`, of the kind `request`, with no credentials. The run's
`extra` has `response_status`, and in a forked session `earlier_turns`: the ids of the runs before
it. A rerun, event, task or cell has another `protocol`. Its entry's `earlier` and `borrowed` list
the runs that it builds on, by id or, in a kept case, with their records.

A `process` step has the arguments `command`, `cwd`, `input` and `env`, and the value `exit_code`,
`stdout` and `stderr`. Its `extra` may have `kept_open`, `timed_out`, `sign_in`, `on_import`,
`overlaps` and `given_input`. A second `end` replaces the first, for output that was held back.

A tool's `extra` has `reach`, from which its class is inferred, and may have `memory`, a checksum of
the data that it could reach. A tool's or process's has `changed`: the `changes` for people, and the
id of their `list` in the store.

The `environment` has `hash_seed`, `time_zone`, `terminal` (the columns and lines of each stream
that is one, and variables such as `TERM`), and `runtime` 3. A run without `runtime` is replayed
with no steps for processes, text protocols, installed tools or a local MCP server's handshake.

A proxied program's tool has `unskippable` in its `extra`, and `unanswered` if the model never got
its result.

A fork's `extra` has the `sandbox`'s level, and under `written` the files that it left changed.
`running` has the ids of the calls that were really running when the last of them started, so an
unfinished call that it lacks never ran. A step's `extra` has `sandboxed` if it ran only in the
sandbox, and `made_in` if it has the outcome of the same call in that other run.

An `input` step of a fork, or a run of a forked session, may have `said_by` (`script` or `model`) or
`reply_changed` in its `extra`. At an input with `leaves`, the program exits. `simulated_user` has
that `model` and its `cost_usd`.

A trial's `extra` has `trial`: its `version`, `job`, `spec` and verdict.

With snapshots, the run's `extra` has `files` (`directory`, and the tree at the `start`) and
`files_at_end`; a step's has `files` (`before`, `after`, `changes`).

A chat's run has `chat` in its `extra`, and `pause` while it waits for a message: the bytes
`printed` so far and the reply that it `said`. The `input` step that ends a wait has that `pause`,
and the seconds `waited`. A run that carries a chat on has `goes_on_from`, its parent's turn.

An HTTP step's `own_headers` has `NAME FINGERPRINT` for each of the application's headers, where the
run's `runtime` is 3 or more. The fingerprint is as in a case, with the name as its salt, or `*` for
any value.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from playhead.journal.frames import Fields, Record, dump_json
from playhead.journal.reader import Entry
from playhead.model.http import Body, Request, Response
from playhead.model.steps import (
    EXCHANGES,
    Attempt,
    Exchange,
    Invocation,
    Raised,
    Status,
    Step,
    new_step,
    with_detail,
)

_STEP_FIELDS = ("parent", "source", "strand", "intent", "controlled", "extra", "origin")
_INVOCATION_FIELDS = ("call_id", "asked_by", "tool_class", "function")


def apply_record(step: Step | None, record: Fields, body: Body) -> Step:
    """Return the step updated by a `begin`, `sent` or `end` record. With no step, begin one."""
    if step is None:
        return _begun(record, body)
    if record["t"] == "end":
        return _ended(step, record, body)
    if step.kind not in EXCHANGES:
        return replace(step, detail=replace(step.detail, sent=_value(body)))
    if record["t"] == "sent":
        return replace(step, detail=replace(step.detail, sent=read_request(record, body)))
    failed = Attempt(response=step.detail.response, error=step.error, ended_at=step.ended_at)
    again = replace(step.detail, response=None, retries=(*step.detail.retries, failed))
    return replace(step, detail=again, status="incomplete", error=None, ended_at=None)


def built(entries: list[Entry], n: int) -> Step:
    """Return a step from all its records.

    Most have a `begin` and an `end`, and are made in one go.
    """
    if len(entries) == 2 and entries[1][0]["t"] == "end":
        return _begun(*entries[0], n, entries[1])
    step = _begun(*entries[0], n)
    for record, body in entries[1:]:
        step = apply_record(step, record, body)
    return step


def _begun(record: Fields, body: Body, n: int = 0, end: Entry | None = None) -> Step:
    is_http = "url" in record
    fields = _picked(record, _STEP_FIELDS)
    outcome = _outcome(*end, is_http=is_http) if end else {}
    if end:
        fields |= _ending(end[0], fields.get("extra", {}))
    detail: Exchange | Invocation
    if is_http:
        detail = Exchange(asked=read_request(record, body), **outcome)
    else:
        outcome |= _picked(record, _INVOCATION_FIELDS)
        detail = Invocation(asked=_value(body) or {}, **outcome)
    return new_step(
        id=record["id"],
        n=n,
        kind=record["kind"],
        name=record.get("name", ""),
        started_at=record.get("at"),
        detail=detail,
        **fields,
    )


def _ended(step: Step, record: Fields, body: Body) -> Step:
    outcome = _outcome(record, body, is_http=step.kind in EXCHANGES)
    return with_detail(step, replace(step.detail, **outcome), **_ending(record, step.extra))


def _outcome(record: Fields, body: Body, *, is_http: bool) -> dict[str, Any]:
    """Return what an `end` sets in the step's detail."""
    if not is_http:
        return {"value": _value(body), "form": record.get("form", "value")}
    if "status" not in record:
        return {}
    return {"response": read_response(record, body), "first_chunk_at": record.get("first_chunk_at")}


def _ending(record: Fields, extra: Fields) -> dict[str, Any]:
    """Return what an `end` sets in the step itself."""
    error = _raised(record["error"]) if record.get("error") else None
    status: Status = "ok"
    if record.get("blocked"):
        status = "blocked"
    elif error or record.get("failed") or record.get("status", 200) >= 400:
        status = "error"
    return {
        "status": status,
        "error": error,
        "ended_at": record.get("at"),
        "stale": record.get("stale", False),
        "extra": {**extra, **record.get("extra", {})},
        **({"origin": record["origin"]} if "origin" in record else {}),
    }


def read_request(record: Fields, body: Body) -> Request:
    """Return the request that a `begin` or `sent` record holds."""
    fields = _picked(record, ("method", "content_type", "dialect", "betas"))
    return Request(url=record["url"], body=body, adapted=tuple(record.get("adapted", ())), **fields)


def read_response(record: Fields, body: Body) -> Response:
    """Return the response that an `end` record holds."""
    return Response(
        status=record["status"],
        headers=tuple([(name, value) for name, value in record.get("headers", ())]),
        body=body,
        chunks=tuple(record.get("chunks", ())),
        partial=record.get("partial", False),
    )


def request_fields(request: Request) -> Record:
    """Return the fields with which a record describes a request."""
    fields = {name: getattr(request, name) for name in ("method", "url", "content_type", "dialect")}
    return fields | {
        name: value for name in ("betas", "adapted") if (value := getattr(request, name))
    }


def attempt_entry(attempt: Attempt) -> Entry:
    """Return the fields and payload that an HTTP call's `end` has."""
    record: Record = {"error": asdict(attempt.error)} if attempt.error else {}
    if attempt.response is None:
        return record, Body()
    for name in ("status", "headers", "chunks", "partial"):
        record[name] = getattr(attempt.response, name)
    return record, attempt.response.body


def outcome_entry(step: Step) -> Entry:
    """Return the fields and payload that say how a step came out."""
    if step.kind in EXCHANGES:
        return attempt_entry(Attempt(response=step.detail.response, error=step.error))
    record: Record = {"form": step.detail.form, "error": step.error and asdict(step.error)}
    return record, Body(dump_json(step.detail.value))


def step_entries(step: Step) -> Iterator[Entry]:
    """Yield the records from which `apply_record` builds this step."""
    begin: Record = {"t": "begin", "id": step.id, "kind": step.kind, "name": step.name}
    begin |= {"at": step.started_at, **{name: getattr(step, name) for name in _STEP_FIELDS}}
    sent: Record = {"t": "sent", "id": step.id}
    end: Record = {"t": "end", "id": step.id, "at": step.ended_at, "stale": step.stale}
    if step.kind in EXCHANGES:
        begin |= request_fields(step.detail.asked)
        yield begin, step.detail.asked.body
        for attempt in step.detail.retries:
            fields, body = attempt_entry(attempt)
            yield {**end, **fields, "at": attempt.ended_at}, body
            yield begin, step.detail.asked.body
        if step.detail.sent:
            yield sent | request_fields(step.detail.sent), step.detail.sent.body
        end["first_chunk_at"] = step.detail.first_chunk_at
    else:
        begin |= {name: getattr(step.detail, name) for name in _INVOCATION_FIELDS}
        yield begin, Body(dump_json(step.detail.asked))
        if step.detail.sent is not None:
            yield sent, Body(dump_json(step.detail.sent))
    if step.status != "incomplete":
        fields, body = outcome_entry(step)
        flags = {"blocked": step.status == "blocked", "failed": step.status == "error"}
        yield end | fields | flags, body


def _raised(fields: Record) -> Raised:
    return Raised(type=fields["type"], message=fields["message"], value=fields.get("value"))


def _value(body: Body) -> Any:
    return json.loads(body.read()) if body.size else None


def _picked(record: Fields, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: record[name] for name in names if record.get(name) is not None}
