"""A span, whichever format it came in."""

from __future__ import annotations

import base64
import re
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from playhead.dialects.wire import Json
from playhead.model.errors import PlayheadError

TRACE_DIGITS, SPAN_DIGITS = 32, 16

# What a format says of a whole trace, in the attributes or the resource of any of its spans.
TRACE_NAME, TRACE_TAGS = "trace.name", "trace.tags"
TRACE_INPUT, TRACE_OUTPUT = "trace.input", "trace.output"
DROPPED = "otel.dropped_attributes_count"  # OpenTelemetry's name, where a format has no field.
COST = "llm.cost.total"
CACHED_FOR_AN_HOUR = "gen_ai.usage.cache_creation.ephemeral_1h_input_tokens"
SCORE_EVENT = "gen_ai.evaluation.result"

_VERSION = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class TraceSpan:
    trace_id: str
    id: str
    parent: str | None = None
    name: str = ""
    started_at: float | None = None  # Seconds since the epoch.
    ended_at: float | None = None
    error: str | None = None  # Empty if it failed and does not say why.
    attributes: Json = field(default_factory=dict)
    events: list[Json] = field(default_factory=list)  # Each has a `name` and `attributes`.
    resource: Json = field(default_factory=dict)
    scope: str = ""  # The instrumentation that made it.

    def __post_init__(self) -> None:
        if not (self.trace_id and self.id):
            raise PlayheadError(
                f"The span {self.name[:80]!r} has no {'id' if self.trace_id else 'trace id'}.",
                "Export the trace again, with all of its fields.",
            )

    def to_json(self) -> Json:
        return {"version": _VERSION, **asdict(self)}

    @classmethod
    def from_json(cls, stored: Json) -> TraceSpan:
        if (version := stored.get("version")) != _VERSION:
            raise PlayheadError(
                f"A kept span has version {version!r}; this Playhead reads up to {_VERSION}.",
                "Upgrade Playhead to add to its trace.",
            )
        return cls(**{each.name: stored[each.name] for each in fields(cls) if each.name in stored})


def score_event(name: Any, value: Any, comment: Any = None) -> Json:
    """Return a score or a comment as the event that gen_ai's conventions have for one."""
    said = {"name": name, "score.value": value, "explanation": comment}
    attributes = {f"gen_ai.evaluation.{key}": each for key, each in said.items()}
    return {"name": SCORE_EVENT, "attributes": attributes}


def dropped(span: Json) -> Json:
    """Return the attribute that says that the tracer's limits cut a span, if they did."""
    keys = (
        *("droppedAttributesCount", "dropped_attributes_count"),
        *("droppedEventsCount", "dropped_events_count"),
    )
    count = next((span[key] for key in keys if span.get(key) not in (None, 0, "0")), None)
    return {} if count is None else {DROPPED: count}


def read_id(value: Any, digits: int) -> str:
    """Return an id as hex, from a number, hex, a UUID or base64. It is empty if there is none."""
    if type(value) is int:
        value = f"{value:0{digits}x}"
    if not isinstance(value, str):
        return ""
    bare = value.lower().removeprefix("0x").replace("-", "")
    if re.fullmatch(f"[0-9]{{{digits + 1},39}}", value):
        return f"{int(value):0{digits}x}"
    if re.fullmatch("[0-9a-f]+", bare):
        # Jaeger and Tempo drop leading zeros. A trace id of 16 digits is whole.
        padded = bare.zfill(digits) if len(bare) > digits - 8 else bare
        return padded if bare.strip("0") else ""
    if re.fullmatch(r"[\w+/-]{22}==|[\w+/-]{11}=", value, re.ASCII):
        return read_id("0x" + base64.urlsafe_b64decode(value).hex(), digits)
    return value


def failure(status: Json) -> str | None:
    """Return the error in a span's status, as OTLP or an SDK writes it, or None."""
    code = str(status.get("code", status.get("status_code"))).upper()
    if code != "2" and not code.endswith("ERROR"):
        return None
    return str(status.get("message") or status.get("description") or "")
