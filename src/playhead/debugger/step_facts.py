"""Reads what is known at a step, for the panel and for conditions and watches."""

from __future__ import annotations

from typing import Any

from playhead.inspector.changes import state_of
from playhead.inspector.documents import message_document, step_row
from playhead.inspector.view import RunView
from playhead.model.messages import Prompt
from playhead.model.steps import EXCHANGES, TOOLS, Step, asker_of
from playhead.model.values import plain

_NO_PROMPT = Prompt(model=None, messages=())


def model_for(view: RunView, step: Step) -> Step | None:
    """Return the model call that the step is, or that asked for it, or the last before it."""
    if step.kind == "model":
        return step
    asker = view.by_id.get(asker_of(step) or "")
    return asker or next((s for s in reversed(view.model_steps) if s.n < step.n), None)


def prompt_at(view: RunView, step: Step) -> Prompt:
    """Return the prompt of the step's model call, or an empty prompt."""
    model = model_for(view, step)
    return view.prompt(model) if model else _NO_PROMPT


def unsent_results(view: RunView, step: Step) -> list[Step]:
    """Return the tools that have answered the step's model call, up to the step itself."""
    model = model_for(view, step)
    return [
        each
        for each in view.steps[model.n if model else step.n - 1 : step.n]
        if each.kind in TOOLS and each.status in ("ok", "error") and model_for(view, each) is model
    ]


def latest_state(view: RunView) -> dict[str, Any]:
    """Return the last state that the program saved."""
    snapshot = next((s for s in reversed(view.steps) if s.kind == "state"), None)
    return state_of(snapshot) if snapshot else {}


def arguments_of(step: Step) -> Any:
    """Return a tool's arguments or a request's URL. Return None for a model call."""
    if step.kind not in EXCHANGES:
        return plain(step.detail.arguments)
    return None if step.kind == "model" else {"url": step.detail.request.url}


def result_of(view: RunView, step: Step) -> Any:
    """Return a step's result. A model's reply has the form that `--reply` takes."""
    if step.kind not in EXCHANGES:
        return plain(step.detail.value)
    if step.kind != "model" or step.status != "ok":
        return None
    reply = view.reply(step)
    calls = [{"name": call.name, "arguments": call.arguments} for call in reply.tool_calls]
    text = {"text": reply.text} if reply.text else {}
    return {**text, "tool_calls": calls} if calls else reply.text


def error_of(view: RunView, step: Step) -> str | None:
    """Return a step's error as text, or None."""
    if error := step_row(view, step)["error"]:
        return ": ".join(filter(None, (error["type"], error["message"])))
    return "It failed." if step.status == "error" else None


def iteration_of(view: RunView, step: Step) -> int:
    """Return how many times this step's agent has called its model."""
    model = model_for(view, step)
    if model is None:
        return 0
    agent = view.agent(model)
    return sum(s.n <= model.n and view.agent(s) == agent for s in view.model_steps)


def total(view: RunView, figure: str) -> Any:
    """Sum tokens or cost over the real model calls so far. Return None if one is unknown."""
    real = (s for s in view.model_steps if s.status == "ok" and s.origin != "edited")
    shares = [getattr(view.figures(step), figure) for step in real]
    return None if None in shares else sum(shares)


def names_at(view: RunView, step: Step) -> dict[str, Any]:
    """Return the names that an expression can use. A tool's arguments hide the other names."""
    arguments = arguments_of(step) or {}
    counts = total(view, "input_tokens"), total(view, "output_tokens")
    return {
        "name": view.name(step),
        "step": step.n,
        "args": arguments,
        "result": result_of(view, step),
        "error": error_of(view, step),
        "iteration": iteration_of(view, step),
        "tokens": None if None in counts else sum(counts),
        "cost": total(view, "cost_usd"),
        "messages": [message_document(m) for m in prompt_at(view, step).messages],
        "state": latest_state(view),
        **arguments,
    }
