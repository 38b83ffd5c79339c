"""What went wrong in a run, by rules that need no model."""

from __future__ import annotations

from playhead.inspector.findings import (
    caching,
    flow,
    harness,
    injection,
    requests,
    results,
    turns,
    values,
)
from playhead.inspector.findings.finding import Category, FindingDocument, FindingsDocument, Layer
from playhead.inspector.view import RunView, per_view

__all__ = ["Category", "FindingDocument", "FindingsDocument", "Layer", "findings_of"]

_RULES = (
    harness.provider_trouble,
    harness.service_trouble,
    flow.dropped_constraints,
    flow.dropped_messages,
    turns.forgotten_turns,
    injection.injected_instructions,
    requests.unknown_tools,
    requests.bad_arguments,
    values.unsupported_values,
    results.refused_calls,
    results.failed_code,
    results.empty_retrievals,
    results.ignored_errors,
    flow.repeated_calls,
    flow.repeated_replies,
    flow.early_endings,
    harness.bad_ending,
    caching.cache_misses,
)


@per_view
def findings_of(view: RunView) -> FindingsDocument:
    """Apply every rule to a run. A step keeps only its first finding of each category."""
    found: dict[tuple[int, Category], FindingDocument] = {}
    for rule in _RULES:
        for each in rule(view):
            found.setdefault((each["step"], each["category"]), each)
    return {"findings": sorted(found.values(), key=lambda each: each["step"])}
