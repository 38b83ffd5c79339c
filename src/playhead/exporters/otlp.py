"""Writes runs as OTLP's JSON: a trace for each run, with a root span and one for each step."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from playhead import __version__
from playhead.archive.usage import ParsedRun
from playhead.dialects.wire import Json, dump, dump_text
from playhead.exporters import lines
from playhead.exporters.gen_ai import SCHEMA_URL, Describer
from playhead.importers.own_spans import ID_ATTRIBUTE, RUN_ATTRIBUTE, STEP_ATTRIBUTE
from playhead.model.runs import Recording, Run
from playhead.model.steps import EXCHANGES, Step, response_of

_INTERNAL, _CLIENT, _ERROR = 1, 3, 2


def write(recordings: Sequence[Recording]) -> Iterator[bytes]:
    """Yield the OTLP JSON document span by span, so that it is never all in memory."""
    yield b'{"resourceSpans":['
    for at, recording in enumerate(recordings):
        start, _, end = dump(resource_spans(recording.run, ())).rpartition(b"[]")
        yield b"%s%s[" % (b"," if at else b"", start)
        for index, span in enumerate(spans(recording)):
            yield (b"," if index else b"") + dump(span)
        yield b"]" + end
    yield b"]}\n"


def resource_spans(run: Run, spans: Iterable[Json]) -> Json:
    """Wrap a run's spans in the `ResourceSpans` object that names their service and scope."""
    scope = {"name": "playhead", "version": __version__}
    about = {"service.name": run.tags.get("service") or run.name or "playhead"}
    return {
        "resource": {"attributes": _attributes({**about, ID_ATTRIBUTE: run.id})},
        "scopeSpans": [{"scope": scope, "schemaUrl": SCHEMA_URL, "spans": list(spans)}],
    }


def trace_id(run: Run) -> str:
    """Return a run's trace id.

    It starts with a hexadecimal run id, so that either finds the other.
    """
    own = run.id if re.fullmatch("[0-9a-f]+", run.id) else ""
    return (own + _digest(run.id))[:32]


def spans(recording: Recording) -> Iterator[Json]:
    """Yield a span for each step, and then the run's root span."""
    run, known = recording.run, {step.id for step in recording.steps}
    describer, exact = Describer(ParsedRun(recording)), lines.StepLines()
    for step in recording.steps:
        name, attributes = describer.describe(step)
        attributes |= {
            "gen_ai.conversation.id": run.session if step.kind in ("model", "agent") else None,
            "error.type": _error_type(step),
            "playhead.origin": step.origin,
            STEP_ATTRIBUTE: dump_text(exact.line(step)),
        }
        failure = str(step.error or step.status) if attributes["error.type"] else None
        yield {
            **_span(run, name, step, failure),
            "spanId": _span_id(run, step.id),
            "parentSpanId": _span_id(run, step.parent if step.parent in known else None),
            "kind": _CLIENT if step.kind in EXCHANGES else _INTERNAL,
            "attributes": _attributes(attributes),
        }
    yield _root(recording)


def _root(recording: Recording) -> Json:
    run = recording.run
    failed = run.status not in ("ok", "running")
    attributes = {
        "gen_ai.operation.name": "invoke_workflow",
        "gen_ai.workflow.name": run.name,
        "session.id": run.session,
        "user.id": run.user,
        "process.exit.code": run.exit_code,
        "error.type": run.status if failed else None,
        **{f"playhead.tag.{name}": value for name, value in run.tags.items()},
        RUN_ATTRIBUTE: dump_text([lines.run_line(recording), *lines.other_lines(recording)]),
    }
    failure = (run.reason or run.status) if failed else None
    return {
        **_span(run, f"invoke_workflow {run.name}".strip(), run, failure),
        "spanId": _span_id(run, None),
        "kind": _INTERNAL,
        "attributes": _attributes(attributes),
    }


def _span(run: Run, name: str, timed: Run | Step, failure: str | None) -> Json:
    start = timed.started_at or run.started_at or 0
    end = max(start, timed.ended_at or start)
    return {
        "traceId": trace_id(run),
        "name": _valid(name),
        "startTimeUnixNano": str(round(start * 1e6) * 1000),
        "endTimeUnixNano": str(round(end * 1e6) * 1000),
        "status": {} if failure is None else {"code": _ERROR, "message": _valid(failure)},
    }


def _error_type(step: Step) -> str | None:
    if step.error:
        return step.error.type.removeprefix("builtins:").replace(":", ".")
    response = response_of(step)
    if response and response.status >= 400:
        return str(response.status)
    return None if step.status == "ok" else step.status


def _span_id(run: Run, step_id: str | None) -> str:
    return _digest([run.id, step_id])[:16]


def _digest(value: Any) -> str:
    return hashlib.sha256(dump(value)).hexdigest()


def _attributes(values: Json) -> list[Json]:
    return [{"key": _valid(k), "value": _value(v)} for k, v in values.items() if v is not None]


def _value(value: Any) -> Json:
    if isinstance(value, bool):
        return {"boolValue": value}
    if isinstance(value, int):
        return {"intValue": str(value)}
    if isinstance(value, float):
        return {"doubleValue": value}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(_value, value))}}
    return {"stringValue": _valid(str(value))}


def _valid(text: str) -> str:
    """Escape lone surrogates, which protobuf refuses.

    In JSON text the escape reads back the same.
    """
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
