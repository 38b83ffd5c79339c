"""Builds the documents that describe a stop and its watches."""

from __future__ import annotations

import json
from collections.abc import Mapping

from playhead.debugger import step_facts
from playhead.debugger.breakpoints import evaluate
from playhead.debugger.run import DebugRun
from playhead.debugger.state import StopDocument, WatchDocument
from playhead.debugger.stops import Stop
from playhead.model.errors import PlayheadError
from playhead.model.steps import TOOLS, class_of


def stop_document(run: DebugRun, stop: Stop) -> StopDocument:
    """Describe a stop: the call, its outcome if it has one, and the run's totals."""
    view = run.so_far.view()
    step, is_after = view.by_id[stop.call.step.id], stop.when == "after"
    said = (m.text for m in reversed(step_facts.prompt_at(view, step).messages) if m.role == "user")
    origin = step.origin if is_after else stop.origin
    return {
        "id": stop.id,
        "when": stop.when,
        "reason": stop.reason,
        "caution": stop.caution,
        "step": step.n,
        "kind": step.kind,
        "name": view.name(step),
        "agent": view.agent(step),
        "source": step.source,
        "effect": class_of(step) if step.kind in TOOLS else None,
        "origin": origin if step.controlled or origin == "edited" else "observed",
        "stale": step.stale,
        "arguments": step_facts.arguments_of(step),
        "result": step_facts.result_of(view, step) if is_after else None,
        "error": step_facts.error_of(view, step) if is_after else None,
        "duration_ms": step.duration_ms if is_after and step.id in run.ran else None,
        "user_prompt": next(filter(None, said), ""),
        "iteration": step_facts.iteration_of(view, step),
        "input_tokens": step_facts.total(view, "input_tokens"),
        "output_tokens": step_facts.total(view, "output_tokens"),
        "cost_usd": step_facts.total(view, "cost_usd"),
    }


def watch_documents(
    run: DebugRun, stop: Stop | None, watches: Mapping[int, str]
) -> list[WatchDocument]:
    """Describe each watch, with its value if the program is stopped."""
    names = stop and watches and run.names_at(stop.call.step.id)
    return [
        {"n": n, "expression": text, "value": _value(text, names) if names else ""}
        for n, text in list(watches.items())
    ]


def _value(expression: str, names: Mapping[str, object]) -> str:
    try:
        return json.dumps(evaluate(expression, names), ensure_ascii=False, default=repr)
    except PlayheadError as error:
        return f"({error.message})"
    except (TypeError, ValueError) as error:
        return f"({error})"
