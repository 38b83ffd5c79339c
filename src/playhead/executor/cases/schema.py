"""The shapes of the files that people edit by hand: a case, and a line of a batch."""

from __future__ import annotations

from typing import Any

from playhead.model.errors import PlayheadError
from playhead.model.paths import format_path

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
