"""LangSmith: runs as its API gives them, or in the two halves that its SDK uploads."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from playhead.dialects.wire import Json, as_list, as_object, objects, present, string
from playhead.importers.build import first, seconds
from playhead.importers.payloads import read_usage
from playhead.importers.source import Source
from playhead.importers.spans import COST, TRACE_DIGITS, TRACE_TAGS, TraceSpan, read_id, score_event
from playhead.importers.traces import recordings_from_spans
from playhead.importers.vendor_spans import named_tags, usage_attributes
from playhead.model.runs import Recording

_LISTS = ("post", "patch", "runs", "items")
_UUID_LENGTH = 36


def recognizes(source: Source) -> bool:
    """Say whether the file holds LangSmith runs."""
    return _fits(source.first)


def _fits(record: Json) -> bool:
    runs = list(_runs(record))
    marks = {"run_type", "dotted_order"}
    return bool(runs) and all(run.keys() & marks or run.get("operation") == "patch" for run in runs)


def _runs(record: Json) -> Iterator[Json]:
    listed = [run for name in _LISTS for run in objects(record.get(name))]
    for run in listed or [record]:
        yield run
        for child in objects(run.get("child_runs")):
            yield from _runs({"parent_run_id": run.get("id"), **present(**child)})


def read(source: Source) -> list[Recording]:
    """Return the runs in the file."""
    halves = [run for r in source.records(_fits, "a LangSmith run") for run in _runs(r)]
    runs: dict[str, Json] = {}
    for half in sorted(halves, key=lambda run: run.get("end_time") is not None):
        run = runs.setdefault(_id(first(half, "id", "run_id") or _lineage(half)[-1]), {})
        run |= {key: value for key, value in half.items() if value not in (None, {})}
    spans = (_span(id, run, _trace_id(id, runs)) for id, run in runs.items())
    return recordings_from_spans(spans, "langsmith")


def _id(value: Any) -> str:
    return read_id(value, TRACE_DIGITS)


def _lineage(run: Json) -> list[str]:
    """`dotted_order` has a time and an id for each run from the root down to this one."""
    return [each[-_UUID_LENGTH:] for each in (string(run.get("dotted_order")) or "").split(".")]


def _trace_id(id: str, runs: dict[str, Json]) -> str:
    for _ in runs:  # No chain of parents is longer, unless it is a circle.
        run = runs.get(id, {})
        if known := _id(run.get("trace_id") or _lineage(run)[0]):
            return known
        if not (parent := _id(run.get("parent_run_id"))):
            break
        id = parent
    return id


def _span(id: str, run: Json, trace_id: str) -> TraceSpan:
    extra = as_object(run.get("extra"))
    metadata = as_object(extra.get("metadata")) | as_object(run.get("metadata"))
    attributes = {
        "langsmith.span.kind": run.get("run_type")
        or ("llm" if "ls_model_type" in metadata else None),
        "input.value": run.get("inputs"),
        "output.value": _output(run.get("outputs")),
        "session.id": first(metadata, "thread_id", "session_id", "conversation_id"),
        COST: run.get("total_cost"),
        "user.id": metadata.get("user_id"),
        "gen_ai.tool.call.id": extra.get("tool_call_id"),
        "gen_ai.provider.name": metadata.get("ls_provider"),
        "gen_ai.request.model": metadata.get("ls_model_name"),
        "llm.invocation_parameters": extra.get("invocation_params"),
    }
    counted = as_object(run.get("outputs")).get("usage_metadata") or metadata.get("usage_metadata")
    attributes |= usage_attributes(read_usage(as_object(counted) or _counts(run)))
    named = run.get("parent_run_id") or [None, *as_list(run.get("parent_run_ids"))][-1]
    parent = _id(named or ["", *_lineage(run)][-2]) or None
    attributes[TRACE_TAGS] = None if parent else named_tags(run.get("tags"))
    return TraceSpan(
        trace_id=trace_id,
        id=id,
        parent=parent,
        name=string(run.get("name")) or "",
        started_at=seconds(run.get("start_time")),
        ended_at=seconds(run.get("end_time")),
        error=string(run.get("error")),
        attributes=present(**attributes),
        events=list(_feedback(run)),
        resource=present(**{"service.name": run.get("session_name")}),
    )


def _counts(run: Json) -> Json:
    """The counts that LangSmith worked out. It writes 0 for those that it does not know."""
    details = (as_object(run.get(f"{each}_token_details")) for each in ("prompt", "completion"))
    asked, answered = (each.get("raw", each) for each in details)
    counts = {**run, "input_token_details": asked, "output_token_details": answered}
    return counts if run.get("total_tokens") else {}


def _feedback(run: Json) -> Iterator[Json]:
    """For each key, LangSmith gives the scores' mean, how often each value came, and comments."""
    for name, stats in as_object(run.get("feedback_stats")).items():
        mean, values, comments = (as_object(stats).get(k) for k in ("avg", "values", "comments"))
        value = (", ".join(as_object(values)) or None) if mean is None else mean
        yield score_event(name, value, "\n".join(filter(None, map(string, as_list(comments)))))


def _output(outputs: Any) -> Any:
    """LangSmith wants an object, so any other value is put under a key."""
    match outputs:
        case {"output": value} | {"outputs": value} | {"documents": value} if len(outputs) == 1:
            return value
    return outputs
