"""Grafana Tempo's JSON: OTLP under `batches`, or under `trace` in its second API."""

from __future__ import annotations

from typing import Any

from playhead.dialects.wire import Json, as_object
from playhead.importers.otlp import spans_in
from playhead.importers.source import Source
from playhead.importers.traces import recordings_from_spans
from playhead.model.runs import Recording


def recognizes(source: Source) -> bool:
    """Say whether the file holds Tempo's JSON."""
    return _fits(source.first)


def _fits(record: Json) -> bool:
    return isinstance(_batches(record), list)


def _batches(record: Json) -> Any:
    return record.get("batches", as_object(record.get("trace")).get("resourceSpans"))


def read(source: Source) -> list[Recording]:
    """Return the runs in the file."""
    records = source.records(_fits, "a Tempo trace")
    return recordings_from_spans((s for r in records for s in spans_in(_batches(r))), "tempo")
