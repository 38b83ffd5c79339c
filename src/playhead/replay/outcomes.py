"""Makes the outcome that an edit or a stub stands for, in the shape that the program expects."""

from __future__ import annotations

import builtins
import re
from dataclasses import replace
from typing import Any

from playhead import dialects
from playhead.journal.frames import dump_json
from playhead.model.errors import PlayheadError
from playhead.model.http import Body, Response
from playhead.model.messages import Reply
from playhead.model.steps import EXCHANGES, Invocation, Raised, Step, response_of, value_of
from playhead.model.values import (
    TAG,
    as_text,
    as_typed,
    is_shown_as,
    parse_typed,
    plain,
    tag_of,
    tagged,
)
from playhead.replay import imported
from playhead.replay.forms import distinct_id

_WITH_FIELDS = ("dataclass", "pydantic", "namedtuple", "object")
_TEXT_FIELDS = ("output", "stdout", "content", "text", "result")
_WITH_ITEMS = ("tuple", "set", "frozenset", "deque", "table")
_FROM_SCALARS = ("enum", "subclass", "decimal", "uuid", "path", "datetime", "date", "time", "cell")


def returning(call: Step, text: str, like: Step | None) -> Step:
    """Return the call completed with the value that the user typed.

    `like` is a recorded call of the same tool, whose result gives the value its types.
    """
    like = like and imported.with_its_value(like, call)
    value = typed_result(text, call.name, like)
    if call.kind in EXCHANGES:
        kind = "text/plain" if isinstance(value, str) else "application/json"
        response = Response(headers=(("content-type", kind),), body=Body(as_typed(text).encode()))
        return replace(call, status="ok", detail=replace(call.detail, response=response))
    if call.kind == "process":
        return _exiting(call, value if isinstance(value, dict) else None, as_typed(text), like)
    before = like.detail if like and like.kind not in EXCHANGES else Invocation()
    if isinstance(before.value, str) and not isinstance(value, str):
        value = text  # The tool gives JSON as text, and so must the edit.
    is_bare_text = value == text and before.form in ("value", "awaitable")
    placed = _with_text(before.value, text) if is_bare_text else None
    detail = replace(
        call.detail, value=placed or shaped_like(before.value, value), form=before.form
    )
    return replace(call, status="ok", detail=detail)


def typed_result(text: str, name: str, like: Step | None) -> Any:
    """Parse what the user typed as a call's result. `like` is a recorded call of that tool."""
    before: Any = like and plain(value_of(like))
    if like and (response := response_of(like)):
        before = response.body.read().decode(errors="replace")
    elif like and like.kind == "process" and not re.search("exit_code|stdout|stderr", text):
        before = before and before.get("stdout")
    return parse_typed(text, f"The value for {name}", before)


def _exiting(call: Step, fields: dict[str, Any] | None, text: str, like: Step | None) -> Step:
    """Return a process step that printed `text`, or has the exit code and output in `fields`."""
    value = {"exit_code": 0, "stdout": text}
    if fields and fields.keys() <= {"exit_code", "stdout", "stderr"}:
        before = like.detail.value if like and like.kind not in EXCHANGES else None
        value = {"exit_code": 0, **(before or {}), **fields}
    status = value["exit_code"] or 0
    if type(status) is not int or not -64 <= status <= 255:
        raise PlayheadError(f"A process cannot end with {status!r}.", "Give a number up to 255.")
    assert call.kind not in EXCHANGES
    detail = replace(call.detail, value=value)
    return replace(call, status="error" if status else "ok", detail=detail)


def _with_text(recorded: Any, text: str) -> Any:
    """Put text in the one field of a structured result that holds its text. Else return None."""
    tag = tag_of(recorded)
    if tag in _WITH_FIELDS:
        fields = _with_text(recorded["value"], text)
        return {**recorded, "value": fields} if fields else None
    if isinstance(recorded, list) and len(recorded) == 1:
        item = _with_text(recorded[0], text)
        return [item] if item else None
    if tag or not isinstance(recorded, dict):
        return None
    places = {
        name: text if isinstance(recorded[name], str) else _with_text(recorded[name], text)
        for name in recorded.keys() & _TEXT_FIELDS
    }
    places = {name: value for name, value in places.items() if value is not None}
    return {**recorded, **places} if len(places) == 1 else None


def raising(call: Step, message: str, like: Step | None) -> Step:
    """Return the call failed with `message`.

    The message may start with the name of a built-in error, as in `KeyError: x`.
    """
    kind = "ConnectionError" if call.kind in EXCHANGES else "RuntimeError"
    named = re.fullmatch(r"(\w+Error): (.*)", message, re.DOTALL)
    if named and hasattr(builtins, named[1]):
        kind, message = named.groups()
    if like and like.kind not in EXCHANGES and call.kind not in EXCHANGES:
        call = replace(call, detail=replace(call.detail, form=like.detail.form))
    return replace(call, status="error", error=Raised(type=f"builtins:{kind}", message=message))


def saying(call: Step, reply: Reply) -> Step:
    """Return the model call completed with `reply`, written in the call's wire format."""
    assert call.kind in EXCHANGES
    response = dialects.write_reply(call.detail.asked, reply)
    return replace(call, status="ok", detail=replace(call.detail, response=response))


def recorded_try(recorded: Step, call: Step, attempt: int) -> Step:
    """Return the outcome of one try of a recorded step, in the wire format of the call."""
    recorded = imported.for_call(recorded, call)
    if not (recorded.kind in EXCHANGES and call.kind in EXCHANGES):
        return recorded
    if attempt < len(recorded.detail.retries):
        failed = recorded.detail.retries[attempt]
        response = failed.response and _without_delay(failed.response)
        return replace(
            recorded,
            status="error",
            error=failed.error,
            detail=replace(recorded.detail, response=response),
        )
    dialect = recorded.detail.asked.dialect
    if dialect and dialect != call.detail.asked.dialect and recorded.detail.response:
        return saying(call, dialects.read_reply(dialect, recorded.detail.response))
    return recorded


def with_call_id(result: bytes, recorded: Step, call: Step) -> bytes:
    """Replace the model's recorded call id with the current one in a tool's stored result."""
    before, now = distinct_id(recorded), distinct_id(call)
    return result.replace(dump_json(before), dump_json(now)) if before and now else result


def _without_delay(response: Response) -> Response:
    """Make an SDK retry at once. SDKs read `retry-after-ms` first, and ignore a value of 0."""
    others = tuple(pair for pair in response.headers if pair[0] != "retry-after-ms")
    return replace(response, headers=(*others, ("retry-after-ms", "1")))


def shaped_like(recorded: Any, value: Any) -> Any:
    """Convert plain JSON to a tagged value with the types of the recorded one.

    An object keeps the fields that `value` does not name.
    """
    tag = tag_of(recorded)
    inner = recorded["value"] if tag else recorded
    if tag == "generator":
        return _as_generator(recorded, value)
    if tag and is_shown_as(recorded, value):  # A part that the edit leaves alone.
        return recorded
    if tag in _WITH_FIELDS and isinstance(value, dict):
        if unknown := sorted(value.keys() - inner.keys()):
            name = recorded["type"].partition(":")[2]
            raise PlayheadError(
                f"The value is a {name}, which has no field {unknown[0]!r}.",
                f"Its fields are: {', '.join(inner)}.",
            )
        changed = {name: shaped_like(inner[name], item) for name, item in value.items()}
        also_set = {"set": sorted({*recorded["set"], *value})} if "set" in recorded else {}
        return {**recorded, **also_set, "value": {**inner, **changed}}
    if tag == "table":
        value = _as_rows(value)
    if tag in _WITH_ITEMS and isinstance(value, list):
        return {**recorded, "value": shaped_like(inner, value)}
    if tag == "dict" and isinstance(value, dict):
        return _with_keys_like(inner, value)
    if tag == "subclass" and isinstance(value, dict) and isinstance(plain(inner), dict):
        return {**recorded, "value": shaped_like(inner, value)}
    if tag in _FROM_SCALARS and type(value) is type(inner):
        return {**recorded, "value": shaped_like(inner, value)}
    if isinstance(recorded, list) and recorded and isinstance(value, list):
        last = len(recorded) - 1
        return [shaped_like(recorded[min(at, last)], item) for at, item in enumerate(value)]
    if not tag and isinstance(recorded, dict) and isinstance(value, dict) and "$" not in value:
        return {name: shaped_like(recorded.get(name), item) for name, item in value.items()}
    return tagged(value)


def _as_rows(value: Any) -> Any:
    """Convert a table typed by column, as in `{"shop": ["north", "south"]}`, to rows."""
    if not (isinstance(value, dict) and value and all(type(v) is list for v in value.values())):
        return value
    if len(set(map(len, value.values()))) > 1:
        raise PlayheadError(
            "The value is a table, and these columns differ in length.",
            "Give each column as many cells as the others.",
        )
    return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]


def _with_keys_like(pairs: list[Any], value: dict[str, Any]) -> Any:
    """Build a tagged dict, restoring each key that `show` spells like a recorded non-text key."""
    known = {as_text(plain(key)): (key, item) for key, item in pairs}
    numbered = all(type(key) is int for key, _ in pairs)
    edited = []
    for name, item in value.items():
        new = int(name) if numbered and re.fullmatch("-?[0-9]{1,18}", name) else name
        key, like = known.get(name, (new, None))
        edited.append([key, shaped_like(like, item)])
    return {TAG: "dict", "value": edited}


def _as_generator(recorded: dict[str, Any], value: Any) -> Any:
    """Apply an edit to a generator: a list of items, or an object with `yielded` or `returned`."""
    if "returned" not in recorded:
        return shaped_like(recorded["value"], value)
    is_parts = isinstance(value, dict) and value and value.keys() <= {"yielded", "returned"}
    parts = value if is_parts else {"yielded": value}
    edited = {TAG: "generator", "value": recorded["value"], "returned": recorded["returned"]}
    for name, key in (("yielded", "value"), ("returned", "returned")):
        if name in parts:
            edited[key] = shaped_like(recorded[key], parts[name])
    return edited
