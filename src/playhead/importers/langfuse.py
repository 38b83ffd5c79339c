"""Langfuse: a trace downloaded from its UI or read from its API, or rows of observations."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from playhead.dialects.wire import Json, as_list, as_object, objects, present, string
from playhead.importers.build import first, first_count, first_text, seconds
from playhead.importers.model_spans import USAGE
from playhead.importers.source import Source, unpacked
from playhead.importers.spans import SPAN_DIGITS, TRACE_DIGITS, TraceSpan, read_id
from playhead.importers.traces import recordings_from_spans
from playhead.model.errors import PlayheadError
from playhead.model.runs import Recording
from playhead.model.values import parse_value

_TYPES = (
    *("SPAN", "GENERATION", "EVENT", "AGENT", "TOOL", "CHAIN"),
    *("RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL"),
)
_CACHE_READ = ("input_cached_tokens", "input_cache_read", "cache_read_input_tokens")
_CACHE_WRITE = ("input_cache_creation", "cache_creation_input_tokens")


def recognizes(source: Source) -> bool:
    """Say whether the file holds a Langfuse export."""
    return _fits(source.first)


def _fits(record: Json) -> bool:
    items = _items(record)
    return bool(items) and all(_is_trace(item) or _is_observation(item) for item in items)


def _items(record: Json) -> list[Json]:
    return objects(record["data"]) if isinstance(record.get("data"), list) else [record]


def _is_trace(item: Json) -> bool:
    trace = as_object(item.get("trace")) or item
    listed = item.get("observations", trace.get("observations"))
    return isinstance(listed, list) and {"id", "timestamp"} <= trace.keys()


def _is_observation(item: Json) -> bool:
    return (
        item.get("type") in _TYPES and "id" in item and bool(item.keys() & {"traceId", "trace_id"})
    )


def read(source: Source) -> list[Recording]:
    """Return the runs in the file."""
    records = source.records(_fits, "a Langfuse trace or observation")
    spans = (span for record in records for item in _items(record) for span in _spans(item))
    return recordings_from_spans(spans, "langfuse")


def _spans(item: Json) -> Iterator[TraceSpan]:
    if not _is_trace(item):
        yield _span(item, {"userId": item.get("userId"), "sessionId": item.get("sessionId")})
        return
    trace = as_object(item.get("trace")) or item
    for observation in as_list(item.get("observations", trace.get("observations"))):
        if not isinstance(observation, dict):
            raise PlayheadError(
                "This list of Langfuse traces has only the ids of their observations.",
                "Download a trace from its page, or get it from /api/public/traces/ID.",
            )
        yield _span(observation, trace)


def _span(observation: Json, trace: Json) -> TraceSpan:
    metadata = as_object(_decoded(observation.get("metadata")))
    parent = first(observation, "parentObservationId", "parent_observation_id")
    failed = observation.get("level") == "ERROR"
    about = {
        "trace.name": trace.get("name"),
        "session.id": first(trace, "sessionId", "session_id"),
        "user.id": first(trace, "userId", "user_id"),
        "deployment.environment": trace.get("environment"),
    }
    return TraceSpan(
        trace_id=read_id(
            trace.get("id") or first(observation, "traceId", "trace_id"), TRACE_DIGITS
        ),
        id=read_id(observation.get("id"), SPAN_DIGITS),
        parent=read_id(parent, SPAN_DIGITS) or None,
        name=string(observation.get("name")) or "",
        started_at=seconds(first(observation, "startTime", "start_time")),
        ended_at=seconds(first(observation, "endTime", "end_time")),
        error=(first_text(observation, "statusMessage", "status_message") or "")
        if failed
        else None,
        attributes=_attributes(observation, metadata),
        resource=as_object(unpacked(metadata.get("resourceAttributes"))) | present(**about),
        scope=string(as_object(unpacked(metadata.get("scope"))).get("name")) or "",
    )


def _attributes(observation: Json, metadata: Json) -> Json:
    """A span that came by OpenTelemetry keeps its own attributes, and those are trusted first."""
    own = as_object(unpacked(metadata.get("attributes")))
    kind = str(observation.get("type"))
    found = {
        "langfuse.observation.type": kind,
        "input.value": _decoded(observation.get("input")),
        "output.value": _decoded(observation.get("output")),
    }
    if kind in ("GENERATION", "EMBEDDING"):
        found["llm.model_name"] = first(
            observation, "model", "providedModelName", "provided_model_name"
        )
        found["gen_ai.tool.definitions"] = metadata.get("tools")
        if not any(key.startswith("gen_ai.request.") for key in own):
            params = as_object(unpacked(first(observation, "modelParameters", "model_parameters")))
            found["llm.invocation_parameters"] = {
                name: parse_value(value) if isinstance(value, str) else value
                for name, value in params.items()
            }
        if not own.keys() & set(USAGE["input_tokens"]):
            found |= {USAGE[name][0]: count for name, count in _usage(observation).items()}
        found |= _tools_among_messages(found["input.value"])
    return present(**found) | own


def _tools_among_messages(given: Any) -> Json:
    """Its LangChain handler appends each tool's definition to the prompt, as a tool message."""
    items = objects(given)
    tools = [m for m in items if m.get("role") == "tool" and "tool_call_id" not in m]
    tools = [m for m in tools if as_object(m.get("content")).keys() & {"function", "input_schema"}]
    if not tools:
        return {}
    messages = [item for item in items if item not in tools]
    return {"input.value": messages, "gen_ai.tool.definitions": [m["content"] for m in tools]}


def _usage(observation: Json) -> dict[str, int | None]:
    given = as_object(unpacked(first(observation, "usageDetails", "usage_details")))
    given = given or as_object(observation.get("usage"))
    counts = {key: first_count(given, key) or 0 for key in given}
    if not any(counts.values()):  # Langfuse writes 0 for a count that it does not know.
        return {}
    asked, answered = first_count(given, "input"), first_count(given, "output")
    if counts.get("total") != (asked or 0) + (answered or 0):
        # Cached and reasoning tokens are then counted beside the others, and not among them.
        asked = sum(n for key, n in counts.items() if "input" in key) or asked
        answered = sum(n for key, n in counts.items() if "output" in key) or answered
    return {
        "input_tokens": asked,
        "output_tokens": answered,
        "cache_read_tokens": first_count(given, *_CACHE_READ),
        "cache_write_tokens": first_count(given, *_CACHE_WRITE),
        "reasoning_tokens": first_count(given, "output_reasoning_tokens", "output_reasoning"),
    }


def _decoded(value: Any) -> Any:
    """Values are often JSON inside a string, and text then has its quotes."""
    if isinstance(value, str) and value.startswith('"'):
        value = parse_value(value)
    return None if value == "null" else unpacked(value)
