"""Check an imported run against the model's own annotations, and against limits on its size."""

from __future__ import annotations

from typing import Any

from playhead.importers.source import is_too_deep
from playhead.model.body import Body
from playhead.validation import MustBe, Schema, validate

MOST_BODY_BYTES = 256 << 20
MOST_DEPTH = 320  # A value 100 deep, as the recorder allows, with its tags.

_TIME = MustBe("a time in seconds since 1970", ge=0, lt=2**35, allow_inf_nan=False)
_WHOLE = MustBe("a whole number of up to 53 bits", gt=-(2**53), lt=2**53)


def check(value: Any, hint: Any, *place: str | int) -> None:
    """Raise ValueError unless the value has the type `hint`. It names the part that does not."""
    validate(value, hint, place, _limited)


def _limited(schema: Schema) -> Schema:
    match schema["type"]:
        case "float":  # Every float in the model is a time.
            return _TIME.applied(schema)
        case "int":
            return _WHOLE.applied(schema)
        case "any":
            return {"type": "function-plain", "function": _calling(_check_depth)}
        case "is-instance" if schema["cls"] is Body:
            return {"type": "function-after", "function": _calling(_check_size), "schema": schema}
    return schema


def _calling(function: Any) -> Schema:
    return {"type": "no-info", "function": function}


def _check_size(body: Body) -> None:
    if body.size > MOST_BODY_BYTES:
        raise ValueError(f"it unpacks to over {MOST_BODY_BYTES >> 20} MiB")


def _check_depth(value: Any) -> None:
    if isinstance(value, (dict, list)) and is_too_deep(value, MOST_DEPTH):
        raise ValueError(f"it is nested over {MOST_DEPTH} deep")
