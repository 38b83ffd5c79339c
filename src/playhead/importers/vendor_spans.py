"""Restates the attributes of MLflow's and Langfuse's SDKs under the common conventions' names."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import Any

from playhead.dialects.wire import Json, as_list, as_object, present, total
from playhead.importers.build import first, first_count
from playhead.importers.model_spans import USAGE
from playhead.importers.payloads import read_usage
from playhead.importers.source import unpacked
from playhead.importers.spans import (
    CACHED_FOR_AN_HOUR,
    COST,
    TRACE_INPUT,
    TRACE_NAME,
    TRACE_OUTPUT,
    TRACE_TAGS,
    TraceSpan,
)
from playhead.model.messages import Usage
from playhead.model.values import parse_value

_NAMES = {
    "langfuse.observation.input": "input.value",
    "langfuse.observation.output": "output.value",
    "langfuse.observation.model.name": "llm.model_name",
    "langfuse.trace.name": TRACE_NAME,
    "langfuse.trace.input": TRACE_INPUT,
    "langfuse.trace.output": TRACE_OUTPUT,
    "langfuse.environment": "deployment.environment",
    "langfuse.release": "service.version",
    "mlflow.spanInputs": "input.value",
    "mlflow.spanOutputs": "output.value",
    "mlflow.chat.tools": "gen_ai.tool.definitions",
    "mlflow.llm.model": "llm.model_name",
    "mlflow.llm.provider": "llm.provider",
}
_MLFLOW_TAG = "mlflow.traceTag."
_CACHE_READ = ("input_cached_tokens", "input_cache_read", "cache_read_input_tokens")
_CACHE_WRITE = ("input_cache_creation", "cache_creation_input_tokens")
_CACHE_WRITE_BY_TIME = ("input_cache_creation_5m", "input_cache_creation_1h")


def restated(span: TraceSpan) -> TraceSpan:
    """Return the span with common names in place of a vendor's. Those that it has already stay."""
    if not any(key.startswith(("langfuse.", "mlflow.")) for key in span.attributes):
        return span
    own = dict(span.attributes)
    found = _from_langfuse(own)
    if own.keys() & {"mlflow.traceRequestId", "mlflow.spanType"}:
        # MLflow writes every value as JSON, also a text.
        own = {key: _parsed(value) for key, value in own.items()}
        found = _from_mlflow(own)
    found |= {new: own.pop(old) for old, new in _NAMES.items() if old in own}
    error = span.error
    if error is None and own.get("langfuse.observation.level") == "ERROR":
        error = str(own.get("langfuse.observation.status_message", ""))
    return replace(span, error=error, attributes=present(**found) | own)


def _parsed(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return unpacked(value) if value.lstrip()[:1] in ("{", "[") else parse_value(value)


def _from_mlflow(own: Json) -> Json:
    tags = {k.removeprefix(_MLFLOW_TAG): own.pop(k) for k in list(own) if k.startswith(_MLFLOW_TAG)}
    usage = read_usage(as_object(own.pop("mlflow.chat.tokenUsage", None)))
    return {TRACE_TAGS: tags or None, **usage_attributes(usage)}


def _from_langfuse(own: Json) -> Json:
    counts = as_object(unpacked(own.pop("langfuse.observation.usage_details", None)))
    costs = as_object(unpacked(own.pop("langfuse.observation.cost_details", None)))
    params = langfuse_parameters(own.pop("langfuse.observation.model.parameters", None))
    return {
        "llm.invocation_parameters": params or None,
        TRACE_TAGS: named_tags(own.pop("langfuse.trace.tags", None)),
        COST: costs.get("total"),
        **langfuse_usage(counts),
    }


def named_tags(names: Any) -> Json | None:
    """Return tags that have no values as a run's tags."""
    return {str(name): "true" for name in as_list(unpacked(names))} or None


def usage_attributes(usage: Usage) -> Json:
    """Return token counts as gen_ai's attributes."""
    return present(**{USAGE[name][0]: count for name, count in asdict(usage).items()})


def langfuse_parameters(given: Any) -> Json:
    """Read a generation's settings. Where no limit was sent, Langfuse writes infinity."""
    return {
        name: parse_value(value) if isinstance(value, str) else value
        for name, value in as_object(unpacked(given)).items()
        if value not in ("Infinity", "inf")
    }


def langfuse_usage(given: Json) -> Json:
    """Return Langfuse's token counts as attributes, or a provider's that its SDK passed on."""
    hour = {CACHED_FOR_AN_HOUR: given.get(_CACHE_WRITE_BY_TIME[-1])}
    return usage_attributes(_langfuse_counts(given)) | present(**hour)


def _langfuse_counts(given: Json) -> Usage:
    counts = {key: first_count(given, key) or 0 for key in given}
    if not any(counts.values()):  # Langfuse writes 0 for a count that it does not know.
        return Usage()
    if first(given, "input", "output") is None:
        return read_usage(given)
    asked, answered = first_count(given, "input"), first_count(given, "output")
    if counts.get("total") != (asked or 0) + (answered or 0):
        # Cached and reasoning tokens are then counted beside the others, and not among them.
        asked = sum(n for key, n in counts.items() if "input" in key) or asked
        answered = sum(n for key, n in counts.items() if "output" in key) or answered
    written = (first_count(given, *_CACHE_WRITE), *map(counts.get, _CACHE_WRITE_BY_TIME))
    return Usage(
        input_tokens=asked,
        output_tokens=answered,
        cache_read_tokens=first_count(given, *_CACHE_READ),
        cache_write_tokens=total(*written),
        reasoning_tokens=first_count(given, "output_reasoning_tokens", "output_reasoning"),
    )
