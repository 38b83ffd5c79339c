"""What a front end sees of a session, and what it may ask of it."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from typing_extensions import TypedDict

from playhead.inspector.changes import state_of
from playhead.inspector.documents import message_document, step_row
from playhead.inspector.view import RunView
from playhead.model.messages import Prompt
from playhead.model.steps import Exchange, Invocation, Step
from playhead.model.values import plain

When = Literal["before", "after"]
Command = Literal[
    "step",
    "next",
    "continue",
    "mode",
    "pause",
    "quit",
    "modify",
    "skip",
    "retry",
    "prompt",
    "model",
    "answer",
    "break",
    "delete",
    "watch",
    "unwatch",
    "pdb",
    "back",
    "goto",
    "checkpoint",
    "restore",
    "reload",
]


class Help(NamedTuple):
    name: str
    key: str
    value: str  # In brackets if it may be left out.
    does: str


HELP = (
    Help("step", "s", "", "go on to the next tool; Enter does too"),
    Help("next", "n", "", "go on to the next breakpoint"),
    Help("continue", "c", "", "go on to the end without stopping"),
    Help("mode", "x", "", "switch step mode, in which every tool is a breakpoint"),
    Help("inspect", "i", "[WHAT]", "messages, tools, state, context, trace or a STEP"),
    Help("modify", "m", "[VALUE]", "change the result, or the model's reply"),
    Help("retry", "r", "[ARGS]", "run the call again, with JSON or NAME=VALUE over its arguments"),
    Help("skip", "", "[VALUE]", "before a call: do not run it, and give this result"),
    Help("prompt", "p", "[TEXT]", "set the system prompt from here on"),
    Help("model", "", "[NAME]", "use another model from here on"),
    Help("break", "b", "[SPEC]", "add a breakpoint, or list them"),
    Help("delete", "d", "N", "delete a breakpoint"),
    Help("watch", "w", "EXPR", "show an expression at every stop"),
    Help("unwatch", "", "N", "stop watching one"),
    Help("pdb", "", "", "open pdb in the tool's frame"),
    Help("back", "", "", "go back to the tool before"),
    Help("goto", "", "STEP", "go to a step of the trace"),
    Help("checkpoint", "", "[NAME]", "give this stop a name"),
    Help("restore", "", "NAME", "go to a checkpoint"),
    Help("reload", "", "", "come back here on the edited source; a tool that failed runs again"),
    Help("help", "?", "", "list the commands"),
    Help("quit", "q", "", "quit, keeping what was recorded"),
)


class BreakpointDocument(TypedDict):
    n: int
    spec: str
    hits: int


class WatchDocument(TypedDict):
    n: int
    expression: str
    value: str  # JSON, or why it has none at this stop.


class CheckpointDocument(TypedDict):
    name: str
    run: str
    step: int


class StopDocument(TypedDict):
    id: int  # Each stop of a session has its own.
    when: When
    reason: str
    caution: str | None  # What going on will do that the user may not expect.
    step: int
    kind: str
    name: str
    agent: str
    source: str | None
    effect: str | None  # A tool's class.
    origin: str  # Before a call: where its answer will come from.
    stale: bool
    arguments: Any
    result: Any
    error: str | None
    duration_ms: float | None
    user_prompt: str
    iteration: int
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None


class EndingDocument(TypedDict):
    outcome: Literal["done", "quit", "diverged", "blocked", "misuse"]
    exit_code: int | None
    report: str | None
    stderr: str  # Its end, if the program had no terminal.


class DebugState(TypedDict):
    version: int  # It grows with every change.
    status: Literal["running", "rewinding", "stopped", "ended"]
    run: str
    runs: list[str]  # One for each start of the program. All but the last were abandoned.
    stop: StopDocument | None
    step_mode: bool
    breakpoints: list[BreakpointDocument]
    watches: list[WatchDocument]
    checkpoints: list[CheckpointDocument]
    changes: list[str]
    notes: list[str]
    output: str  # The end of what the program has printed.
    ending: EndingDocument | None


class DebugResponse(TypedDict):
    message: str
    confirm: str | None  # A question. Nothing was done: send the command again as confirmed.


# What is known at a step: for the panel, and for the names in conditions and watches.

_NO_PROMPT = Prompt(model=None, messages=())


def model_for(view: RunView, step: Step) -> Step | None:
    """The model call that the step is, or that asked for it, or else the latest before it."""
    if step.kind == "model":
        return step
    asker = view.by_id.get(getattr(step.detail, "asked_by", None) or "")
    return asker or next((s for s in reversed(view.model_steps) if s.n < step.n), None)


def prompt_at(view: RunView, step: Step) -> Prompt:
    model = model_for(view, step)
    return view.prompt(model) if model else _NO_PROMPT


def latest_state(view: RunView) -> dict[str, Any]:
    snapshot = next((s for s in reversed(view.steps) if s.kind == "state"), None)
    return state_of(snapshot) if snapshot else {}


def arguments_of(step: Step) -> Any:
    if isinstance(step.detail, Invocation):
        return plain(step.detail.arguments)
    return None if step.kind == "model" else {"url": step.detail.request.url}


def result_of(view: RunView, step: Step) -> Any:
    """For a model, in the form that `--reply` takes."""
    if isinstance(step.detail, Invocation):
        return plain(step.detail.value)
    assert isinstance(step.detail, Exchange)
    if step.kind != "model" or step.status != "ok":
        return None
    reply = view.reply(step)
    calls = [{"name": call.name, "arguments": call.arguments} for call in reply.tool_calls]
    text = {"text": reply.text} if reply.text else {}
    return {**text, "tool_calls": calls} if calls else reply.text


def error_of(view: RunView, step: Step) -> str | None:
    if error := step_row(view, step)["error"]:
        return ": ".join(filter(None, (error["type"], error["message"])))
    return "It failed." if step.status == "error" else None


def iteration_of(view: RunView, step: Step) -> int:
    """How many times this step's agent has called its model."""
    model = model_for(view, step)
    if model is None:
        return 0
    agent = view.agent(model)
    return sum(s.n <= model.n and view.agent(s) == agent for s in view.model_steps)


def total(view: RunView, figure: str) -> Any:
    """So far. None if a real call's share is not known."""
    real = (s for s in view.model_steps if s.status == "ok" and s.origin != "edited")
    shares = [getattr(view.figures(step), figure) for step in real]
    return None if None in shares else sum(shares)


def names_at(view: RunView, step: Step) -> dict[str, Any]:
    """A tool's own arguments hide the other names."""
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
